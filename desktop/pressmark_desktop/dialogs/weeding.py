"""Deletes the records in a pasted list of ids, after counting them."""

from functools import partial

from PySide6.QtCore import QCoreApplication
from PySide6.QtWidgets import QLineEdit, QPlainTextEdit, QWidget

import pressmark
from pressmark.util import Location
from pressmark_desktop.controllers.container import Controllers
from pressmark_desktop.text import labels
from pressmark_desktop.widgets.dialog import Dialog
from pressmark_desktop.widgets.layouts import create_row
from pressmark_desktop.widgets.message_boxes import ask_confirmation, show_message
from pressmark_desktop.widgets.text_labels import Label
from pressmark_desktop.workers import tasks
lazy from pressmark.catalogue import Capability, get_capabilities


def describe_undo(location: Location) -> str:
    """Return a sentence on whether a deletion at `location` can be undone."""
    if Capability.VERSIONS not in get_capabilities(location):
        return QCoreApplication.translate("Weeding", "On a cluster, this cannot be undone.")
    return QCoreApplication.translate("Weeding", "Catalogue › Versions can undo this.")


class WeedingDialog(Dialog):
    """Asks for record ids and an optional source."""

    def __init__(self, parent: QWidget, controllers: Controllers, location: Location) -> None:
        super().__init__(parent, self.tr("Delete records by id"))
        self._parent, self._location = parent, location
        self._jobs = controllers.jobs
        self.ids = QPlainTextEdit(tabChangesFocus=True)
        self.ids.setAccessibleName(self.tr("Record ids"))
        self.source = QLineEdit(placeholderText=self.tr("Needed only if two sources share an id"))
        self.source.setAccessibleName(self.tr("Source"))
        note = Label(self.tr("Paste the records' ids, one a line. You will see how many would go."))
        source = create_row(Label(self.source.accessibleName()), self.source)
        count_button = self.set_content(note, self.ids, source, accept_text=self.tr("Count them…"))
        count_button.setEnabled(False)
        self.ids.textChanged.connect(lambda: count_button.setEnabled(not self.ids.document().isEmpty()))
        self.resize(480, 420)
        self.accepted.connect(self._preview_deletion)

    def _preview_deletion(self) -> None:
        """Count the records in a dry run, and delete them after confirmation."""
        ids = [line.strip() for line in self.ids.toPlainText().splitlines() if line.strip()]
        source = self.source.text().strip() or None

        task = partial(tasks.delete_ids, self._location, ids, source)
        delete = partial(self._jobs.start, self.tr("Deleting"), task, can_cancel=False)
        counts, accept_text = self.tr("Ids listed: {0}. Not found: {1}. Refused: {2}."), self.tr("Delete")
        question = self.tr("Delete {0}?") + f" {describe_undo(self._location)}"

        def confirm_deletion(report: pressmark.ImportReport) -> None:
            lines = [counts.format(*map(labels.format_count, (report.read, report.skipped, report.rejected)))]
            lines += [labels.join_parts(problem.place, problem.cause) for problem in report.problems[:3]]
            if report.deleted:
                lines.append(question.format(labels.format_record_count(report.deleted)))
                ask_confirmation(self._parent, "\n\n".join(lines), accept_text, delete)
            else:
                show_message(self._parent, "\n\n".join(lines))

        self._jobs.start(
            self.tr("Counting"), partial(task, dry_run=True), can_cancel=False
        ).succeeded.connect(confirm_deletion)
