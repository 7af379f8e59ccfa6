"""Numba kernels over the bytes of a batch of binary MARC records.

A span is a range of `data`, given by parallel arrays `starts` and `ends`. The bytes are untrusted, but no
index is ever read from them: spans come from the positions of separators, and a directory's numbers are only
compared. So the kernels need no bounds checks, which would double their time.
"""

import numpy as np

from pressmark.index.kernels.jit import unchecked_kernel
from pressmark.util.arrays import Array

_END_OF_RECORD, _END_OF_FIELD, _SPACE, _ZERO = b"\x1d\x1e 0"
_LEADER_BYTES, _ENTRY_BYTES = 24, 12
_HASH_MULTIPLIER = 33


@unchecked_kernel
def _get_byte(data: Array, index: int) -> int:
    """An unsigned index spares the inner loops Numba's test for a negative one."""
    return data[np.uint64(index)]  # type: ignore[no-any-return]


@unchecked_kernel
def _is_number(data: Array, start: int, end: int, number: int) -> bool:
    """Return whether `data[start:end]` is `number` in decimal digits."""
    for index in range(end - 1, start - 1, -1):
        if data[index] != _ZERO + number % 10:
            return False
        number //= 10
    return number == 0


@unchecked_kernel
def _write_number(data: Array, start: int, end: int, number: int) -> None:
    """Write `number` to `data[start:end]` in decimal digits, or nines if it does not fit."""
    for index in range(end - 1, start - 1, -1):
        data[index] = _ZERO + number % 10
        number //= 10
    if number:
        data[start:end] = _ZERO + 9


@unchecked_kernel
def _is_repeat(texts: Array, earlier: int, start: int, end: int) -> bool:
    """Return whether `texts[start:end]`, which ends in its only terminator, also begins at `earlier`."""
    length = 0
    while length < end - start and _get_byte(texts, earlier + length) == _get_byte(texts, start + length):
        length += 1
    return length == end - start


@unchecked_kernel
def walk_directories(data: Array, record_offsets: Array, terminators: Array) -> tuple[Array, Array]:
    """Pair the fields of each record with its directory's tags. `terminators` locates each field terminator.

    Returns a row for each field (its record, packed tag, start and end), and for each record whether it has
    several fields and the stated length and offsets. One with too few or too many entries has no fields.
    """
    fields, field_count = np.empty((len(terminators), 4), np.int64), 0
    is_regular = np.zeros(len(record_offsets) - 1, np.bool_)
    following = 0
    for row in range(len(is_regular)):
        start, end, first = record_offsets[row], record_offsets[row + 1], following
        while following < len(terminators) and terminators[following] < end:
            following += 1
        entry = start + _LEADER_BYTES
        if following - first < 2 or terminators[first] != entry + _ENTRY_BYTES * (following - first - 1):
            continue
        is_complete = terminators[following - 1] == end - 2 and data[end - 1] == _END_OF_RECORD
        has_stated_length = _is_number(data, start, start + 5, end - start)
        is_regular[row] = is_complete and has_stated_length and following - first > 2
        for index in range(first, following - 1):
            is_regular[row] &= _is_number(
                data, entry + 7, entry + 12, terminators[index] - terminators[first]
            )
            fields[field_count, 0] = row
            fields[field_count, 1] = data[entry] << 16 | data[entry + 1] << 8 | data[entry + 2]
            fields[field_count, 2] = terminators[index] + 1
            fields[field_count, 3] = terminators[index + 1]
            field_count += 1
            entry += _ENTRY_BYTES
    return fields[:field_count], is_regular


@unchecked_kernel
def find_subfields(
    data: Array,
    delimiters: Array,
    first_delimiters: Array,
    ends: Array,
    fields: Array,
    is_selected: Array,
    min_length: int,
    is_coded: bool,
) -> Array:
    """Find the subfields of `fields` whose code is true among the 256 flags `is_selected`.

    The first four arguments are those of `FieldTable`. Returns a row for each subfield: its field, start and
    end. It starts at its code if `is_coded`, and otherwise after its code and any spaces. Those of fewer than
    `min_length` bytes are left out.
    """
    counts, capacity = np.zeros(len(fields), np.int64), 0
    for position, field in enumerate(fields):
        index = first_delimiters[field]
        while index < len(delimiters) and delimiters[index] + 1 < ends[field]:
            index += 1
        counts[position] = index - first_delimiters[field]
        capacity += counts[position]
    subfields, subfield_count = np.empty((capacity, 3), np.int64), 0
    for position, field in enumerate(fields):
        for index in range(first_delimiters[field], first_delimiters[field] + counts[position]):
            start, end = delimiters[index] + 1, ends[field]
            if not is_selected[data[start]]:
                continue
            if index + 1 < len(delimiters):
                end = min(end, delimiters[index + 1])
            if not is_coded:
                start += 1
                while start < end and data[start] == _SPACE:
                    start += 1
            if end - start >= min_length:
                subfields[subfield_count, 0] = field
                subfields[subfield_count, 1] = start
                subfields[subfield_count, 2] = end
                subfield_count += 1
    return subfields[:subfield_count]


@unchecked_kernel
def intern_texts(
    data: Array, starts: Array, ends: Array, groups: Array, separator: int
) -> tuple[Array, Array, Array]:
    """Join each run of spans that have equal `groups` with the byte `separator`, and intern the results.

    Returns each run's group and text id, and the texts, each followed by a field terminator. The hash table
    is direct-mapped, so that time is linear for any input: a collision only makes a text appear twice.
    """
    size = len(starts)
    for span in range(len(starts)):
        size += ends[span] - starts[span]
    texts, offsets = np.empty(size, np.uint8), np.zeros(len(starts) + 2, np.int64)
    run_groups, text_ids = np.empty(len(starts), np.int64), np.empty(len(starts), np.int64)
    slots = np.zeros(4 * len(starts) + 1, np.int64)
    run_count = text_count = end = text_hash = 0
    for span in range(len(starts)):
        for index in range(starts[span], ends[span]):
            texts[np.uint64(end)] = byte = _get_byte(data, index)
            text_hash = (text_hash * _HASH_MULTIPLIER) ^ byte
            end += 1
        is_last = span + 1 == len(starts) or groups[span + 1] != groups[span]
        texts[end] = _END_OF_FIELD if is_last else separator
        end += 1
        if not is_last:
            continue
        start, slot = offsets[text_count], text_hash % len(slots)
        known = slots[slot]
        if known < text_count and _is_repeat(texts, offsets[known], start, end):
            end = start
        else:
            slots[slot] = text_count
            text_count += 1
            offsets[text_count] = end
        run_groups[run_count], text_ids[run_count] = groups[span], slots[slot]
        run_count, text_hash = run_count + 1, 0
    return run_groups[:run_count], text_ids[:run_count], texts[:end]


@unchecked_kernel
def write_records(
    data: Array, starts: Array, ends: Array, tags: Array, field_offsets: Array, leaders: Array
) -> tuple[Array, Array]:
    """Return binary records and their offsets. Record `i` has the spans between `field_offsets[i:i + 2]`.

    Its leader is the `i`th 24 bytes of `leaders`, with the length and the base address filled in.
    """
    record_count = len(field_offsets) - 1
    size = (_LEADER_BYTES + 2) * record_count
    for field in range(len(starts)):
        size += _ENTRY_BYTES + ends[field] - starts[field] + 1
    records, offsets = np.empty(size, np.uint8), np.zeros(record_count + 1, np.int64)
    for row in range(record_count):
        start, fields = offsets[row], range(field_offsets[row], field_offsets[row + 1])
        for index in range(_LEADER_BYTES):
            records[start + index] = leaders[_LEADER_BYTES * row + index]
        entry = start + _LEADER_BYTES
        base = end = entry + _ENTRY_BYTES * len(fields) + 1
        for field in fields:
            text = data[starts[field] : ends[field]]
            for index in range(3):
                records[entry + index] = tags[field] >> 16 - 8 * index & 0xFF
            _write_number(records, entry + 3, entry + 7, len(text) + 1)
            _write_number(records, entry + 7, entry + 12, end - base)
            target = records[end : end + len(text)]
            for index in range(len(text)):
                target[index] = _SPACE if _END_OF_RECORD <= text[index] <= _END_OF_FIELD else text[index]
            records[end + len(text)] = _END_OF_FIELD
            entry, end = entry + _ENTRY_BYTES, end + len(text) + 1
        records[entry], records[end] = _END_OF_FIELD, _END_OF_RECORD
        offsets[row + 1] = end + 1
        _write_number(records, start, start + 5, end + 1 - start)
        _write_number(records, start + 12, start + 17, base - start)
    return records, offsets
