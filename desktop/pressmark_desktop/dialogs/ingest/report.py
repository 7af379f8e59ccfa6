"""The report of an import: its counts, its problems and the records that it changed."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QTabWidget, QWidget

import pressmark
from pressmark.util import Location
from pressmark_desktop.controllers.container import Controllers
from pressmark_desktop.dialogs.ingest.conflicts import ConflictTable, format_conflict
from pressmark_desktop.dialogs.ingest.problems import ProblemList
from pressmark_desktop.dialogs.ingest.schedule import ScheduleDefaults, open_schedule_dialog
from pressmark_desktop.text import labels
from pressmark_desktop.widgets.dialog import Dialog
from pressmark_desktop.widgets.layouts import LayoutItem, create_column, create_row
from pressmark_desktop.widgets.row_table import RowTable
from pressmark_desktop.widgets.text_labels import Label
from pressmark_desktop.workers.import_tasks import ImportOutcome
lazy from pressmark.ingest import RecordChange


class ImportReportDialog(Dialog):
    """Displays `report`; with `is_redacted`, only its counts and causes, and `show_staff_view`."""

    def __init__(
        self,
        parent: QWidget,
        title: str,
        report: pressmark.ImportReport,
        show_staff_view: Callable[[], object] | None = None,
        *,
        is_redacted: bool = False,
    ) -> None:
        super().__init__(parent, title)
        self._is_redacted = is_redacted and bool(report.problems or report.changes or report.conflicts)
        self._report = report = _redact_report(report) if is_redacted else report
        self.counts = {
            self.tr("Read"): report.read,
            self.tr("Added"): report.added,
            self.tr("Updated"): report.updated,
            self.tr("Deleted"): report.deleted,
            self.tr("Unchanged or skipped"): report.skipped,
            self.tr("Rejected"): report.rejected,
        }
        self._change_titles = {
            "replaced": self.tr("Replaced"),
            "deleted": self.tr("Deleted"),
            "hidden": self.tr("Hidden"),
            "made public": self.tr("Made public"),
            "copies removed": self.tr("Copies removed"),
            "outdated": self.tr("Older, so skipped"),
        }
        self.problems = ProblemList(report) if report.warning_groups else None
        self.tabs = self._create_tabs()
        tiles = [
            create_column(
                Label(labels.format_count(count), scale=1.6, bold=bool(count), secondary=not count),
                Label(name, secondary=True),
                spacing=0,
            )
            for name, count in self.counts.items()
        ]
        items: list[LayoutItem] = [
            Label(title, bold=True, scale=1.15),
            create_row(*tiles, None, spacing=28),
            *map(Label, self._format_notes()),
        ]
        if is_redacted and (self._is_redacted or report.hidden) and show_staff_view:
            self.add_button(self.tr("Open the staff view"), show_staff_view).clicked.connect(self.accept)
        if self.tabs.count():
            items.append(self.tabs)
            self.add_button(self.tr("Copy the report"), self._copy_report)
            self.resize(980, 560)
        self.set_content(*items).setDefault(True)

    def offer_schedule(self, open_schedule: Callable[[], object]) -> None:
        """Add a button that closes the report and calls `open_schedule`."""
        self.add_button(self.tr("Keep this up to date every night…"), open_schedule).clicked.connect(
            self.accept
        )

    def _format_notes(self) -> Iterator[str]:
        """Yield a sentence for each outcome that the counts do not explain."""
        report = self._report
        for count, note in (
            (report.never_held, self.tr("Marked as deleted in the export, and so never added: {0}.")),
            (report.outdated, self.tr("Older than the catalogue's version, and so skipped: {0}.")),
            (report.hidden, self.tr("{0} can be seen only in the staff view.")),
        ):
            if count:
                yield note.format(labels.format_record_count(count))
        if self._is_redacted:
            yield self.tr("Only the staff view names the records, since some of them may be hidden.")
        if not self.problems:
            yield self.tr("No record was rejected, and none raised a doubt.")

    def _create_tabs(self) -> QTabWidget:
        """Return a tab for the problems, the conflicts and each kind of change that the report has."""
        tabs, report = QTabWidget(), self._report
        tabs.setAccessibleName(self.tr("Details"))

        def add_tab(page: QWidget, title: str, count: int) -> None:
            tabs.addTab(page, f"{title} ({labels.format_count(count)})")

        if self.problems:
            add_tab(self.problems, self.tr("Problems"), report.rejected + report.warnings)
        if report.conflicts:
            (conflicts := ConflictTable()).set_conflicts(report.conflicts)
            add_tab(conflicts, self.tr("Same id, different work"), len(report.conflicts))
        columns = {self.tr("Id"): 130, self.tr("Source"): 90, self.tr("Title"): 380, self.tr("Detail"): 200}
        for kind, title in self._change_titles.items():
            if changes := [change for change in report.changes if change.kind == kind]:
                (table := RowTable(title, columns)).set_rows(changes, _format_change)
                add_tab(table, title, len(changes))
        return tabs

    def _copy_report(self) -> None:
        """Copy the counts, problems, conflicts and changes to the clipboard."""
        lines = [f"{name}: {count}" for name, count in self.counts.items()]
        lines += self.problems.format_lines() if self.problems else []
        lines += ["; ".join(format_conflict(conflict)) for conflict in self._report.conflicts]
        lines += [
            labels.join_parts(self._change_titles[change.kind], *_format_change(change))
            for change in self._report.changes
        ]
        QGuiApplication.clipboard().setText("\n".join(lines))


def _redact_report(report: pressmark.ImportReport) -> pressmark.ImportReport:
    """Return `report` without anything that quotes a record. A group's key is its cause with text masked."""
    groups = {
        key: replace(
            group, example=replace(group.example, place="", cause=key.removeprefix("rejected: "), excerpt="")
        )
        for key, group in report.warning_groups.items()
    }
    return replace(report, problems=[], warning_groups=groups, changes=[], conflicts=[])


def _format_change(change: RecordChange) -> list[str]:
    """Return the table cells for `change`."""
    return [change.id, change.source, change.title, change.detail]


def create_report_dialog(
    parent: QWidget,
    controllers: Controllers,
    title: str,
    location: Location,
    outcome: ImportOutcome,
    schedule_defaults: ScheduleDefaults | None,
) -> ImportReportDialog:
    """Return the report of `outcome` as the current view may show it, with a way to the staff view's.

    With `schedule_defaults`, it also offers a nightly update.
    """
    catalogue = controllers.catalogue

    def show_in_staff_view(has_opened: bool) -> None:
        if has_opened:
            create_report_dialog(parent, controllers, title, location, outcome, schedule_defaults).open()

    def open_staff_view() -> None:
        catalogue.open_finished.connect(show_in_staff_view, Qt.ConnectionType.SingleShotConnection)
        catalogue.open(location, "staff")

    is_redacted = outcome.may_name_hidden and not catalogue.is_staff_view
    dialog = ImportReportDialog(parent, title, outcome.report, open_staff_view, is_redacted=is_redacted)
    if schedule_defaults:
        dialog.offer_schedule(partial(open_schedule_dialog, parent, controllers, location, schedule_defaults))
    return dialog
