"""How closely two titles, names or edition statements agree, allowing for typing errors."""

import re
from collections.abc import Sequence
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from rapidfuzz import fuzz
from rapidfuzz.distance import OSA

from pressmark.analysis.articles import strip_article
from pressmark.analysis.folding import fold_text
from pressmark.analysis.sort_keys import make_title_key
from pressmark.analysis.stop_words import STOP_WORDS
from pressmark.records.names import parse_name, split_name_dates
from pressmark.records.numerals import parse_roman
from pressmark.records.series import split_title_series

_MAX_TITLE_LENGTH = 1_000
_CACHE_SIZE = 20_000
_WORD = re.compile(r"[^\W_]+")
_SUBTITLE = re.compile(r"[:;\n\r]|[,.] or,? | [/=(\[]| -+ |--|—")
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth"
_CARDINALS = "one two three four five six seven eight nine ten"
_NUMBER_WORDS = {
    word: str(value) for words in (_ORDINALS, _CARDINALS) for value, word in enumerate(words.split(), 1)
}
_PART_CAPTION = r"v|vols?|volumes?|parts?|pt|books?|tome|band|teil|deel|chapters?|no|series"
_PART = re.compile(rf"\b(?:{_PART_CAPTION})\b\.? ?(\w+)|\b(\w+) (?:series|part|volume)\b")
_ROMAN_NUMERAL = re.compile(r"[ivx]+")
_DIGITS = re.compile(r"[0-9]+")
_GENERIC_SUBTITLE = re.compile(r"or\b.*|an? (?:\w+ )?(?:novel|memoir|story|tale|play|romance|poem|tragedy)")
_EDITION_FILLERS = frozenset(("ed", "edn", "edition", "the", "and", "1"))
_MIN_PARTIAL_RATIO = 85
_MIN_DISTINCTIVE_WORDS = 3


class Agreement(IntEnum):
    NONE = 0
    PARTIAL = 1
    """Related, but possibly another work or person."""
    MISSPELT = 2
    EXACT = 3


class Title(NamedTuple):
    """A title without its initial article and series statement."""

    key: str
    main_key: str
    main_words: tuple[str, ...]
    subtitle: str
    numbers: tuple[str, ...]
    """Those of the main title: "3" for "Richard III"."""
    parts: tuple[str, ...]
    """The volume or part numbers anywhere in the title."""

    @property
    def is_distinctive(self) -> bool:
        """Whether two unrelated works are unlikely to share the main title."""
        return sum(word not in STOP_WORDS for word in self.main_words) >= _MIN_DISTINCTIVE_WORDS


def split_words(text: str) -> list[str]:
    """Return the folded runs of letters and digits in `text`, without apostrophes."""
    return _WORD.findall(fold_text(text).replace("'", ""))


def _parse_number(word: str) -> str:
    """Return the value of digits with any suffix, or of a small Roman numeral. Return "" for other words."""
    if digits := _DIGITS.match(word):
        return digits[0].lstrip("0") or "0"
    return str(parse_roman(word) or "") if _ROMAN_NUMERAL.fullmatch(word) else ""


def list_numbers(words: Sequence[str]) -> tuple[str, ...]:
    """Return the values of the numbers among `words`."""
    return tuple(filter(None, map(_parse_number, words)))


def find_part_numbers(text: str) -> tuple[str, ...]:
    """Return the numbers of the volumes or parts that the folded `text` names."""
    words = (after or before for after, before in _PART.findall(text))
    return tuple(filter(None, (_NUMBER_WORDS.get(word) or _parse_number(word) for word in words)))


@lru_cache(_CACHE_SIZE)
def parse_title(text: str, nonfiling: int = 0) -> Title:
    """Return the comparable parts of the title `text`."""
    text = strip_article(split_title_series(text)[0][:_MAX_TITLE_LENGTH], nonfiling, "", guess=True)
    folded = fold_text(text)
    parts = find_part_numbers(folded)
    main_end = boundary.start() if (boundary := _SUBTITLE.search(folded, 1)) else len(folded)
    if parts and (part := _PART.search(folded, 1, main_end)) and find_part_numbers(part[0]):
        main_end = part.start()
    main_words, subtitle = split_words(folded[:main_end]), " ".join(split_words(folded[main_end:]))
    keys = make_title_key(folded), make_title_key(folded[:main_end])
    return Title(*keys, tuple(main_words), subtitle, list_numbers(main_words), parts)


def compare_spelling(first: str, second: str) -> Agreement:
    """Return `MISSPELT` for one edit in four or more characters, or two edits in sixteen or more."""
    if first == second:
        return Agreement.EXACT
    length = max(len(first), len(second))
    limit = (length >= 4) + (length >= 16)
    return Agreement.MISSPELT if OSA.distance(first, second, score_cutoff=limit) <= limit else Agreement.NONE


def compare_titles(requested: Title, held: Title) -> Agreement:
    """Return how far `held` is the title `requested`, which may omit the subtitle."""
    if not (requested.key and held.key):
        return Agreement.NONE
    if requested.key == held.key:
        return Agreement.EXACT
    if requested.numbers and held.numbers and requested.numbers != held.numbers:
        return Agreement.NONE
    agreement = compare_spelling(requested.main_key, held.main_key)
    if not agreement and _drop_articles(requested.main_words) == _drop_articles(held.main_words):
        agreement = Agreement.MISSPELT
    if agreement:
        is_same_part = requested.parts == held.parts and requested.numbers == held.numbers
        return agreement if is_same_part and _is_subtitle_compatible(requested, held) else Agreement.PARTIAL
    if (
        _DIGITS.findall(requested.key) == _DIGITS.findall(held.key)
        and requested.parts == held.parts
        and compare_spelling(requested.key, held.key)
    ):
        return Agreement.MISSPELT
    shorter, longer = sorted((requested, held), key=lambda title: len(title.main_key))
    is_contained = len(shorter.main_words) > 1 and shorter.main_key in longer.key
    is_similar = fuzz.ratio(requested.main_key, held.main_key) >= _MIN_PARTIAL_RATIO
    return Agreement.PARTIAL if is_contained or is_similar else Agreement.NONE


def _drop_articles(words: Sequence[str]) -> Sequence[str]:
    return [word for word in words if word not in ("a", "an", "the")] or words


def _is_subtitle_compatible(requested: Title, held: Title) -> bool:
    if not requested.subtitle or _GENERIC_SUBTITLE.fullmatch(requested.subtitle):
        return True
    if not held.subtitle:
        # After a short main title, a subtitle often names another book of a series.
        return requested.is_distinctive
    # Long subtitles that differ in one word, such as a place or a date, name different works.
    words = [_drop_articles(title.subtitle.split()) for title in (requested, held)]
    return all(
        first == second or (not list_numbers((first, second)) and compare_spelling(first, second))
        for first, second in zip(*words, strict=False)
    )


@lru_cache(_CACHE_SIZE)
def split_name(name: str) -> tuple[str, tuple[str, ...]]:
    """Return the last word of a person's surname, or "" for a corporate body, and the other words."""
    contributor = parse_name(name)
    words = split_words(name if contributor.kind == "body" else split_name_dates(name)[0])
    surname = "".join(split_words(contributor.family)[-1:])
    return surname, tuple(word for word in words if word != surname)


def compare_names(words: Sequence[str], name: str) -> Agreement:
    """Return how far `words`, a name in any order or the rest of a citation, contain `name`."""
    surname, forenames = split_name(name)
    if not surname:
        shared = set(forenames).intersection(words) - STOP_WORDS
        is_contained = any(shared == set(side) - STOP_WORDS for side in (forenames, words))
        return Agreement.EXACT if shared and is_contained else Agreement.NONE
    agreement, index = max(
        ((compare_spelling(word, surname), index) for index, word in enumerate(words)),
        default=(Agreement.NONE, 0),
    )
    others = [*words[:index], *words[index + 1 :]]
    if not (agreement and others and forenames) or any(
        word.startswith(forename) or forename.startswith(word) or compare_spelling(word, forename)
        for word in others
        for forename in (*forenames, "".join(forename[0] for forename in forenames))
    ):
        return agreement
    return Agreement.PARTIAL if agreement == Agreement.EXACT else Agreement.NONE


@lru_cache(_CACHE_SIZE)
def make_edition_key(statement: str) -> str:
    """Return a key that "2nd ed." and "Second edition" share. That of a first edition is empty."""
    words = (_NUMBER_WORDS.get(word) or _parse_number(word) or word for word in split_words(statement))
    return " ".join(word[:3] if word.isalpha() else word for word in words if word not in _EDITION_FILLERS)
