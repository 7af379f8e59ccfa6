"""A table of one facet against another, whose every cell is a search."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from heapq import nlargest
from operator import itemgetter
from typing import Any, Unpack

import numpy as np

from pressmark.catalogue.catalogue import Catalogue, QueryLike
from pressmark.collection.output.tables import BarChart, Cell, Table
from pressmark.collection.reports.cross_tabulation import (
    COPY_FACETS,
    UNITS_BY_MEASURE,
    ColumnIndex,
    Measure,
    Units,
    concatenate_groups,
)
from pressmark.collection.selection import Selection, add_filters, create_request, merge_filters
from pressmark.errors import InputError
from pressmark.i18n import tr, tr_noop, translate_text
from pressmark.index.reader import NO_DOCS, IndexReader
from pressmark.query.filters import PERIOD_LENGTHS, FilterSet
from pressmark.records.fields import FACETS, HEADING_FACETS
from pressmark.records.languages import language_name
from pressmark.retrieval.filters import compute_filter_bitmap
from pressmark.retrieval.request import SearchOptions, SearchRequest
from pressmark.util.arrays import Array
from pressmark.util.cancellation import check_cancelled
from pressmark.util.progress import FractionCallback, ProgressCallback, track_stage

type Value = int | float | None
type _Filters = Mapping[str, Any]
type _Axis = Sequence[tuple[str, _Filters, Array]]
"""The label, filter and units of each row or column."""

_MAX_CHART_BARS = 12
_CLASS_LABELS = {"lc_class": tr_noop(t"LC class"), "dewey_class": tr_noop(t"Dewey class")}
REPORT_FACETS = {facet: _CLASS_LABELS.get(facet, facet.capitalize()) for facet in FACETS}
"""The facets that a report can have as rows or columns, with their labels."""
MEASURES: dict[Measure, str] = {
    "titles": tr_noop(t"Titles"),
    "copies": tr_noop(t"Copies"),
    "median_age": tr_noop(t"Median age"),
}


@dataclass(frozen=True, slots=True)
class Report:
    """A record counts under each of its values, and once in a total. A median of no records is None."""

    request: SearchRequest
    measure: Measure
    row_facet: str
    column_facet: str | None
    row_labels: Sequence[str]
    column_labels: Sequence[str]
    cells: Sequence[Sequence[Value]]
    """By row and column. Without `column_facet` there are no columns, and `row_totals` has the values."""
    row_totals: Sequence[Value]
    column_totals: Sequence[Value]
    total: Value
    row_filters: Sequence[_Filters]
    column_filters: Sequence[_Filters]

    @property
    def title(self) -> str:
        return _format_title(self.measure, (self.row_facet, self.column_facet))

    def get_request(self, row: int | None = None, column: int | None = None) -> SearchRequest:
        """Return the search for the records of a cell. None stands for the total of the rows or columns."""
        filters = {} if row is None else dict(self.row_filters[row])
        return add_filters(
            self.request, filters | ({} if column is None else dict(self.column_filters[column]))
        )

    def list_bars(self, column: int | None = None) -> list[tuple[int, int | float]]:
        """Return the row and value of the largest cells of `column`, or of the totals, in the rows' order."""
        values = self.row_totals if column is None else [cells[column] for cells in self.cells]
        bars = [(row, value) for row, value in enumerate(values) if value is not None]
        return sorted(nlargest(_MAX_CHART_BARS, bars, key=itemgetter(1)))

    def create_chart(self, column: int | None = None) -> BarChart:
        """Return the chart of `list_bars(column)`. Its title says if rows are left out."""
        facets = (self.row_facet,) if column is None else (self.row_facet, self.column_facet)
        title = _format_title(self.measure, facets) + (
            "" if column is None else f": {self.column_labels[column]}"
        )
        if len(self.row_labels) > _MAX_CHART_BARS:
            title = tr(t"{title} (the {_MAX_CHART_BARS} largest of {len(self.row_labels)})")
        return BarChart(title, [(self.row_labels[row], value) for row, value in self.list_bars(column)])

    def to_table(self) -> Table:
        """Return the cells with their labels, a last column and row of totals, and a chart of that column."""

        def format_row(label: str, *values: Value) -> list[Cell]:
            return [label, *("" if value is None else value for value in values)]

        lines = zip(self.row_labels, self.cells, self.row_totals, strict=True)
        rows = [format_row(label, *cells, total) for label, cells, total in lines]
        rows.append(format_row(tr(t"All"), *self.column_totals, self.total))
        last_heading = tr(t"All") if self.column_facet else translate_text(MEASURES[self.measure])
        query = self.request.query
        caption = tr(t"Search: {query}") if query and isinstance(query, str) else ""
        headings = translate_text(REPORT_FACETS[self.row_facet]), *self.column_labels, last_heading
        return Table(self.title, headings, rows, caption, chart=self.create_chart())


class _Tabulator:
    """Selects the units of the matches of `request` that pass further filters."""

    def __init__(self, reader: IndexReader, units: Units, request: SearchRequest) -> None:
        self._reader, self.units, self._filters = reader, units, request.filters
        # The matches have passed all the request's filters, but these also restrict a record's copies.
        self._copy_filters = {
            name: values for name, values in request.filters.options.items() if name in COPY_FACETS
        }

    def select(self, filters: _Filters) -> Array:
        check_cancelled()
        return self.units.select(FilterSet.parse(merge_filters(self._copy_filters, filters)))

    def aggregate(self, unit_lists: Sequence[Array]) -> list[Value]:
        return self.units.aggregate(*concatenate_groups(unit_lists), len(unit_lists))

    def _is_allowed(self, facet: str, value: str) -> bool:
        """Return whether a filter for `value` can replace the request's own filter on `facet`."""
        own_filters = [item for item in self._filters.filters if item.facet == facet and not item.is_negated]
        if not own_filters:
            return True
        bitmap = compute_filter_bitmap(self._reader, FilterSet.parse({facet: [value]}).filters)
        return not np.any(bitmap & ~compute_filter_bitmap(self._reader, own_filters))

    def create_axis(self, facet: str, values: Sequence[str]) -> _Axis:
        """Return an entry for each of `values` that has units, and then one for the remainder."""
        values = [value for value in values if self._is_allowed(facet, value)]
        # A filter ignores case, so it cannot tell "Main" from "MAIN".
        distinct_values = reversed({value.casefold(): value for value in reversed(values)}.values())
        values = (
            sorted(distinct_values) if facet in _CLASS_LABELS else sorted(distinct_values, key=values.index)
        )
        entries: list[tuple[str, _Filters]] = [
            (_format_value(facet, value), {facet: [value]}) for value in values
        ]
        remainder = {"-has": ["year"]} if facet in PERIOD_LENGTHS else {f"-{facet}": values}
        entries.append((tr(t"Other or none") if facet in HEADING_FACETS else tr(t"None"), remainder))
        return [(label, filters, units) for label, filters in entries if len(units := self.select(filters))]

    def cross_axes(self, rows: _Axis, columns: _Axis, report_fraction: FractionCallback) -> list[list[Value]]:
        """Return the measure of the units that each of `rows` shares with each of `columns`."""
        row_size, column_size = (sum(len(units) for _, _, units in axis) for axis in (rows, columns))
        # Indexing an entry costs more than looking it up, so the smaller axis is indexed.
        if column_size > row_size:
            return list(map(list, zip(*self.cross_axes(columns, rows, report_fraction), strict=True)))
        column_index, cells = ColumnIndex([units for _, _, units in columns], self.units.unit_count), []
        for index, (_, _, units) in enumerate(rows):
            check_cancelled()
            report_fraction(index / len(rows))
            cells.append(self.units.aggregate(*column_index.expand(units), len(columns)))
        return cells

    def restrict_to_one_copy(self, cells: list[list[Value]], rows: _Axis, columns: _Axis) -> None:
        """Recompute the non-empty `cells` from both filters at once, which must then hold for one copy."""
        (empty_value,) = self.aggregate([NO_DOCS])
        for values, (_, row_filters, _) in zip(cells, rows, strict=True):
            for index, (_, column_filters, _) in enumerate(columns):
                if values[index] != empty_value:
                    (values[index],) = self.aggregate([self.select({**row_filters, **column_filters})])


def _format_title(measure: Measure, facets: Sequence[str | None]) -> str:
    names = (translate_text(_CLASS_LABELS.get(facet, facet)) for facet in facets if facet)
    return tr(t"{translate_text(MEASURES[measure])} by {tr(t' and ').join(names)}")


def _format_value(facet: str, value: str) -> str:
    return language_name(value) if facet == "language" else tr(t"{value}s") if facet == "decade" else value


def create_report(
    catalogue: Catalogue,
    query: QueryLike = "",
    *,
    rows: str = "lc_class",
    columns: str | None = None,
    measure: Measure = "titles",
    progress: ProgressCallback | None = None,
    **options: Unpack[SearchOptions],
) -> Report:
    """Return `measure`, one of `MEASURES`, for the matches of `query` by the facets `rows` and `columns`."""
    if measure not in MEASURES:
        raise InputError(t"There is no measure {measure}. The measures are {', '.join(MEASURES)}.")
    if rows == columns:
        raise InputError(t"The rows and the columns cannot both be the facet {rows}.")
    request = create_request(query, options)
    (report_fraction := track_stage(progress, "Counting"))(0)
    facets = catalogue.search(request, facets=[rows, *filter(None, [columns])], limit=0).facets
    reader, matches = Selection(catalogue, request).open_index(progress)
    tabulator = _Tabulator(reader, UNITS_BY_MEASURE[measure](reader, matches), request)
    row_axis = tabulator.create_axis(rows, list(facets[rows]))
    column_axis = tabulator.create_axis(columns, list(facets[columns])) if columns else []
    cells: list[list[Value]] = [[] for _ in row_axis]
    if columns and row_axis:
        cells = tabulator.cross_axes(row_axis, column_axis, report_fraction)
        if rows in COPY_FACETS and columns in COPY_FACETS and measure != "copies":
            tabulator.restrict_to_one_copy(cells, row_axis, column_axis)
    return Report(
        request,
        measure,
        rows,
        columns,
        row_labels=[label for label, _, _ in row_axis],
        column_labels=[label for label, _, _ in column_axis],
        cells=cells,
        row_totals=tabulator.aggregate([units for _, _, units in row_axis]),
        column_totals=tabulator.aggregate([units for _, _, units in column_axis]),
        total=tabulator.aggregate([tabulator.select({})])[0],
        row_filters=[filters for _, filters, _ in row_axis],
        column_filters=[filters for _, filters, _ in column_axis],
    )
