"""The File menu: opening, importing and exporting."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from PySide6.QtCore import QCoreApplication
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QDialog, QMenu, QWidget

import pressmark
from pressmark_desktop.actions.menu import Menu
from pressmark_desktop.controllers.container import Controllers
from pressmark_desktop.models.search_state import SearchState, get_record_key
from pressmark_desktop.models.settings import Settings
from pressmark_desktop.text import labels
from pressmark_desktop.widgets.file_dialogs import ask_directory, ask_files, ask_save_path
from pressmark_desktop.widgets.message_boxes import ask_text
from pressmark_desktop.widgets.text_labels import escape_mnemonics
from pressmark_desktop.workers import tasks
from pressmark_desktop.workers.import_tasks import HarvestRequest
lazy from pressmark_desktop.dialogs.cluster_login import ClusterLoginDialog
lazy from pressmark_desktop.dialogs.ingest.connection import ConnectionDialog
lazy from pressmark_desktop.dialogs.ingest.export_guide import ExportGuideDialog
lazy from pressmark_desktop.dialogs.ingest.preview import ImportPreviewDialog

Keys = QKeySequence.StandardKey


class FileMenu(Menu):
    """Actions on files and catalogues."""

    def __init__(self, parent: QWidget, controllers: Controllers, settings: Settings) -> None:
        super().__init__(parent, controllers, QCoreApplication.translate("FileMenu", "&File"))
        self._settings = settings
        self._create_report_dialog: Callable[[], QDialog] | None = None
        self.add_action(self.tr("&Open a catalogue…"), self._choose_catalogue, Keys.Open)
        self.add_action(self.tr("Open a catalogue on a &cluster…"), self._choose_url)
        self.add_action(
            self.tr("Lo&g in to a cluster…"), lambda: ClusterLoginDialog(parent, controllers).open()
        )
        self.add_submenu(self.tr("Open &recent"), self._populate_recent)
        self.addSeparator()
        self.add_action(self.tr("&Import…"), self._choose_import_files, "Ctrl+I")
        self.add_action(self.tr("Connect to a library s&ystem…"), self._open_connection_dialog)
        self.add_action(self.tr("Use &my own catalogue…"), self.open_export_guide)
        self.add_action(
            self.tr("Import a &vocabulary…"), self._choose_vocabulary, enabled_if=self.is_writable
        )
        self.add_action(
            self.tr("Report of the &last import…"),
            self._show_report,
            enabled_if=lambda: self._create_report_dialog,
        )
        self.add_action(
            self.tr("&Export the results…"), self._export_results, "Ctrl+E", enabled_if=self.has_results
        )
        self.add_action(
            self.tr("Export the &selected records…"),
            self._export_selection,
            "Ctrl+Shift+E",
            enabled_if=self.has_selection,
        )
        self.addSeparator()
        self.add_action(self.tr("&Quit"), parent.close, "Ctrl+Q")

    def _choose_catalogue(self) -> None:
        """Ask for a catalogue directory and open it."""
        ask_directory(self._parent, self.tr("Open a catalogue"), self._catalogue.open)

    def _choose_url(self) -> None:
        """Ask for a cluster URL and open it."""
        label_and_accept_text = self.tr("Its URL, such as https://host:9200/union"), self.tr("Open")
        ask_text(
            self._parent, self.tr("Open a catalogue on a cluster"), label_and_accept_text, "", self._open_url
        )

    def _open_url(self, text: str) -> None:
        """Open the cluster catalogue at the URL `text`, or show why it is invalid."""
        try:
            location = pressmark.locate(text)
        except pressmark.InputError as error:
            self._messages.error.emit(str(error))
            return
        if isinstance(location, pressmark.Address):
            self._catalogue.open(location)
        else:
            self._messages.error.emit(self.tr("A URL begins with https://."))

    def _populate_recent(self, menu: QMenu) -> None:
        """Add the recent catalogues and the sample to `menu`."""
        for path in self._settings.get_recent_catalogues():
            self.add_action(escape_mnemonics(str(path)), partial(self._catalogue.open, path), menu=menu)
        self.add_action(self.tr("The sample catalogue"), partial(self._catalogue.open, None), menu=menu)

    def open_export_guide(self) -> None:
        """Say how to get records out of a library system, and go on to their import."""
        guide = ExportGuideDialog(self._parent)
        guide.files_selected.connect(lambda files: self._preview_import(files).show_visibility())
        guide.connection_requested.connect(self._open_connection_dialog)
        guide.open()

    def _open_connection_dialog(self, url_example: str = "") -> None:
        """Ask for an OAI-PMH repository, and preview its import."""
        dialog = ConnectionDialog(self._parent, self._controllers, url_example)
        dialog.sample_fetched.connect(self._preview_harvest)
        dialog.open()

    def _preview_harvest(self, request: HarvestRequest, sample_directory: TemporaryDirectory[str]) -> None:
        """Open the import preview for `request`, and delete `sample_directory` after it."""
        preview = self._preview_import([request.sample_path], request)
        preview.show_visibility()
        preview.destroyed.connect(lambda: sample_directory.cleanup())

    def _choose_import_files(self) -> None:
        """Ask for files and preview their import."""
        ask_files(self._parent, self.tr("Import"), self._preview_import)

    def _choose_vocabulary(self) -> None:
        """Ask for vocabulary files and preview their import."""
        title = self.tr("Import authority records, a SKOS thesaurus or a file of synonyms")
        ask_files(self._parent, title, self._preview_import)

    def open_dropped_files(self, files: list[Path]) -> None:
        """Open the first of `files` if it is a catalogue; otherwise preview importing them."""
        self._catalogue.worker.submit(
            "dialog",
            lambda: pressmark.open(files[0]).close(),
            lambda _: self._catalogue.open(files[0]),
            lambda _: self._preview_import(files),
        )

    def _preview_import(
        self, files: list[Path], harvest: HarvestRequest | None = None
    ) -> ImportPreviewDialog:
        """Open and return the import preview for `files`, which may be the sample of a `harvest`."""
        preview = ImportPreviewDialog(self._parent, self._controllers, files, harvest)
        preview.imported.connect(self._on_imported)
        preview.open()
        return preview

    def _on_imported(self, create_dialog: Callable[[], QDialog]) -> None:
        """Show the import report, and keep `create_dialog`: a user who is typing may dismiss it unread."""
        self._create_report_dialog = create_dialog
        self._show_report()

    def _show_report(self) -> None:
        """Open the report of the last import."""
        if self._create_report_dialog:
            self._create_report_dialog().open()

    def _export_results(self) -> None:
        """Export every record of the current search."""
        if result := self._search.result:
            self._export(result.search, result.record_count)

    def _create_selection_search(self) -> SearchState:
        """Return a search that matches exactly the records that the selected rows stand for."""
        return SearchState(within=tuple(map(get_record_key, self._selection.editions)), sort="title")

    def _export_selection(self) -> None:
        """Export the selected records."""
        self._export(self._create_selection_search(), len(self._selection.editions))

    def _export(self, search: SearchState, total: int) -> None:
        """Ask for a file and format, and export the `total` records of `search`."""
        info = self._catalogue.info
        assert info

        title = self.tr("Export {0}").format(labels.format_record_count(total))
        status_message = self.tr("Exported {0} to {1}.")

        def choose_file(formats: list[pressmark.ExportFormat]) -> None:
            file_types = [(export_format.label, export_format.suffix) for export_format in formats]
            ask_save_path(self._parent, title, self.tr("records"), file_types, partial(start_export, formats))

        def start_export(formats: list[pressmark.ExportFormat], file: Path, format_index: int) -> None:
            task = partial(
                tasks.export_records, info.reference, search, total, file, formats[format_index].name
            )
            job = self._jobs.start(self.tr("Exporting"), task)
            job.succeeded.connect(
                lambda record_count: self._messages.status.emit(
                    status_message.format(labels.format_record_count(record_count), file.name)
                )
            )

        style = self._settings.get_citation_style()
        html_label = self.tr("Citations with italics, {0}").format(Path(style).name)
        self._catalogue.submit(
            "dialog",
            lambda _: [
                *pressmark.export_formats().values(),
                pressmark.ExportFormat(style, html_label, ".html"),
            ],
            choose_file,
        )
