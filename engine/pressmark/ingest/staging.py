"""Holds an import's records on disk, as runs, until it is known which of them to keep."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from itertools import chain, groupby
from operator import attrgetter

from pressmark.index.writing.runs import MAX_RUN_ROWS, Run
from pressmark.ingest.transaction import WriteTransaction, join_entries
from pressmark.ingest.worker import (
    AnalyzedBatch,
    BatchAnalyzer,
    StagedRecords,
    analyze_runs,
    clear_analysis_cache,
)
from pressmark.records.parse_results import ParsedRecord, StoredRecord
from pressmark.store.file_deleter import create_unique_name
from pressmark.store.manifest import AUDIENCES, Audience
from pressmark.store.record_codec import RecordDecompressor, StoredEntry
from pressmark.util.arrays import Array
from pressmark.util.process_pool import MIN_PARALLEL_RECORDS, batch_records, open_task_runner
from pressmark.util.progress import FractionCallback, track_part

type StagedRecordId = int
"""The batch, run and row of a staged record, packed into one integer because there may be millions."""

_BATCH_SIZE = 1_000
_MAX_GROUP_ROWS, _MAX_GROUP_BYTES = 5_000, 3_000_000
_ANALYSIS_COST = 4
"""The time to analyse a record, in that to merge one."""
_IDS_PER_BATCH = 2 * MAX_RUN_ROWS


def get_staged_ids(batch_index: int, staged: StagedRecords) -> list[StagedRecordId]:
    """Return the ids of records of the batch that `StagingArea.add_batch` gave `batch_index`."""
    first_id = batch_index * _IDS_PER_BATCH
    return [first_id + local_id for local_id in staged.local_ids]


def _read_entry(
    batches: list[AnalyzedBatch], decompressor: RecordDecompressor, index: int, audience: Audience, row: int
) -> StoredEntry:
    return batches[index].runs[audience].read_entry(row, decompressor)


def _count_pending_rows(run: Run) -> int:
    """Return the number of kept rows of `run` that are yet to be analysed."""
    return 0 if run.is_analyzed else int(run.kept.sum())


def _group_runs(runs: Iterable[Run]) -> Iterator[list[Run]]:
    """Yield each analysed run alone, and consecutive others in groups whose kept rows make one run."""
    for is_analyzed, consecutive in groupby(runs, attrgetter("is_analyzed")):
        group: list[Run] = []
        size = 0.0
        for run in consecutive:
            run_size = run.kept.mean() * max(
                len(run.kept) / _MAX_GROUP_ROWS, run.get_length("packed") / _MAX_GROUP_BYTES
            )
            if group and (is_analyzed or size + run_size > 1):
                yield group
                group, size = [], 0.0
            group.append(run)
            size += run_size
        yield group


class StagingArea:
    """The analysed batches of one transaction. Every record is written unless it is discarded."""

    def __init__(self, transaction: WriteTransaction, dictionary: bytes = b"") -> None:
        self._transaction, self._dictionary = transaction, dictionary
        self._decompressor = RecordDecompressor(dictionary)
        self._batches: list[AnalyzedBatch] = []
        self._digests: dict[tuple[int, Audience], Array] = {}
        # A bound method would make a reference cycle, which keeps files mapped after the commit.
        self._read_row = lru_cache(8)(partial(_read_entry, self._batches, self._decompressor))

    @property
    def analyzer(self) -> BatchAnalyzer:
        """What analyses a batch under the transaction's present rules."""
        transaction = self._transaction
        return BatchAnalyzer(
            self._dictionary, transaction.rules, transaction.needs_analysis, transaction.shares_entries
        )

    def add_batch(self, batch: AnalyzedBatch) -> int:
        """Take over the runs of `batch`, and return its index."""
        batch_index = len(self._batches)
        self._batches.append(batch)
        for audience, run in batch.runs.items():
            self._digests[batch_index, audience] = run.read_array("digests")
        embargo_ends = filter(None, (self._transaction.next_embargo_end, *batch.embargo_ends))
        self._transaction.next_embargo_end = min(embargo_ends, default="")
        return batch_index

    def stage_records[Tag](
        self, tagged: Iterable[tuple[ParsedRecord, Tag]]
    ) -> Iterator[tuple[StagedRecordId, Tag]]:
        """Stage records that were made from others, and yield the id of each with its tag.

        They are analysed only by `write_runs`, since many may prove to be unchanged.
        """
        for items in batch_records(tagged, _BATCH_SIZE, lambda item: item[0].unredacted.record):
            path = self._transaction.scratch / f"derived-{len(self._batches)}"
            batch = replace(self.analyzer, needs_analysis=False).analyze(
                "", 1, (parsed for parsed, _ in items), path
            )
            batch_index, results, batch.results = self.add_batch(batch), batch.results, []
            staged_ids = chain.from_iterable(
                get_staged_ids(batch_index, item) for item in results if isinstance(item, StagedRecords)
            )
            yield from zip(staged_ids, (tag for _, tag in items), strict=True)

    def _locate_rows(self, staged_id: StagedRecordId) -> list[tuple[int, Audience, int]]:
        """Return the batch index, audience and row of the unredacted version, then of any redacted one."""
        run_index, row = divmod(staged_id, MAX_RUN_ROWS)
        batch_index, is_in_staff_run = divmod(run_index, 2)
        if not is_in_staff_run:
            return [(batch_index, "everyone", row)]
        if (redacted_row := self._batches[batch_index].redacted_rows.get(row)) is None:
            return [(batch_index, "staff", row)]
        return [(batch_index, "staff", row), (batch_index, "public", redacted_row)]

    def read_unredacted(self, staged_id: StagedRecordId) -> StoredRecord:
        return self._read_row(*self._locate_rows(staged_id)[0]).to_unredacted()

    def read_record(self, staged_id: StagedRecordId) -> ParsedRecord:
        """Return both versions of a record, with the access rules applied."""
        return join_entries([self._read_row(*row) for row in self._locate_rows(staged_id)])

    def get_file(self, staged_id: StagedRecordId) -> str:
        return self._batches[staged_id // _IDS_PER_BATCH].file

    def may_have_aliases(self, staged_id: StagedRecordId) -> bool:
        """Return False, without reading it, if the record has neither a generated id nor alternate ids."""
        return self._batches[staged_id // _IDS_PER_BATCH].has_aliases

    def get_digests(self, staged_id: StagedRecordId) -> list[int]:
        """Return the digest of each version, the unredacted one first."""
        rows = self._locate_rows(staged_id)
        return [self._digests[batch_index, audience].item(row) for batch_index, audience, row in rows]

    def is_hidden(self, staged_id: StagedRecordId) -> bool:
        return self._locate_rows(staged_id)[-1][1] == "staff"

    def discard(self, staged_id: StagedRecordId) -> None:
        """Leave a record out of what is written. It can still be read."""
        for batch_index, audience, row in self._locate_rows(staged_id):
            self._batches[batch_index].runs[audience].kept[row] = False

    def _analyze_remaining(self, runs: Sequence[Run], report_fraction: FractionCallback) -> list[Run]:
        """Return `runs` with the kept rows of unanalysed ones joined and analysed, in the same order."""
        groups = list(_group_runs(run for run in runs if run.kept.any()))
        pending = [group for group in groups if not group[0].is_analyzed]
        scratch, results = self._transaction.scratch, []
        tasks = (
            partial(analyze_runs, group, self._dictionary, scratch / create_unique_name())
            for group in pending
        )
        with open_task_runner(
            sum(map(_count_pending_rows, runs)) >= MIN_PARALLEL_RECORDS, __name__
        ) as run_tasks:
            for run in run_tasks(tasks):
                results.append(run)
                report_fraction(len(results) / len(pending))
        analyzed = iter(results)
        return [group[0] if group[0].is_analyzed else next(analyzed) for group in groups]

    def write_runs(self, report_fraction: FractionCallback) -> None:
        """Add the records that were not discarded to the transaction."""
        # Writing the segments needs the memory.
        self._digests.clear()
        transaction, offset = self._transaction, 0
        runs_by_audience = {
            audience: [batch.runs[audience] for batch in self._batches if audience in batch.runs]
            for audience in AUDIENCES
        }
        analysis_cost = _ANALYSIS_COST if transaction.needs_analysis else 0
        costs = {
            audience: (
                analysis_cost * sum(map(_count_pending_rows, runs)),
                sum(len(run.kept) for run in runs),
            )
            for audience, runs in runs_by_audience.items()
        }
        total = sum(map(sum, costs.values()))
        for audience, (pending_cost, merge_cost) in costs.items():
            runs = runs_by_audience[audience]
            if pending_cost:
                runs = self._analyze_remaining(runs, track_part(report_fraction, offset, pending_cost, total))
            clear_analysis_cache()
            report_part = track_part(report_fraction, offset + pending_cost, merge_cost, total)
            transaction.add_runs(audience, runs, self._dictionary, report_part)
            offset += pending_cost + merge_cost
