"""The choice between importing into the open catalogue and into a new one."""

from itertools import count
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFormLayout, QRadioButton
lazy from pathvalidate import sanitize_filename

import pressmark
from pressmark.util import Location
from pressmark_desktop.models.catalogue_info import CatalogueInfo
from pressmark_desktop.widgets.file_dialogs import PathEdit, ask_directory
from pressmark_desktop.widgets.text_labels import ElidedLabel, Label
from pressmark_desktop.workers.import_tasks import HarvestRequest


def suggest_directory(files: list[Path], harvest: HarvestRequest | None) -> Path:
    """Return an unused catalogue directory, named after the repository, the file or the parent of `files`."""
    name = files[0].parent.name if len(files) > 1 else files[0].name.partition(".")[0]
    if harvest:
        name = sanitize_filename(harvest.repository_name, " ", max_len=60).strip(". ")
    base = pressmark.home() / "catalogues" / (name or "catalogue")
    candidates = (base.with_name(f"{base.name} {number}") if number > 1 else base for number in count(1))
    return next(name for name in candidates if not name.exists())


class DestinationForm(QFormLayout):
    """Offers the catalogue of `info` if it accepts imports, and a new one in `suggested_directory`."""

    changed = Signal()

    def __init__(self, info: CatalogueInfo | None, suggested_directory: Path) -> None:
        super().__init__()
        self._open_location = info.path if info and not (info.is_sample or info.is_published) else None
        self.add_radio = QRadioButton(self.tr("Add to the open catalogue"))
        self.new_radio = QRadioButton(self.tr("Make a new catalogue in"))
        self.directory = PathEdit(self.tr("Folder for the new catalogue"), ask_directory)
        self.directory.line_edit.setText(str(suggested_directory))
        self.new_radio.toggled.connect(self.directory.setEnabled)
        self.directory.setEnabled(False)
        if self._open_location:
            self.addRow(self.add_radio, ElidedLabel(str(self._open_location), secondary=True))
        self.addRow(self.new_radio if self._open_location else Label(self.new_radio.text()), self.directory)
        (self.add_radio if self._open_location else self.new_radio).setChecked(True)
        self.new_radio.toggled.connect(self.changed)
        self.directory.changed.connect(self.changed)

    @property
    def location(self) -> Location | None:
        """The catalogue to import into, or None if its directory is blank."""
        return self.directory.get_path() if self.new_radio.isChecked() else self._open_location
