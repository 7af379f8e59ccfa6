"""Bar charts of score contributions by term and field, and of the differences between two records."""

from collections.abc import Iterator, Sequence

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

import pressmark
from pressmark_desktop.models.record_details import ScorePart
from pressmark_desktop.text import labels
from pressmark_desktop.text.bidi import isolate_quotations
from pressmark_desktop.text.highlights import HighlightedText
from pressmark_desktop.widgets import theme
from pressmark_desktop.widgets.highlighted_text import draw_text_line
from pressmark_desktop.widgets.text_size import follow_text_size

_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_KEYBOARD_FOCUS_REASONS = (Qt.FocusReason.TabFocusReason, Qt.FocusReason.ShortcutFocusReason)
_ARROW_OFFSETS = {Qt.Key.Key_Left: -1, Qt.Key.Key_Up: -1, Qt.Key.Key_Right: 1, Qt.Key.Key_Down: 1}


class _BarChart(QWidget):
    """Rows of a caption and a value above a bar."""

    def __init__(self) -> None:
        super().__init__()
        self._descriptions: Sequence[str] = ()
        follow_text_size(self, lambda: self._set_rows(self._descriptions))

    def _set_rows(self, descriptions: Sequence[str]) -> None:
        """Resize for one row per entry of `descriptions`, which screen readers announce."""
        self._descriptions = descriptions
        self.setFixedHeight(len(descriptions) * self._row_height)
        self.setAccessibleDescription("; ".join(descriptions))
        self.update()

    @property
    def _row_height(self) -> int:
        """The height of a caption with its bar."""
        return 2 * self.fontMetrics().height() + 12

    def _get_track_rect(self, row: int) -> QRectF:
        """Return the full-length bar rectangle of `row`."""
        line_height = self.fontMetrics().height()
        return QRectF(1, row * self._row_height + line_height + 2, self.width() - 2, line_height + 2)

    def _draw_caption(
        self, painter: QPainter, row: int, name: str, note: str, value: str, *, bold: bool
    ) -> None:
        """Draw `name`, a secondary `note` and the right-aligned `value` above the bar of `row`."""
        rect = QRectF(0, row * self._row_height, self.width(), self.fontMetrics().height())
        color, font = theme.get_color(theme.Role.Text), theme.derive_font(self.font(), bold=bold)
        painter.setFont(font)
        painter.setPen(color)
        painter.drawText(rect, _RIGHT, value)
        rect.setRight(rect.right() - painter.fontMetrics().horizontalAdvance(value) - 8)
        draw_text_line(painter, rect, HighlightedText(isolate_quotations(name)), font, color)
        rect.setLeft(rect.left() + painter.fontMetrics().horizontalAdvance(name) + 8)
        if note and rect.width() > 30:
            draw_text_line(
                painter,
                rect,
                HighlightedText(note),
                theme.derive_font(self.font(), 0.92),
                theme.get_secondary_color(),
            )


class ContributionBars(_BarChart):
    """One bar per contribution, segmented by field. A click or an arrow key selects a segment."""

    part_selected = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.contributions: Sequence[pressmark.Share] = ()
        self.selected_part: ScorePart | None = None
        self.setAccessibleName(self.tr("What each word added to the score"))
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMouseTracking(True)
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def set_contributions(self, contributions: Sequence[pressmark.Share]) -> None:
        """Display `contributions` with nothing selected."""
        self.contributions, self.selected_part = contributions, None
        self._set_rows(
            [
                f"{contribution.label} {labels.format_score(contribution.value)}"
                for contribution in contributions
            ]
        )

    @property
    def _full_scale(self) -> float:
        """The value of a full bar. A large boost may exceed it, so that it does not flatten the terms."""
        max_term_value = max(
            (abs(contribution.value) for contribution in self.contributions if contribution.is_word),
            default=0,
        )
        max_value = max((abs(contribution.value) for contribution in self.contributions), default=0)
        return min(max_value, 1.5 * max_term_value) or max_value or 1

    def iter_segments(self) -> Iterator[tuple[ScorePart, QRectF]]:
        """Yield each selectable part with its rectangle."""
        full_scale = self._full_scale
        for row, contribution in enumerate(self.contributions):
            rect = self._get_track_rect(row)
            length = rect.width() * min(abs(contribution.value) / full_scale, 1)
            fields = sorted(
                (field for field in contribution.fields if field.occurrences),
                key=lambda field: -abs(field.value),
            )
            total = sum(abs(field.value) for field in fields)
            if not total:
                yield ScorePart(contribution), QRectF(rect.left(), rect.top(), length, rect.height())
            for field in fields if total else ():
                rect.setWidth(length * abs(field.value) / total)
                yield ScorePart(contribution, field), QRectF(rect)
                rect.translate(rect.width(), 0)

    def paintEvent(self, _event: QPaintEvent) -> None:
        """Draw the captions and segments."""
        with QPainter(self) as painter:
            for row, contribution in enumerate(self.contributions):
                note = (
                    self.tr("in {0}").format(labels.format_record_count(contribution.records))
                    if contribution.is_word
                    else ""
                )
                self._draw_caption(
                    painter,
                    row,
                    contribution.label,
                    note,
                    labels.format_score(contribution.value),
                    bold=contribution.is_word,
                )
                painter.fillRect(self._get_track_rect(row), theme.blend(theme.get_secondary_color(), 0.07))
            painter.setFont(theme.derive_font(self.font(), 0.88))
            for part, rect in self.iter_segments():
                color = theme.get_contribution_color(part.contribution.place, bool(part.contribution.forms))
                rect.setWidth(max(rect.width() - 2, 1 if part.contribution.value else 0))
                painter.fillRect(rect, theme.blend(color, 0.45))
                painter.fillRect(rect.adjusted(0, rect.height() - 2, 0, 0), color)
                painter.setPen(theme.get_color(theme.Role.Text))
                if part.field:
                    name, available_width = labels.format_field(part.field.field), rect.width() - 6
                    candidates = (f"{name} {labels.format_score(part.field.value)}", name, f"{name[:4]}…", "")
                    text = next(
                        (
                            candidate
                            for candidate in candidates
                            if painter.fontMetrics().horizontalAdvance(candidate) <= available_width
                        ),
                        "",
                    )
                    painter.drawText(rect.adjusted(4, 0, 0, -1), _LEFT, text)
                elif abs(part.contribution.value) > self._full_scale:
                    painter.drawText(rect.adjusted(0, 0, -4, -1), _RIGHT, self.tr("off the scale ▸"))
                if part == self.selected_part:
                    painter.drawRect(rect.adjusted(-1, -1, 0, 0))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        """Show the field and value under the pointer as a tooltip."""
        field = next(
            (part.field for part, rect in self.iter_segments() if rect.contains(event.position())), None
        )
        self.setToolTip(
            f"{labels.format_field(field.field)} {labels.format_score(field.value)}" if field else ""
        )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Toggle the selection of the clicked segment."""
        row = int(event.position().y() // self._row_height)
        if row < len(self.contributions):
            parts = [
                (part, rect)
                for part, rect in self.iter_segments()
                if part.contribution is self.contributions[row]
            ]
            part = next((part for part, rect in parts if rect.contains(event.position())), parts[0][0])
            self._select_part(None if part == self.selected_part else part)

    def focusInEvent(self, event: QFocusEvent) -> None:
        """Select the first segment on keyboard focus, since its outline is the focus indicator."""
        if event.reason() in _KEYBOARD_FOCUS_REASONS and self.contributions and not self.selected_part:
            self._select_part(next(self.iter_segments())[0])

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Move the selection with the arrow keys, and clear it with Escape."""
        parts, offset = [part for part, _ in self.iter_segments()], _ARROW_OFFSETS.get(Qt.Key(event.key()))
        if offset and parts:
            self._select_part(
                parts[
                    (parts.index(self.selected_part) + offset) % len(parts)
                    if self.selected_part in parts
                    else 0
                ]
            )
        elif event.key() == Qt.Key.Key_Escape:
            self._select_part(None)
        else:
            super().keyPressEvent(event)

    def _select_part(self, part: ScorePart | None) -> None:
        """Select `part` and emit `part_selected`."""
        self.selected_part = part
        self.update()
        self.part_selected.emit(part)


class DifferenceBars(_BarChart):
    """One bar per contribution: left of center where A leads, right where B leads."""

    def __init__(self) -> None:
        super().__init__()
        self._rows: list[tuple[str, float, pressmark.Share | None]] = []
        self.setAccessibleName(self.tr("What sets the two records apart"))

    def set_comparison(self, comparison: pressmark.Comparison) -> None:
        """Display the differences in `comparison`."""
        contributions = {
            contribution.label: contribution
            for contribution in (*comparison.ahead.shares, *comparison.behind.shares)
        }
        self._rows = [
            (label, difference, contributions.get(label)) for label, difference in comparison.differences
        ]
        self._set_rows(
            [f"{label}: {self._format_difference(difference)}" for label, difference, _ in self._rows]
        )

    def _format_difference(self, difference: float) -> str:
        """Return which record leads, and by how much; a positive `difference` favours A."""
        if round(difference, 2) == 0:
            return self.tr("level")
        return (self.tr("A by {0}") if difference > 0 else self.tr("B by {0}")).format(
            labels.format_score(abs(difference))
        )

    def paintEvent(self, _event: QPaintEvent) -> None:
        """Draw the captions, bars and center line."""
        full_scale = max((abs(difference) for _, difference, _ in self._rows), default=0) or 1
        with QPainter(self) as painter:
            for row, (label, difference, contribution) in enumerate(self._rows):
                is_term = contribution is not None and contribution.is_word
                self._draw_caption(painter, row, label, "", self._format_difference(difference), bold=is_term)
                track = self._get_track_rect(row).adjusted(0, 2, 0, -2)
                painter.fillRect(track, theme.blend(theme.get_secondary_color(), 0.07))
                bar = QRectF(
                    track.center().x(),
                    track.top(),
                    -difference / full_scale * track.width() / 2,
                    track.height(),
                )
                color = (
                    theme.get_contribution_color(contribution.place, bool(contribution.forms))
                    if contribution
                    else theme.get_contribution_color(0, False)
                )
                painter.fillRect(bar.normalized(), color)
                painter.fillRect(
                    QRectF(track.center().x(), track.top() - 2, 1, track.height() + 4),
                    theme.get_secondary_color(),
                )
