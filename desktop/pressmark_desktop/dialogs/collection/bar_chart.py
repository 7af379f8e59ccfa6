"""A horizontal bar chart of one column of a report."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtWidgets import QWidget
lazy import pyqtgraph

from pressmark_desktop.widgets import theme
from pressmark_desktop.widgets.layouts import create_column
from pressmark_desktop.widgets.plots import create_plot, set_axis_labels
from pressmark_desktop.widgets.text_labels import Label

_MAX_LABEL_WIDTH = 150


class Bar(NamedTuple):
    """One value of the chart, with the index of its row in the report."""

    row_index: int
    label: str
    value: float


class BarChart(QWidget):
    """Shows bars in their given order, under a title. `preload_plotting` must have run."""

    bar_clicked = Signal(int)
    """The bar's `row_index`."""

    def __init__(self) -> None:
        super().__init__()
        self.bars: Sequence[Bar] = ()
        self.title_label = Label(wrap=True, bold=True)
        self.plot = create_plot(self.tr("Chart"))
        self.plot.invertY()
        self.plot.setCursor(Qt.CursorShape.PointingHandCursor)
        self.plot.scene().sigMouseClicked.connect(self._on_clicked)
        self.setLayout(create_column(self.title_label, self.plot))
        self.setMinimumWidth(240)

    def set_bars(self, title: str, bars: Sequence[Bar]) -> None:
        """Display `title` and `bars`."""
        self.bars = bars
        self.title_label.setText(title)
        self.plot.setAccessibleDescription(self.tr("{0}. The table has the same values.").format(title))
        self._draw_bars()

    def changeEvent(self, event: QEvent) -> None:
        """Follow changes of the palette and the text size."""
        if event.type() in (QEvent.Type.PaletteChange, QEvent.Type.FontChange) and self.bars:
            self._draw_bars()

    def _draw_bars(self) -> None:
        """Replace the plot's items and its category axis."""
        values, metrics = [bar.value for bar in self.bars], self.fontMetrics()
        ticks = [
            metrics.elidedText(bar.label, Qt.TextElideMode.ElideRight, _MAX_LABEL_WIDTH) for bar in self.bars
        ]
        self.plot.clear()
        set_axis_labels(self.plot)
        axis = self.plot.getAxis("left")
        axis.setStyle(tickLength=0)
        axis.setTicks([list(enumerate(ticks))])
        axis.setWidth(max(map(metrics.horizontalAdvance, ticks), default=0) + 12)
        if values:
            color = theme.get_series_color(0)
            self.plot.addItem(
                pyqtgraph.BarGraphItem(
                    x0=0, y=range(len(values)), height=0.7, width=values, brush=color, pen=color
                )
            )
            self.plot.setRange(
                xRange=(0, 1.05 * max(values) or 1), yRange=(-0.6, len(values) - 0.4), padding=0
            )

    def _on_clicked(self, event: Any) -> None:
        """Emit `bar_clicked` for the bar at the height of pyqtgraph's mouse `event`."""
        position = round(self.plot.getViewBox().mapSceneToView(event.scenePos()).y())
        if 0 <= position < len(self.bars):
            self.bar_clicked.emit(self.bars[position].row_index)
