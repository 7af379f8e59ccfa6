"""Picks one record by a search that is independent of the main one."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtWidgets import QLineEdit, QTreeWidgetItem, QWidget

import pressmark
from pressmark_desktop.controllers.container import Controllers
from pressmark_desktop.models.result_page import ResultPage, fetch_first_page
from pressmark_desktop.models.search_state import SearchState
from pressmark_desktop.text import labels
from pressmark_desktop.widgets.dialog import Dialog
from pressmark_desktop.widgets.events import add_shortcut
from pressmark_desktop.widgets.tables import create_table
from pressmark_desktop.widgets.text_labels import Label


class RecordPickerDialog(Dialog):
    """Passes the picked record to `callback`."""

    def __init__(
        self,
        parent: QWidget,
        controllers: Controllers,
        title: str,
        prompt: str,
        callback: Callable[[pressmark.Record], object],
    ) -> None:
        super().__init__(parent, title)
        self._catalogue = controllers.catalogue
        self._records: Sequence[pressmark.Record] = ()
        self.query_edit = QLineEdit()
        self.query_edit.setAccessibleName(prompt)
        self.tree = create_table(
            self.tr("Records"),
            *map(labels.format_field, ("title", "author", "year")),
            placeholder=self.tr("Records appear here as you type."),
        )
        self.tree.setColumnWidth(0, 380)
        self.tree.setColumnWidth(1, 180)
        self.note = Label(secondary=True, wrap=True)
        self._accept_button = self.set_content(
            Label(prompt), self.query_edit, self.tree, self.note, accept_text=self.tr("Explain")
        )
        self._accept_button.setEnabled(False)
        self.resize(720, 420)
        self.query_edit.textEdited.connect(self._request_results)
        add_shortcut(self.query_edit, "Down", self._focus_results)
        self.tree.itemDoubleClicked.connect(self.accept)
        self.accepted.connect(lambda: callback(self._records[self.tree.currentIndex().row()]))
        self.finished.connect(lambda: controllers.catalogue.worker.cancel("picker"))

    def _focus_results(self) -> None:
        """Focus the table on its next row, since the first is already selected."""
        self.tree.setFocus()
        if next_item := self.tree.topLevelItem(self.tree.currentIndex().row() + 1):
            self.tree.setCurrentItem(next_item)

    def _request_results(self, text: str) -> None:
        """Search for `text`."""
        self._accept_button.setEnabled(False)
        function = partial(fetch_first_page, requested=SearchState(text))
        self._catalogue.submit("picker", function, self._set_result, self.note.setText)

    def _set_result(self, result: ResultPage) -> None:
        """List the records of `result` and select the first."""
        self._records = [row.hit.record for row in result.rows]
        self.tree.clear()
        for record in self._records:
            QTreeWidgetItem(
                self.tree,
                [labels.format_title(record), "".join(record.author[:1]), labels.format_year(record)],
            )
        self.tree.setCurrentIndex(self.tree.model().index(0, 0))
        self._accept_button.setEnabled(bool(self._records))
        self.note.setText(labels.format_record_count(result.page.total))
