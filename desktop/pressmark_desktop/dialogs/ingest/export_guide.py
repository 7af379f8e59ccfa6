"""Asks which library system holds the records, and says how to get them out of it."""

from pathlib import Path

from PySide6.QtCore import QCoreApplication, Qt, Signal
from PySide6.QtWidgets import QFormLayout, QListWidget, QWidget

from pressmark_desktop.models.library_systems import read_library_systems
from pressmark_desktop.widgets.dialog import Dialog
from pressmark_desktop.widgets.file_dialogs import ask_files
from pressmark_desktop.widgets.layouts import create_column, create_row
from pressmark_desktop.widgets.scroll_area import VerticalScrollArea
from pressmark_desktop.widgets.text_labels import Label


def _translate_guide(text: str) -> str:
    """Return the translation of a `text` of the data file."""
    return QCoreApplication.translate("library_systems", text)


class ExportGuideDialog(Dialog):
    """The first step from the sample to one's own catalogue. It closes when it emits either signal."""

    files_selected = Signal(list)
    connection_requested = Signal(str)
    """Carries an example of the system's OAI-PMH URL."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, self.tr("Use my own catalogue"))
        self._systems = list(read_library_systems().values())
        self.system_list = QListWidget()
        self.system_list.setAccessibleName(self.tr("Library system"))
        self.system_list.addItems([_translate_guide(system.name) for system in self._systems])
        self.system_list.setSpacing(3)
        self.system_list.setFixedWidth(self.system_list.sizeHintForColumn(0) + 40)
        self._steps = QFormLayout()
        self._harvest_heading = Label(self.tr("Or connect, so that no file is needed"), bold=True)
        self._harvest_advice = Label(wrap=True)
        instructions = create_column(
            Label(self.tr("Export a file"), bold=True),
            self._steps,
            create_column(self._harvest_heading, self._harvest_advice),
            Label(
                self.tr("Menus differ between releases. If yours do, see the system's manual."),
                wrap=True,
                secondary=True,
            ),
            None,
            spacing=12,
            margin=8,
        )
        scroll_area = VerticalScrollArea()
        scroll_area.set_content(instructions)
        self.set_content(
            Label(self.tr("Where are your records now?"), bold=True, scale=1.15),
            create_row(self.system_list, scroll_area),
            Label(
                self.tr(
                    "Next you see what the public will and will not see. Your records stay on this computer."
                ),
                wrap=True,
                secondary=True,
            ),
            accept_text=self.tr("Choose the file…"),
        )
        self._connect_button = self.add_button(self.tr("Connect…"), self._request_connection)
        self.system_list.currentRowChanged.connect(self._show_system)
        self.system_list.setCurrentRow(0)
        self.system_list.setFocus()
        self.resize(760, 440)

    def accept(self) -> None:
        """Ask for the exported files. If none is chosen, the instructions stay open."""
        ask_files(self, self.tr("Choose the exported file"), self._on_files_selected)

    def _on_files_selected(self, files: list[Path]) -> None:
        """Close, and pass on `files`."""
        super().accept()
        self.files_selected.emit(files)

    def _request_connection(self) -> None:
        """Close, and ask for a connection to the selected system."""
        super().accept()
        self.connection_requested.emit(self._systems[self.system_list.currentRow()].url_example)

    def _show_system(self, index: int) -> None:
        """Display the instructions for the system at `index`."""
        system = self._systems[index]
        while self._steps.rowCount():
            self._steps.removeRow(0)
        steps = list(map(_translate_guide, system.export))
        for number, step in enumerate(steps, 1):
            label = Label(step, wrap=True)
            label.setAlignment(Qt.AlignmentFlag.AlignTop)
            label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
            number_label = Label(f"{number}.", secondary=True)
            number_label.setAlignment(Qt.AlignmentFlag.AlignTop)
            self._steps.addRow(number_label, label)
        self._harvest_advice.setText(_translate_guide(system.harvest))
        self.system_list.setAccessibleDescription(" ".join([*steps, self._harvest_advice.text()]))
        for widget in (self._harvest_heading, self._harvest_advice, self._connect_button):
            widget.setVisible(bool(system.harvest))
