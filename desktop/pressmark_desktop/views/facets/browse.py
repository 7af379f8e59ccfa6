"""Browses authors, subjects, series, titles and call numbers in filing order."""

from functools import partial

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QAbstractItemView, QLineEdit, QTreeWidgetItem, QWidget

import pressmark
from pressmark_desktop.controllers.container import Controllers
from pressmark_desktop.text import labels
from pressmark_desktop.widgets.buttons import add_clear_button
from pressmark_desktop.widgets.combo_boxes import create_combo_box, select_value
from pressmark_desktop.widgets.layouts import create_column
from pressmark_desktop.widgets.tables import connect_activation, create_count_item, create_table

_BLOCK_SIZE = 80
_ROWS_ABOVE_START = 3


class BrowseView(QWidget):
    """A window onto one heading index. Scrolling to either end fetches more."""

    def __init__(self, controllers: Controllers) -> None:
        super().__init__()
        self._catalogue = controllers.catalogue
        self._search = controllers.search
        self.headings: list[pressmark.Heading] = []
        self._is_stale = True
        fields = [(field, labels.format_field(field)) for field in pressmark.HEADING_FIELDS]
        self.field = create_combo_box(self.tr("Browse by"), fields)
        self.start_edit = QLineEdit(placeholderText=self.tr("Start at…"))
        add_clear_button(self.start_edit)
        self.start_edit.setAccessibleName(self.tr("Start at"))
        self.tree = create_table(self.tr("Headings"))
        self.tree.setUniformRowHeights(False)  # A call-number row has the title on a second line.
        self.tree.setVerticalScrollMode(QAbstractItemView.ScrollMode.ScrollPerItem)
        self.setLayout(
            create_column(create_column(self.field, self.start_edit, margin=6), self.tree, spacing=0)
        )
        self.field.activated.connect(self._reload)
        self.start_edit.textEdited.connect(self._reload)
        self.start_edit.returnPressed.connect(self.tree.setFocus)
        self.tree.verticalScrollBar().valueChanged.connect(self._on_scrolled)
        connect_activation(self.tree, self._search_heading)
        controllers.catalogue.changed.connect(self._reload)
        controllers.catalogue.switched.connect(self.clear)

    def browse_from(self, field: str, start: str) -> None:
        """Show the headings of `field` from `start`."""
        select_value(self.field, field)
        self.start_edit.setText(start)
        self._reload()

    def clear(self) -> None:
        """Clear the start text and reload."""
        self.start_edit.clear()
        self.headings = []
        self.tree.clear()
        self._reload()

    def showEvent(self, _event: QShowEvent) -> None:
        """Reload if that was deferred."""
        if self._is_stale:
            self._reload()

    def _reload(self) -> None:
        """Fetch the headings around the start text, now or when next shown."""
        self._is_stale = not self.isVisible()
        if not self._is_stale:
            self._fetch_headings(self.start_edit.text(), _ROWS_ABOVE_START, is_new=True)

    def _on_scrolled(self, top_row: int) -> None:
        """Fetch more headings if `top_row` is at either end."""
        if self.headings and top_row in (0, self.tree.verticalScrollBar().maximum()):
            self._fetch_headings(self.headings[top_row].text, 0, is_new=False)

    def _fetch_headings(self, start: str, rows_above: int, *, is_new: bool) -> None:
        """Request a block of headings on each side of `start`."""
        field = self.field.currentData()

        def fetch_blocks(catalogue: pressmark.Catalogue) -> list[list[pressmark.Heading]]:
            return [
                catalogue.browse(field, start, before=before, after=_BLOCK_SIZE - before)
                for before in (_BLOCK_SIZE, 0)
            ]

        self._catalogue.submit("browse", fetch_blocks, partial(self._set_headings, rows_above, is_new))

    def _set_headings(self, rows_above: int, is_new: bool, blocks: list[list[pressmark.Heading]]) -> None:
        """Show `blocks` (before, after), scrolled so that `rows_above` rows precede the start."""
        row = self.tree.currentIndex().row()
        current = self.headings[row] if row >= 0 and not is_new else next(iter(blocks[1]), None)
        self.headings = [*blocks[0], *blocks[1]]
        scroll_bar, top_row = self.tree.verticalScrollBar(), max(len(blocks[0]) - rows_above, 0)
        scroll_bar.valueChanged.disconnect(self._on_scrolled)
        self.tree.clear()
        self.tree.addTopLevelItems([self._create_item(heading) for heading in self.headings])
        if current in self.headings:
            self.tree.setCurrentIndex(self.tree.model().index(self.headings.index(current), 0))
        self.tree.scrollTo(self.tree.model().index(top_row, 0), QAbstractItemView.ScrollHint.PositionAtTop)
        scroll_bar.valueChanged.connect(self._on_scrolled)

    def _create_item(self, heading: pressmark.Heading) -> QTreeWidgetItem:
        """Return a row for `heading`; a see-reference is italic."""
        text = self.tr("{0}, see {1}").format(heading.text, heading.see) if heading.see else heading.text
        item = create_count_item(
            f"{text}\n    {heading.title}" if heading.title else text, labels.format_count(heading.records)
        )
        font = self.font()
        font.setItalic(bool(heading.see))
        item.setFont(0, font)
        return item

    def _search_heading(self, item: QTreeWidgetItem) -> None:
        """Search for the heading of `item`, or for its see-reference."""
        heading = self.headings[self.tree.indexOfTopLevelItem(item)]
        self._search.search_heading(heading.field, heading.see or heading.text)
