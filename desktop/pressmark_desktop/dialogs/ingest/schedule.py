"""Sets up, changes and removes a catalogue's nightly update."""

from collections.abc import Callable
from datetime import time
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QTime
from PySide6.QtWidgets import QFormLayout, QSpinBox, QTimeEdit, QWidget

import pressmark
from pressmark import admin
from pressmark.catalogue import Capability, get_capabilities
from pressmark.util import Location
from pressmark_desktop.controllers.container import Controllers
from pressmark_desktop.views.status.banners import MessageBanner
from pressmark_desktop.widgets.buttons import create_button
from pressmark_desktop.widgets.check_boxes import CheckBox
from pressmark_desktop.widgets.combo_boxes import create_combo_box, select_value
from pressmark_desktop.widgets.dialog import Dialog
from pressmark_desktop.widgets.file_dialogs import PathEdit, ask_directory, ask_file
from pressmark_desktop.widgets.layouts import create_row
from pressmark_desktop.widgets.message_boxes import ask_confirmation
from pressmark_desktop.widgets.text_labels import ElidedLabel, Label
from pressmark_desktop.workers import import_tasks
lazy from pressmark.harvest import Connection

_HOURS_PER_DAY = 24


class ScheduleDefaults(NamedTuple):
    """What the import that has just ended suggests for a new schedule."""

    path: Path | None = None
    source: str = ""
    replace: bool = False
    overdue_days: int = 2


class _State(NamedTuple):
    """What the dialog shows of a catalogue, read on the worker thread."""

    schedule: pressmark.Schedule | None
    connections: list[Connection]
    status: pressmark.UpdateStatus
    is_directory: bool
    """Whether the path to update from is one."""


def open_schedule_dialog(
    parent: QWidget, controllers: Controllers, location: Location, defaults: ScheduleDefaults | None = None
) -> None:
    """Read the schedule of the catalogue at `location`, and open its dialog."""
    suggested, view = (
        defaults or ScheduleDefaults(),
        "staff" if controllers.catalogue.is_staff_view else "public",
    )

    def read_state() -> _State:
        schedule = admin.find_schedule(location)
        path = schedule.path if schedule else suggested.path
        is_directory = bool(path and Path(path).is_dir())
        return _State(
            schedule, admin.list_connections(location), pressmark.update_status(location, view), is_directory
        )

    controllers.catalogue.worker.submit(
        "dialog",
        read_state,
        lambda state: ScheduleDialog(parent, controllers, location, state, suggested).open(),
        controllers.messages.error.emit,
    )


class ScheduleDialog(Dialog):
    """Accepting it stores the schedule and runs it once, so that a mistake shows now and not at night."""

    def __init__(
        self,
        parent: QWidget,
        controllers: Controllers,
        location: Location,
        state: _State,
        defaults: ScheduleDefaults,
    ) -> None:
        super().__init__(parent, self.tr("Keep this up to date every night"))
        self._parent, self._controllers, self._location = parent, controllers, location
        schedule = state.schedule
        self._source = schedule.source if schedule else defaults.source
        self.problem = MessageBanner()
        self._create_controls(has_connections=bool(state.connections))
        self._form = self._create_form(state.connections)
        if schedule:
            status = self.tr("The nightly update is on.")
            status = " ".join([status, state.status.message, *state.status.failures[:2]]).strip()
        else:
            status = self.tr("The nightly update is off.")
        note = self.tr(
            "Pressmark need not be open. If this computer is off or you are signed out at that time, the"
            " update runs after you next sign in."
        )
        self.status = Label(status, wrap=True, bold=True)
        self.set_content(
            self.status,
            Label(note, wrap=True, secondary=True),
            self._form,
            self.problem,
            None,
            accept_text=self.tr("Save and update now") if schedule else self.tr("Turn on and update now"),
        )
        if schedule:
            self.add_button(self.tr("Turn off"), self._remove_schedule)
        self._set_values(state, defaults)
        self.resize(700, 340)

    def _create_controls(self, *, has_connections: bool) -> None:
        modes = [
            ("file", self.tr("A file that each export overwrites")),
            ("directory", self.tr("A folder that exports arrive in")),
        ]
        if has_connections:
            modes.insert(0, ("", self.tr("No file")))
        name = self.tr("Also update from") if has_connections else self.tr("Update from")
        self.mode = create_combo_box(name, modes)
        self.mode.currentIndexChanged.connect(self._update_rows)
        self.path = PathEdit(self.tr("File or folder"), self._ask_path)
        self.replace = CheckBox(self.tr("Each file is a full export: delete the records that it lacks"))
        self._directory_note = ElidedLabel(
            self.tr("Every file in the folder is imported, and moved into “done” or “failed” there."),
            secondary=True,
        )
        self.publishes = CheckBox(self.tr("Publish in"))
        self.publishes.setAccessibleName(self.tr("Publish a public copy"))
        self.publish_to = PathEdit(self.tr("Folder for the public copy"), ask_directory)
        self.publish_to.setEnabled(False)
        self.publishes.toggled.connect(self.publish_to.setEnabled)
        self.start_time = QTimeEdit()
        self.start_time.setAccessibleName(self.tr("Start at"))
        self.overdue_days = QSpinBox(minimum=1, maximum=999)
        self.overdue_days.setAccessibleName(self.tr("Days without an update before a warning"))

    def _create_form(self, connections: list[Connection]) -> QFormLayout:
        form = QFormLayout(verticalSpacing=8)
        for connection in connections:
            button = create_button(self.tr("Disconnect…"), partial(self._confirm_disconnection, connection))
            button.setAccessibleName(self.tr("Disconnect from {0}").format(connection.label))
            form.addRow(self.tr("Library system"), create_row(ElidedLabel(connection.label), None, button))
        form.addRow(self.mode.accessibleName(), self.mode)
        for widget in (self.path, self._directory_note, self.replace):
            form.addRow("", widget)
        if Capability.PUBLISHING in get_capabilities(self._location):
            form.addRow(self.publishes, self.publish_to)
            note = self.tr("A copy for kiosks and other desks, with nothing staff-only in it.")
            form.addRow("", ElidedLabel(note, secondary=True))
        form.addRow(self.start_time.accessibleName(), create_row(self.start_time, None))
        days_label = Label(self.tr("days without an update"))
        form.addRow(self.tr("Warn after"), create_row(self.overdue_days, days_label, None))
        return form

    def _set_values(self, state: _State, defaults: ScheduleDefaults) -> None:
        """Fill the controls from the stored schedule, or else from `defaults`."""
        schedule, location = state.schedule, self._location
        path = schedule.path if schedule else str(defaults.path or "")
        select_value(self.mode, "directory" if state.is_directory else "file" if path else "")
        self.path.line_edit.setText(path)
        self.replace.setChecked(schedule.replace if schedule else defaults.replace)
        if isinstance(location, Path):
            suggested_copy = location.with_name(self.tr("{0} (public)").format(location.name))
            self.publish_to.line_edit.setText((schedule and schedule.publish_to) or str(suggested_copy))
            self.publishes.setChecked(not schedule or bool(schedule.publish_to))
        start_time = schedule.start_time if schedule else admin.DEFAULT_START_TIME
        self.start_time.setTime(QTime(start_time.hour, start_time.minute))
        days = round(schedule.overdue_hours / _HOURS_PER_DAY) if schedule else defaults.overdue_days
        self.overdue_days.setValue(days)
        self._update_rows()

    def _update_rows(self) -> None:
        """Show only the controls that the selected kind of source needs."""
        mode = self.mode.currentData()
        self._form.setRowVisible(self.path, bool(mode))
        self._form.setRowVisible(self.replace, bool(mode))
        self._form.setRowVisible(self._directory_note, mode == "directory")

    def _ask_path(self, parent: QWidget, title: str, callback: Callable[[Path], object]) -> None:
        (ask_directory if self.mode.currentData() == "directory" else ask_file)(parent, title, callback)

    def accept(self) -> None:
        """Store the schedule. If that fails, the dialog stays open with the reason."""
        path = self.path.get_path() if self.mode.currentData() else None
        publish_to = self.publish_to.get_path() if self.publishes.isChecked() else None
        if (self.mode.currentData() and not path) or (self.publishes.isChecked() and not publish_to):
            self.problem.set_message(self.tr("Fill in the file or folder."))
            return
        store_schedule = partial(
            pressmark.schedule_updates,
            self._location,
            path,
            source=self._source,
            replace=self.replace.isChecked(),
            publish_to=publish_to,
            start_time=time(self.start_time.time().hour(), self.start_time.time().minute()),
            overdue_hours=self.overdue_days.value() * _HOURS_PER_DAY,
        )
        self._submit_change(store_schedule, self._start_update)

    def reject(self) -> None:
        """Close, unless a change is under way, whose outcome needs the dialog."""
        if self.buttons.isEnabled():
            super().reject()

    def _submit_change(self, change: Callable[[], object], on_success: Callable[[], object]) -> None:
        """Run `change` on the worker thread, and then close and call `on_success`, or show its error."""

        def close_dialog(_result: object) -> None:
            self.done(self.DialogCode.Accepted)
            on_success()

        def show_error(message: str) -> None:
            self.buttons.setEnabled(True)
            self.problem.set_message(message)

        self.buttons.setEnabled(False)
        self._controllers.catalogue.worker.submit_write(change, close_dialog, show_error)

    def _start_update(self) -> None:
        """Run the schedule as a job. The window's banner reports a failed step."""
        show_status, message = (
            self._controllers.messages.status.emit,
            self.tr("The nightly update is on. {0}"),
        )
        task = partial(import_tasks.run_scheduled_update, self._location)
        job = self._controllers.jobs.start(self.tr("Updating"), task)
        job.succeeded.connect(lambda status: show_status(message.format(status.message)))

    def _remove_schedule(self) -> None:
        show_status = partial(self._controllers.messages.status.emit, self.tr("The nightly update is off."))
        self._submit_change(partial(pressmark.unschedule_updates, self._location), show_status)

    def _confirm_disconnection(self, connection: Connection) -> None:
        """After confirmation, forget `connection` and open the dialog afresh."""
        forget = partial(
            admin.forget_connections,
            self._location,
            connection.url,
            set_spec=connection.set_spec,
            source=connection.source,
        )
        reopen = partial(open_schedule_dialog, self._parent, self._controllers, self._location)
        question = self.tr("Stop fetching records from {0}? Those in the catalogue stay.").format(
            connection.label
        )
        ask_confirmation(self, question, self.tr("Disconnect"), partial(self._submit_change, forget, reopen))
