"""Non-blocking file dialogs, and a path input."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFileDialog, QLineEdit, QWidget

from pressmark_desktop.widgets.buttons import create_button
from pressmark_desktop.widgets.layouts import create_row


def ask_files(parent: QWidget, title: str, callback: Callable[[list[Path]], object]) -> None:
    """Let the user choose existing files, and pass their paths to `callback`."""
    dialog = _create_file_dialog(parent, title, QFileDialog.FileMode.ExistingFiles)
    dialog.filesSelected.connect(lambda names: callback([Path(name) for name in names]))
    dialog.open()


def ask_file(parent: QWidget, title: str, callback: Callable[[Path], object]) -> None:
    """Let the user choose an existing file, and pass its path to `callback`."""
    dialog = _create_file_dialog(parent, title, QFileDialog.FileMode.ExistingFile)
    dialog.fileSelected.connect(lambda name: callback(Path(name)))
    dialog.open()


def ask_directory(parent: QWidget, title: str, callback: Callable[[Path], object]) -> None:
    """Let the user choose a directory, and pass its path to `callback`."""
    dialog = _create_file_dialog(parent, title, QFileDialog.FileMode.Directory)
    dialog.setOption(QFileDialog.Option.ShowDirsOnly)
    dialog.fileSelected.connect(lambda name: callback(Path(name)))
    dialog.open()


def ask_save_path(
    parent: QWidget,
    title: str,
    name: str,
    file_types: Sequence[tuple[str, str]],
    callback: Callable[[Path, int], object],
) -> None:
    """Let the user choose where to save `name`; `callback` gets the path and an index into `file_types`.

    `file_types` are (label, suffix) pairs. A typed suffix overrides the selected file type.
    """
    dialog = _create_file_dialog(parent, title, QFileDialog.FileMode.AnyFile)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    filters = [f"{label} (*{suffix})" for label, suffix in file_types]
    suffixes = [suffix for _, suffix in file_types]
    dialog.setNameFilters(filters)
    dialog.setDefaultSuffix(suffixes[0])
    dialog.filterSelected.connect(lambda selected: dialog.setDefaultSuffix(suffixes[filters.index(selected)]))
    dialog.selectFile(name)

    def on_selected(selected: str) -> None:
        index, typed_suffix = filters.index(dialog.selectedNameFilter()), Path(selected).suffix.lower()
        callback(
            Path(selected),
            suffixes.index(typed_suffix)
            if typed_suffix in suffixes and typed_suffix != suffixes[index]
            else index,
        )

    dialog.fileSelected.connect(on_selected)
    dialog.open()


def _create_file_dialog(parent: QWidget, title: str, mode: QFileDialog.FileMode) -> QFileDialog:
    """Return a self-deleting file dialog in `mode`."""
    dialog = QFileDialog(parent, title)
    dialog.setFileMode(mode)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    return dialog


class PathEdit(QWidget):
    """A line edit for a path, with a button that opens the file dialog `ask`."""

    changed = Signal()

    def __init__(self, name: str, ask: Callable[[QWidget, str, Callable[[Path], object]], object]) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.line_edit = QLineEdit()
        self.line_edit.setAccessibleName(name)
        self.line_edit.editingFinished.connect(self.changed)
        self.setLayout(
            create_row(
                self.line_edit, create_button(self.tr("Choose…"), lambda: ask(self, name, self._set_path))
            )
        )

    def get_path(self) -> Path | None:
        """Return the entered path with `~` expanded, or None if it is blank."""
        text = self.line_edit.text().strip()
        return Path(os.path.expanduser(text)) if text else None  # noqa: PTH111 (Path's raises for "~nobody")

    def _set_path(self, path: Path) -> None:
        """Show `path` and emit `changed`."""
        self.line_edit.setText(str(path))
        self.changed.emit()
