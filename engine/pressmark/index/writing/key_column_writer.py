"""Merge the key columns and hash columns of runs. `docs` maps each run's rows to doc IDs, or to -1."""

from collections.abc import Sequence

import numpy as np

from pressmark.index.compressed_string_table import write_compressed_string_table
from pressmark.index.doc_values import KEY_COLUMNS, PACKED_COLUMN
from pressmark.index.packed_strings import PackedStrings, merge_strings
from pressmark.index.string_table import write_adjacency_lists, write_string_table
from pressmark.index.writing.runs import RunReader
from pressmark.store.array_file import ArrayWriter
from pressmark.util.arrays import Array, argsort_stable


def _read_kept_values(
    runs: Sequence[RunReader], docs: Sequence[Array], name: str, section: str
) -> tuple[Array, list[Array]]:
    """Return the doc of each value that a kept row has in `name.section`, and those values by run."""
    value_docs, values = [], []
    for run, run_docs in zip(runs, docs, strict=True):
        all_docs = run_docs[run.read_array(f"{name}.rows")]
        value_docs.append(all_docs[is_kept := all_docs >= 0].astype(np.uint32))
        values.append(run.read_array(f"{name}.{section}")[is_kept])
    return np.concatenate(value_docs), values


def write_hash_column(
    writer: ArrayWriter, runs: Sequence[RunReader], docs: Sequence[Array], name: str
) -> None:
    """Write the hash column `name`: its hashes in ascending order, and the doc of each."""
    value_docs, run_hashes = _read_kept_values(runs, docs, name, "hashes")
    hashes = np.concatenate(run_hashes)
    del run_hashes
    value_docs = value_docs[np.argsort(hashes)]
    hashes.sort()
    writer.add(f"{name}.hashes", hashes)
    writer.add(f"{name}.docs", value_docs)


def write_key_column(
    writer: ArrayWriter, runs: Sequence[RunReader], docs: Sequence[Array], name: str
) -> None:
    """Write the key column `name`: its sorted keys, the ascending docs of each, and any doc values."""
    value_docs, key_ids = _read_kept_values(runs, docs, name, "ids")

    def read_used_keys(index: int) -> PackedStrings:
        """Return the keys that kept rows of one run have, and renumber its `key_ids` to match."""
        keys = runs[index].read_strings(f"{name}.keys")
        is_used = np.bincount(key_ids[index], minlength=len(keys)) > 0
        if is_used.all():
            return keys
        key_ids[index] = (np.cumsum(is_used) - 1)[key_ids[index]]
        return keys.take(np.flatnonzero(is_used))

    keys, run_ordinals = merge_strings(map(read_used_keys, range(len(runs))))
    ordinals = np.concatenate(list(map(np.take, run_ordinals, key_ids, strict=True)))
    write_table = write_compressed_string_table if name == PACKED_COLUMN else write_string_table
    write_table(writer, name, keys)

    by_doc = argsort_stable(value_docs)
    value_docs, ordinals = value_docs[by_doc], ordinals[by_doc]
    write_adjacency_lists(writer, f"{name}.rows", ordinals, value_docs, len(keys))
    if KEY_COLUMNS[name].has_doc_values:
        doc_count = sum(int(run.kept.sum()) for run in runs)
        write_adjacency_lists(writer, f"{name}.of_row", value_docs, ordinals, doc_count)
