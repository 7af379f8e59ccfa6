"""The records that were added since a date, and the latest arrivals."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from heapq import nlargest
from typing import Unpack

from pressmark.catalogue.catalogue import Catalogue, QueryLike
from pressmark.collection.output.tables import Table
from pressmark.collection.selection import (
    SUMMARY_HEADINGS,
    RecordSummary,
    Selection,
    add_filters,
    create_request,
)
from pressmark.i18n import tr
from pressmark.records.record import Record
from pressmark.retrieval.request import SearchOptions, SearchRequest
from pressmark.util.progress import ProgressCallback

_MAX_ARRIVAL_DAYS = 2**16


@dataclass(frozen=True, slots=True)
class Acquisitions:
    since: str
    request: SearchRequest
    """The search that finds the records."""
    records: Sequence[RecordSummary]
    """The latest first."""
    dates: Sequence[str]
    """When each of `records` was added."""

    def to_table(self) -> Table:
        """Return one row for each record."""
        rows = [(added, *record) for added, record in zip(self.dates, self.records, strict=True)]
        title, keys = tr(t"New acquisitions since {self.since}"), [(record.key,) for record in self.records]
        return Table(
            title, tuple(map(tr, (t"Added", *SUMMARY_HEADINGS))), rows, tr(t"Records: {len(rows):,}."), keys
        )


def find_acquisitions(
    catalogue: Catalogue,
    since: date | str,
    query: QueryLike = "",
    *,
    progress: ProgressCallback | None = None,
    **options: Unpack[SearchOptions],
) -> Acquisitions:
    """Return the matches of `query` whose `date_added` is `since`, a day, month or year, or later."""
    request = add_filters(create_request(query, options), {"added": (str(since), None)})
    batches = Selection(catalogue, request).iter_batches(progress, "Reading records")
    dated = [(record.date_added, RecordSummary.from_record(record)) for batch in batches for record in batch]
    dated.sort(key=lambda item: (item[1].title, item[1].key))
    dated.sort(key=lambda item: item[0], reverse=True)
    return Acquisitions(str(since), request, [record for _, record in dated], [added for added, _ in dated])


def list_new_arrivals(catalogue: Catalogue, limit: int = 12) -> list[Record]:
    """Return up to `limit` records with the latest `date_added` up to today, the latest first."""
    today = date.today()

    def select_days(first: int, last: int = 0) -> Selection:
        """Return the records added from `first` to `last` days ago."""
        dates = tuple(str(today - timedelta(days)) for days in (first, last))
        return Selection(catalogue, SearchRequest.create(filters={"added": dates}))

    days = bisect_left(range(_MAX_ARRIVAL_DAYS), limit, key=lambda days: len(select_days(days)))
    # Fewer than `limit` records are later than that day, which may itself have a whole import.
    selections = [select_days(days - 1), select_days(days, days)] if days else [select_days(0)]
    records = [record for selection in selections for record in next(selection.iter_batches(None, ""), ())]
    return nlargest(limit, records, key=lambda record: (record.date_added, record.id))
