"""Writes the live records of segments as runs, from which a merge, rebuild or publication makes new ones."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby
from operator import itemgetter
from pathlib import Path

import numpy as np

from pressmark.backends.local.merge_policy import estimate_cost, get_stored_bytes
from pressmark.index.segment_reader import StoredSegment
from pressmark.index.snapshot import open_segment
from pressmark.index.writing.runs import Run
from pressmark.index.writing.segment_run import write_segment_run
from pressmark.ingest.worker import RunBuilder, clear_analysis_cache
from pressmark.store.file_deleter import create_unique_name
from pressmark.store.manifest import Audience, SegmentEntry
from pressmark.store.record_codec import StoredEntry, encode_record, train_dictionary
from pressmark.store.stored_fields.reader import StoredFieldsReader
from pressmark.util.arrays import Array
from pressmark.util.process_pool import MIN_PARALLEL_RECORDS, open_task_runner
from pressmark.util.progress import FractionCallback

_BATCH_SIZE, _BATCH_BYTES = 5_000, 3_000_000
_DICTIONARY_SAMPLES = 5_000


def _stage_batch(
    catalogue: Path,
    audience: Audience,
    view: str,
    dictionary: bytes,
    needs_analysis: bool,
    entry: SegmentEntry,
    doc_ids: Array,
    path: Path,
) -> Run:
    stored_fields, builder = StoredSegment(catalogue, entry).stored_fields, RunBuilder(audience)
    for stored in map(stored_fields.read_entry, doc_ids.tolist()):
        if view == "public":
            public = stored.to_public()
            stored = StoredEntry(public.record, public.original)
        builder.add_entry(stored, encode_record(stored.record))
    return builder.write_run(path, dictionary, needs_analysis)


def split_into_batches(entry: SegmentEntry, doc_ids: Array) -> list[tuple[SegmentEntry, Array]]:
    """Return `doc_ids`, which are stored doc IDs of `entry`, in batches of a size for one run."""
    size = min(_BATCH_SIZE, _BATCH_BYTES * entry.stored // get_stored_bytes(entry) + 1)
    return [(entry, doc_ids[start : start + size]) for start in range(0, len(doc_ids), size)]


def sample_stored_docs(
    catalogue: Path, batches: Sequence[tuple[SegmentEntry, Array]]
) -> Iterator[tuple[StoredFieldsReader, int]]:
    """Yield evenly spaced docs of `batches`, with their stored fields, to train a dictionary on."""
    stride = sum(len(doc_ids) for _, doc_ids in batches) // _DICTIONARY_SAMPLES + 1
    for entry, entry_batches in groupby(batches, itemgetter(0)):
        stored_fields = StoredSegment(catalogue, entry).stored_fields
        for doc_id in np.concatenate([doc_ids for _, doc_ids in entry_batches])[::stride].tolist():
            yield stored_fields, doc_id


def stage_live_records(
    catalogue: Path,
    entries: Sequence[SegmentEntry],
    audience: Audience,
    view: str,
    scratch: Path,
    report_fraction: FractionCallback,
    *,
    reindex: bool,
) -> tuple[list[Run], bytes]:
    """Write `view` of the live records of `entries` as runs in `scratch`. Return those and a dictionary.

    The records are compressed again. With `reindex` they are also analysed again, and no index is read.
    """
    batches = []
    for entry in entries:
        doc_ids = np.flatnonzero(StoredSegment(catalogue, entry).live_stored_docs)
        batches += split_into_batches(entry, doc_ids)
    if not batches:
        return [], b""
    samples = (
        stored_fields.read_entry(doc_id) for stored_fields, doc_id in sample_stored_docs(catalogue, batches)
    )
    get_version = StoredEntry.to_unredacted if audience == "staff" else StoredEntry.to_public
    dictionary = train_dictionary(list(map(get_version, samples)))
    stage_batch = partial(_stage_batch, catalogue, audience, view, dictionary, reindex)
    tasks = (partial(stage_batch, *batch, scratch / create_unique_name()) for batch in batches)
    runs, staged_count = [], 0
    with open_task_runner(sum(map(estimate_cost, entries)) >= MIN_PARALLEL_RECORDS, __name__) as run_tasks:
        results = run_tasks(tasks)
        for entry, entry_batches in groupby(batches, itemgetter(0)):
            record_runs = []
            for _, run in zip(entry_batches, results, strict=False):
                record_runs.append(run)
                report_fraction((staged_count := staged_count + 1) / len(batches))
            if reindex:
                runs += record_runs
                continue
            segment, path = open_segment(catalogue, entry, "staff"), scratch / create_unique_name()
            report_unchanged = partial(report_fraction, staged_count / len(batches))
            runs.append(write_segment_run(path, segment, record_runs, report_unchanged))
    clear_analysis_cache()
    return runs, dictionary
