"""Paints one result: its rank, its lines of text, its availability and a bar of its score contributions."""

from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QFont, QFontMetrics, QPainter, QPen
from PySide6.QtWidgets import QAbstractItemDelegate, QStyle, QStyleOptionViewItem

from pressmark_desktop.models.result_page import ResultPage
from pressmark_desktop.models.result_row import ResultRow
from pressmark_desktop.text import labels
from pressmark_desktop.text.highlights import HighlightedText
from pressmark_desktop.views.results.list_model import ModelIndex, ResultListModel
from pressmark_desktop.widgets import theme
from pressmark_desktop.widgets.highlighted_text import draw_text_line

_PADDING = 6
_BAR_WIDTH = 64
_EDITION_INDENT = 16
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class ResultDelegate(QAbstractItemDelegate):
    """The item delegate for the rows of `model`. The first of the closest rows also paints the divider."""

    def __init__(self, model: ResultListModel, font: QFont) -> None:
        super().__init__(model)
        self._model = model
        self.set_font(font)

    def set_font(self, font: QFont) -> None:
        """Derive the fonts and line heights from `font`."""
        self._title_font = theme.derive_font(font, 1.1)
        self._byline_font = font
        self._small_font = theme.derive_font(font, 0.92)
        self._small_metrics = QFontMetrics(self._small_font)
        small_height = self._small_metrics.height() + 2
        title_height, byline_height = (QFontMetrics(item).height() + 2 for item in (self._title_font, font))
        self._line_heights = [title_height, byline_height, small_height, small_height]
        self.divider_height = byline_height + _PADDING

    @property
    def row_height(self) -> int:
        """The height of a row of the current result."""
        return sum(self._get_line_heights()) + 2 * _PADDING

    def sizeHint(self, _option: QStyleOptionViewItem, _index: ModelIndex) -> QSize:
        """Return the fixed row height."""
        return QSize(200, self.row_height)

    def get_expander_rect(self, row_rect: QRectF, row_index: int) -> QRectF:
        """Return where the row `row_index`, which fills `row_rect`, has the control that expands it."""
        if not ((row := self._model.get_row(row_index)) and row.is_group):
            return QRectF()
        width = self._small_metrics.horizontalAdvance(self._format_expander(row, row_index)) + 16
        top = row_rect.bottom() - self.row_height + _PADDING
        return QRectF(row_rect.right() - width - 8, top, width, self._line_heights[0])

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: ModelIndex) -> None:
        """Paint the row at `index`; only its rank if it is not loaded yet."""
        row_index, rect, result = index.row(), QRectF(option.rect), self._model.result
        row = self._model.get_row(row_index)
        painter.save()
        if row_index == self._model.divider_row:
            self._paint_divider(
                painter, QRectF(rect.topLeft(), QSize(option.rect.width(), self.divider_height))
            )
            rect.setTop(rect.top() + self.divider_height)
        is_edition = bool(row and row.is_edition)
        self._paint_background(painter, rect, option.state, is_edition)
        rank = labels.format_count(self._model.get_hit_index(row_index) + 1)
        margin = self._small_metrics.horizontalAdvance("0") * max(len(rank), 3) + 10
        left = rect.left() + margin + 8 + _EDITION_INDENT * is_edition
        top, lines = rect.top() + _PADDING, []
        for height in self._get_line_heights():
            lines.append(QRectF(left, top, rect.right() - left - 12, height))
            top += height
        painter.setFont(self._small_font)
        painter.setPen(theme.get_secondary_color())
        if not is_edition:
            painter.drawText(QRectF(rect.left(), lines[0].top(), margin, lines[0].height()), _RIGHT, rank)
        if row and result:
            if result.search.is_relevant(row.hit.record):
                painter.setPen(theme.get_warning_color())
                painter.drawText(QRectF(rect.left(), lines[1].top(), margin, lines[1].height()), _RIGHT, "★")
            if row.hit.shares:
                self._paint_score(painter, lines, row, result)
                for line in lines[1:3]:
                    line.adjust(0, 0, -_BAR_WIDTH - 10, 0)
            if row.is_group:
                expander = self.get_expander_rect(rect, row_index)
                painter.setPen(theme.get_link_color())
                painter.drawText(
                    expander.adjusted(0, 0, -4, 0), _RIGHT, self._format_expander(row, row_index)
                )
                lines[0].setRight(expander.left())
            self._paint_text(painter, lines, row)
        painter.restore()

    def _get_line_heights(self) -> list[int]:
        """Return the height of each line of a row of the current result."""
        return self._line_heights[: self._model.result.line_count if self._model.result else 3]

    def _format_expander(self, row: ResultRow, row_index: int) -> str:
        """Return the text of the control that expands or collapses `row`, at `row_index`."""
        arrow = "▾" if self._model.is_expanded(row_index) else "▸"
        return f"{labels.format_edition_count(len(row.records))} {arrow}"

    def _paint_divider(self, painter: QPainter, rect: QRectF) -> None:
        """Paint the heading of the closest rows in `rect`."""
        painter.fillRect(rect, theme.get_separator_color())
        heading = HighlightedText(labels.get_closest_heading())
        font = theme.derive_font(self._small_font, bold=True)
        draw_text_line(painter, rect.adjusted(10, 0, -10, 0), heading, font, theme.get_byline_color())

    def _paint_background(
        self, painter: QPainter, rect: QRectF, state: QStyle.StateFlag, is_edition: bool
    ) -> None:
        """Fill `rect` according to the selection `state`, and draw the separator below it."""
        if state & QStyle.StateFlag.State_Selected:
            painter.fillRect(rect, theme.get_selection_color())
            focused = state & QStyle.StateFlag.State_HasFocus
            edge_color = theme.blend(theme.get_color(theme.Role.Highlight), 1 if focused else 0.5)
            painter.fillRect(QRectF(rect.left(), rect.top(), 3, rect.height()), edge_color)
        elif is_edition:
            painter.fillRect(rect, theme.blend(theme.get_secondary_color(), 0.07))
        painter.fillRect(QRectF(rect.left(), rect.bottom() - 1, rect.width(), 1), theme.get_separator_color())

    def _paint_text(self, painter: QPainter, lines: list[QRectF], row: ResultRow) -> None:
        """Paint the text of `row` in the rectangles `lines`. Holdings and context may have to share one."""
        title_font = self._byline_font if row.is_edition else self._title_font
        draw_text_line(painter, lines[0], row.title, title_font, theme.get_color(theme.Role.Text))
        remaining = lines[1:]
        if row.byline.text:
            draw_text_line(painter, remaining.pop(0), row.byline, self._byline_font, theme.get_byline_color())
        context = row.context if row.context.text else HighlightedText(row.filler)
        if row.holdings:
            line, holdings = remaining.pop(0), HighlightedText(row.holdings)
            if row.context.text and not remaining:
                holdings = row.context.with_prefix(f"{row.holdings} · ")
            if row.availability.text:
                self._paint_state_marker(painter, line, row.availability.state)
                line = line.adjusted(line.height() * 0.8, 0, 0, 0)
            draw_text_line(painter, line, holdings, self._small_font, theme.get_byline_color())
        if remaining:
            draw_text_line(painter, remaining[0], context, self._small_font, theme.get_secondary_color())

    def _paint_state_marker(self, painter: QPainter, line: QRectF, state: str) -> None:
        """Paint a disc at the start of `line` if `state` is "available", or else a ring."""
        color, radius = theme.get_availability_color(state), line.height() * 0.22
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(color, 1.4))
        painter.setBrush(color if state == "available" else Qt.BrushStyle.NoBrush)
        painter.drawEllipse(QPointF(line.left() + radius + 1, line.center().y()), radius, radius)

    def _paint_score(
        self, painter: QPainter, lines: list[QRectF], row: ResultRow, result: ResultPage
    ) -> None:
        """Paint the score, contribution bar and rank change of `row` within the rectangles `lines`."""
        score_rect = QRectF(lines[1].right() - _BAR_WIDTH, lines[1].top(), _BAR_WIDTH, lines[1].height())
        painter.setPen(theme.get_secondary_color())
        painter.drawText(score_rect, _RIGHT, labels.format_score(row.hit.score))
        bar = QRectF(score_rect.left(), lines[2].top() + 2, _BAR_WIDTH, 6)
        painter.fillRect(bar, theme.get_separator_color())
        scale = _BAR_WIDTH / (max(result.max_positive_score, row.positive_score) or 1)
        left = bar.left()
        for contribution in row.hit.shares:
            width = max(contribution.value, 0) * scale
            painter.fillRect(
                QRectF(left, bar.top(), width - (width > 3), 6),
                theme.get_contribution_color(contribution.place, bool(contribution.forms)),
            )
            left += width
        if row.rank_change:
            sign = "▲" if row.rank_change > 0 else "▼"
            text = f"{sign}{abs(row.rank_change)}{'+' * row.is_change_lower_bound}"
            painter.setPen(theme.get_series_color(2 if row.rank_change > 0 else 5))
            painter.drawText(QRectF(0, lines[2].top(), lines[2].left() - 5, lines[2].height()), _RIGHT, text)
