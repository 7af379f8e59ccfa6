"""Gives the headings of every vocabulary one form."""

import re
import unicodedata
from collections.abc import Iterable

_SUBDIVISION = re.compile(r" ?-- ?")


def normalize_heading(heading: str) -> str:
    """Return `heading` in NFC, with single spaces and " -- " between subdivisions."""
    return _SUBDIVISION.sub(" -- ", " ".join(unicodedata.normalize("NFC", heading).split()))


def list_other_headings(headings: Iterable[str], heading: str) -> tuple[str, ...]:
    """Return each of `headings` once, without empty ones or `heading` itself."""
    return tuple(other for other in dict.fromkeys(headings) if other and other != heading)
