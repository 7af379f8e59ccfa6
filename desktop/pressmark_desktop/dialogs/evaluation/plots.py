"""Plots of precision against recall, and of nDCG changes by query."""

from collections.abc import Sequence

from PySide6.QtCore import QCoreApplication, QPointF, Signal
from PySide6.QtWidgets import QWidget
lazy import pyqtgraph

from pressmark_desktop.text import labels
from pressmark_desktop.widgets import theme
from pressmark_desktop.widgets.layouts import create_column
from pressmark_desktop.widgets.plots import create_plot
from pressmark_desktop.widgets.text_labels import ElidedLabel, Label, to_tooltip

Points = Sequence[tuple[float, float]]


class _TitledPlot(QWidget):
    """A plot below its `title`, whose y axis runs from `y_min` to 1."""

    def __init__(self, title: str, y_min: float) -> None:
        super().__init__()
        self.plot = create_plot(title)
        self.plot.setYRange(y_min, 1)
        self.plot.showGrid(y=True, alpha=0.4)
        self.plot.setMinimumSize(240, 170)
        self.caption = Label(wrap=True, secondary=True)
        self.setLayout(create_column(ElidedLabel(title), self.plot, self.caption))


class PrecisionRecallPlot(_TitledPlot):
    """One curve per profile, in the color of its table row."""

    def __init__(self, curves: Sequence[Points]) -> None:
        super().__init__(
            QCoreApplication.translate("Curves", "Precision: the share of the results that are relevant"), 0
        )
        self.caption.setText(self.tr("Recall: the share of the relevant records found so far"))
        self.plot.setXRange(0, 1)
        self._curves = [self.plot.plot([x for x, _ in points], [y for _, y in points]) for points in curves]

    def select_curve(self, selected_index: int) -> None:
        """Emphasize the curve at `selected_index`, and draw it above the others."""
        for index, curve in enumerate(self._curves):
            curve.setPen(theme.get_series_color(index), width=3 if index == selected_index else 1.4)
            curve.setZValue(int(index == selected_index))


class QueryDifferencePlot(_TitledPlot):
    """One bar per query, from the largest gain to the largest loss."""

    query_clicked = Signal(str)

    def __init__(self) -> None:
        super().__init__(QCoreApplication.translate("Differences", "Change in nDCG@10, by query"), -1)
        self.bars: list[tuple[str, float]] = []
        self.plot.getAxis("bottom").setTicks([])
        self.plot.scene().sigMouseMoved.connect(self._show_query)
        self.plot.scene().sigMouseClicked.connect(lambda event: self._emit_query(event.scenePos()))

    def set_changes(self, changes: Sequence[tuple[str, float]], caption: str) -> None:
        """Display the (query, nDCG change) pairs `changes` above `caption`."""
        self.bars = sorted(changes, key=lambda bar: -bar[1])
        self.plot.setAccessibleDescription(caption)
        self.caption.setText(caption)
        self.plot.clear()
        if self.bars:
            bars = pyqtgraph.BarGraphItem(
                x0=range(len(self.bars)),
                width=0.85 if len(self.bars) < 100 else 1,
                height=[change for _, change in self.bars],
                brushes=[theme.get_series_color(2 if change > 0 else 5) for _, change in self.bars],
                pen=pyqtgraph.mkPen(None),
            )
            self.plot.addItem(bars)
            self.plot.setXRange(0, len(self.bars), padding=0)

    def _get_bar_at(self, position: QPointF) -> tuple[str, float] | None:
        """Return the bar in whose column the scene `position` lies, or None."""
        x = self.plot.getViewBox().mapSceneToView(position).x()
        return self.bars[int(x)] if 0 <= x < len(self.bars) else None

    def _show_query(self, position: QPointF) -> None:
        """Show the query at `position` as a tooltip."""
        bar = self._get_bar_at(position)
        self.setToolTip(to_tooltip(f"{bar[0]}: {labels.format_score(bar[1])}") if bar else "")

    def _emit_query(self, position: QPointF) -> None:
        """Emit `query_clicked` for the bar at `position`."""
        if bar := self._get_bar_at(position):
            self.query_clicked.emit(bar[0])
