"""Previews how files will be parsed, asks for their destination, and runs the import."""

from collections.abc import Sequence
from functools import partial
from itertools import islice
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import (
    QTabWidget,
    QTreeWidgetItem,
    QWidget,
)

from pressmark.i18n import translate_text
from pressmark.util import Location, resolve_location
from pressmark_desktop.controllers.container import Controllers
from pressmark_desktop.dialogs.ingest.columns import ColumnTable
from pressmark_desktop.dialogs.ingest.conflicts import ConflictPanel
from pressmark_desktop.dialogs.ingest.destination import DestinationForm, suggest_directory
from pressmark_desktop.dialogs.ingest.encodings import create_encoding_selector
from pressmark_desktop.dialogs.ingest.options import OptionsForm, StoredSettingsRow
from pressmark_desktop.dialogs.ingest.report import ImportReportDialog, create_report_dialog
from pressmark_desktop.dialogs.ingest.schedule import ScheduleDefaults
from pressmark_desktop.dialogs.ingest.visibility import VisibilityPanel
from pressmark_desktop.text import labels
from pressmark_desktop.widgets.banner import Banner
from pressmark_desktop.widgets.collapsible_section import CollapsibleSection
from pressmark_desktop.widgets.combo_boxes import create_combo_box
from pressmark_desktop.widgets.dialog import Dialog
from pressmark_desktop.widgets.layouts import create_column, create_row, wrap_layout
from pressmark_desktop.widgets.tables import create_table
from pressmark_desktop.widgets.text_labels import ElidedLabel, Label
from pressmark_desktop.workers import import_tasks
from pressmark_desktop.workers.import_tasks import HarvestRequest, ImportOptions, ImportOutcome, PreviewResult
from pressmark_desktop.workers.process_job import ProcessJob
lazy from pressmark.catalogue import VisibilityPreview
lazy from pressmark.ingest import mask_variable_text

_PREVIEW_FIELDS = ("title", "author", "year", "call_number")
_MAX_PROBLEM_LINES = 3
_SPREADSHEET_OVERDUE_DAYS = 90
"""A spreadsheet is edited by hand, and so not every day."""


class ImportPreviewDialog(Dialog):
    """Hidden while the import runs; if the import fails, it reopens with the reason."""

    imported = Signal(object)
    """Carries a function that creates the report dialog."""

    def __init__(
        self,
        parent: QWidget,
        controllers: Controllers,
        files: list[Path],
        harvest: HarvestRequest | None = None,
    ) -> None:
        """Preview `files`. With `harvest`, they are only its sample page, and the whole list is imported."""
        super().__init__(parent, self.tr("Import"))
        self._parent, self._controllers, self._files, self._harvest = parent, controllers, files, harvest
        self._catalogue = controllers.catalogue
        self._jobs = controllers.jobs
        self._messages = controllers.messages
        self._preview_job: ProcessJob | None = None
        file_count = self.tr("{0} files").format(labels.format_count(len(files)))
        self.heading = ElidedLabel(
            harvest.repository_name if harvest else file_count if len(files) > 1 else files[0].name,
            bold=True,
            scale=1.15,
        )
        self.file_selector = create_combo_box(self.tr("Preview of"), enumerate(file.name for file in files))
        self.file_selector.activated.connect(self._restart_preview)
        self.format = ElidedLabel(secondary=True)
        self.encoding = create_encoding_selector()
        self.encoding.activated.connect(self._restart_preview)
        self._encoding_row = wrap_layout(
            create_row(Label(self.encoding.accessibleName(), secondary=True), self.encoding)
        )
        self.stored_settings = StoredSettingsRow()
        self._conflict_outcome: ImportOutcome | None = None
        self._preview_result: PreviewResult | None = None
        self.conflicts = ConflictPanel(partial(self._catalogue.reopen, "staff"))
        self.problem = Label(wrap=True)
        self._banner = Banner()
        self._banner.setLayout(create_row(self.problem))
        self.columns = ColumnTable(controllers)
        self.columns.load_failed.connect(self._set_warning)
        placeholder = self.tr(
            "The first records appear here. A vocabulary or a list of deletions has none to show."
        )
        self.records = create_table(
            self.tr("The first records"), *map(labels.format_field, _PREVIEW_FIELDS), placeholder=placeholder
        )
        for tree, widths in ((self.columns, (180, 380)), (self.records, (380, 200, 70))):
            tree.setMinimumHeight(44)
            for column, width in enumerate(widths):
                tree.setColumnWidth(column, width)
        self.visibility = VisibilityPanel(partial(self._catalogue.reopen, "staff"))
        self.tabs = QTabWidget()
        self.tabs.setAccessibleName(self.tr("Preview"))
        self.tabs.addTab(self.records, self.records.accessibleName())
        self.tabs.addTab(self.visibility, self.tr("What the public will see"))
        self.destination = DestinationForm(self._catalogue.info, suggest_directory(files, harvest))
        self.options = OptionsForm(self.columns)
        self.more_section = CollapsibleSection(
            "import", self.tr("More options"), wrap_layout(self.options), secondary=True
        )
        file_chooser = (
            [Label(self.file_selector.accessibleName(), secondary=True), self.file_selector]
            if len(files) > 1
            else []
        )
        header = create_column(
            create_row(self.heading, None, *file_chooser),
            create_row(self.format, None, self._encoding_row),
            spacing=0,
        )
        self.import_button = self.set_content(
            header,
            self.stored_settings,
            self._banner,
            self.conflicts,
            self.columns,
            self.tabs,
            self.destination,
            self.more_section,
            accept_text=self.tr("Import"),
        )
        self.dry_run_button = self.add_button(self.tr("Dry run"), partial(self._start_import, dry_run=True))
        self.dry_run_button.setToolTip(self.tr("Read everything and report, but change nothing"))
        self._encoding_row.hide()
        for signal in (
            self.destination.changed,
            self.options.changed,
            self.columns.changed,
            self.stored_settings.reset_box.clicked,
        ):
            signal.connect(self._start_preview)
        self.resize(840, 640)
        self._catalogue.switched.connect(self._on_view_switched)
        self.finished.connect(self._abort_preview)
        self._start_preview()

    def show_visibility(self) -> None:
        """Bring forward the tab of what the public will see."""
        self.tabs.setCurrentWidget(self.visibility)

    def accept(self) -> None:
        """Start the import."""
        self._start_import(dry_run=False)

    def _get_options(self) -> ImportOptions:
        """Return the import options that the controls describe."""
        return self.options.get_options()._replace(
            columns=dict(self.columns.overrides),
            encoding=self.encoding.currentData(),
            reset_settings=self.stored_settings.reset_box.isChecked(),
            on_conflict=self.conflicts.policy,
        )

    def _abort_preview(self) -> None:
        """Abort the preview job, if one is running."""
        if self._preview_job:
            self._preview_job.abort()
            self._preview_job = None

    @property
    def _file(self) -> Path:
        """The file being previewed."""
        return self._files[self.file_selector.currentIndex()]

    def _restart_preview(self) -> None:
        """Clear the tables, whose headings may change, and preview again."""
        self.columns.clear()
        self.records.clear()
        self._start_preview()

    def _start_preview(self) -> None:
        """Parse the first records in a background process."""
        self._abort_preview()
        self._set_conflicts(None)  # A decision holds only for the options that it was made under.
        self.format.setText(self.tr("Reading the first records…"))
        location = self.destination.location or suggest_directory(self._files, self._harvest)
        self._preview_job = job = ProcessJob(
            partial(import_tasks.preview_file, location, self._file, self._get_options()), self, writes=False
        )
        job.ended.connect(lambda: setattr(self, "_preview_job", None))
        job.succeeded.connect(self._set_preview)
        job.failed.connect(self._on_preview_failed)

    def _on_preview_failed(self, message: str) -> None:
        """Show that the file cannot be read, with the error `message`."""
        self._preview_result = None
        self.format.setText(self.tr("{0} cannot be read.").format(self._file.name))
        self.records.clear()
        self.visibility.set_preview(VisibilityPreview(), is_staff_view=False)
        self._encoding_row.setVisible(not self._harvest)
        self._set_warning(message)

    def _set_warning(self, text: str) -> None:
        """Show `text` in the banner, or hide it if `text` is empty."""
        self.problem.setText(text)
        self._banner.setVisible(bool(text))

    def _set_preview(self, result: PreviewResult) -> None:
        """Display the records, columns and problems in `result`."""
        self._preview_result, preview = result, result.preview
        is_redacted = not self._catalogue.is_staff_view and any(
            record.access == "staff" for record in preview.records
        )
        format_message = self.tr("{0}. The first records will be read like this.")
        has_content = preview.records or preview.columns
        format_name = translate_text(preview.format)
        self.format.setText(format_message.format(format_name) if has_content else format_name)
        self._encoding_row.setVisible(
            bool(preview.encoding or self.encoding.currentData()) and not self._harvest
        )
        self.visibility.set_preview(result.visibility, is_staff_view=self._catalogue.is_staff_view)
        if preview.encoding and not self.encoding.currentData():
            self.encoding.setItemText(0, self.tr("Automatic ({0})").format(preview.encoding))
        self.stored_settings.set_preview(result)
        self.options.set_preview(result, has_other_files=len(self._files) > 1)
        self.columns.set_preview(result, is_redacted=is_redacted)
        self._set_warning(self._format_problems(preview.problems, is_redacted=is_redacted))
        self.records.clear()
        for record in preview.records:
            cells = [
                labels.format_title(record),
                "; ".join(record.author),
                labels.format_year(record),
                "; ".join(record.call_number),
            ]
            is_hidden = is_redacted and record.access == "staff"
            QTreeWidgetItem(self.records, [labels.get_staff_only_label()] if is_hidden else cells)

    def _format_problems(self, problems: Sequence[str], *, is_redacted: bool) -> str:
        """Return a line for each of the first causes of `problems`; if `is_redacted`, without quotations."""
        by_cause: dict[str, list[str]] = {}
        for problem in problems:
            by_cause.setdefault(mask_variable_text(problem), []).append(problem)
        return "\n".join(
            (self.tr("{0}, and {1} like it") if others else "{0}").format(
                cause if is_redacted else first, len(others)
            )
            for cause, (first, *others) in islice(by_cause.items(), _MAX_PROBLEM_LINES)
        )

    def _start_import(self, *, dry_run: bool) -> None:
        """Start the import job; with `dry_run` it changes nothing."""
        location = self.destination.location
        if not location:
            self._set_warning(self.tr("Name a folder for the new catalogue."))
            return
        title = self.tr("Trying the import") if dry_run else self.tr("Importing")
        import_task = (
            partial(import_tasks.import_files, dry_run=True)
            if dry_run
            else import_tasks.import_or_find_conflicts
        )
        job = self._jobs.start(
            title,
            partial(import_task, location, self._harvest or self._files, self._get_options()),
            on_error=self._on_import_failed,
        )
        job.succeeded.connect(self._on_dry_run_finished if dry_run else partial(self._on_imported, location))
        job.cancelled.connect(self._dispose)
        self.hide()

    def _on_import_failed(self, message: str) -> None:
        """Reopen the dialog with the error `message`."""
        self._abort_preview()
        self._set_warning(message)
        self.more_section.button.setChecked(True)
        self.open()

    def _set_conflicts(self, outcome: ImportOutcome | None) -> None:
        """Show the conflicts of `outcome` as the current view may, or none for None."""
        self._conflict_outcome = outcome
        self.conflicts.set_conflicts(
            outcome.report.conflicts if outcome else (),
            is_redacted=bool(outcome and outcome.may_name_hidden and not self._catalogue.is_staff_view),
        )

    def _on_view_switched(self) -> None:
        """Show the conflicts and the first records again, as the new view may."""
        self._set_conflicts(self._conflict_outcome)
        if self._preview_result:
            self._set_preview(self._preview_result)

    def _on_dry_run_finished(self, outcome: ImportOutcome) -> None:
        """Reopen the dialog with the report of `outcome` above it."""
        if outcome.report.conflicts:
            self._set_conflicts(outcome)
        self.open()
        is_redacted = outcome.may_name_hidden and not self._catalogue.is_staff_view
        title = self.tr("Dry run: nothing was changed")
        ImportReportDialog(self, title, outcome.report, is_redacted=is_redacted).open()

    def _on_imported(self, location: Location, outcome: ImportOutcome) -> None:
        """Open the catalogue at `location` and emit `imported` for `outcome`, or show its conflicts."""
        if outcome.is_refused:
            self._abort_preview()
            self._set_warning("")
            self._set_conflicts(outcome)
            self.open()
            return
        is_open = self._catalogue.info and self._catalogue.info.path == resolve_location(location)
        self._catalogue.open(location, "staff" if is_open and self._catalogue.is_staff_view else "public")
        title = self.tr("Import finished")
        self.imported.emit(
            partial(
                create_report_dialog,
                self._parent,
                self._controllers,
                title,
                resolve_location(location),
                outcome,
                self._suggest_schedule(),
            )
        )
        self._dispose()

    def _suggest_schedule(self) -> ScheduleDefaults | None:
        """Return a nightly update that repeats this import, if it was a harvest or made a new catalogue."""
        if self._harvest:
            return ScheduleDefaults()
        if not self.destination.new_radio.isChecked():
            return None
        # A directory that was imported where it is must not be offered as one whose files are moved.
        is_one_file = len(self._files) == 1 and self._files[0].is_file()
        source = self._get_options().source or ""
        defaults = ScheduleDefaults(self._files[0] if is_one_file else None, source, is_one_file)
        return defaults._replace(overdue_days=_SPREADSHEET_OVERDUE_DAYS) if self.columns.mapping else defaults

    def _dispose(self) -> None:
        """Abort the preview and delete the dialog."""
        self._abort_preview()
        self.deleteLater()
