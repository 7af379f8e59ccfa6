"""Copies rich text to the clipboard."""

from PySide6.QtWidgets import QTextEdit


def copy_rich_text(html: str) -> None:
    """Put `html` on the clipboard as both rich and plain text.

    An editor does the copying, because a QMimeData created in Python can crash the interpreter at exit.
    """
    editor = QTextEdit()
    editor.setHtml(html)
    editor.selectAll()
    editor.copy()
