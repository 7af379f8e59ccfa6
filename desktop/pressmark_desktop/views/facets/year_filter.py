"""The year filter: a draggable histogram and two input boxes."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from PySide6.QtCore import QRegularExpression, Qt, Signal
from PySide6.QtGui import QMouseEvent, QRegularExpressionValidator
from PySide6.QtWidgets import QLineEdit, QWidget

from pressmark_desktop.controllers.container import Controllers
from pressmark_desktop.models.result_page import FacetValue
from pressmark_desktop.models.search_state import YearRange
from pressmark_desktop.text import labels
from pressmark_desktop.widgets.events import create_timer
from pressmark_desktop.widgets.layouts import create_column, create_row
from pressmark_desktop.widgets.plots import BarStrip, preload_plotting
from pressmark_desktop.widgets.text_labels import Label
from pressmark_desktop.widgets.text_size import set_width_in_digits

_PLOT_DELAY_MS = 150
"""The pause in searching after which pyqtgraph is imported."""
_MAX_BINS = 40
_BIN_WIDTHS = (10, 20, 50, 100, 500)
_EARLY_TAIL_FRACTION = 0.02


class YearBin(NamedTuple):
    """The record count of the years `first` to `last` inclusive."""

    first: int
    last: int
    record_count: int
    is_exact: bool = True
    """False for a sum of decades, which counts a serial once for each decade of its run."""


def build_year_bins(years: dict[int, int], decades: dict[int, int]) -> list[YearBin]:
    """Return histogram bins from the record counts of `years` and `decades`.

    Bins are single years or whole decades. The first bin also absorbs a thin tail of much earlier dates.
    """
    if not (years and decades):
        return []
    first, last = min(years), max(years)
    if last - first < _MAX_BINS:
        return [YearBin(year, year, years.get(year, 0)) for year in range(first, last + 1)]
    start, tail_budget = first, sum(decades.values()) * _EARLY_TAIL_FRACTION
    for decade in sorted(decades):
        start, tail_budget = decade, tail_budget - decades[decade]
        if tail_budget < 0:
            break
    width = next(
        (candidate for candidate in _BIN_WIDTHS if last // candidate - start // candidate < _MAX_BINS),
        _BIN_WIDTHS[-1],
    )
    counts: dict[int, list[int]] = {bin_index: [] for bin_index in range(start // width, last // width + 1)}
    for decade, record_count in decades.items():
        counts[max(decade, start) // width].append(record_count)
    return [
        YearBin(
            first if bin_index == start // width else bin_index * width,
            min((bin_index + 1) * width - 1, last),
            sum(decade_counts),
            len(decade_counts) < 2,
        )
        for bin_index, decade_counts in counts.items()
    ]


def _drop_future_years(values: Sequence[FacetValue]) -> dict[int, int]:
    """Return counts by year up to the current one, since a date such as "20uu" spans the century."""
    counts, current_year = {int(value.value): value.record_count for value in values}, date.today().year
    return {year: record_count for year, record_count in counts.items() if year <= current_year} or counts


class YearHistogram(QWidget):
    """Emits `dragged` with a year range while the mouse is dragged, then `released`.

    It is blank until `create_plot`, so that the first results do not wait for pyqtgraph to be imported.
    """

    dragged = Signal(object)
    released = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.bins: list[YearBin] = []
        self.selected_range: YearRange = (None, None)
        self.is_lower_bound = False
        self.plot: BarStrip | None = None
        self._anchor: YearBin | None = None
        self.setFixedHeight(40)
        self.setMouseTracking(True)
        self.setAccessibleName(self.tr("Records by year"))

    def create_plot(self) -> None:
        """Add the plot unless it exists. `preload_plotting` must have run."""
        if not self.plot:
            self.plot = BarStrip(self.accessibleName())
            self.setLayout(create_column(self.plot))
            self.update_plot()

    def update_plot(self) -> None:
        """Plot the bins. Those in the selected range are coloured and, if there is a range, underlined."""
        first, last = self.selected_range
        is_selected = [
            (first is None or year_bin.last >= first) and (last is None or year_bin.first <= last)
            for year_bin in self.bins
        ]
        if self.plot:
            counts = [year_bin.record_count for year_bin in self.bins]
            self.plot.set_bars(counts, is_selected, is_underlined=self.selected_range != (None, None))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Start a drag at the bin under the pointer."""
        if event.button() == Qt.MouseButton.LeftButton:
            self._anchor = self._get_bin_at(event)
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        """Update the tooltip and, during a drag, emit the range."""
        if not (year_bin := self._get_bin_at(event)):
            return
        count = (self.tr("at least {0}") if self.is_lower_bound else "{0}").format(
            labels.format_record_count(year_bin.record_count)
        )
        self.setToolTip(labels.join_parts(labels.format_range(year_bin[:2]), count * year_bin.is_exact))
        if self._anchor:
            self.dragged.emit(
                (min(year_bin.first, self._anchor.first), max(year_bin.last, self._anchor.last))
            )

    def mouseReleaseEvent(self, _event: QMouseEvent) -> None:
        """End the drag."""
        if self._anchor:
            self._anchor = None
            self.released.emit()

    def _get_bin_at(self, event: QMouseEvent) -> YearBin | None:
        """Return the bin nearest to the pointer of `event`, or None if there are no bins."""
        index = int(event.position().x() * len(self.bins) / self.width())
        return self.bins[min(max(index, 0), len(self.bins) - 1)] if self.bins else None


class YearFilter(QWidget):
    """The histogram and the boxes, bound to the search's year range."""

    def __init__(self, controllers: Controllers) -> None:
        super().__init__()
        self._catalogue, self._search = controllers.catalogue, controllers.search
        self.histogram = YearHistogram()
        self.histogram.dragged.connect(
            lambda years: controllers.search.navigate(
                controllers.search.state.with_year_range(years), "years"
            )
        )
        self.histogram.released.connect(controllers.search.submit)
        self.first_edit = self._create_year_edit(self.tr("From year"))
        self.last_edit = self._create_year_edit(self.tr("To year"))
        boxes = create_row(self.first_edit, None, Label(self.tr("to"), secondary=True), None, self.last_edit)
        self.setLayout(create_column(self.histogram, boxes, spacing=3))
        self.setContentsMargins(16, 0, 4, 4)
        self._plot_timer = create_timer(self, _PLOT_DELAY_MS, self._request_plot)
        controllers.search.changed.connect(self._sync_from_search)

    def set_values(self, years: Sequence[FacetValue], decades: Sequence[FacetValue] = ()) -> None:
        """Display the facet counts of `years` and `decades`."""
        counts = _drop_future_years(years)
        self.histogram.bins = build_year_bins(counts, _drop_future_years(decades))
        self.histogram.is_lower_bound = any(value.is_lower_bound for value in years)
        self.histogram.update_plot()
        if self.histogram.bins and not self.histogram.plot:
            self._plot_timer.start()
        self.first_edit.setPlaceholderText(str(min(counts, default="")))
        self.last_edit.setPlaceholderText(str(max(counts, default="")))

    def _request_plot(self) -> None:
        """Import pyqtgraph on the query worker, and then add the histogram's plot."""
        self._catalogue.submit(
            "plotting", lambda _: preload_plotting(), lambda _: self.histogram.create_plot()
        )

    def _create_year_edit(self, name: str) -> QLineEdit:
        """Return an input for up to four digits, with the accessible `name`."""
        line_edit = QLineEdit(alignment=Qt.AlignmentFlag.AlignCenter)
        line_edit.setAccessibleName(name)
        line_edit.setValidator(QRegularExpressionValidator(QRegularExpression("[0-9]{0,4}"), line_edit))
        set_width_in_digits(line_edit, 8)
        line_edit.editingFinished.connect(self._on_edited)
        return line_edit

    def _on_edited(self) -> None:
        """Filter by the entered years, swapping them if they are reversed."""
        first, last = (
            int(line_edit.text()) if line_edit.text() else None
            for line_edit in (self.first_edit, self.last_edit)
        )
        if first is not None and last is not None and first > last:
            first, last = last, first
        self._search.navigate(self._search.state.with_year_range((first, last)))

    def _sync_from_search(self) -> None:
        """Display the search's year range."""
        years = self._search.state.year_range
        if years != self.histogram.selected_range:
            self.histogram.selected_range = years
            self.histogram.update_plot()
            for line_edit, year in zip((self.first_edit, self.last_edit), years, strict=True):
                line_edit.setText("" if year is None else str(year))
