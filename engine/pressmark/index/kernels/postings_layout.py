"""The layout of postings lists, which `pressmark.index.writing.postings_codec` writes.

A term has up to two lists per field: one of the docs where its frequency is 1, and one of the rest. The first
stores no frequencies, and has one position per row.

A list's docs are packed integers (`pressmark.index.kernels.packed_ints`) or, if dense, a bitmap followed by a
rank directory. Its cumulative frequencies and its positions are packed integers too, so any row is read in
constant time. All lists share one array, and a table has one row per list, with the columns below.
"""

from typing import Final

FIELD: Final = 0
STEMMER: Final = 1
IS_EXACT_FORM: Final = STEMMER
"""Replaces the stemmer in the rows that were looked up for a term: 1 for a list of its unstemmed form."""
DOC_FREQ: Final = 2
DOCS_OFFSET: Final = 3
"""The index of the first packed doc, or the offset of the bitmap in words."""
FREQS_OFFSET: Final = 4
"""The index of the packed offsets r and r + 1 around row r's occurrences. Only if `MAX_FREQ` exceeds 1."""
POSITIONS_OFFSET: Final = 5
"""The index of the first packed position."""
TOTAL_FREQ: Final = 6
"""The number of occurrences."""
MAX_FREQ: Final = 7
"""The highest term frequency in the list."""
TABLE_WIDTH: Final = 8

MIN_BITMAP_DENSITY: Final = 2
"""A list is stored as a bitmap if it has at least this many docs per bitmap word."""
WORDS_PER_RANK: Final = 8
RANK_BITS: Final = 9
"""A directory entry has a field of this width per pair of its words, with the count of the earlier pairs'
docs. Above those is the count of the docs before its first word."""
