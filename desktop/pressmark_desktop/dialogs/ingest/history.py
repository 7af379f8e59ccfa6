"""The catalogue's past imports, unattended ones included, to read or undo."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QCoreApplication, Qt
from PySide6.QtWidgets import QCheckBox, QWidget
from shiboken6 import isValid

import pressmark
from pressmark.util import Location
from pressmark_desktop.controllers.container import Controllers
from pressmark_desktop.dialogs.ingest.report import ImportReportDialog
from pressmark_desktop.text import labels
from pressmark_desktop.widgets.check_boxes import CheckBox
from pressmark_desktop.widgets.dialog import Dialog
from pressmark_desktop.widgets.message_boxes import ask_confirmation
from pressmark_desktop.widgets.tables import create_table, populate_table
from pressmark_desktop.widgets.text_labels import Label
from pressmark_desktop.workers import import_tasks
lazy from pressmark.catalogue import list_imports
lazy from pressmark.ingest import ImportSummary


def open_import_history(parent: QWidget, controllers: Controllers) -> None:
    """Open the dialog. The logs name hidden records, so the public view first asks to switch to staff."""
    catalogue = controllers.catalogue

    def open_dialog() -> None:
        if (info := catalogue.info) and info.view == "staff":
            catalogue.submit(
                "dialog",
                lambda _: list_imports(info.path),
                lambda imports: ImportHistoryDialog(parent, controllers, info.path, imports).open(),
            )

    def switch_view() -> None:
        catalogue.open_finished.connect(lambda _: open_dialog(), Qt.ConnectionType.SingleShotConnection)
        catalogue.reopen("staff")

    if catalogue.info and catalogue.info.view == "staff":
        open_dialog()
    else:
        question = QCoreApplication.translate(
            "history", "Reports of past imports may name records that the public must not see."
        )
        ask_confirmation(
            parent, question, QCoreApplication.translate("history", "Open the staff view"), switch_view
        )


class ImportHistoryDialog(Dialog):
    """Lists the logged `imports` of the catalogue at `location`, newest first."""

    def __init__(
        self, parent: QWidget, controllers: Controllers, location: Location, imports: Sequence[ImportSummary]
    ) -> None:
        super().__init__(parent, self.tr("Past imports"))
        self._parent, self._jobs, self._location, self._imports = parent, controllers.jobs, location, imports
        headings = (self.tr("Number"), self.tr("When"), self.tr("Who"), self.tr("What"), self.tr("Detail"))
        self.tree = create_table(
            self.windowTitle(), *headings, placeholder=self.tr("No import has been logged yet.")
        )
        populate_table(
            self.tree,
            [
                (
                    str(entry.number),
                    labels.format_timestamp(entry.written),
                    entry.who,
                    labels.format_action(entry.action),
                    entry.detail,
                )
                for entry in imports
            ],
        )
        self.tree.setCurrentIndex(self.tree.model().index(0, 0))
        note = self.tr(
            "Undoing an import reverts only its own changes, and leaves any record that has changed since."
        )
        self.set_content(Label(note, wrap=True), self.tree)
        for text, callback in (
            (self.tr("Read the report"), self._show_report),
            (self.tr("Undo…"), self._preview_undo),
        ):
            self.add_button(text, callback).setEnabled(bool(imports))
        self.resize(860, 420)
        self.tree.itemActivated.connect(self._show_report)
        controllers.catalogue.switched.connect(self.reject)

    @property
    def _selected_number(self) -> int:
        """The number of the selected import."""
        return self._imports[max(self.tree.currentIndex().row(), 0)].number

    def _show_report(self) -> None:
        """Read the selected import's report in a background process, and show it above this dialog."""
        number = self._selected_number
        title = self.tr("Import {0}").format(number)
        task = partial(import_tasks.read_import_report, self._location, number)
        job = self._jobs.start(self.tr("Reading the report"), task, can_cancel=False, writes=False)
        job.succeeded.connect(
            lambda report: ImportReportDialog(self, title, report).open() if isValid(self) else None
        )

    def _preview_undo(self) -> None:
        """Count what undoing the selected import would change, and do it after confirmation."""
        parent, jobs, number = self._parent, self._jobs, self._selected_number
        task = partial(import_tasks.undo_import, self._location, number)
        question = self.tr("Undo import {0}? That would delete {1}, restore {2} and leave {3} unchanged.")
        accept_text, job_title, report_title = (
            self.tr("Undo"),
            self.tr("Undoing"),
            self.tr("Undid import {0}").format(number),
        )

        unhide_label = self.tr("Also make public again what it hid")

        def start_undo(unhide: QCheckBox) -> None:
            jobs.start(job_title, partial(task, unhide=unhide.isChecked())).succeeded.connect(
                lambda report: ImportReportDialog(parent, report_title, report).open()
            )

        def confirm_undo(report: pressmark.ImportReport) -> None:
            counts = map(
                labels.format_record_count, (report.deleted, report.added + report.updated, report.skipped)
            )
            unhide = CheckBox(unhide_label)
            box = ask_confirmation(
                parent, question.format(number, *counts), accept_text, partial(start_undo, unhide)
            )
            box.setCheckBox(unhide)

        jobs.start(self.tr("Counting"), partial(task, dry_run=True)).succeeded.connect(confirm_undo)
        self.accept()
