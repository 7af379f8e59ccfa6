"""The Catalogue menu: versions, access rules, backups, publishing and repair."""

from datetime import date
from functools import partial
from pathlib import Path

from PySide6.QtCore import QCoreApplication
from PySide6.QtWidgets import QWidget

import pressmark
from pressmark.util import Location
from pressmark_desktop.actions.menu import Menu
from pressmark_desktop.controllers.container import Controllers
from pressmark_desktop.text import labels
from pressmark_desktop.widgets.file_dialogs import ask_directory, ask_file, ask_save_path
from pressmark_desktop.widgets.message_boxes import ask_confirmation, show_message
from pressmark_desktop.workers import tasks
lazy from pressmark_desktop.dialogs.access_rules import AccessRulesDialog
lazy from pressmark_desktop.dialogs.ingest.history import open_import_history
lazy from pressmark_desktop.dialogs.ingest.schedule import open_schedule_dialog
lazy from pressmark_desktop.dialogs.versions import AuditLogDialog, VersionsDialog
lazy from pressmark_desktop.dialogs.weeding import WeedingDialog


class CatalogueMenu(Menu):
    """Administration of the open catalogue."""

    def __init__(self, parent: QWidget, controllers: Controllers) -> None:
        super().__init__(parent, controllers, QCoreApplication.translate("CatalogueMenu", "&Catalogue"))
        self.add_action(
            self.tr("&Versions…"), self._show_versions, enabled_if=self.is_writable, cluster_limit="versions"
        )
        self.add_action(self.tr("Access &rules…"), self._show_access_rules, enabled_if=self.is_writable)
        self.add_action(
            self.tr("Past &imports…"),
            lambda: open_import_history(parent, controllers),
            enabled_if=self.is_writable,
        )
        self.add_action(self.tr("Audit &log…"), self._show_audit_log, enabled_if=self.is_writable)
        self.addSeparator()
        self.add_action(
            self.tr("Keep this up to date every &night…"),
            lambda: open_schedule_dialog(parent, controllers, self._location),
            enabled_if=self.is_writable,
        )
        self.add_action(
            self.tr("&Update from a drop folder…"), self._update_from_directory, enabled_if=self.is_writable
        )
        self.add_action(
            self.tr("&Delete records by id…"),
            lambda: WeedingDialog(parent, controllers, self._location).open(),
            enabled_if=self.is_writable,
        )
        self.addSeparator()
        self.add_action(self.tr("&Back up…"), self._back_up, cluster_limit="backups")
        self.add_action(self.tr("Re&store a backup…"), self._restore_backup)
        self.add_action(
            self.tr("&Publish a public copy…"),
            self._publish,
            enabled_if=self.is_writable,
            cluster_limit="publishing",
        )
        self.add_action(
            self.tr("Re&fresh from a public copy…"),
            self._refresh_replica,
            enabled_if=lambda: self.is_open() and not self.is_writable(),
        )
        self.addSeparator()
        self.add_action(self.tr("&Check for damage"), self._check_integrity, enabled_if=self.is_open)
        self.add_action(
            self.tr("Rebuild the inde&x…"),
            lambda: self._confirm_rebuild(self._location, ""),
            enabled_if=self.is_writable,
        )
        self._catalogue.rebuild_required.connect(self._confirm_rebuild)

    @property
    def _location(self) -> Location:
        """The location of the open catalogue."""
        assert self._catalogue.info
        return self._catalogue.info.path

    def _show_versions(self) -> None:
        """Read the retained generations and open their dialog."""
        location = self._location
        self._catalogue.submit(
            "dialog",
            lambda _: pressmark.generations(location),
            lambda generations: VersionsDialog(self._parent, self._controllers, location, generations).open(),
        )

    def _show_access_rules(self) -> None:
        """Read the access rules and open their dialog."""
        location = self._location
        self._catalogue.submit(
            "dialog",
            lambda _: pressmark.access_rules(location),
            lambda rules: AccessRulesDialog(self._parent, self._controllers, location, rules).open(),
        )

    def _show_audit_log(self) -> None:
        """Read the audit log and open its dialog."""
        self._catalogue.submit(
            "dialog",
            lambda catalogue: pressmark.audit_log(catalogue.path),
            lambda entries: AuditLogDialog(self._parent, entries).open(),
        )

    def _update_from_directory(self) -> None:
        """Ask for a drop directory and, after confirmation, import its files."""
        location = self._location

        def start_update(directory: Path) -> None:
            task = partial(tasks.update_from_directory, location, directory)
            job = self._jobs.start(self.tr("Updating"), task)
            job.succeeded.connect(lambda status: self._messages.status.emit(status.message))

        def confirm_update(directory: Path) -> None:
            question = self.tr("Import every file in {0}, and move each into a folder there, done or failed?")
            ask_confirmation(
                self._parent, question.format(directory), self.tr("Update"), partial(start_update, directory)
            )

        ask_directory(self._parent, self.tr("Choose the drop folder"), confirm_update)

    def _refresh_replica(self) -> None:
        """Ask for a published copy and update this replica from it."""
        location, status_message = self._location, self.tr("This copy is up to date.")
        assert isinstance(location, Path)  # A published copy is never on a cluster.

        def start_refresh(published_directory: Path) -> None:
            job = self._jobs.start(
                self.tr("Refreshing"), partial(tasks.refresh_replica, published_directory, location)
            )
            job.succeeded.connect(lambda _: self._messages.status.emit(status_message))

        ask_directory(self._parent, self.tr("Choose the public copy to follow"), start_refresh)

    def _back_up(self) -> None:
        """Ask for an archive path and write a backup there."""
        location = self._location

        def start_backup(file: Path, _file_type: int) -> None:
            job = self._jobs.start(self.tr("Backing up"), partial(tasks.create_backup, location, file))
            job.succeeded.connect(
                lambda _: self._messages.status.emit(self.tr("Backed up to {0}.").format(file))
            )

        name, file_types = f"{location.name} {date.today()}.zip", [(self.tr("Pressmark backup"), ".zip")]
        ask_save_path(self._parent, self.tr("Back up"), name, file_types, start_backup)

    def _restore_backup(self) -> None:
        """Ask for an archive and a directory, restore it there and open it."""

        def choose_directory(archive: Path) -> None:
            ask_directory(
                self._parent,
                self.tr("Choose an empty folder to restore into"),
                partial(confirm_restore, archive),
            )

        def confirm_restore(archive: Path, directory: Path) -> None:
            if pressmark.exists(directory):
                question = self.tr(
                    "{0} has a catalogue. Rename that one, and restore the backup in its place?"
                )
                start = partial(start_restore, archive, directory, replace=True)
                ask_confirmation(self._parent, question.format(directory), self.tr("Restore"), start)
            else:
                start_restore(archive, directory, replace=False)

        def start_restore(archive: Path, directory: Path, *, replace: bool) -> None:
            task = partial(tasks.restore_backup, archive, directory, replace=replace)
            job = self._jobs.start(self.tr("Restoring"), task)
            job.succeeded.connect(lambda _: self._catalogue.open(directory))

        ask_file(self._parent, self.tr("Restore a backup"), choose_directory)

    def _publish(self) -> None:
        """Ask for a directory and write the public copy there."""
        location, status_message = self._location, self.tr("Published {0} to {1}.")

        def start_publishing(directory: Path) -> None:
            job = self._jobs.start(
                self.tr("Publishing"), partial(tasks.publish_catalogue, location, directory)
            )
            job.succeeded.connect(
                lambda count: self._messages.status.emit(
                    status_message.format(labels.format_record_count(count), directory)
                )
            )

        ask_directory(
            self._parent, self.tr("Choose an empty folder, or the last public copy"), start_publishing
        )

    def _check_integrity(self) -> None:
        """Verify the catalogue's files, and offer a rebuild if any is corrupt."""
        location = self._location

        def show_outcome(problems: list[str]) -> None:
            if problems:
                self._confirm_rebuild(
                    location, "\n".join([self.tr("The catalogue is damaged:"), *problems[:8]])
                )
            else:
                show_message(self._parent, self.tr("The catalogue is sound."), warning=False)

        self._jobs.start(
            self.tr("Checking"), partial(tasks.check_integrity, location), can_cancel=False
        ).succeeded.connect(show_outcome)

    def _confirm_rebuild(self, location: Location, message: str) -> None:
        """Show `message` and, after confirmation, rebuild the index at `location` and open it."""

        def rebuild() -> None:
            job = self._jobs.start(self.tr("Rebuilding"), partial(tasks.rebuild_index, location))
            job.succeeded.connect(lambda _: self._catalogue.open(location))

        question = self.tr("Rebuild the index of {0} from its stored records?").format(location)
        ask_confirmation(self._parent, f"{message}\n\n{question}".lstrip(), self.tr("Rebuild"), rebuild)
