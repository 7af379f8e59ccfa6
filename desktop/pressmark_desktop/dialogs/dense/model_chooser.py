"""Selects a model by name or by directory."""

from collections.abc import Collection, Mapping
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QVBoxLayout, QWidget

from pressmark_desktop.widgets.combo_boxes import create_combo_box, select_value
from pressmark_desktop.widgets.file_dialogs import PathEdit, ask_directory

NO_MODEL = ""
_DIRECTORY = "/"


class ModelChooser(QWidget):
    """A list of models, ending in an item that reveals a field for a directory."""

    changed = Signal()

    def __init__(
        self, label: str, options: Mapping[str, str], selected: str, missing: Collection[str]
    ) -> None:
        """`options` has the label of each model, or of `NO_MODEL`. `missing` are not on this computer."""
        super().__init__()
        self.label, self._missing = label, missing
        items = {**options, selected: options.get(selected, selected), _DIRECTORY: self.tr("From a folder")}
        self.combo_box = create_combo_box(label, list(items.items()))
        select_value(self.combo_box, selected)
        self.directory = PathEdit(self.tr("The model's folder"), ask_directory)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.combo_box)
        layout.addWidget(self.directory)
        self.directory.hide()
        self.combo_box.currentIndexChanged.connect(self._on_edited)
        self.directory.line_edit.textChanged.connect(self._on_edited)

    def _on_edited(self) -> None:
        self.directory.setVisible(self.combo_box.currentData() == _DIRECTORY)
        self.changed.emit()

    def get_model(self) -> str | None:
        """Return the selected name or absolute directory, `NO_MODEL`, or None if the directory is blank."""
        if (model := self.combo_box.currentData()) != _DIRECTORY:
            return str(model)
        directory = self.directory.get_path()
        return str(directory.absolute()) if directory else None

    def list_downloads(self) -> list[str]:
        """Return the selected model in a list if it has to be downloaded, and else an empty list."""
        model = self.get_model()
        return [model] if model and model in self._missing and not Path(model).is_absolute() else []
