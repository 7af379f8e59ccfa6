"""An offline viewer for the pages of docs/."""

import re
from importlib.resources import files
from pathlib import Path

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices, QImage, QTextCursor, QTextDocument, QTextTable
from PySide6.QtWidgets import QLineEdit, QListWidget, QTextBrowser, QWidget

from pressmark_desktop.widgets import theme
from pressmark_desktop.widgets.dialog import Dialog
from pressmark_desktop.widgets.layouts import create_column, create_row

_FIRST_PAGES = (
    "window",
    "query-syntax",
    "explanations",
    "importing",
    "exporting",
    "vocabularies",
    "administration",
)
_LAST_PAGES = ("command-line", "python-api", "architecture", "performance")
_MAX_IMAGE_WIDTH = 600


def _find_pages() -> list[Path]:
    """Return the manual's files in display order. A wheel has docs/ in the data package; a checkout at its
    root.
    """
    data_directory = Path(str(files("pressmark_data")))
    pages = [*(data_directory / "docs").glob("*.md")] or [*(data_directory.parents[1] / "docs").glob("*.md")]
    sort_keys = {name: index for index, name in enumerate(_FIRST_PAGES, -len(_FIRST_PAGES))}
    sort_keys |= {name: index for index, name in enumerate(_LAST_PAGES, 1)}
    return sorted(pages, key=lambda page: (sort_keys.get(page.stem, 0), page.stem))


class ManualDialog(Dialog):
    """A table of contents, a search box and the current page."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, self.tr("Pressmark manual"))
        self._pages = _find_pages()
        self.contents = QListWidget()
        self.contents.setSpacing(2)
        self.contents.setAccessibleName(self.tr("Contents"))
        for page in self._pages:
            self.contents.addItem(page.read_text(encoding="utf-8").partition("\n")[0].lstrip("# "))
        self.contents.setFixedWidth(self.contents.sizeHintForColumn(0) + 28)
        self.page = QTextBrowser(openLinks=False)
        self.page.setAccessibleName(self.tr("Page"))
        self.page.anchorClicked.connect(self._open_link)
        self.contents.currentRowChanged.connect(self._show_page)
        self.find_edit = QLineEdit(placeholderText=self.tr("Find in the manual"))
        self.find_edit.setAccessibleName(self.find_edit.placeholderText())
        self.find_edit.setFixedWidth(self.contents.width())
        self.find_edit.returnPressed.connect(self._find_next)
        self.set_content(create_row(create_column(self.find_edit, self.contents), self.page))
        self.resize(1000, 640)
        self.contents.setCurrentRow(0)

    def _show_page(self, index: int) -> None:
        """Render page `index` with its images and table borders."""
        page = self._pages[index]
        self.page.setMarkdown(text := page.read_text(encoding="utf-8"))
        document = self.page.document()
        for name in re.findall(r"!\[[^]]*]\(([^)]+)\)", text):
            document.addResource(
                QTextDocument.ResourceType.ImageResource, QUrl(name), self._load_image(page.parent / name)
            )
        document.setDocumentMargin(16)
        for frame in document.rootFrame().childFrames():
            if isinstance(frame, QTextTable):
                table_format = frame.format()
                table_format.setBorderBrush(theme.get_separator_color())
                table_format.setBorder(1)
                table_format.setBorderStyle(table_format.BorderStyle.BorderStyle_Solid)
                table_format.setCellSpacing(0)
                table_format.setBorderCollapse(False)
                table_format.setCellPadding(4)
                table_format.setTopMargin(8)
                table_format.setBottomMargin(8)
                frame.setFormat(table_format)
        block = document.begin()
        while block.isValid():
            block_format = block.blockFormat()
            block_format.setNonBreakableLines(False)
            if block_format.headingLevel() > 1:
                block_format.setTopMargin(18)
            QTextCursor(block).setBlockFormat(block_format)
            block = block.next()

    def _load_image(self, file: Path) -> QImage:
        """Return the image in `file`, scaled to the page width."""
        image, ratio = QImage(str(file)), self.devicePixelRatio()
        width = min(_MAX_IMAGE_WIDTH, image.width() / 1.5)  # The images are captured at 150%.
        image = image.scaledToWidth(round(width * ratio), Qt.TransformationMode.SmoothTransformation)
        image.setDevicePixelRatio(ratio)
        return image

    def _find_next(self) -> None:
        """Select the next occurrence of the search text, continuing through the other pages."""
        text, current_index, page_count = self.find_edit.text(), self.contents.currentRow(), len(self._pages)
        if self.page.find(text):
            return
        for index in ((current_index + step) % page_count for step in range(1, page_count + 1)):
            if text.casefold() in self._pages[index].read_text(encoding="utf-8").casefold():
                self.contents.setCurrentRow(index)
                self.page.moveCursor(QTextCursor.MoveOperation.Start)
                self.page.find(text)
                return

    def _open_link(self, url: QUrl) -> None:
        """Open `url` in the browser, or switch to the manual page that it names."""
        names = [page.name for page in self._pages]
        if url.scheme() in ("http", "https"):
            QDesktopServices.openUrl(url)
        elif url.fileName() in names:
            self.contents.setCurrentRow(names.index(url.fileName()))
