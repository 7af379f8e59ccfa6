"""The selected records."""

from __future__ import annotations

from collections.abc import Sequence

from PySide6.QtCore import QObject, Signal

import pressmark


class Selection(QObject):
    """The records that the details pane and the Record menu act on."""

    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.records: tuple[pressmark.Record, ...] = ()
        """One for each selected row: the record that it displays."""
        self.editions: tuple[pressmark.Record, ...] = ()
        """`records`, with the other editions of each selected row that is a work."""
        self.is_pinned = False
        """Whether the user made the selection, in which case it survives a change of ranking."""
        self.citation: pressmark.Citation | None = None
        """The quotation to show in the one selected record."""

    def select(
        self,
        records: Sequence[pressmark.Record],
        editions: Sequence[pressmark.Record] = (),
        *,
        is_pinned: bool = True,
        citation: pressmark.Citation | None = None,
    ) -> None:
        """Replace the selection with `records`, which stand for `editions` if given, and emit `changed`."""
        self.editions, self.citation = tuple(editions or records), citation
        self.records, self.is_pinned = tuple(records), is_pinned and bool(records)
        self.changed.emit()
