"""The table that maps a spreadsheet's columns to fields, and saves and loads that mapping."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QTreeWidget, QTreeWidgetItem

import pressmark
from pressmark_desktop.controllers.container import Controllers
from pressmark_desktop.widgets.combo_boxes import create_combo_box, select_value
from pressmark_desktop.widgets.file_dialogs import ask_file, ask_save_path
from pressmark_desktop.widgets.tables import configure_table
from pressmark_desktop.workers.import_tasks import PreviewResult


def _get_public_rows(preview: pressmark.Preview) -> list[Sequence[str]]:
    """Return the table rows of `preview` that are public records; none if rows and records do not pair up."""
    if len(preview.rows) != len(preview.records):
        return []
    pairs = zip(preview.rows, preview.records, strict=True)
    return [row for row, record in pairs if record.access == "public"]


class ColumnTable(QTreeWidget):
    """A row for each column, with an example and a selector of its field. Hidden while it has none."""

    changed = Signal()
    """The user has changed `overrides`."""
    load_failed = Signal(str)

    def __init__(self, controllers: Controllers) -> None:
        super().__init__()
        self._worker, self._messages = controllers.catalogue.worker, controllers.messages
        self.overrides: dict[str, str] = {}
        """By heading, the fields that the user has chosen."""
        self.mapping: dict[str, str] = {}
        """By heading, the field of every column in the last preview."""
        configure_table(
            self, self.tr("Columns"), self.tr("Column"), self.tr("For example"), self.tr("Import as")
        )
        self.destroyed.connect(lambda: controllers.catalogue.worker.cancel("columns"))
        self.hide()

    def set_preview(self, result: PreviewResult, *, is_redacted: bool) -> None:
        """Show the columns of `result`. If `is_redacted`, the examples come only from public records."""
        preview, self.mapping = result.preview, result.preview.columns
        self.setVisible(bool(preview.columns))
        example_rows = _get_public_rows(preview) if is_redacted else preview.rows
        for index, (heading, field) in enumerate(preview.columns.items()):
            if not (item := self.topLevelItem(index)):
                item = QTreeWidgetItem(self, [heading])
                self.setItemWidget(item, 2, self._create_field_selector(heading, result.fields))
            example = next((row[index] for row in example_rows if row[index].strip()), "")
            item.setText(1, " ".join(example[:200].split()))
            combo_box = self.itemWidget(item, 2)
            assert isinstance(combo_box, QComboBox)
            select_value(combo_box, field)

    def load_mapping(self) -> None:
        """Ask for a saved column mapping, and make it the `overrides`."""

        def load_file(file: Path) -> None:
            self._worker.submit(
                "columns", lambda: pressmark.load_columns(file), self._set_overrides, self.load_failed.emit
            )

        ask_file(self.window(), self.tr("Use saved columns"), load_file)

    def save_mapping(self) -> None:
        """Ask for a file and save `mapping` there."""
        mapping = self.mapping

        def save_file(file: Path, _file_type: int) -> None:
            self._worker.submit_write(
                lambda: pressmark.save_columns(mapping, file), lambda _: None, self._messages.error.emit
            )

        file_types = [(self.tr("Column mapping"), ".toml")]
        ask_save_path(self.window(), self.tr("Save these columns"), self.tr("columns"), file_types, save_file)

    def _set_overrides(self, overrides: dict[str, str]) -> None:
        """Replace `overrides`, and emit `changed`."""
        self.overrides = overrides
        self.changed.emit()

    def _create_field_selector(self, heading: str, fields: dict[str, str]) -> QComboBox:
        """Return a combo box that maps the column `heading` to one of `fields`."""
        combo_box = create_combo_box(self.tr("Import {0} as").format(heading), fields.items())
        combo_box.activated.connect(
            lambda: self._set_overrides(self.overrides | {heading: combo_box.currentData()})
        )
        return combo_box
