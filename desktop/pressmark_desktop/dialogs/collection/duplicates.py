"""Likely duplicates, with the current pair side by side."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from html import escape

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSplitter, QWidget

import pressmark
from pressmark import collection
from pressmark_desktop.controllers.container import Controllers
from pressmark_desktop.dialogs.collection.tool_dialog import TableDialog
from pressmark_desktop.models.search_state import RecordKey
from pressmark_desktop.widgets import theme
from pressmark_desktop.widgets.events import add_shortcut
from pressmark_desktop.widgets.html_view import HtmlView
from pressmark_desktop.workers import collection_tasks

_MAX_SHARED_LINES, _MAX_DIFFERING_LINES = 3, 30


def _compare_pair(
    record_keys: Sequence[RecordKey], catalogue: pressmark.Catalogue
) -> list[collection.FieldComparison]:
    """Return the ids and the fields of the two records with `record_keys`."""
    first, second = (catalogue.record(record_id, source) for source, record_id in record_keys)
    first_id, second_id = (f"{record.id} ({record.source})" for record in (first, second))
    return [
        collection.FieldComparison("", first_id, second_id, is_different=False),
        *collection.compare_records(first, second),
    ]


class _ComparisonView(HtmlView):
    """Two records in columns. A field that differs is tinted, and marked in words."""

    def __init__(self) -> None:
        super().__init__(self.tr("The two records side by side"))
        self._fields: Sequence[collection.FieldComparison] = ()

    def set_fields(self, fields: Sequence[collection.FieldComparison]) -> None:
        """Display `fields`."""
        self._fields = fields
        self.refresh()

    def render_html(self) -> str:
        """Return a table row for each field."""
        tint, rows = theme.blend(theme.get_warning_color(), 0.2).name(), []
        for label, first, second, is_different in self._fields:
            name = (
                f"<b>≠ {escape(self.tr('{0} differs').format(label))}</b>" if is_different else escape(label)
            )
            sides = (
                self._render_lines(first, second if is_different else first),
                self._render_lines(second, first if is_different else second),
            )
            cells = "".join(f"<td width='42%'>{side}</td>" for side in sides)
            background = f" bgcolor='{tint}'" * is_different
            rows.append(f"<tr{background}><td width='16%'>{name}</td>{cells}</tr>")
        return f"<table width='100%' cellspacing=0 cellpadding=3>{''.join(rows)}</table>"

    def _render_lines(self, text: str, other_text: str) -> str:
        """Return as HTML the first lines of `text` that `other_text` has too, then in bold the others."""
        lines, other_lines = text.splitlines(), set(other_text.splitlines())
        shared = self._truncate([line for line in lines if line in other_lines], _MAX_SHARED_LINES)
        own = self._truncate([line for line in lines if line not in other_lines], _MAX_DIFFERING_LINES)
        return "<br>".join((*map(escape, shared), *(f"<b>{escape(line)}</b>" for line in own)))

    def _truncate(self, lines: list[str], max_count: int) -> list[str]:
        """Return at most `max_count` of `lines`, the last of which then counts those left out."""
        if len(lines) <= max_count:
            return lines
        return [*lines[: max_count - 1], self.tr("and {0} more").format(len(lines) - max_count + 1)]


class DuplicatesDialog(TableDialog):
    """Lists the pairs, and lets the user dismiss one or undo that."""

    def __init__(self, parent: QWidget, controllers: Controllers) -> None:
        super().__init__(parent, controllers, self.tr("Duplicates"))
        self._dismissed_rows: list[int] = []
        self.table_view.leading_headings = ("Title", "Author", "Reason")
        self.comparison = _ComparisonView()
        splitter = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        splitter.addWidget(self.table_view)
        splitter.addWidget(self.comparison)
        splitter.setSizes([200, 300])
        self.dismiss_button = self.add_button(self.tr("&Not a duplicate"), self._dismiss_current)
        self.undo_button = self.add_button(self.tr("&Undo"), self._restore_last)
        self.set_body(self.create_scope_row(), splitter, stretched=splitter)
        add_shortcut(self.table_view, "Del", self._dismiss_current)
        self.table_view.current_changed.connect(self._compare_current)
        self.scope_selector.activated.connect(self._find_duplicates)
        self.table_view.setFocus()
        self._find_duplicates()

    def _find_duplicates(self) -> None:
        """Start looking for duplicates in the chosen scope."""
        self._dismissed_rows = []
        self.start_tool(collection_tasks.find_duplicates, self.show_table)

    def _compare_current(self) -> None:
        """Show the current pair side by side, and update the buttons."""
        table, row_index = self.table_view.table, self.table_view.current_row_index
        self.dismiss_button.setEnabled(row_index is not None)
        self.undo_button.setEnabled(bool(self._dismissed_rows))
        self.comparison.set_fields(())
        if table and row_index is not None:
            self.submit("pair", partial(_compare_pair, table.keys[row_index]), self.comparison.set_fields)
        else:
            self.submit("pair", lambda _: (), self.comparison.set_fields)

    def _dismiss_current(self) -> None:
        """Store that the current pair is distinct, and remove its row."""
        if (row_index := self.table_view.current_row_index) is not None:
            self._set_dismissed(row_index, True)

    def _restore_last(self) -> None:
        """Undo the latest dismissal."""
        self._set_dismissed(self._dismissed_rows[-1], False)

    def _set_dismissed(self, row_index: int, is_dismissed: bool) -> None:
        """Store whether the pair in row `row_index` is distinct, and then hide or restore that row."""
        table = self.table_view.table
        assert table

        def write(catalogue: pressmark.Catalogue) -> None:
            store = collection.dismiss_duplicate if is_dismissed else collection.restore_duplicate
            store(catalogue.path, *table.keys[row_index])

        def on_written(_: None) -> None:
            if table is self.table_view.table:
                others = [index for index in self._dismissed_rows if index != row_index]
                self._dismissed_rows = [*others, *[row_index] * is_dismissed]
                self.table_view.set_row_hidden(row_index, is_dismissed)
                dismissed_text = self.tr("Not duplicates: {0}.").format(len(self._dismissed_rows))
                self.status_label.setText(f"{table.caption} {dismissed_text}")

        self.submit_write(write, on_written)
