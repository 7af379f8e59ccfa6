"""Sizes far beyond real use, past which input is refused. docs/file-formats.md states them."""

from dataclasses import dataclass

from pressmark.errors import InputError

MEGABYTE = 1 << 20

RECORD_BYTES = 32 * MEGABYTE
XML_DEPTH = 256
ARCHIVE_DEPTH = 5
ARCHIVE_MEMBERS = 200_000
EXPANSION_RATIO = 500
EXPANSION_ALLOWANCE = 64 * MEGABYTE
"""Any file may expand to this size, however small it is."""
WHOLE_FILE_BYTES = 512 * MEGABYTE
"""For what is held in memory at once: a workbook, a BibTeX file, an archive inside another."""
WORKBOOK_CELLS = 100_000_000
FULLTEXT_BYTES = RECORD_BYTES


def check_record_size(size: int) -> None:
    """Raise InputError if `size` exceeds `RECORD_BYTES`."""
    if size > RECORD_BYTES:
        raise InputError(t"it holds a record over the limit of {RECORD_BYTES // MEGABYTE} MB")


def check_whole_file_size(size: int) -> None:
    """Raise InputError if `size` exceeds `WHOLE_FILE_BYTES`."""
    if size > WHOLE_FILE_BYTES:
        limit = WHOLE_FILE_BYTES // MEGABYTE
        raise InputError(t"it is over the limit of {limit} MB for a file of its kind; split it into parts")


def check_expansion(compressed_size: int, expanded_size: int) -> None:
    """Raise InputError if `expanded_size` is more than a file of `compressed_size` bytes may expand to."""
    if expanded_size > EXPANSION_ALLOWANCE + EXPANSION_RATIO * compressed_size:
        raise InputError(t"it expands past the limit of {EXPANSION_RATIO} times its size")


def check_member_count(member_count: int) -> None:
    """Raise InputError if `member_count` exceeds `ARCHIVE_MEMBERS`."""
    if member_count > ARCHIVE_MEMBERS:
        raise InputError(t"it holds more than the limit of {ARCHIVE_MEMBERS:,} files")


@dataclass
class ExpansionBudget:
    """What one file on disk has expanded to so far, nested archives included."""

    compressed_size: int
    expanded_size: int = 0
    member_count: int = 0

    def add_bytes(self, size: int) -> None:
        """Count `size` more expanded bytes. Raise InputError past the limit."""
        self.expanded_size += size
        check_expansion(self.compressed_size, self.expanded_size)

    def add_members(self, count: int) -> None:
        """Count `count` more archive members. Raise InputError past the limit."""
        self.member_count += count
        check_member_count(self.member_count)
