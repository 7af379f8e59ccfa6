"""Static pyqtgraph plots in the window's colors. Nothing imports pyqtgraph until a plot is required."""

from __future__ import annotations

import importlib
from collections.abc import Sequence
from html import escape

from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QWidget
lazy import pyqtgraph

from pressmark_desktop.widgets import theme
from pressmark_desktop.widgets.layouts import create_column

_MIN_BAR_HEIGHT, _UNDERLINE_HEIGHT = 0.05, 0.08
"""As fractions of the highest bar."""


def preload_plotting() -> None:
    """Import pyqtgraph. That takes about 0.2 s, so call this on the query worker before `create_plot`."""
    importlib.import_module("pyqtgraph")


def create_plot(name: str) -> pyqtgraph.PlotWidget:
    """Return an empty plot with the accessible `name`, which cannot be panned or zoomed."""
    pyqtgraph.setConfigOption("antialias", True)
    plot = pyqtgraph.PlotWidget(enableMenu=False)
    plot.setAccessibleName(name)
    plot.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    plot.setMouseEnabled(x=False, y=False)
    plot.hideButtons()
    set_axis_labels(plot)
    return plot


def set_axis_labels(plot: pyqtgraph.PlotWidget, x_label: str = "", y_label: str = "") -> None:
    """Label the axes of `plot` with plain text, and apply the current palette and text size."""
    plot.setBackground(theme.get_color(theme.Role.Base))
    for side, text in (("bottom", x_label), ("left", y_label)):
        axis = plot.getAxis(side)
        axis.enableAutoSIPrefix(False)
        axis.setPen(theme.blend(theme.get_secondary_color(), 0.5))
        axis.setTextPen(theme.get_secondary_color())
        axis.setTickFont(theme.derive_font(plot.font(), 0.9))
        axis.setLabel(escape(text), color=theme.get_secondary_color().name())


class BarStrip(QWidget):
    """Adjacent bars that fill the widget, without axes. Its parent receives the mouse events."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self._values: tuple[Sequence[int], Sequence[bool], bool] = (), (), False
        # A `PlotWidget` would also build axes and menus.
        self._view = pyqtgraph.GraphicsView()
        self._view.setAccessibleName(name)
        self._view.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._view_box = pyqtgraph.ViewBox(enableMenu=False, enableMouse=False)
        self._view.setCentralItem(self._view_box)
        self.bars = pyqtgraph.BarGraphItem(x0=[0], width=0, height=0, pen=pyqtgraph.mkPen(None))
        self._view_box.addItem(self.bars)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.setLayout(create_column(self._view))
        self._update_bars()

    def set_bars(self, counts: Sequence[int], is_selected: Sequence[bool], *, is_underlined: bool) -> None:
        """Plot `counts`. A bar that `is_selected` has the accent color, and with `is_underlined` a line."""
        if (counts, is_selected, is_underlined) != self._values:
            self._values = counts, is_selected, is_underlined
            self._update_bars()

    def changeEvent(self, event: QEvent) -> None:
        """Follow changes of the palette."""
        if event.type() == QEvent.Type.PaletteChange:
            self._update_bars()

    def _update_bars(self) -> None:
        """Give the plot item a rectangle for the baseline, each bar and each underline."""
        counts, is_selected, is_underlined = self._values
        self._view.setBackground(theme.get_color(theme.Role.Window))
        accent = theme.blend(theme.get_color(theme.Role.Highlight), 0.75)
        grey, max_count = theme.blend(theme.get_secondary_color(), 0.4), max(counts, default=0)
        rectangles = [(0.0, float(len(counts)), -0.03, 0.0, grey)]
        for index, count in enumerate(counts):
            height = max(count / max_count, _MIN_BAR_HEIGHT) if count else 0
            rectangles.append((index + 0.06, index + 0.94, 0, height, accent if is_selected[index] else grey))
            if is_underlined and is_selected[index]:
                rectangles.append((index, index + 1, -_UNDERLINE_HEIGHT, 0, accent))
        x0, x1, y0, y1, brushes = map(list, zip(*rectangles, strict=True))
        self.bars.setOpts(x0=x0, x1=x1, y0=y0, y1=y1, width=None, height=None, brushes=brushes)
        self._view_box.setRange(xRange=(0, len(counts) or 1), yRange=(-_UNDERLINE_HEIGHT, 1), padding=0)
