"""Kernels that turn a batch's chunks into token occurrences. A cell is one field of one record."""

import math
from typing import Final

from pressmark.index.kernels.jit import unchecked_kernel
from pressmark.util.arrays import Array

END_OF_VALUE_ID: Final = 0
"""The term ID, and the stem ID, of the token that follows each value."""
NORM_UNIT: Final = 2.0**-36
"""Integer multiples of this sum exactly, in any order."""


@unchecked_kernel
def expand_chunks(
    chunk_ids: Array,
    value_offsets: Array,
    value_ids: Array,
    value_cells: Array,
    token_offsets: Array,
    tokens: Array,
    occurrences: Array,
    lengths: Array,
) -> int:
    """Fill the rows of `occurrences` with each token's term, cell and position. Return the token count.

    `value_offsets` divides `chunk_ids` into distinct values. `value_ids` and `value_cells` list their uses,
    those of one cell being adjacent. `token_offsets` gives each chunk ID its range of `tokens`, whose rows
    have a term ID, a position increment and a bit mask of fields. Adds to `lengths`, by record and field.
    """
    terms, cells, positions = occurrences[0], occurrences[1], occurrences[2]
    count, position = 0, -1
    for index, value in enumerate(value_ids):
        cell = value_cells[index]
        row, field = divmod(cell, lengths.shape[1])
        if index and cell != value_cells[index - 1]:
            position = -1
        previous_position = position
        for chunk_id in chunk_ids[value_offsets[value] : value_offsets[value + 1]]:
            for token in range(token_offsets[chunk_id], token_offsets[chunk_id + 1]):
                position += tokens[token, 1]
                terms[count], cells[count], positions[count] = tokens[token, 0], cell, position
                count += tokens[token, 2] >> field & 1
        lengths[row, field] += position - previous_position
        position += 1
        terms[count], cells[count], positions[count] = END_OF_VALUE_ID, cell, position
        count += 1
    return count


@unchecked_kernel
def count_frequencies(
    terms: Array,
    cells: Array,
    stem_ids: Array,
    term_freqs: Array,
    stem_freqs: Array,
    squared_norms: Array,
    max_freqs: Array,
) -> None:
    """Fill, by cell, the sum of squared logarithmic term frequencies and the highest frequency of a stem.

    The occurrences of one cell are adjacent. `term_freqs` and `stem_freqs` are zeroed scratch space.
    """
    start = 0
    while start < len(terms):
        cell, stop, max_freq, squared_norm = cells[start], start, 0, 0.0
        while stop < len(terms) and cells[stop] == cell:
            if terms[stop] != END_OF_VALUE_ID:
                term_freqs[terms[stop]] += 1
                stem_freqs[stem_ids[terms[stop]]] += 1
            stop += 1
        for term in terms[start:stop]:
            freq, max_freq = term_freqs[term], max(max_freq, stem_freqs[stem_ids[term]])
            squared_norm += round((1 + math.log(freq)) ** 2 / NORM_UNIT) * NORM_UNIT if freq > 1 else freq
            term_freqs[term] = stem_freqs[stem_ids[term]] = 0
        squared_norms[cell], max_freqs[cell], start = squared_norm, max_freq, stop


@unchecked_kernel
def sort_by_slot(occurrences: Array, next_indexes: Array, rows: Array, positions: Array) -> None:
    """Scatter `occurrences` into `rows` and `positions`, as the last step of a counting sort.

    `next_indexes` has, by term and field, the index of the first occurrence in the output.
    """
    field_count = next_indexes.shape[1]
    for index in range(occurrences.shape[1]):
        term, (row, field) = occurrences[0, index], divmod(occurrences[1, index], field_count)
        target = next_indexes[term, field]
        rows[target], positions[target], next_indexes[term, field] = row, occurrences[2, index], target + 1
