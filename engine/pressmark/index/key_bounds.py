"""Locate the keys of one string table in another."""

from pressmark.index.compressed_string_table import CompressedStringTable
from pressmark.index.kernels.term_lookup import find_table_bounds
from pressmark.index.string_table import PlainStringTable, StringTable
from pressmark.util.arrays import Array


def find_key_bounds(keys: StringTable, target: StringTable) -> tuple[Array, Array]:
    """Return the lower and upper bounds in `target` of `keys`, which are compressed only if `target` is."""
    if isinstance(target, CompressedStringTable):
        return target.find_bounds(keys.read_all())
    assert isinstance(keys, PlainStringTable) and isinstance(target, PlainStringTable)
    return find_table_bounds(keys.text, keys.offsets, target.text, target.offsets)
