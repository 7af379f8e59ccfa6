"""The filter on the date when a record was added."""

from dataclasses import replace
from datetime import date, timedelta

from PySide6.QtWidgets import QWidget

from pressmark_desktop.controllers.container import Controllers
from pressmark_desktop.widgets.combo_boxes import create_combo_box
from pressmark_desktop.widgets.layouts import create_column


class AddedFilter(QWidget):
    """A choice of recent periods. The search holds a period's first day, so a saved search keeps its date."""

    def __init__(self, controllers: Controllers) -> None:
        super().__init__()
        self._search = controllers.search
        periods = {
            0: self.tr("At any time"),
            7: self.tr("In the last week"),
            30: self.tr("In the last 30 days"),
            90: self.tr("In the last 90 days"),
            365: self.tr("In the last year"),
        }
        self.period = create_combo_box(self.tr("Date added"), periods.items())
        self.period.setPlaceholderText(self.tr("Other dates"))
        self.setLayout(create_column(self.period))
        self.setContentsMargins(16, 0, 4, 4)
        self.period.activated.connect(self._apply_period)
        controllers.search.options_changed.connect(self._sync_from_search)

    def _get_range(self, index: int) -> tuple[str, None] | None:
        """Return the filter value of the option at `index`, or None for no filter."""
        day_count = self.period.itemData(index)
        return ((date.today() - timedelta(days=day_count)).isoformat(), None) if day_count else None

    def _apply_period(self, index: int) -> None:
        """Search again with the period at `index`."""
        state = self._search.state.without_filter("added")
        if dates := self._get_range(index):
            state = replace(state, filters={**state.filters, "added": dates})
        self._search.navigate(state)

    def _sync_from_search(self) -> None:
        """Select the period of the current search, or none if it has other dates."""
        ranges = [self._get_range(index) for index in range(self.period.count())]
        dates = self._search.state.filters.get("added")
        self.period.setCurrentIndex(ranges.index(dates) if dates in ranges else -1)
