"""Typed views of the related per-document arrays of a segment. Each array is read on first use."""

from functools import cached_property

from pressmark.index.string_table import PlainStringTable
from pressmark.store.array_file import ArrayBuffer
from pressmark.util.arrays import Array


class _ArrayView:
    def __init__(self, arrays: ArrayBuffer) -> None:
        self._arrays = arrays


class FieldLengths(_ArrayView):
    """Token counts by doc and field, dictionary-encoded."""

    @cached_property
    def codes(self) -> Array:
        """By field and doc, an index into `values`."""
        return self._arrays["lengths.codes"]

    @cached_property
    def values(self) -> Array:
        """The distinct lengths, ascending, as floats."""
        return self._arrays["lengths.values"]

    @cached_property
    def totals(self) -> Array:
        """By field, the token count (row 0) and doc count (row 1), including deleted docs."""
        return self._arrays["lengths.totals"]

    def get_lengths(self, docs: Array) -> Array:
        """Return a row of field lengths for each of `docs`."""
        return self.values[self.codes[:, docs].T]


class FacetGroups(_ArrayView):
    """The contiguous ranges of docs with equal facet values and years, by which the index is sorted."""

    def __len__(self) -> int:
        return len(self.starts) - 1

    @cached_property
    def starts(self) -> Array:
        """The first doc of each group, followed by the segment's doc count."""
        return self._arrays["classes.starts"]

    @cached_property
    def group_of_doc(self) -> Array:
        """By doc, its group."""
        return self._arrays["classes.of_doc"]

    @cached_property
    def years(self) -> Array:
        """By group, the first year (row 0) and the last year (row 1)."""
        return self._arrays["classes.years"]

    @cached_property
    def values(self) -> PlainStringTable:
        """The (facet, value) keys. The table's rows are groups."""
        return PlainStringTable(self._arrays, "facets")


class HashIndex(_ArrayView):
    """The 64-bit hashes of every doc's title keys or work keys, for exact lookup."""

    def __init__(self, arrays: ArrayBuffer, name: str) -> None:
        super().__init__(arrays)
        self._name = name

    @cached_property
    def hashes(self) -> Array:
        """The hashes, ascending."""
        return self._arrays[f"{self._name}.hashes"]

    @cached_property
    def docs(self) -> Array:
        """The doc of each of `hashes`."""
        return self._arrays[f"{self._name}.docs"]


class RecordKeys(_ArrayView):
    """The primary key index: one record key (ID and source) per doc."""

    @cached_property
    def table(self) -> PlainStringTable:
        """The sorted keys."""
        return PlainStringTable(self._arrays, "id")

    @cached_property
    def docs(self) -> Array:
        """By ordinal in `table`, the doc."""
        return self._arrays["id.docs"]

    @cached_property
    def ordinals(self) -> Array:
        """By doc, the ordinal in `table`."""
        return self._arrays["id.ranks"]
