"""Renders highlighted text: matched terms get a colored background, and bold so that color is not the only
cue.
"""

import html
from functools import lru_cache
from itertools import accumulate

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter, QTextCharFormat, QTextLayout, QTextOption

from pressmark_desktop.text.highlights import HighlightedText
from pressmark_desktop.widgets import theme

_MAX_DRAWN_CHARACTERS = 400
_WRAP_ANYWHERE = QTextOption(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignAbsolute)
_WRAP_ANYWHERE.setWrapMode(QTextOption.WrapMode.WrapAnywhere)


def draw_text_line(
    painter: QPainter, rect: QRectF, highlighted: HighlightedText, font: QFont, color: QColor
) -> None:
    """Draw `highlighted` on one line in `rect`, elided if it does not fit."""
    layout = _fit_line(highlighted, font, rect.width(), theme.get_color(theme.Role.Base).rgb())
    painter.setPen(color)
    layout.draw(painter, QPointF(rect.left(), rect.center().y() - layout.lineAt(0).height() / 2))


@lru_cache(maxsize=256)
def _fit_line(highlighted: HighlightedText, font: QFont, width: float, background: int) -> QTextLayout:
    """Return a layout of `highlighted` elided to `width`. Cached, with `background` as part of the key."""
    text = highlighted.text[:_MAX_DRAWN_CHARACTERS].replace("\n", " ")
    layout = _lay_out_line(text, highlighted, font, background, width)
    if layout.lineAt(0).textLength() >= len(units := text.encode("utf-16-le", "replace")) // 2:
        return layout
    layout = _lay_out_line(
        text, highlighted, font, background, width - QFontMetricsF(font).horizontalAdvance("…") - 2
    )
    text = units[: 2 * layout.lineAt(0).textLength()].decode("utf-16-le", "ignore").rstrip()
    return _lay_out_line(f"{text}…", highlighted, font, background, width * 2)


@lru_cache(maxsize=32)
def _get_highlight_format(color_index: int, _background: int) -> QTextCharFormat:
    """Return the character format for `color_index`. Cached, with `_background` as part of the key."""
    style = QTextCharFormat()
    style.setBackground(theme.get_highlight_color(color_index))
    style.setForeground(theme.get_color(theme.Role.Text))
    style.setFontWeight(QFont.Weight.Bold)
    return style


def _lay_out_line(
    text: str, highlighted: HighlightedText, font: QFont, background: int, width: float
) -> QTextLayout:
    """Return a one-line layout of as much of `text` as fits `width`, with the spans of `highlighted`."""
    layout = QTextLayout(text, font)
    layout.setTextOption(_WRAP_ANYWHERE)
    layout.setCacheEnabled(True)
    # Qt counts UTF-16 units where Python counts characters.
    units = (
        range(len(text) + 1)
        if text.isascii()
        else [0, *accumulate(1 + (character > "\uffff") for character in text)]
    )
    ranges = []
    for start, end, color_index in highlighted.spans:
        if start < len(text):
            span = QTextLayout.FormatRange()
            span.start = units[start]
            span.length = units[min(end, len(text))] - units[start]
            span.format = _get_highlight_format(color_index, background)
            ranges.append(span)
    layout.setFormats(ranges)
    layout.beginLayout()
    layout.createLine().setLineWidth(max(width, 0))
    layout.endLayout()
    return layout


def to_html(highlighted: HighlightedText) -> str:
    """Return `highlighted` as escaped HTML."""
    fragments, offset = [], 0
    for start, end, color_index in highlighted.spans:
        term = html.escape(highlighted.text[start:end])
        fragments += [
            html.escape(highlighted.text[offset:start]),
            f"<b style='background-color:{theme.get_highlight_color(color_index).name()}'>{term}</b>",
        ]
        offset = end
    return "".join([*fragments, html.escape(highlighted.text[offset:])])


def to_secondary_html(markup: str) -> str:
    """Return the HTML `markup` wrapped in the secondary text color."""
    return f"<span style='color:{theme.get_secondary_color().name()}'>{markup}</span>"
