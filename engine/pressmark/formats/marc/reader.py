"""Files of binary MARC records."""

from collections.abc import Iterator
from functools import partial

from pressmark.errors import InputError
from pressmark.formats.io.batches import Batch, parse_records, read_counted_blocks
from pressmark.formats.io.input_file import InputFile
from pressmark.formats.io.options import ReadOptions
from pressmark.formats.marc.code_pages import resolve_code_pages
from pressmark.formats.marc.iso2709 import END_OF_RECORD, RECORD_START
from pressmark.formats.marc.mapper import Mapper, PendingMarc
from pressmark.i18n import create_formatter
from pressmark.records.parse_results import ParseResult

# What transfers and editors leave between records, a byte-order mark included.
_PADDING = b" \t\r\n\x00\x1a\xef\xbb\xbf"


def recognise_file(file: InputFile) -> bool:
    """Return whether any of the first records of `file` is binary MARC. The very first may be damaged."""
    starts = (data.lstrip(_PADDING) for data in file.head.split(END_OF_RECORD))
    return b"\x1e" in file.head and any(map(RECORD_START.match, starts))


def _parse_record(source_location: str, data: bytes) -> PendingMarc:
    if not data.endswith(END_OF_RECORD):
        data = data.rstrip(_PADDING) + END_OF_RECORD
        if data[:5] != b"%05d" % len(data):
            raise InputError(t"the file is cut off inside this record")
    return PendingMarc(source_location, data)


def _split_block(block: bytes, record_number: int, offset: int) -> Iterator[tuple[str, bytes]]:
    start, format_location = 0, create_formatter(t"record {0}, byte {1}")
    while start < len(block):
        end = block.find(END_OF_RECORD, start) + 1 or len(block)
        data = block[start:end].lstrip(_PADDING)
        record_number += 1
        if len(data) > 1:
            yield format_location(record_number, offset + end - len(data)), data
        start = end


def _parse_block(mapper: Mapper, block: bytes, record_number: int, offset: int) -> Iterator[ParseResult]:
    entries = [*parse_records(_parse_record, _split_block(block, record_number, offset))]
    return mapper.map_pending(resolve_code_pages(entries))


def split_batches(file: InputFile, options: ReadOptions) -> Iterator[Batch]:
    """Yield the records of `file` in batches."""
    mapper = Mapper.from_options(options)
    record_number = offset = 0
    for block, terminator_count in read_counted_blocks(file.stream, END_OF_RECORD):
        if count := terminator_count or int(bool(block.strip(_PADDING))):
            yield Batch(
                count, partial(_parse_block, mapper, block, record_number, offset), is_understood=True
            )
        record_number += count
        offset += len(block)
