"""Asks for an OAI-PMH repository, and fetches a page of its records to preview."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QFormLayout, QLineEdit, QWidget

from pressmark import admin
from pressmark_desktop.controllers.container import Controllers
from pressmark_desktop.views.status.banners import MessageBanner
from pressmark_desktop.widgets.combo_boxes import create_combo_box, select_value
from pressmark_desktop.widgets.dialog import Dialog
from pressmark_desktop.widgets.text_labels import Label
from pressmark_desktop.workers import import_tasks
from pressmark_desktop.workers.import_tasks import HarvestRequest
from pressmark_desktop.workers.process_job import ProcessJob
from pressmark_desktop.workers.task_runner import Task
lazy from pressmark.harvest import Connection, Repository


class ConnectionDialog(Dialog):
    """Its default button first asks what the repository offers, and then fetches the sample page."""

    sample_fetched = Signal(object, object)
    """The `HarvestRequest`, and the `TemporaryDirectory` of its sample page, which the receiver cleans up."""

    def __init__(self, parent: QWidget, controllers: Controllers, url_example: str = "") -> None:
        super().__init__(parent, self.tr("Connect to a library system"))
        self._job: ProcessJob | None = None
        self._repository: Repository | None = None
        self._connection: Connection | None = None
        self._directory: TemporaryDirectory[str] | None = None
        self.url = QLineEdit(placeholderText=url_example or "https://")
        self.url.setAccessibleName(self.tr("OAI-PMH address"))
        self.sets = create_combo_box(self.tr("Records"))
        self.formats = create_combo_box(self.tr("Format"))
        self.status, self.problem = Label(wrap=True), MessageBanner()
        self._form = QFormLayout()
        for control in (self.url, self.sets, self.formats):
            self._form.addRow(control.accessibleName(), control)
        self.sets.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        description = self.tr(
            "Pressmark fetches the records by OAI-PMH, and later only the changes. It changes nothing in the"
            " library system. Its administrator can tell you the address."
        )
        self._accept_button = self.set_content(
            Label(description, wrap=True, secondary=True),
            self._form,
            self.status,
            self.problem,
            None,
            accept_text=self.tr("Connect"),
        )
        self.url.textChanged.connect(lambda: self._set_repository(None))
        self.finished.connect(self._abort_job)
        self.rejected.connect(self._delete_sample)
        self._set_repository(None)
        self.resize(620, 260)
        controllers.catalogue.submit(
            "connections", lambda catalogue: admin.list_connections(catalogue.path), self._prefill
        )
        self.destroyed.connect(lambda: controllers.catalogue.worker.cancel("connections"))

    def _prefill(self, connections: list[Connection]) -> None:
        """Offer the first of the open catalogue's `connections`, unless the user has begun to type."""
        if connections and not self.url.text():
            self._connection = connections[0]
            self.url.setText(self._connection.url)

    def accept(self) -> None:
        """Take the next step."""
        url = self.url.text().strip()
        if not self._repository:
            self._start_job(partial(import_tasks.describe_repository, url)).succeeded.connect(
                self._set_repository
            )
            return
        self._directory = self._directory or TemporaryDirectory(
            prefix="pressmark-", ignore_cleanup_errors=True
        )
        sample_path = Path(self._directory.name, "sample.xml")
        request = HarvestRequest(
            url, self.sets.currentData(), self.formats.currentData(), self._repository.name, sample_path
        )
        job = self._start_job(partial(import_tasks.fetch_sample, request))
        job.succeeded.connect(lambda _: self._on_sample_fetched(request))

    def _on_sample_fetched(self, request: HarvestRequest) -> None:
        """Close, and pass on `request`."""
        super().accept()
        self.sample_fetched.emit(request, self._directory)

    def _start_job(self, task: Task) -> ProcessJob:
        """Run `task`, which waits for the network, and show any error in the dialog."""
        self._abort_job()
        self.problem.set_message("")
        self.status.setText(self.tr("Waiting for the library system…"))
        self._accept_button.setEnabled(False)
        self._job = job = ProcessJob(task, self, writes=False)
        job.ended.connect(self._on_job_ended)
        job.failed.connect(self.problem.set_message)
        return job

    def _on_job_ended(self) -> None:
        self._job = None
        self.status.setText("")
        self._accept_button.setEnabled(True)

    def _abort_job(self) -> None:
        if self._job:
            self._job.abort()
            self._job = None

    def _delete_sample(self) -> None:
        if self._directory:
            self._directory.cleanup()

    def _set_repository(self, repository: Repository | None) -> None:
        """Offer the sets and formats of `repository`, or for None go back to asking for the URL."""
        self._abort_job()
        self._repository = repository
        self.problem.set_message("")
        self.status.setText(self.tr("Connected to {0}.").format(repository.name) if repository else "")
        self._accept_button.setText(self.tr("Preview…") if repository else self.tr("Connect"))
        self._accept_button.setEnabled(bool(self.url.text().strip()))
        for combo_box in (self.sets, self.formats):
            combo_box.clear()
            self._form.setRowVisible(combo_box, repository is not None)
        if not repository:
            return
        self.sets.addItem(self.tr("All records"), "")
        for spec, name in repository.sets.items():
            self.sets.addItem(name or spec, spec)
        for prefix in repository.metadata_prefixes:
            is_default = prefix == repository.metadata_prefixes[0]
            self.formats.addItem(
                self.tr("{0} (recommended)").format(prefix) if is_default else prefix, prefix
            )
        if self._connection:
            select_value(self.sets, self._connection.set_spec)
            select_value(self.formats, self._connection.metadata_prefix)
