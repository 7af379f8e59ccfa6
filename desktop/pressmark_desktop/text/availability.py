"""Display text for the availability of copies."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QCoreApplication

import pressmark
from pressmark_desktop.text import labels

translate = QCoreApplication.translate

_STATE_ORDER = (
    "available",
    "",
    "in transit",
    "on hold",
    "on loan",
    "on order",
    "unavailable",
    "lost",
    "withdrawn",
)
"""The values of `Copy.availability`, from the most to the least likely to be obtainable."""


class CopySummary(NamedTuple):
    """The availability of a record's or a work's copies."""

    text: str
    state: str
    """The `Copy.availability` of `copy`; "available" for an online resource with no known status."""
    copy: pressmark.Copy | None
    """The most obtainable copy, whose shelf mark and location go with `text`."""


def describe_copy(copy: pressmark.Copy) -> str:
    """Return the availability of `copy` with its due date, or its status as exported if that is unknown."""
    if not copy.availability:
        return copy.status
    label = labels.format_availability(copy.availability)
    if copy.availability == "on loan" and copy.due_date:
        return translate("availability", "{0}, due {1}").format(label, labels.format_iso_date(copy.due_date))
    return label


def summarize_copies(copies: Sequence[pressmark.Copy], *, is_online: bool = False) -> CopySummary:
    """Return the summary of `copies`. Its text says "on the shelf" only of copies that are known to be."""
    best = min(
        copies, key=lambda copy: (_STATE_ORDER.index(copy.availability), copy.due_date or "9"), default=None
    )
    counts = Counter[str](copy.availability for copy in copies)
    online = translate("availability", "Online") * is_online
    if best is None or counts.keys() == {""}:
        return CopySummary(online, "available" * is_online, best)
    if len(copies) == 1:
        text = describe_copy(best)
    elif counts["available"]:
        text = translate("availability", "{0} of {1} on the shelf").format(
            labels.format_count(counts["available"]), labels.format_count(len(copies))
        )
    else:
        text = ", ".join(
            f"{labels.format_count(counts[state])} {labels.format_availability(state).lower()}"
            for state in _STATE_ORDER
            if counts[state]
        )
        if best.availability == "on loan" and best.due_date:
            text = translate("availability", "{0}; first due {1}").format(
                text, labels.format_iso_date(best.due_date)
            )
    return CopySummary(labels.join_parts(text, online), best.availability, best)
