"""Plain text for the public about records and copies, without the library system's codes."""

from __future__ import annotations

import re
from collections.abc import Sequence

from PySide6.QtCore import QCoreApplication

import pressmark
from pressmark_desktop.text import labels
from pressmark_desktop.text.availability import describe_copy, summarize_copies
lazy from pressmark.collection import list_copies

translate = QCoreApplication.translate

_WORD_PATTERN = re.compile(r"(?=.*[aeiouy])[^\W\d_]{4,}", re.IGNORECASE)


def format_location_name(name: str) -> str:
    """Return the location or collection `name` for display, or "" if it is a code such as HUNT-FACUL.

    A code is one token in a single case that is not a word of four letters or more.
    """
    if " " in name or not (name.isupper() or name.islower() or name.isdigit()):
        return name
    return name.capitalize() if _WORD_PATTERN.fullmatch(name) else ""


def _format_shelf(copy: pressmark.Copy) -> str:
    """Return the location and call number of `copy`."""
    names = dict.fromkeys(filter(None, map(format_location_name, (copy.location, copy.collection))))
    shelf_mark = f"{copy.call_number} {copy.volume}".strip()
    has_code_only = not names and bool(copy.location or copy.collection)
    return labels.join_parts(
        ", ".join(names),
        translate("kiosk", "Call number {0}").format(shelf_mark) * bool(shelf_mark),
        translate("kiosk", "ask at the desk where to find it") * has_code_only,
    )


def _list_shelved_copies(record: pressmark.Record) -> list[pressmark.Copy]:
    """Return the copies of `record`. A call number without copies counts as one."""
    return list_copies(record) or [pressmark.Copy(call_number=text) for text in record.call_number[:1]]


def list_copy_lines(record: pressmark.Record) -> list[str]:
    """Return the availability, location and call number of each copy of `record`, available ones first."""
    copies = sorted(_list_shelved_copies(record), key=lambda copy: copy.availability != "available")
    lines = (
        labels.join_parts(copy.availability and describe_copy(copy), _format_shelf(copy)) for copy in copies
    )
    return list(filter(None, lines))


def format_holdings(editions: Sequence[pressmark.Record]) -> str:
    """Return the availability of the copies of `editions`, and where the most obtainable one stands."""
    summary = summarize_copies(
        [copy for record in editions for copy in _list_shelved_copies(record)],
        is_online=any("Online" in record.availability for record in editions),
    )
    return labels.join_parts(summary.text, _format_shelf(summary.copy) if summary.copy else "")


def format_byline(editions: Sequence[pressmark.Record]) -> str:
    """Return the author and year of the first of `editions`, the formats of all, and their number."""
    formats = dict.fromkeys(name for record in editions for name in record.type[-1:])
    edition_count = translate("kiosk", "{0} editions").format(len(editions)) * (len(editions) > 1)
    first = editions[0]
    return labels.join_parts(*first.author[:1], labels.format_year(first), ", ".join(formats), edition_count)


def format_edition(record: pressmark.Record) -> str:
    """Return what distinguishes `record` from the other editions of its work."""
    return labels.join_parts(
        *record.type[-1:],
        labels.format_year(record),
        record.edition,
        *record.publisher[:1],
        *map(pressmark.language_name, record.language[:1]),
    )
