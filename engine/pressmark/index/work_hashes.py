"""The index column that groups records into works: one 63-bit integer for each of a record's work keys.

From the highest bit down, an entry holds the key's hash, its role, and the record's number of copies. Sorted
entries therefore have equal hashes side by side, ordered by role.
"""

from xxhash import xxh3_64_intdigest

from pressmark.analysis.work_keys import make_work_keys
from pressmark.records.record import Record

PRIMARY_KEY, SECONDARY_KEY, IDENTIFIER, REFERENCE = range(4)
"""The roles. A record has one primary key, and only that entry counts its copies."""
ROLE_SHIFT, ROLE_MASK = 6, 0b11
HASH_SHIFT = 8
MAX_COPIES = (1 << ROLE_SHIFT) - 1


def compute_work_hashes(record: Record) -> list[int]:
    """Return the entries of `record`, that of its primary key first."""
    keys, identifiers, references = make_work_keys(record)
    copy_count = min(len(record.copies) or len(record.barcode) or 1, MAX_COPIES)
    keys_by_low_bits = (
        (PRIMARY_KEY << ROLE_SHIFT | copy_count, keys[:1]),
        (SECONDARY_KEY << ROLE_SHIFT, keys[1:]),
        (IDENTIFIER << ROLE_SHIFT, identifiers),
        (REFERENCE << ROLE_SHIFT, references),
    )
    return [
        xxh3_64_intdigest(key.encode(errors="replace")) >> (HASH_SHIFT + 1) << HASH_SHIFT | low_bits
        for low_bits, role_keys in keys_by_low_bits
        for key in role_keys
    ]
