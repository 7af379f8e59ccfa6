"""Find gaps and errors in records, for correction in the library system that owns them."""

import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from operator import attrgetter
from typing import NamedTuple, Unpack

import numpy as np
from xxhash import xxh3_64_intdigest

from pressmark.analysis.sort_keys import make_exact_keys
from pressmark.catalogue.catalogue import Catalogue, QueryLike
from pressmark.collection.identifiers import has_valid_check_digit
from pressmark.collection.output.tables import Table
from pressmark.collection.quality.heading_variants import find_heading_variants
from pressmark.collection.selection import (
    SUMMARY_HEADINGS,
    RecordSummary,
    Selection,
    add_filters,
    create_request,
)
from pressmark.i18n import tr, tr_noop, translate_text
from pressmark.records.record import Record
from pressmark.retrieval.request import SearchOptions, SearchRequest
from pressmark.util.progress import ProgressCallback, track_stage

QUALITY_LABELS = {
    "no_subject": tr_noop(t"No subject"),
    "no_date": tr_noop(t"No date"),
    "no_call_number": tr_noop(t"No call number"),
    "bad_check_digit": tr_noop(t"Invalid ISBN or ISSN"),
    "repeated_barcode": tr_noop(t"Repeated barcode"),
    "garbled_text": tr_noop(t"Garbled text"),
    "similar_heading": tr_noop(t"Near-identical heading"),
}
_MISSING_FIELDS = {"no_subject": "subject", "no_date": "year", "no_call_number": "call_number"}

# UTF-8 that was decoded as Windows-1252 or Latin-1 has a lead byte's letter, then continuation symbols.
_CONTINUATION = "[\x80-\xbf€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ]"
_GARBLED_TEXT = re.compile(
    rf"[\x00-\x08\x0e-\x1f\x7f-\x9f\ufffd]|[ÂÃ]{_CONTINUATION}|â[€„]{_CONTINUATION}|ï[¿»]{_CONTINUATION}"
    rf"|(?<=[a-z])[ÄÅ]{_CONTINUATION}|(?:[ÎÏÐÑØÙ]{_CONTINUATION}){{2}}|(?:[ã-é]{_CONTINUATION}{{2}}){{2}}"
)
_GARBLED_SIGN = re.compile(rf"[\x00-\x1f\x7f-\x9f\ufffd]|[Â-ï]{_CONTINUATION}")
_PLAIN_BYTES = bytes(range(0x20, 0x7F)) + b"\t\n\r"
_UNDECODED_ENTITY = re.compile(r"&(?:#[0-9]{2,6}|#x[0-9a-fA-F]{2,5}|amp|quot|[a-zA-Z](?:acute|grave|uml));")
_EXCERPT_MARGIN = 20
_READ_SIZE = 1_000
_SCAN_SHARE = 0.8


class Finding(NamedTuple):
    record: RecordSummary
    detail: str = ""


@dataclass(frozen=True, slots=True)
class QualityIssue:
    """The records with one kind of problem. `kind` is a key of `QUALITY_LABELS`."""

    kind: str
    count: int
    request: SearchRequest
    """The search that finds the records."""
    findings: Sequence[Finding] = ()
    """One for each record. Empty for a missing field, which has no details: see `list_findings`."""

    @property
    def label(self) -> str:
        return translate_text(QUALITY_LABELS[self.kind])


@dataclass(frozen=True, slots=True)
class QualityReport:
    record_count: int
    issues: Sequence[QualityIssue]
    """One for each of `QUALITY_LABELS`, even if its count is 0."""

    def to_table(self) -> Table:
        """Return the count of each issue."""
        rows = [(issue.label, issue.count) for issue in self.issues]
        return Table(
            tr(t"Record quality"),
            (tr(t"Problem"), tr(t"Records")),
            rows,
            tr(t"Records checked: {self.record_count:,}."),
        )


def _find_garbled_text(record: Record) -> str:
    """Return an excerpt around the first sign of a decoding error in `record`, or ""."""
    headings = record.other_title + record.author + record.subject + record.series + record.publisher
    statements = record.title, record.place, record.edition, record.responsibility
    text = " | ".join(statements + headings + record.notes + record.abstract)
    # Searching only the unusual characters first is several times faster for valid text.
    unusual = text.encode(errors="replace").translate(None, _PLAIN_BYTES)
    match = _GARBLED_TEXT.search(text) if unusual and _GARBLED_SIGN.search(unusual.decode()) else None
    if not (match := match or (_UNDECODED_ENTITY.search(text) if "&" in text else None)):
        return ""
    excerpt = text[max(match.start() - _EXCERPT_MARGIN, 0) : match.end() + _EXCERPT_MARGIN]
    return "".join(character if character.isprintable() else "\ufffd" for character in excerpt)


def _find_invalid_identifiers(record: Record) -> str:
    values = [("isbn", value) for value in record.isbn] + [("issn", value) for value in record.issn]
    return "; ".join(
        f"{field.upper()} {value}" for field, value in values if not has_valid_check_digit(field, value)
    )


def _list_barcodes(record: Record) -> Sequence[str]:
    """Return the barcodes of `record`, each as often as its copies have it."""
    return [copy.barcode for copy in record.copies if copy.barcode] or record.barcode


def _hash_text(text: str) -> int:
    """Return a 63-bit hash that, unlike `hash`, is the same in every process."""
    return xxh3_64_intdigest(text.encode(errors="replace")) >> 1


def _hash_barcode(barcode: str) -> int:
    return _hash_text(
        barcode if barcode.isdigit() else "".join(make_exact_keys("barcode", barcode)) or barcode
    )


class _Occurrences:
    """The hashes of some values of each record, from which the records with a value are found again."""

    def __init__(self, values: Sequence[Sequence[str]], hash_value: Callable[[str], int]) -> None:
        self.hashes = array("q", map(hash_value, chain.from_iterable(values)))
        self.counts = array("i", map(len, values))

    def extend(self, other: _Occurrences) -> None:
        """Append the records of `other`."""
        self.hashes += other.hashes
        self.counts += other.counts

    def find_indexes(self, hashes: Sequence[int]) -> list[int]:
        """Return the distinct indexes of the records that have any of `hashes`."""
        occurrences = np.flatnonzero(np.isin(self.hashes, np.array(hashes, np.int64)))
        indexes: list[int] = np.unique(np.cumsum(self.counts).searchsorted(occurrences, "right")).tolist()
        return indexes


class _RecordChecks:
    """The findings that `records` give one by one, and their values that must be compared with others'."""

    def __init__(self, records: Sequence[Record]) -> None:
        self.findings: dict[str, list[Finding]] = defaultdict(list)
        for record in records:
            if excerpt := _find_garbled_text(record):
                self.add_finding("garbled_text", record, excerpt)
            if (record.isbn or record.issn) and (invalid := _find_invalid_identifiers(record)):
                self.add_finding("bad_check_digit", record, invalid)
        barcodes = [_list_barcodes(record) if record.barcode else () for record in records]
        self.barcodes = _Occurrences(barcodes, _hash_barcode)
        self.headings = _Occurrences([record.author + record.subject for record in records], _hash_text)
        self.heading_counts = {
            field: Counter(chain.from_iterable(map(attrgetter(field), records)))
            for field in ("author", "subject")
        }

    def add_finding(self, kind: str, record: Record, detail: str) -> None:
        self.findings[kind].append(Finding(RecordSummary.from_record(record), detail))

    def extend(self, other: _RecordChecks) -> None:
        """Append the records of `other`."""
        for kind, findings in other.findings.items():
            self.findings[kind] += findings
        self.barcodes.extend(other.barcodes)
        self.headings.extend(other.headings)
        for field, counts in other.heading_counts.items():
            self.heading_counts[field].update(counts)


class _QualityScan(_RecordChecks):
    """Collects, in one pass over `selection`, the findings that the index cannot give."""

    def __init__(self, selection: Selection, progress: ProgressCallback | None) -> None:
        super().__init__(())
        self._selection = selection
        self._report_fraction = track_stage(progress, "Comparing values", _SCAN_SHARE, 1, selection.__len__)
        for checks in selection.map_batches(_RecordChecks, progress, "Reading records", end=_SCAN_SHARE):
            self.extend(checks)
        self._find_repeated_barcodes()
        self._find_similar_headings()

    def _iter_records(self, indexes: Sequence[int], start: float, end: float) -> Iterator[Record]:
        for offset in range(0, len(indexes), _READ_SIZE):
            self._report_fraction(start + (end - start) * offset / len(indexes))
            yield from self._selection.read_records(np.array(indexes[offset : offset + _READ_SIZE]))

    def _find_repeated_barcodes(self) -> None:
        hashes, counts = np.unique(self.barcodes.hashes, return_counts=True)
        repeats = dict(zip(hashes[counts > 1].tolist(), counts[counts > 1].tolist(), strict=True))
        for record in self._iter_records(self.barcodes.find_indexes(list(repeats)), 0, 0.1):
            copy_counts = {barcode: repeats.get(_hash_barcode(barcode)) for barcode in _list_barcodes(record)}
            details = (
                tr(t"{barcode} is on {count} copies") for barcode, count in copy_counts.items() if count
            )
            self.add_finding("repeated_barcode", record, "; ".join(details))

    def _find_similar_headings(self) -> None:
        variants = {
            field: find_heading_variants(counts, field, lambda: self._report_fraction(0.1))
            for field, counts in self.heading_counts.items()
        }
        hashes = [_hash_text(heading) for field_variants in variants.values() for heading in field_variants]
        for record in self._iter_records(self.headings.find_indexes(hashes), 0.5, 1):
            if details := [
                tr(t'"{heading}" is like "{usual_forms[heading]}"')
                for field, usual_forms in variants.items()
                for heading in getattr(record, field)
                if heading in usual_forms
            ]:
                self.add_finding("similar_heading", record, "; ".join(details))


def check_quality(
    catalogue: Catalogue,
    query: QueryLike = "",
    *,
    progress: ProgressCallback | None = None,
    **options: Unpack[SearchOptions],
) -> QualityReport:
    """Return the problems of the matches of `query`. Barcodes and headings are compared among them only."""
    request = create_request(query, options)
    selection, issues = Selection(catalogue, request), []
    findings = _QualityScan(selection, progress).findings
    for kind in QUALITY_LABELS:
        if field := _MISSING_FIELDS.get(kind):
            lacking = add_filters(request, {"-has": [field]})
            issues.append(QualityIssue(kind, catalogue.run_search(lacking, 0).total_hits, lacking))
        else:
            found = sorted(findings[kind], key=lambda finding: (finding.detail, finding.record.key))
            within = SearchRequest.create(within=(finding.record.key for finding in found))
            issues.append(QualityIssue(kind, len(found), within, found))
    return QualityReport(len(selection), issues)


def iter_findings(
    catalogue: Catalogue, issue: QualityIssue, progress: ProgressCallback | None = None
) -> Iterator[Finding]:
    """Yield a finding for each record of `issue`."""
    yield from issue.findings
    if issue.kind in _MISSING_FIELDS:
        for batch in Selection(catalogue, issue.request).iter_batches(progress, issue.label):
            yield from (Finding(RecordSummary.from_record(record)) for record in batch)


def list_findings(
    catalogue: Catalogue, *issues: QualityIssue, progress: ProgressCallback | None = None
) -> Table:
    """Return a row for each record of each of `issues`, with its id."""
    rows, keys = [], []
    for issue in issues:
        for record, detail in iter_findings(catalogue, issue, progress):
            rows.append((issue.label, *record, detail))
            keys.append((record.key,))
    title = issues[0].label if len(issues) == 1 else tr(t"Record quality")
    return Table(title, tuple(map(tr, (t"Problem", *SUMMARY_HEADINGS, t"Detail"))), rows, keys=keys)
