"""Dialogs for the catalogue's retained generations and its audit log."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QModelIndex
from PySide6.QtWidgets import QWidget

import pressmark
from pressmark.util import Location
from pressmark_desktop.controllers.container import Controllers
from pressmark_desktop.text import labels
from pressmark_desktop.widgets.dialog import Dialog
from pressmark_desktop.widgets.message_boxes import ask_confirmation
from pressmark_desktop.widgets.tables import create_table, populate_table
from pressmark_desktop.widgets.text_labels import Label
from pressmark_desktop.workers import tasks


class VersionsDialog(Dialog):
    """Lists `generations`, to search, pin or roll back to one."""

    def __init__(
        self,
        parent: QWidget,
        controllers: Controllers,
        location: Location,
        generations: Sequence[pressmark.Generation],
    ) -> None:
        super().__init__(parent, self.tr("Versions"))
        self._location, self._generations = location, generations
        self._catalogue = controllers.catalogue
        self._jobs = controllers.jobs
        self._messages = controllers.messages
        headings = (self.tr("Version"), self.tr("Made"), self.tr("Records"), self.tr("Public"), self.tr("By"))
        self.tree = create_table(self.windowTitle(), *headings, self.tr("Change"))
        note = self.tr("Each change makes a version. Old ones are let go, unless they are pinned.")
        self.set_content(Label(note, wrap=True), self.tree)
        self._search_button = self.add_button(self.tr("Search this version"), self._open_selected)
        self._pin_button = self.add_button(self.tr("Pin"), self._toggle_pin)
        self._roll_back_button = self.add_button(self.tr("Go back to it…"), self._confirm_roll_back)
        self.resize(900, 400)
        self.tree.currentItemChanged.connect(self._update_buttons)
        self.finished.connect(lambda: controllers.catalogue.worker.cancel("versions"))
        self._set_generations(generations)

    @property
    def _selected(self) -> pressmark.Generation:
        """The selected generation."""
        return self._generations[max(self.tree.currentIndex().row(), 0)]

    def _set_generations(self, generations: Sequence[pressmark.Generation]) -> None:
        """List `generations`, keeping the current row."""
        row, self._generations = max(self.tree.currentIndex().row(), 0), generations
        rows = [
            (
                labels.join_parts(
                    str(generation.number),
                    self.tr("current") * generation.current,
                    self.tr("pinned") * generation.pinned,
                ),
                labels.format_timestamp(generation.written),
                labels.format_count(generation.records),
                labels.format_count(generation.public_records),
                generation.who,
                labels.join_parts(labels.format_action(generation.change), generation.detail),
            )
            for generation in generations
        ]
        self.tree.setCurrentIndex(QModelIndex())
        populate_table(self.tree, rows)
        self.tree.setCurrentIndex(self.tree.model().index(row, 0))

    def _update_buttons(self) -> None:
        """Update the buttons for the selected generation."""
        self._pin_button.setText(self.tr("Unpin") if self._selected.pinned else self.tr("Pin"))
        self._roll_back_button.setEnabled(not self._selected.current)
        self._search_button.setEnabled(not self._selected.current)

    def _open_selected(self) -> None:
        """Search the selected generation in the main window."""
        self._catalogue.reopen(generation=self._selected.number)
        self.accept()

    def _toggle_pin(self) -> None:
        """Pin or unpin the selected generation."""
        location, selected = self._location, self._selected

        def toggle_pin(_: object) -> list[pressmark.Generation]:
            pressmark.pin(location, selected.number, not selected.pinned)
            return pressmark.generations(location)

        self._catalogue.submit("versions", toggle_pin, self._set_generations)

    def _confirm_roll_back(self) -> None:
        """Roll back after confirmation."""
        question = self.tr(
            "Go back to version {0}? That makes a new version. Records hidden since then stay hidden."
        )
        ask_confirmation(self, question.format(self._selected.number), self.tr("Go back"), self._roll_back)

    def _roll_back(self) -> None:
        """Start a job that restores the selected generation."""
        number = self._selected.number
        status_message = self.tr("Went back to version {0}.").format(number)
        task = partial(tasks.roll_back, self._location, number)
        job = self._jobs.start(self.tr("Going back"), task)
        job.succeeded.connect(lambda _: self._catalogue.reopen(generation=0))
        job.succeeded.connect(lambda _: self._messages.status.emit(status_message))
        self.accept()


class AuditLogDialog(Dialog):
    """Lists `entries`, newest first."""

    def __init__(self, parent: QWidget, entries: Sequence[pressmark.AuditEntry]) -> None:
        super().__init__(parent, self.tr("Audit log"))
        self.tree = create_table(
            self.windowTitle(), self.tr("When"), self.tr("Who"), self.tr("What"), self.tr("Detail")
        )
        populate_table(
            self.tree,
            [
                (
                    labels.format_timestamp(entry.when),
                    entry.who,
                    labels.format_action(entry.action),
                    entry.detail,
                )
                for entry in reversed(entries)
            ],
        )
        self.set_content(self.tree)
        self.resize(900, 460)
