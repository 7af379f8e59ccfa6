"""MARC language codes, their English names, and the other ways in which people write them."""

import re
import unicodedata
from functools import cache, lru_cache
from importlib.resources import files

_WITH_REGION = re.compile(r"([a-z]{2,3})[-_][a-z0-9-]+|(.+?) *\(.*\)")


def _fold(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text.strip().casefold()).rstrip(".")
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


@cache
def _load_spellings() -> dict[str, list[str]]:
    """Return, for each ISO 639-2 code: its name, then its other codes and other names."""
    lines = (files("pressmark_data") / "languages.tsv").read_text(encoding="utf-8").splitlines()
    return {code: spellings for code, *spellings in (line.split("\t") for line in lines)}


@cache
def _load_codes() -> dict[str, str]:
    codes = {_fold(spelling): code for code, spellings in _load_spellings().items() for spelling in spellings}
    return codes | {code: code for code in _load_spellings()}


def language_name(code: str) -> str:
    """Return the English name of `code`, or `code` itself if it is unknown."""
    return _load_spellings().get(code, [code])[0]


@lru_cache(maxsize=4096)
def parse_language(text: str) -> str:
    """Return the MARC code for "fr", "fra", "French" or "français". Unknown text is only stripped."""
    key = _fold(text)
    if key not in _load_codes() and (match := _WITH_REGION.fullmatch(key)):
        key = match[1] or match[2]
    return _load_codes().get(key, text.strip())
