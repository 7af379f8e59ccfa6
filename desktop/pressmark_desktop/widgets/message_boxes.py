"""Message boxes and text prompts. None runs a nested event loop, so searches and jobs continue."""

from collections.abc import Callable

from PySide6.QtCore import QCoreApplication, Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QLineEdit, QMessageBox, QWidget

from pressmark_desktop.widgets.dialog import Dialog
from pressmark_desktop.widgets.text_labels import Label

translate = QCoreApplication.translate


def show_message(parent: QWidget, text: str, *, warning: bool = True) -> None:
    """Show `text` in a warning box, or in an information box if not `warning`."""
    icon = QMessageBox.Icon.Warning if warning else QMessageBox.Icon.Information
    _create_message_box(parent, icon, text, QMessageBox.StandardButton.Ok).open()


def ask_confirmation(
    parent: QWidget, question: str, accept_text: str, callback: Callable[[], object]
) -> QMessageBox:
    """Open and return a box with `question`. `accept_text` calls `callback`, and Cancel is the default."""
    box = _create_message_box(parent, QMessageBox.Icon.Question, question, QMessageBox.StandardButton.Cancel)
    box.addButton(accept_text, QMessageBox.ButtonRole.AcceptRole).clicked.connect(lambda: callback())
    box.setDefaultButton(QMessageBox.StandardButton.Cancel)
    box.open()
    return box


def ask_name(parent: QWidget, title: str, default: str, callback: Callable[[str], object]) -> None:
    """Prompt for a name, prefilled with `default`, and pass it to `callback`."""
    ask_text(parent, title, (translate("prompts", "Name"), translate("prompts", "Save")), default, callback)


def ask_text(
    parent: QWidget,
    title: str,
    label_and_accept_text: tuple[str, str],
    default: str,
    callback: Callable[[str], object],
) -> None:
    """Prompt for non-blank text, prefilled with `default`, and pass it to `callback`."""
    dialog, line_edit = Dialog(parent, title), QLineEdit(default)
    label, accept_text = label_and_accept_text
    line_edit.setAccessibleName(label)
    line_edit.setMinimumWidth(320)
    line_edit.selectAll()
    accept_button = dialog.set_content(Label(label), line_edit, accept_text=accept_text)
    accept_button.setEnabled(bool(default))
    line_edit.textChanged.connect(lambda text: accept_button.setEnabled(bool(text.strip())))
    dialog.accepted.connect(lambda: callback(line_edit.text().strip()))
    dialog.open()


def _create_message_box(
    parent: QWidget, icon: QMessageBox.Icon, text: str, button: QMessageBox.StandardButton
) -> QMessageBox:
    """Return a self-deleting plain-text message box with one `button`."""
    box = QMessageBox(icon, "Pressmark", "", button, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(text)
    box.button(button).setIcon(QIcon())
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    return box
