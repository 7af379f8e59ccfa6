"""Words that a record may have in place of a typed one."""

import re
from collections.abc import Iterator, Mapping
from functools import cache

from pressmark.analysis.tokenizer import expand_digraphs, tokenize_text
from pressmark.i18n import tr
from pressmark.records.dates import ROMAN_YEARS
from pressmark.records.numerals import format_roman, parse_roman
from pressmark.retrieval.wording import load_wording

_MAX_ROMAN_NUMBER = 39
_MIN_RESPELLED_LENGTH = 4
_HEBREW_WORD = re.compile("[א-ת]{3,}")
_HEBREW_ARTICLE = "ה"
# The, and, in, to, from, as and that, and their usual pairs.
_HEBREW_PREFIXES = ("ה", "ו", "ב", "ל", "מ", "כ", "ש", "וה", "וב", "ול", "ומ", "מה", "שה", "שב")


@cache
def get_contextual_equivalents() -> Mapping[str, list[str]]:
    """Return for a term those that are the same beside the same neighbour: Richard III is no third volume."""
    wording = load_wording()
    pairs = (
        *((str(number), format_roman(number)) for number in range(1, _MAX_ROMAN_NUMBER + 1)),
        *((str(value), form) for form, value in wording.number_values.items() if 1 < value < 100),
        *wording.contextual_abbreviations,
    )
    equivalents: dict[str, list[str]] = {}
    for short_form, long_form in pairs:
        equivalents.setdefault(short_form, []).append(long_form)
        # A lone I, V or X is more often a word or an initial.
        if len(long_form) > 1:
            equivalents.setdefault(long_form, []).append(short_form)
    return equivalents


def list_regional_spellings(term: str) -> tuple[str, ...]:
    """Return the forms that the spelling rules give `term`: British, American, or as in early print."""
    if len(term) < _MIN_RESPELLED_LENGTH:
        return ()
    wording = load_wording()
    forms = [pattern.sub(replacement, term) for pattern, replacement in wording.spelling_rules]
    for match in wording.fragment_pattern.finditer(term):
        forms += (
            term[: match.start()] + other + term[match.end() :]
            for other in wording.spelling_fragments[match[0]]
        )
    return tuple(form for form in dict.fromkeys(forms) if form != term)


def _generate_hebrew_forms(term: str) -> Iterator[tuple[str, str]]:
    """Yield `term` with prefixes added. Only a dictionary could tell one from a word's first letter."""
    if term[0] == _HEBREW_ARTICLE and _HEBREW_WORD.fullmatch(term, 1):
        yield term[1:], tr(t"without its article")
        yield from ((prefix + term[1:], tr(t"with another prefix")) for prefix in "בלכ")
    yield from ((prefix + term, tr(t"with a prefix")) for prefix in _HEBREW_PREFIXES)


def generate_spellings(term: str, text: str) -> Iterator[tuple[str, str]]:
    """Yield other spellings of `term`, each with how it differs. `text` is the query, with its accents."""
    if term[:1] == "m" and len(term) > 3 and (year := parse_roman(term)) in ROMAN_YEARS:
        yield str(year), tr(t"in figures")
    elif text.isascii():
        return
    elif _HEBREW_WORD.fullmatch(term):
        yield from _generate_hebrew_forms(term)
    elif transliterated := expand_digraphs(text):
        pairs = zip(tokenize_text(text), tokenize_text(transliterated), strict=False)
        yield from (
            (long, tr(t"with its accent spelt out")) for short, long in pairs if short == term != long
        )
