"""The status bar: the open catalogue, status messages, and the progress of each job."""

from functools import partial

from PySide6.QtWidgets import QProgressBar, QStatusBar, QWidget

import pressmark
from pressmark_desktop.controllers.container import Controllers
from pressmark_desktop.controllers.search_controller import SearchController
from pressmark_desktop.text import labels
from pressmark_desktop.widgets.buttons import create_button
from pressmark_desktop.widgets.events import create_timer
from pressmark_desktop.widgets.layouts import add_padding, create_row, wrap_layout
from pressmark_desktop.widgets.text_labels import ElidedLabel
from pressmark_desktop.workers.process_job import ProcessJob

_PROGRESS_STEPS = 1000


class JobProgress(QWidget):
    """The title, progress bar and Cancel button of `job`. Deletes itself when the job ends."""

    def __init__(self, title: str, job: ProcessJob, *, can_cancel: bool) -> None:
        super().__init__()
        self._title, self._job = title, job
        self.label = ElidedLabel(title)
        self.progress_bar = QProgressBar(maximum=0, textVisible=False)
        self.progress_bar.setAccessibleName(title)
        self.progress_bar.setFixedSize(160, 10)
        self.cancel_button = create_button(self.tr("Cancel"), self._cancel_job)
        self.setLayout(
            add_padding(create_row(self.label, self.progress_bar, self.cancel_button, spacing=8), 8, 0)
        )
        self.cancel_button.setVisible(can_cancel)
        job.progress.connect(self._set_progress)
        job.ended.connect(self.deleteLater)

    def _set_progress(self, progress: pressmark.Progress) -> None:
        """Display `progress` and the estimated time left."""
        if self.cancel_button.isEnabled():
            self.progress_bar.setMaximum(_PROGRESS_STEPS)
            self.progress_bar.setValue(round(progress.fraction * _PROGRESS_STEPS))
            seconds = self._job.estimate_seconds_left(progress.fraction)
            time_left = "" if seconds is None else labels.format_time_left(seconds)
            self.label.setText(
                labels.join_parts(
                    self._title,
                    labels.format_record_count(progress.records) * bool(progress.records),
                    time_left,
                )
            )

    def _cancel_job(self) -> None:
        """Ask the job to stop."""
        self.cancel_button.setEnabled(False)
        self.label.setText(self.tr("Stopping…"))
        self._job.cancel()


class StatusBar(QStatusBar):
    """Shows catalogue metadata, transient messages and running jobs."""

    def __init__(self, controllers: Controllers) -> None:
        super().__init__(sizeGripEnabled=False)
        self._catalogue = controllers.catalogue
        self.catalogue_label, self.message_label = ElidedLabel(secondary=True), ElidedLabel()
        self.addWidget(
            wrap_layout(
                add_padding(create_row(self.catalogue_label, self.message_label, None, spacing=24), 8, 0)
            ),
            1,
        )
        self.cancel_scan_button = create_button(
            self.tr("Cancel"), partial(self._cancel_scan, controllers.search)
        )
        self.addPermanentWidget(self.cancel_scan_button)
        self.cancel_scan_button.hide()
        self._catalogue.worker.scan_progressed.connect(self._show_scan_progress)
        controllers.search.result_ready.connect(self.cancel_scan_button.hide)
        controllers.search.failed.connect(self.cancel_scan_button.hide)
        self._message_timer = create_timer(self, 8000, self.message_label.clear)
        controllers.catalogue.changed.connect(self._update_catalogue_label)
        controllers.jobs.started.connect(self.add_job)
        controllers.messages.status.connect(self._show_message)

    def add_job(self, title: str, job: ProcessJob, can_cancel: bool) -> None:
        """Show the progress of `job` under `title`."""
        self.addPermanentWidget(JobProgress(title, job, can_cancel=can_cancel))

    def _show_scan_progress(self, fraction: float) -> None:
        """Offer to cancel a MARC search until its completed `fraction` is 1."""
        self.cancel_scan_button.setVisible(fraction < 1)

    def _cancel_scan(self, search: SearchController) -> None:
        """Supersede the running MARC search of `search` by clearing its text."""
        search.navigate(search.state.with_text(""))
        self._show_message(self.tr("Cancelled."))

    def _show_message(self, message: str) -> None:
        """Show `message` for a few seconds."""
        self.message_label.setText(message)
        self._message_timer.start()

    def _update_catalogue_label(self) -> None:
        """Show the open catalogue's name, size and date."""
        if info := self._catalogue.info:
            updated = self.tr("updated {0}").format(labels.format_date(info.updated))
            self.catalogue_label.setText(
                labels.join_parts(info.name, labels.format_record_count(info.record_count), updated)
            )
