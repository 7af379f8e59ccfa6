"""The base classes of the collection tools: the choice of records, background work and output."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QCoreApplication, Qt, QThreadPool
from PySide6.QtGui import QPageLayout
from PySide6.QtWidgets import QBoxLayout, QFormLayout, QWidget
lazy from PySide6.QtPrintSupport import QPrintDialog, QPrinter

import pressmark
from pressmark_desktop.controllers.container import Controllers
from pressmark_desktop.dialogs.collection.table_view import TableView
from pressmark_desktop.models.search_state import RecordKey, SearchState, get_record_key
from pressmark_desktop.text import labels
from pressmark_desktop.views.status.status_bar import JobProgress
from pressmark_desktop.widgets.combo_boxes import create_combo_box
from pressmark_desktop.widgets.dialog import Dialog
from pressmark_desktop.widgets.file_dialogs import ask_save_path
from pressmark_desktop.widgets.layouts import LayoutItem, create_column, create_row
from pressmark_desktop.widgets.text_labels import Label
from pressmark_desktop.workers import collection_tasks, printing
from pressmark_desktop.workers.process_job import ProcessJob
from pressmark_desktop.workers.task_runner import Task
lazy from pressmark.collection import Table
lazy from pressmark.retrieval import SearchRequest

translate = QCoreApplication.translate

MAX_PRINTED_ROWS = 1_000
"""Parsing a document for the printer holds the GIL of the UI process."""
_MAX_SCOPE_TEXT_LENGTH = 40


class Scope(NamedTuple):
    """A set of records that a tool can work on."""

    label: str
    search: SearchState


def _list_scopes(controllers: Controllers, *, includes_selection: bool) -> list[Scope]:
    """Return the selected records if requested and there are several, the results, and the whole view."""
    scopes, result, records = [], controllers.search.result, controllers.selection.editions
    if includes_selection and result and len(controllers.selection.records) > 1:
        label = translate("tools", "The selection ({0})").format(labels.format_record_count(len(records)))
        keys = tuple(map(get_record_key, records))
        scopes.append(Scope(label, SearchState(within=keys, list_name=result.search.list_name)))
    if result and not (search := result.search).is_blank:
        name = (search.text.strip() or search.list_name)[:_MAX_SCOPE_TEXT_LENGTH]
        label = translate("tools", "The results for “{0}”" if name else "The results").format(name)
        scopes.append(Scope(f"{label} ({labels.format_record_count(result.record_count)})", search))
    return [*scopes, Scope(translate("tools", "The whole catalogue"), SearchState())]


def create_labelled(label: str, control: QWidget) -> QFormLayout:
    """Return `control` after `label`, whose mnemonic focuses it."""
    layout = QFormLayout()
    layout.addRow(label, control)
    return layout


class ToolDialog(Dialog):
    """A modeless window for one tool, which closes if another catalogue or view is opened.

    Its scopes are those of the moment that it opens, so opening a row's records does not change them.
    """

    def __init__(
        self, parent: QWidget, controllers: Controllers, title: str, *, includes_selection: bool = False
    ) -> None:
        super().__init__(parent, title)
        self.setWindowFlags(Qt.WindowType.Window)  # Unlike a dialog, it can go behind the main window.
        self._main_window, self._controllers, self._catalogue = parent, controllers, controllers.catalogue
        self._scopes = _list_scopes(controllers, includes_selection=includes_selection)
        self._job: ProcessJob | None = None
        self._is_closed, self._request_keys = False, set[str]()
        self.scope_selector = create_combo_box(
            translate("tools", "Records"), enumerate(scope.label for scope in self._scopes)
        )
        self.status_label = Label(wrap=True)
        self._progress_layout = create_column()
        self.resize(980, 620)
        self.finished.connect(self._on_finished)
        controllers.catalogue.switched.connect(self.reject)

    @property
    def search(self) -> SearchState:
        """The search that finds the records of the chosen scope."""
        return self._scopes[self.scope_selector.currentIndex()].search

    def create_scope_row(self, *controls: LayoutItem) -> LayoutItem:
        """Return the scope selector followed by `controls`."""
        selector = create_labelled(translate("tools", "Rec&ords:"), self.scope_selector)
        return create_row(selector, *controls, None, spacing=12)

    def set_body(self, *items: LayoutItem, stretched: LayoutItem) -> None:
        """Stack `items` above the status line and the buttons. `stretched` takes the spare height."""
        self.set_content(*items, self.status_label, self._progress_layout)
        layout = self.findChild(QBoxLayout, options=Qt.FindChildOption.FindDirectChildrenOnly)
        assert layout
        layout.setStretch(items.index(stretched), 1)

    def guard[T](self, callback: Callable[[T], object]) -> Callable[[T], object]:
        """Return a function that calls `callback` unless the dialog has been closed."""
        return lambda value: self._is_closed or callback(value)

    def submit[T](
        self, key: str, function: Callable[[pressmark.Catalogue], T], on_result: Callable[[T], object]
    ) -> None:
        """Run the short `function` on the query worker, superseding this dialog's request `key`."""
        self._request_keys.add(key := f"{key} {id(self)}")
        self._catalogue.submit(key, function, self.guard(on_result), self.guard(self.show_error))

    def submit_write[T](
        self, function: Callable[[pressmark.Catalogue], T], on_result: Callable[[T], object]
    ) -> None:
        """Run the short `function` on the query worker, even if the dialog closes meanwhile."""
        self._catalogue.submit_write(function, self.guard(on_result))

    def start_tool[T](self, tool: collection_tasks.Tool[T], on_result: Callable[[T], object]) -> None:
        """Run `tool` on the scope's records in a cancellable process, replacing any earlier run."""
        assert self._catalogue.info
        self._abort_job()
        self.status_label.clear()
        task = partial(collection_tasks.run_tool, self._catalogue.info.reference, self.search, tool)
        self._job = job = ProcessJob(task, self, writes=False)
        self._show_progress(self.windowTitle(), job).cancel_button.clicked.connect(self._cancel_job)
        job.ended.connect(lambda: setattr(self, "_job", None))
        job.succeeded.connect(on_result)
        job.failed.connect(self.show_error)

    def start_save(self, task: Task, path: Path) -> None:
        """Run `task`, which writes `path`. It continues if the dialog is closed."""
        title, message = translate("tools", "Saving"), translate("tools", "Saved as {0}").format(path)
        job = self._controllers.jobs.start(title, task)
        self._show_progress(title, job)
        job.succeeded.connect(self.guard(lambda _: self.status_label.setText(message)))

    def print_document(self, get_html: Callable[[], str], row_count: int, *, is_landscape: bool) -> None:
        """Ask for a printer and print the document from `get_html`, unless `row_count` is over the limit."""
        message = translate("tools", "At most {0} rows print directly, and this has {1}. Save it as PDF.")
        if row_count > MAX_PRINTED_ROWS:
            self.show_error(message.format(*map(labels.format_count, (MAX_PRINTED_ROWS, row_count))))
            return
        printer = QPrinter()
        if os.name == "nt" and printer.outputFormat() != QPrinter.OutputFormat.NativeFormat:
            # Windows's print dialog would close at once, with no message.
            self.show_error(translate("tools", "No printer is set up. Save it as PDF."))
            return
        if is_landscape:
            printer.setPageOrientation(QPageLayout.Orientation.Landscape)
        if QPrintDialog(printer, self).exec():
            QThreadPool.globalInstance().start(lambda: printing.print_html(get_html(), printer))

    def show_error(self, message: str) -> None:
        """Display the error `message` in the status line."""
        self.status_label.setText(f"⚠ {message}")

    def open_search(self, search: SearchState) -> None:
        """Show the results of `search` in the main window, and bring that to the front."""
        self._controllers.search.navigate(search)
        self._main_window.raise_()
        self._main_window.activateWindow()

    def open_records(self, record_keys: Sequence[RecordKey]) -> None:
        """Show the records with `record_keys` in the main window, unless there are none."""
        if record_keys:
            self.open_search(SearchState(within=tuple(record_keys)))

    def open_request(self, scope: SearchState, request: SearchRequest) -> None:
        """Show the records of `request`, which the engine has derived from the search `scope`."""
        if request.within == scope.within:
            self.open_search(replace(scope, filters=request.filters.options))
        else:
            self.open_records(request.within or ())

    def _show_progress(self, title: str, job: ProcessJob) -> JobProgress:
        """Add and return the progress bar of `job` under `title`."""
        progress = JobProgress(title, job, can_cancel=True)
        self._progress_layout.addWidget(progress)
        job.destroyed.connect(progress.deleteLater)
        return progress

    def _cancel_job(self) -> None:
        """Terminate the tool's process, and say so."""
        self._abort_job()
        self.status_label.setText(translate("tools", "Cancelled."))

    def _abort_job(self) -> None:
        """Terminate the tool's process, if it is running."""
        if self._job:
            self._job.abort()
            self._job = None

    def _on_finished(self) -> None:
        """Stop the tool and cancel its requests."""
        self._is_closed = True
        for key in self._request_keys:
            self._catalogue.worker.cancel(key)
        self._abort_job()


class TableDialog(ToolDialog):
    """A tool whose result is a table, with buttons that open a row's records and export the table."""

    def __init__(
        self, parent: QWidget, controllers: Controllers, title: str, *, includes_selection: bool = False
    ) -> None:
        super().__init__(parent, controllers, title, includes_selection=includes_selection)
        self.table_view = TableView(title, controllers.catalogue.worker)
        self.open_button = self.add_button(translate("tools", "&Show the records"), self.open_current)
        self.export_button = self.add_button(translate("tools", "&Export…"), self._choose_export_path)
        self.table_view.records_activated.connect(self.open_current)
        self.table_view.current_changed.connect(self._update_buttons)
        self.table_view.selectionModel().selectionChanged.connect(self._update_buttons)
        self._update_buttons()

    def show_table(self, table: Table | None, *, footer_row_count: int = 0) -> None:
        """Display `table` and its caption; None clears both."""
        self.status_label.setText(table.caption if table else "")
        self.table_view.set_table(table, footer_row_count=footer_row_count)

    def start_tool[T](self, tool: collection_tasks.Tool[T], on_result: Callable[[T], object]) -> None:
        """Clear the table, so that it cannot be taken for the new result, and run `tool`."""
        self.show_table(None)
        super().start_tool(tool, on_result)

    def open_current(self) -> None:
        """Show the records of the selected rows in the main window."""
        self.open_records(self.table_view.get_selected_keys())

    def export_table(self, path: Path) -> None:
        """Write the table as displayed to `path`, in the format of its suffix."""
        self.start_save(partial(collection_tasks.write_table, self.get_export_table(), path), path)

    def get_export_table(self) -> Table:
        """Return the table to export."""
        return self.table_view.get_displayed_table()

    def _choose_export_path(self) -> None:
        """Ask for a file and export the table to it."""
        file_types = [("Excel", ".xlsx"), ("CSV", ".csv"), ("PDF", ".pdf"), ("HTML", ".html")]
        title = translate("tools", "Export")
        ask_save_path(self, title, self.windowTitle(), file_types, lambda path, _: self.export_table(path))

    def _update_buttons(self) -> None:
        """Enable the buttons if the table has rows, except the one that would show no record."""
        view = self.table_view
        lacks_records = view.table and view.table.keys and not view.get_selected_keys()
        self.open_button.setEnabled(bool(view.row_indexes) and not lacks_records)
        self.export_button.setEnabled(bool(view.row_indexes))
