"""Two rankings of the current search side by side, with a line joining each record's two ranks."""

from collections.abc import Sequence
from dataclasses import replace

from PySide6.QtCore import QPoint, QPointF, QSignalBlocker, Qt
from PySide6.QtGui import QPainter, QPainterPath, QPaintEvent, QPen
from PySide6.QtWidgets import QGridLayout, QHeaderView, QTreeWidget, QTreeWidgetItem, QWidget

import pressmark
from pressmark_desktop.controllers.container import Controllers
from pressmark_desktop.models.search_state import get_record_key
from pressmark_desktop.text import labels
from pressmark_desktop.widgets import theme
from pressmark_desktop.widgets.combo_boxes import create_combo_box, select_value
from pressmark_desktop.widgets.dialog import Dialog
from pressmark_desktop.widgets.tables import create_table
from pressmark_desktop.widgets.text_labels import ElidedLabel, Label, to_tooltip

_VISIBLE_ROWS, _FETCH_DEPTH = 20, 200


class _RankConnectors(QWidget):
    """Draws the lines between the two `trees`."""

    def __init__(self, trees: Sequence[QTreeWidget]) -> None:
        super().__init__()
        self._trees = trees
        self.pairs: list[tuple[int, int]] = []
        """Rows on the left and on the right. `_SHOWN` stands for any place below the list."""
        self.setFixedWidth(130)
        for tree in trees:
            tree.verticalScrollBar().valueChanged.connect(lambda: self.update())

    def paintEvent(self, _event: QPaintEvent) -> None:
        """Draw a curve per pair, colored by the direction of the change."""
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for rows in self.pairs:
                start, end = (
                    QPointF(x, self._get_row_y(tree, row))
                    for x, tree, row in zip((0, self.width()), self._trees, rows, strict=True)
                )
                is_selected = any(
                    tree.currentIndex().row() == row for tree, row in zip(self._trees, rows, strict=True)
                )
                color = (
                    theme.get_secondary_color()
                    if rows[0] == rows[1]
                    else theme.get_series_color(2 if rows[1] < rows[0] else 5)
                )
                style = Qt.PenStyle.DotLine if _VISIBLE_ROWS in rows else Qt.PenStyle.SolidLine
                path = QPainterPath(start)
                path.cubicTo(QPointF(self.width() / 2, start.y()), QPointF(self.width() / 2, end.y()), end)
                painter.strokePath(path, QPen(color, 3 if is_selected else 1.2, style))

    def _get_row_y(self, tree: QTreeWidget, row: int) -> int:
        """Return the y coordinate of `row` of `tree`, or one below this widget if there is no such row."""
        item = tree.topLevelItem(row)
        if item is None:
            return self.height() + 8
        return self.mapFromGlobal(
            tree.viewport().mapToGlobal(QPoint(0, tree.visualItemRect(item).center().y()))
        ).y()


class CompareRankersDialog(Dialog):
    """Follows the main window's search while it is open."""

    def __init__(self, parent: QWidget, controllers: Controllers) -> None:
        super().__init__(parent, self.tr("Compare rankers"))
        assert controllers.catalogue.info
        self._catalogue = controllers.catalogue
        self._search = controllers.search
        self._ranker_info = controllers.catalogue.info.rankers
        options = [(name, ranker.label) for name, ranker in self._ranker_info.items()]
        names = (self.tr("Ranker on the left"), self.tr("Ranker on the right"))
        self.rankers = [create_combo_box(name, options) for name in names]
        select_value(self.rankers[0], controllers.search.get_option("ranker"))
        self.rankers[1].setCurrentIndex(0 if self.rankers[0].currentIndex() else 1)
        headings = ("", self.tr("Title"), self.tr("Score"), self.tr("Other side"))
        self.trees = [
            create_table(name, *headings) for name in (self.tr("Left ranking"), self.tr("Right ranking"))
        ]
        self.connectors = _RankConnectors(self.trees)
        self.query = ElidedLabel(bold=True)
        self.summary = Label(wrap=True)
        self.descriptions = [Label(wrap=True, secondary=True) for _ in names]
        grid = QGridLayout()
        grid.setRowStretch(2, 1)
        grid.setHorizontalSpacing(0)
        grid.addWidget(self.connectors, 2, 1)
        for side, (combo_box, tree) in enumerate(zip(self.rankers, self.trees, strict=True)):
            grid.addWidget(combo_box, 0, side * 2)
            grid.addWidget(self.descriptions[side], 1, side * 2, Qt.AlignmentFlag.AlignTop)
            grid.addWidget(tree, 2, side * 2)
            grid.setColumnStretch(side * 2, 1)
            tree.header().setStretchLastSection(False)
            tree.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
            tree.header().setSectionResizeMode(1, QHeaderView.ResizeMode.Stretch)
            tree.currentItemChanged.connect(lambda _item, _before, side=side: self._select_counterpart(side))
            combo_box.activated.connect(self._request_rankings)
        self.set_content(self.query, grid, self.summary)
        self.resize(1100, 600)
        controllers.search.result_ready.connect(self._request_rankings)
        controllers.catalogue.switched.connect(self.reject)
        self.destroyed.connect(lambda: controllers.catalogue.worker.cancel("rankers"))
        self._request_rankings()

    def _request_rankings(self) -> None:
        """Run the current search with both selected rankers."""
        for combo_box, description in zip(self.rankers, self.descriptions, strict=True):
            description.setText(self._ranker_info[combo_box.currentData()].description)
        if not (result := self._search.result):
            return
        self.query.setText(self.tr("Searching for: {0}").format(result.description))
        current_ranker = self._search.get_option("ranker")
        searches = [
            replace(
                result.search,
                sort="relevance",
                **({} if name == current_ranker else {"ranker": name, "params": {}}),
            )
            for name in (combo_box.currentData() for combo_box in self.rankers)
        ]

        def fetch_rankings(catalogue: pressmark.Catalogue) -> list[Sequence[pressmark.Hit]]:
            return [
                catalogue.search(search.create_request(), facets=(), limit=_FETCH_DEPTH).hits
                for search in searches
            ]

        self._catalogue.submit("rankers", fetch_rankings, self._set_rankings, self.summary.setText)

    def _set_rankings(self, rankings: list[Sequence[pressmark.Hit]]) -> None:
        """Display the left and right `rankings` and their overlap."""
        ranks = [{get_record_key(hit.record): hit.rank for hit in hits} for hits in rankings]
        pairs = []
        for side, (tree, hits) in enumerate(zip(self.trees, rankings, strict=True)):
            tree.clear()
            for hit in hits[:_VISIBLE_ROWS]:
                other_rank = ranks[1 - side].get(get_record_key(hit.record))
                other_rank_text = (
                    str(other_rank) if other_rank else self.tr("past {0}").format(len(ranks[1 - side]))
                )
                item = QTreeWidgetItem(
                    tree,
                    [
                        str(hit.rank),
                        labels.format_title(hit.record),
                        labels.format_score(hit.score),
                        other_rank_text,
                    ],
                )
                item.setToolTip(1, to_tooltip(labels.format_short_record(hit.record)))
                for column in (0, 2, 3):
                    item.setTextAlignment(column, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
                rows = (hit.rank - 1, min((other_rank or _FETCH_DEPTH) - 1, _VISIBLE_ROWS))
                pairs.append((rows[side], rows[1 - side]))
        self.connectors.pairs = list(dict.fromkeys(pairs))
        self.connectors.update()
        shared = [rows for rows in self.connectors.pairs if _VISIBLE_ROWS not in rows]
        summary = self.tr("Of the first {0} records, {1} are in both lists, {2} of them in the same place.")
        self.summary.setText(
            summary.format(
                min(len(rankings[0]), _VISIBLE_ROWS),
                len(shared),
                sum(left == right for left, right in shared),
            )
        )

    def _select_counterpart(self, side: int) -> None:
        """Select in the opposite table the record that is current on `side`."""
        row, other = self.trees[side].currentIndex().row(), self.trees[1 - side]
        other_row = next((rows[1 - side] for rows in self.connectors.pairs if rows[side] == row), -1)
        with QSignalBlocker(other):
            other.setCurrentIndex(other.model().index(other_row, 0))
        self.connectors.update()
