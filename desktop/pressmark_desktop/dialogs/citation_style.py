"""Chooses any bundled CSL citation style, or a .csl file."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtWidgets import QLineEdit, QListWidget, QWidget

from pressmark_desktop.widgets.dialog import Dialog
from pressmark_desktop.widgets.events import add_shortcut
from pressmark_desktop.widgets.file_dialogs import ask_file


class CitationStyleDialog(Dialog):
    """Lists the names in `styles`, and passes the chosen name or file path to `callback`."""

    def __init__(
        self,
        parent: QWidget,
        styles: Sequence[str],
        callback: Callable[[str], object],
        *,
        accept_text: str = "",
    ) -> None:
        super().__init__(parent, self.tr("Citation style"))
        self._styles, self._callback = styles, callback
        self.filter_edit = QLineEdit(placeholderText=self.tr("Find a style, such as nature"))
        self.filter_edit.setAccessibleName(self.tr("Find a style"))
        self.style_list = QListWidget()
        self.style_list.setUniformItemSizes(True)
        self.style_list.setAccessibleName(self.tr("Styles"))
        self._accept_button = self.set_content(
            self.filter_edit, self.style_list, accept_text=accept_text or self.tr("Copy")
        )
        self.add_button(
            self.tr("Use a CSL file…"), lambda: ask_file(self, self.tr("Use a CSL file"), self._use_file)
        )
        self.resize(480, 420)
        self.filter_edit.textChanged.connect(self._filter_styles)
        add_shortcut(self.filter_edit, "Down", self.style_list.setFocus)
        self.style_list.itemDoubleClicked.connect(self.accept)
        self.accepted.connect(lambda: callback(self.style_list.currentItem().text()))
        self._filter_styles("")

    def _filter_styles(self, text: str) -> None:
        """List the styles whose names have every word of `text`, the shortest first."""
        words = text.casefold().split()
        matches = [name for name in self._styles if all(word in name for word in words)]
        self.style_list.clear()
        self.style_list.addItems(sorted(matches, key=len) if words else matches)
        self.style_list.setCurrentRow(0)
        self._accept_button.setEnabled(bool(matches))

    def _use_file(self, path: Path) -> None:
        """Pass `path` to the callback and close."""
        self._callback(str(path))
        self.reject()
