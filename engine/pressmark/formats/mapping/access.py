"""Reads the values that restrict a record. Whatever is not plainly public is for staff."""

import re
from collections.abc import Iterable
from typing import Any
from unicodedata import normalize

from pressmark.formats.mapping.embargo import get_embargo_end
from pressmark.i18n import tr

PRIVATE_LABEL = re.compile(
    r"\b(?:private|staff|internal|confidential|non.?public|not public|admin\w*|hidden|suppressed)\b",
    re.IGNORECASE,
)
"""Finds a word by which a label, an attribute or a status marks something as not for the public."""

_PUBLIC = frozenset(("public", "open", "open access", "openaccess", "unrestricted", "everyone", "all"))
_PRIVATE = frozenset(("staff", "private", "staff only"))
_NO = frozenset(("no", "n", "false", "f", "0", "0.0", "non", "nein", "falsch", "faux", "falso"))
_YES = frozenset(
    ("yes", "y", "true", "t", "1", "1.0", "x", "oui", "ja", "wahr", "vrai", "si", "sí", "✓", "✔")
)
_VISIBLE = frozenset(
    ("visible", "show", "shown", "display", "displayed", "not hidden", "not suppressed", "unsuppressed")
)
_INVISIBLE = _PRIVATE | {"hide", "hidden", "suppress", "suppressed", "not visible"}
_NO_EMBARGO = _NO | {"none", "no embargo", "n/a", "na", "null", "nan", "-", "--", "—"}
_PUBLIC_ACCESS = _PUBLIC | _VISIBLE
_NOT_SUPPRESSED = _NO | _VISIBLE
_SHOWN = _YES | _PUBLIC_ACCESS


def _fold(text: str) -> str:
    return normalize("NFKC", text).casefold().rstrip(".")


def is_affirmative(texts: list[str]) -> bool:
    """Whether any of `texts` is a word for yes."""
    return any(_fold(text) in _YES for text in texts)


def has_hiding_flags(field: str, texts: Iterable[str]) -> bool:
    """Whether `texts` are all flags, and one would hide its record in `field`: "suppressed" or "shown"."""
    flags = set(map(_fold, texts))
    hiding_flags = _INVISIBLE | (_YES if field == "suppressed" else _NO)
    return flags <= _SHOWN | _NO | _INVISIBLE and not flags.isdisjoint(hiding_flags)


def _is_hidden(values: dict[str, list[Any]], warnings: list[str]) -> bool:
    restrictions = [text for text in values.get("access", ()) if _fold(text) not in _PUBLIC_ACCESS]
    if unknown := [text for text in restrictions if _fold(text) not in _INVISIBLE]:
        warnings.append(
            tr(t"the access {unknown[0]!r} is neither public nor staff, so the record is for staff only")
        )
    return bool(
        restrictions
        or any(_fold(text) not in _NOT_SUPPRESSED for text in values.get("suppressed", ()))
        or any(_fold(text) not in _SHOWN for text in values.get("shown", ()))
        or any(map(PRIVATE_LABEL.search, values.get("status", ())))
    )


def read_access(values: dict[str, list[Any]], warnings: list[str]) -> dict[str, str]:
    """Return the record's `access`, `fulltext_access` and `embargo_end`, where `values` restrict them."""
    attributes = {"access": "staff"} if _is_hidden(values, warnings) else {}
    if any(_fold(text) not in _SHOWN for text in values.get("fulltext_access", ())):
        attributes["fulltext_access"] = "staff"
    embargoes = (text for text in values.get("embargo", ()) if _fold(text) not in _NO_EMBARGO)
    if ends := [end for end in map(get_embargo_end, embargoes) if end is not None]:
        attributes |= {"fulltext_access": "staff", "embargo_end": max(ends) if all(ends) else ""}
    return attributes
