"""Write a number of the text the other way: "the 39 steps" in words, and "catch twenty two" in figures."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from msgspec.structs import replace

from pressmark.query.ast import PhraseQuery, TermQuery
from pressmark.retrieval.interpretation.candidate import Interpretation, Word, join_words
from pressmark.retrieval.wording import load_wording

_MAX_DIGITS = 7
_HUNDRED = 100
_CONJUNCTION = "and"


def spell_number(number: int, conjunction: str = "") -> list[str]:
    """Return the English terms of the positive `number`, with any `conjunction` before its tens and units."""
    value, term = max(
        (value, term) for term, value in load_wording().number_values.items() if value <= number
    )
    count, remainder = divmod(number, value)
    terms = [*spell_number(count), term] if value >= _HUNDRED else [term]
    if conjunction and value >= _HUNDRED > remainder > 0:
        terms.append(conjunction)
    return terms + spell_number(remainder, conjunction) if remainder else terms


def list_spellings(number: int) -> list[str]:
    """Return the ways of saying the positive `number`: 1984 is also "nineteen eighty four"."""
    forms = [spell_number(number), spell_number(number, _CONJUNCTION)]
    forms += [form[1:] for form in forms if form[0] == "one" and len(form) > 1]
    hundreds, remainder = divmod(number, _HUNDRED)
    if 0 < hundreds < _HUNDRED and remainder >= 10:
        forms.append(spell_number(hundreds) + spell_number(remainder))
    return list(dict.fromkeys(map(" ".join, forms)))


def parse_number(terms: Sequence[str]) -> int:
    """Return the number that has `terms` among its `list_spellings`, or 0."""
    values = [load_wording().number_values[term] for term in terms if term != _CONJUNCTION]
    total = group = 0
    for value in values:
        if value < _HUNDRED:
            # Tens cannot follow tens or units within one group, so "nineteen eighty" counts hundreds.
            group = group * _HUNDRED + value if value >= 10 and group % _HUNDRED else group + value
        elif value == _HUNDRED:
            group = max(group, 1) * value
        else:
            total, group = total + max(group, 1) * value, 0
    number = total + group
    return number if number and " ".join(terms) in list_spellings(number) else 0


def _is_number_word(word: Word) -> bool:
    return all(term in load_wording().number_values or term == _CONJUNCTION for term in word.text.split())


def _iter_rewrites(words: Sequence[Word]) -> Iterator[tuple[Sequence[Word], str]]:
    """Yield each run of `words` that is a number, with another form of it."""
    for is_spelled, group in groupby(words, _is_number_word):
        run = list(group)
        if is_spelled:
            run = run[run[0].text == _CONJUNCTION : len(run) - (run[-1].text == _CONJUNCTION)]
            if number := parse_number(join_words(run).split()):
                yield run, str(number)
            continue
        for word in run:
            if word.text.isdecimal() and len(word.text) <= _MAX_DIGITS and word.text[0] != "0":
                yield from (([word], form) for form in list_spellings(int(word.text)))


def generate_number_forms(source: Interpretation) -> Iterator[Interpretation]:
    """Yield `source` with one of its numbers in another form, and without qualifiers."""
    for run, text in _iter_rewrites(source.words):
        if any(word.is_verbatim for word in run):
            continue
        first, terms = run[0], tuple(text.split())
        field = first.clause.field
        clause = PhraseQuery(terms, field) if len(terms) > 1 else TermQuery(text, field)
        rewritten = first._replace(text=join_words(run)).respell(clause, text)
        words = (rewritten if word is first else word for word in source.words if word not in run[1:])
        yield replace(source, words=tuple(words), qualifiers=())
