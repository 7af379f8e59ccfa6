"""Normalises the text of values, for every format."""

import re
from unicodedata import normalize

DOI = re.compile(r"\b10\.[0-9]{4,}(?:\.[0-9]+)*/\S+")

_ABBREVIATIONS = ("Jr|Sr|Co|ed|Va|Md", "Inc|Ltd|etc|Off|rev", "Corp|Bros|Dept|Mass", "Calif")
# The position after a full stop, an initial or an abbreviation.
_AFTER_ABBREVIATION = re.compile(
    r"(?<=\.)|(?<=[^\W\d])(?<![^\s.(\[-].)|" + "|".join(rf"(?<=\b(?:{forms}))" for forms in _ABBREVIATIONS)
)
_ISBN = re.compile(r"[0-9](?:[-. ‐‑–]?[0-9]){11,12}(?![0-9])|[0-9](?:[-. ‐‑–]?[0-9]){0,11}(?:[- ]?[Xx]\b)?")
_ISBN_LABEL = re.compile(r"isbn(?:[- ]?1[03]\b)?", re.IGNORECASE)
_CONTROL_CHARACTERS = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1b\x7f\ufeff\u200b]")
_SPECIAL_SPACES = re.compile(r"[\t\x0b\x0c\x1c-\x1f\xa0\u202f]+")
_ZERO_FRACTION = re.compile(r"([0-9]+)[.,]0+")


def normalize_nfc(text: str) -> str:
    """Return `text` in Unicode normalisation form C."""
    return text if text.isascii() else normalize("NFC", text)


def clean_text(text: str) -> str:
    """Return `text` in NFC, without padding, special spaces and control characters."""
    if not text.isprintable():
        text = _SPECIAL_SPACES.sub(" ", _CONTROL_CHARACTERS.sub("", text))
    return text.strip() if text.isascii() else normalize("NFC", text.strip())


def trim_punctuation(text: str) -> str:
    """Return `text` without its final ISBD punctuation. An abbreviation keeps its full stop."""
    text = text.rstrip(" /:;,=،")
    if not text or text[-1] != ".":
        return text
    if len(text) > 6 and text[-7:-1].isalnum():
        return text[:-1]
    return text if _AFTER_ABBREVIATION.match(text, len(text) - 1) else text[:-1].rstrip()


def strip_isbd_separator(text: str) -> str:
    """Return `text` without the " /", " :", " ;" or " =" that led to the next subfield of a MARC record."""
    return text[:-2] if text.endswith((" /", " :", " ;", " =")) else text


def deduplicate_headings(headings: tuple[str, ...]) -> tuple[str, ...]:
    """Return `headings` without those that repeat an earlier one but for letter case."""
    if len({*map(str.casefold, headings)}) == len(headings):
        return headings
    first_forms: dict[str, str] = {}
    for heading in headings:
        first_forms.setdefault(heading.casefold(), heading)
    return (*first_forms.values(),)


def strip_zero_fraction(text: str) -> str:
    """Return "17" for the "17.0" that data tools write, and any other `text` unchanged."""
    match = text[-1:] == "0" and _ZERO_FRACTION.fullmatch(text)
    return match[1] if match else text


def extract_isbn(text: str) -> str:
    """Return "0141439513" for "ISBN 0-14-143951-3 (pbk.)", or "" if `text` has no digits."""
    if text.isdecimal():
        return text
    match = _ISBN.search(_ISBN_LABEL.sub("", text))
    return re.sub(r"[^0-9X]", "", match[0].upper()) if match else ""
