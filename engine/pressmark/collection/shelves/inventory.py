"""Compare the barcodes scanned along a shelf with the copies that belong there."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import groupby
from operator import itemgetter
from typing import Literal, NamedTuple, Unpack

from pressmark.analysis.sort_keys import make_exact_keys
from pressmark.catalogue.catalogue import Catalogue, QueryLike
from pressmark.catalogue.user_files import InventoryScans, edit_user_file, read_user_file
from pressmark.collection.output.tables import Table
from pressmark.collection.selection import RecordSummary, Selection, create_request, create_scope_filter
from pressmark.collection.shelves.copies import (
    find_longest_sorted_subsequence,
    format_status,
    is_expected_on_shelf,
    make_copy_sort_key,
)
from pressmark.errors import InputError
from pressmark.i18n import tr, tr_noop, translate_text
from pressmark.query.ast import FacetQuery, RangeQuery
from pressmark.query.builders import make_conjunction, make_disjunction
from pressmark.records.copy_lists import list_copies
from pressmark.records.record import Copy, Record
from pressmark.retrieval.request import SearchOptions, SearchRequest
from pressmark.util.progress import ProgressCallback, track_stage

type ScanStatus = Literal["ok", "repeated", "missing", "misshelved", "unknown", "unexpected_status"]
type _Area = tuple[str, str]
"""A location and a collection: one sequence of shelves."""
type _Ranges = dict[_Area, tuple[Copy, Copy]]
"""By area, the first and last copy that were found in order."""

PROBLEM_LABELS = {
    "missing": tr_noop(t"Missing"),
    "misshelved": tr_noop(t"Misshelved"),
    "unknown": tr_noop(t"Unknown barcode"),
    "unexpected_status": tr_noop(t"Unexpected status"),
}
_MIN_AREA_RUN = 3
_MIN_AREA_SHARE = 0.3
_RECENT_SCAN_COUNT = 30
_PROGRESS_INTERVAL = 100


class Scan(NamedTuple):
    """A barcode with its copy. `record` and `copy` are None if the view has no such barcode."""

    barcode: str
    status: ScanStatus
    record: RecordSummary | None = None
    copy: Copy | None = None
    detail: str = ""


class ShelfRange(NamedTuple):
    """The call numbers of the first and last copies that were found in order in one area."""

    location: str
    collection: str
    first: str
    last: str

    def __str__(self) -> str:
        return ", ".join(filter(None, (self.location, self.collection, tr(t"{self.first} to {self.last}"))))


class _Found(NamedTuple):
    """A scan whose copy is known."""

    scan: Scan
    copy: Copy

    @property
    def area(self) -> _Area:
        return self.copy.location, self.copy.collection


@dataclass(frozen=True, slots=True)
class InventoryReport:
    """The problems that an inventory found. A copy can be both misshelved and of an unexpected status."""

    scan_count: int
    """The number of distinct barcodes."""
    shelves: Sequence[ShelfRange]
    missing: Sequence[Scan]
    misshelved: Sequence[Scan]
    unknown: Sequence[Scan]
    unexpected_status: Sequence[Scan]

    def to_table(self) -> Table:
        """Return one row for each problem."""
        rows, keys = [], []
        for name, label in PROBLEM_LABELS.items():
            for scan in getattr(self, name):
                record, copy = scan.record or RecordSummary(), scan.copy or Copy()
                call_number = f"{copy.call_number} {copy.volume}".strip()
                shelving = call_number, copy.location, copy.collection
                keys.append([record.key] if scan.record else [])
                rows.append(
                    (
                        translate_text(label),
                        scan.barcode,
                        record.title,
                        *shelving,
                        scan.detail,
                        record.id,
                        record.source,
                    )
                )
        headings = (
            *(t"Problem", t"Barcode", t"Title", t"Call number", t"Location", t"Collection"),
            *(t"Detail", t"Id", t"Source"),
        )
        caption = "; ".join((tr(t"Barcodes scanned: {self.scan_count:,}"), *map(str, self.shelves)))
        return Table(tr(t"Inventory"), tuple(map(tr, headings)), rows, caption, keys)


def _make_barcode_key(barcode: str) -> str:
    return "".join(make_exact_keys("barcode", barcode)) or barcode


def _look_up_barcode(catalogue: Catalogue, barcode: str) -> Scan:
    """Return the scan of `barcode`, whose status does not yet consider other scans."""
    key = _make_barcode_key(barcode)
    for record in catalogue.lookup("barcode", barcode):
        copies = [*list_copies(record), Copy(barcode=barcode, call_number=record.shelf_mark)]
        copy = next(copy for copy in copies if _make_barcode_key(copy.barcode) == key)
        summary = RecordSummary.from_record(record)
        if is_expected_on_shelf(copy):
            return Scan(barcode, "ok", summary, copy)
        return Scan(barcode, "unexpected_status", summary, copy, tr(t"Its status is: {format_status(copy)}"))
    return Scan(barcode, "unknown", detail=tr(t"No copy has this barcode"))


def _select_found(scans: Iterable[Scan]) -> list[_Found]:
    return [_Found(scan, scan.copy) for scan in scans if scan.copy]


def _find_scanned_areas(found: Sequence[_Found]) -> set[_Area]:
    """Return the areas whose shelves were scanned, as opposed to those of a few stray copies."""
    counts = Counter(item.area for item in found)
    runs = groupby(item.area for item in found)
    return {
        *(area for area, _ in counts.most_common(1)),
        *(area for area, count in counts.items() if count > max(1, _MIN_AREA_SHARE * len(found))),
        *(area for area, run in runs if len(list(run)) >= _MIN_AREA_RUN),
    }


def _check_order(found: Sequence[_Found]) -> tuple[list[Scan], _Ranges]:
    """Return the misshelved scans in their order, and the range of the others."""
    areas, details, ranges = _find_scanned_areas(found), {}, {}
    sequences: dict[_Area, list[_Found]] = defaultdict(list)
    for item in found:
        if item.area not in areas and any(item.area):
            details[item.scan.barcode] = tr(t"It belongs in {', '.join(filter(None, item.area))}")
        elif item.copy.call_number and item.area in areas:
            sequences[item.area].append(item)
    for area, sequence in sequences.items():
        indexes = find_longest_sorted_subsequence([make_copy_sort_key(item.copy) for item in sequence])
        ranges[area] = sequence[indexes[0]].copy, sequence[indexes[-1]].copy
        for index in set(range(len(sequence))).difference(indexes):
            neighbour = sequence[index - 1 if index else 1].copy.call_number
            detail = t"Found after {neighbour}" if index else t"Found before {neighbour}"
            details[sequence[index].scan.barcode] = tr(detail)
    misshelved = [
        scan._replace(status="misshelved", detail=details[scan.barcode])
        for scan, _ in found
        if scan.barcode in details
    ]
    return misshelved, ranges


def _find_unscanned_copies(
    ranges: _Ranges, scanned_keys: Container[str], batch: Iterable[Record]
) -> list[tuple[RecordSummary, Copy, tuple[str, ...]]]:
    """Return the copies in `batch` within `ranges` that are not among `scanned_keys`, with sort keys."""
    bounds = {
        area: (make_copy_sort_key(first), make_copy_sort_key(last)) for area, (first, last) in ranges.items()
    }
    return [
        (RecordSummary.from_record(record), copy, (copy.location, copy.collection, *sort_key, copy.barcode))
        for record in batch
        for copy in list_copies(record)
        if copy.barcode
        and (bound := bounds.get((copy.location, copy.collection)))
        and is_expected_on_shelf(copy)
        and bound[0] <= (sort_key := make_copy_sort_key(copy)) <= bound[1]
        and _make_barcode_key(copy.barcode) not in scanned_keys
    ]


def _select_shelf_list(catalogue: Catalogue, ranges: _Ranges) -> Selection:
    """Return the records that may have a copy within `ranges`."""
    clauses = (
        make_conjunction(
            [RangeQuery("call_number", first.call_number, last.call_number)]
            + [FacetQuery("location", location)] * bool(location)
            + [FacetQuery("collection", collection)] * bool(collection)
        )
        for (location, collection), (first, last) in ranges.items()
    )
    return Selection(catalogue, SearchRequest.create(make_disjunction(clauses), profile="textbook"))


def take_inventory(
    catalogue: Catalogue,
    barcodes: Iterable[str],
    query: QueryLike = "",
    *,
    progress: ProgressCallback | None = None,
    **options: Unpack[SearchOptions],
) -> InventoryReport:
    """Return the problems with `barcodes`, which were scanned in shelf order.

    Only matches of `query` can be missing. A barcode that was scanned twice counts where it was scanned last.
    """
    request, by_key = create_request(query, options), dict[str, str]()
    for barcode in filter(None, map(str.strip, barcodes)):
        by_key.pop(key := _make_barcode_key(barcode), None)
        by_key[key] = barcode
    scans = list[Scan]()
    report_fraction = track_stage(progress, "Looking up barcodes", 0, 0.5, scans.__len__)
    for barcode in by_key.values():
        if len(scans) % _PROGRESS_INTERVAL == 0:
            report_fraction(len(scans) / len(by_key))
        scans.append(_look_up_barcode(catalogue, barcode))
    misshelved, ranges = _check_order(_select_found(scans))
    find_unscanned = partial(_find_unscanned_copies, ranges, frozenset(by_key))
    batches = _select_shelf_list(catalogue, ranges).map_batches(
        find_unscanned, progress, "Reading the shelf list", start=0.5
    )
    is_in_scope = create_scope_filter(catalogue, request)
    missing = [
        (sort_key, Scan(copy.barcode, "missing", record, copy))
        for batch in (batches if ranges else ())
        for record, copy, sort_key in batch
        if is_in_scope(record.id, record.source)
    ]
    return InventoryReport(
        len(scans),
        [ShelfRange(*area, first.call_number, last.call_number) for area, (first, last) in ranges.items()],
        [scan for _, scan in sorted(missing, key=itemgetter(0))],
        misshelved,
        [scan for scan in scans if scan.status == "unknown"],
        [scan for scan in scans if scan.status == "unexpected_status"],
    )


class InventorySession:
    """An inventory that answers one scan at a time. Each scan is saved, so a session of the same `name`
    in the same view resumes it.
    """

    def __init__(self, catalogue: Catalogue, name: str = "inventory") -> None:
        self.catalogue, self.name = catalogue, name
        self._look_up_barcode = lru_cache(2 * _RECENT_SCAN_COUNT)(partial(_look_up_barcode, catalogue))
        sessions = read_user_file(catalogue.path, InventoryScans).sessions
        self.barcodes: list[str] = sessions.get(catalogue.view, {}).get(name, [])
        """Every scan so far, in order."""

    def _splice_barcodes(self, kept: slice, added: Sequence[str] = ()) -> None:
        """Keep the part `kept` of the saved barcodes, which another window may have changed, and add some."""
        with edit_user_file(self.catalogue.path, InventoryScans) as content:
            sessions = content.sessions.setdefault(self.catalogue.view, {})
            if barcodes := [*sessions.pop(self.name, [])[kept], *added]:
                sessions[self.name] = barcodes
        self.barcodes = barcodes

    def add_scan(self, barcode: str) -> Scan:
        """Save `barcode` and return its status, given the scans before it."""
        if not (barcode := barcode.strip()):
            raise InputError(t"The barcode is empty.")
        self._splice_barcodes(slice(None), [barcode])
        return self.list_scans(1)[0]

    def add_scans(self, barcodes: Iterable[str]) -> None:
        """Save `barcodes`, such as those of a file."""
        self._splice_barcodes(slice(None), list(filter(None, map(str.strip, barcodes))))

    def remove_last_scan(self) -> None:
        """Undo the latest scan, if there is one."""
        self._splice_barcodes(slice(-1))

    def clear(self) -> None:
        """Delete the saved scans."""
        self._splice_barcodes(slice(0))

    def list_scans(self, limit: int = 200) -> list[Scan]:
        """Return what `add_scan` answers for each of the latest `limit` of `barcodes`, in their order."""
        start = max(len(self.barcodes) - limit, 0)
        context_start = max(start - _RECENT_SCAN_COUNT + 1, 0)
        scans = list(map(self._look_up_barcode, self.barcodes[context_start:]))
        seen, answers = set(self.barcodes[:start]), []
        for stop, barcode in enumerate(self.barcodes[start:], start - context_start + 1):
            answers.append(_judge_last_scan(scans[max(stop - _RECENT_SCAN_COUNT, 0) : stop], barcode in seen))
            seen.add(barcode)
        return answers

    def create_report(
        self,
        query: QueryLike = "",
        *,
        progress: ProgressCallback | None = None,
        **options: Unpack[SearchOptions],
    ) -> InventoryReport:
        """Return `take_inventory` of the scans so far."""
        return take_inventory(self.catalogue, self.barcodes, query, progress=progress, **options)


def _judge_last_scan(recent_scans: Sequence[Scan], is_repeated: bool) -> Scan:
    """Return the last of `recent_scans`, marked if it is repeated or does not follow the others."""
    scan = recent_scans[-1]
    if scan.status != "ok" or not scan.copy:
        return scan
    if is_repeated:
        return scan._replace(status="repeated", detail=tr(t"It has been scanned before"))
    found = _select_found(recent_scans)
    area = found[-1].area
    if any(area) and area not in _find_scanned_areas(found):
        return scan._replace(status="misshelved", detail=tr(t"It belongs in {', '.join(filter(None, area))}"))
    previous = next(
        (item.copy for item in found[-2::-1] if item.area == area and item.copy.call_number), None
    )
    if previous and scan.copy.call_number and make_copy_sort_key(scan.copy) < make_copy_sort_key(previous):
        return scan._replace(
            status="misshelved", detail=tr(t"It files before {previous.call_number}, scanned earlier")
        )
    return scan
