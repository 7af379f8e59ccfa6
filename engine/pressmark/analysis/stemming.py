"""Snowball stemming in the language of each record."""

import re
import threading
from collections.abc import Callable, Iterable
from functools import cache

import Stemmer

# The index stores a stemmer as its index here, so only append to this table.
_LANGUAGES = {
    "none": "",
    "english": "eng und zxx mul",
    "arabic": "ara",
    "armenian": "arm",
    "basque": "baq",
    "catalan": "cat",
    "danish": "dan",
    "dutch": "dut",
    "estonian": "est",
    "finnish": "fin",
    "french": "fre",
    "german": "ger",
    "greek": "gre",
    "hindi": "hin",
    "hungarian": "hun",
    "indonesian": "ind",
    "irish": "gle iri",
    "italian": "ita",
    "lithuanian": "lit",
    "nepali": "nep",
    "norwegian": "nor nob nno",
    "portuguese": "por",
    "romanian": "rum",
    "russian": "rus",
    "serbian": "srp hrv bos scc scr",
    "spanish": "spa",
    "swedish": "swe",
    "tamil": "tam",
    "turkish": "tur",
    "yiddish": "yid",
}
STEMMERS: tuple[str, ...] = tuple(_LANGUAGES)
NO_STEMMER = STEMMERS.index("none")
_STEMMER_BY_LANGUAGE = {
    code: index for index, codes in enumerate(_LANGUAGES.values()) for code in codes.split()
}
# Endings that a stemmer recognises only by a diacritic that folding removes, with their replacements.
_FOLDED_ENDINGS = {
    "arabic": (re.compile("(?<=..)ه$"), "ة"),
    "french": (re.compile("(?<=..e)es?$|(?<=ier)es?$"), ""),
    "portuguese": (re.compile("(?<=..)oes$"), "ao"),
}


def _create_stem_function(stemmer: int) -> Callable[[str], str]:
    """Return the stemming function with the ID `stemmer`."""
    if stemmer == NO_STEMMER:
        return str
    # The stemmer's own cache only slows a list of distinct terms.
    stem_function: Callable[[str], str] = Stemmer.Stemmer(STEMMERS[stemmer], 0).stemWord
    if STEMMERS[stemmer] not in _FOLDED_ENDINGS:
        return stem_function
    ending, replacement = _FOLDED_ENDINGS[STEMMERS[stemmer]]
    return lambda term: stem_function(ending.sub(replacement, term))


class _ThreadStemmers(threading.local):
    """Per-thread stemming functions, since a Snowball stemmer is not thread-safe."""

    def __init__(self) -> None:
        self.get_function = cache(_create_stem_function)


_stemmers = _ThreadStemmers()


def get_stemmer_id(language: str) -> int:
    """Return the index in `STEMMERS` for the MARC code `language`."""
    return _STEMMER_BY_LANGUAGE.get(language or "und", NO_STEMMER)


def stem_terms(stemmer: int, terms: list[str]) -> list[str]:
    """Return the stem of each of `terms`."""
    stem_function = _stemmers.get_function(stemmer)
    return [stem_function(term) or term for term in terms]


def stem_term(stemmer: int, term: str) -> str:
    """Return the stem of `term`, or `term` itself if the stem is empty."""
    return _stemmers.get_function(stemmer)(term) or term


def stem_in_languages(stemmers: Iterable[int], term: str) -> dict[str, int]:
    """Return the distinct stems of `term`, each with a bit mask of the `stemmers` that produce it."""
    stemmer_masks: dict[str, int] = {}
    get_function = _stemmers.get_function
    for stemmer in stemmers:
        stem_term = get_function(stemmer)(term) or term
        stemmer_masks[stem_term] = stemmer_masks.get(stem_term, 0) | 1 << stemmer
    return stemmer_masks
