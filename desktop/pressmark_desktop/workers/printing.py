"""Lays out HTML on a printer, outside the UI thread."""

from PySide6.QtGui import QFont, QPagedPaintDevice, QPageLayout, QTextDocument

_POINT_SIZES = {QPageLayout.Orientation.Portrait: 11, QPageLayout.Orientation.Landscape: 9}


def print_html(html: str, device: QPagedPaintDevice) -> None:
    """Print `html` on `device`, with page numbers. Landscape pages, for tables, have a smaller font."""
    document, font = QTextDocument(), QFont()
    font.setPointSize(_POINT_SIZES[device.pageLayout().orientation()])
    document.setDefaultFont(font)
    document.setHtml(html)
    document.print_(device)
