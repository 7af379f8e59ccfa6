"""Splits a file into batches of raw records, which any process can parse."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import IO

import numpy as np

from pressmark.errors import InputError
from pressmark.formats.io.limits import MEGABYTE, check_record_size
from pressmark.i18n import tr
from pressmark.records.parse_results import Notice, ParseResult, PartialExport, Rejected, ResponsePage

BATCH_BYTES = 4 * MEGABYTE
BATCH_RECORDS = 5_000
_MAX_BLOCK_RECORDS = 20_000
"""Very short records could otherwise exceed the rows of a run."""

_BLANK_LINES = re.compile(r"(?<=\n)((?:[ \t,;|]*+\n){16,}+)")

type RecordParser[Raw] = Callable[[str, Raw], ParseResult]
"""Takes a raw record's location, such as "line 7", and the record. Raises InputError to reject it."""


class UnknownFormatError(InputError):
    """A file that holds no records at all, which a directory or an archive may well contain."""


@dataclass(frozen=True, slots=True)
class Batch:
    """Unparsed records. A format sets the first three fields, and `read_batches` the rest."""

    count: int
    """The approximate number of records."""
    entries: Callable[[], Iterable[ParseResult]]
    """Parses them. It is pickled for a worker process, so it holds no lambda."""
    is_understood: bool = False
    """Whether its format is certain without parsing any record."""
    file: str = ""
    fraction: float = 0.0
    """The part of all the input that ends with this batch."""
    is_bulky: bool = False
    """Whether the input as a whole has much text, even if its records are few."""


def create_batch(*entries: ParseResult) -> Batch:
    """Return a batch of `entries` that are already parsed."""
    return Batch(
        sum(not isinstance(entry, Notice | ResponsePage | PartialExport) for entry in entries),
        partial(iter, entries),
    )


def format_excerpt(raw: object) -> str:
    """Return the start of the record `raw` as one printable line, to identify it in a report."""
    if isinstance(raw, bytes):
        if b"\x1e" in raw:
            # Binary MARC opens with a directory of digits. The id and title are what name the record.
            fields = raw.split(b"\x1e", 40)[1:]
            texts = [field[2:] for field in fields[1:] if re.search(rb"\x1fa[^\x1f]*[^\W\d]{4}", field)]
            raw = re.sub(rb"\x1f.", b" ", b" |".join(fields[:1] + texts)) or raw
        raw = raw[:400].decode(errors="replace")
    elif isinstance(raw, list):
        raw = ", ".join(map(str, raw))
    return "".join(character if character.isprintable() else " " for character in str(raw)[:200]).strip()


def reject_record(source_location: str, raw: object, error: InputError) -> Rejected:
    """Return the result for the record `raw`, whose parser raised `error`."""
    return Rejected(source_location, str(error), format_excerpt(raw))


def parse_records[Raw, Entry](
    parse: Callable[[str, Raw], Entry], records: Iterable[tuple[str, Raw]]
) -> Iterator[Entry | Rejected]:
    """Yield an entry for each (location, raw record), which is `Rejected` if `parse` raises InputError."""
    for location, raw in records:
        try:
            yield parse(location, raw)
        except InputError as error:
            yield reject_record(location, raw, error)


def group_records[Raw](
    records: Iterable[tuple[str, Raw]], get_size: Callable[[Raw], int]
) -> Iterator[list[tuple[str, Raw]]]:
    """Group (location, raw record) pairs into lists of about `BATCH_BYTES`, as `get_size` counts them."""
    group: list[tuple[str, Raw]] = []
    total_size = 0
    for record in records:
        group.append(record)
        total_size += get_size(record[1])
        if total_size >= BATCH_BYTES or len(group) >= BATCH_RECORDS:
            yield group
            group, total_size = [], 0
    if group:
        yield group


def batch_records[Raw](
    parse: RecordParser[Raw], records: Iterable[tuple[str, Raw]], get_size: Callable[[Raw], int]
) -> Iterator[Batch]:
    """Yield a batch for each result of `group_records`."""
    for group in group_records(records, get_size):
        yield Batch(len(group), partial(parse_records, parse, group))


def read_blocks[Text: (bytes, str)](stream: IO[Text], terminator: Text) -> Iterator[Text]:
    """Yield large blocks of whole records from `stream`. Only the last may lack its `terminator`."""
    remainder = terminator[:0]
    while data := stream.read(BATCH_BYTES):
        end = data.rfind(terminator) + 1
        check_record_size(len(remainder) + (data.find(terminator) if end else len(data)))
        if end:
            yield remainder + data[:end]
            remainder = remainder[:0]
        remainder += data[end:]
    if remainder:
        yield remainder


def _split_block[Text: (bytes, str)](block: Text, terminator: Text) -> Iterator[tuple[Text, int]]:
    """Yield `block` in parts of few enough records for one batch, each with its number of terminators."""
    if isinstance(block, bytes):
        # NumPy counts a byte ten times faster than `bytes.count`.
        count = int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord(terminator)))
    else:
        count = block.count(terminator)
    if count <= _MAX_BLOCK_RECORDS:
        yield block, count
        return
    half = len(block) // 2
    middle = block.rfind(terminator, 0, half) + 1 or block.find(terminator, half) + 1
    yield from _split_block(block[:middle], terminator)
    yield from _split_block(block[middle:], terminator)


def read_counted_blocks[Text: (bytes, str)](stream: IO[Text], terminator: Text) -> Iterator[tuple[Text, int]]:
    """Like `read_blocks`, for blocks that each become a batch. Yield each with its number of terminators."""
    for block in read_blocks(stream, terminator):
        yield from _split_block(block, terminator)


def split_numbered_lines(block: str, first_number: int) -> Iterator[tuple[int, str]]:
    """Yield (line number, line with its LF). A long run of blank lines or empty rows counts as one line."""
    number = first_number
    for index, part in enumerate(_BLANK_LINES.split(block)):
        if index % 2:
            yield number, "\n"
            number += part.count("\n")
            continue
        *lines, last_line = part.split("\n")
        for line in lines:
            yield number, line.removeprefix("\ufeff") + "\n"
            number += 1
        if last_line:
            yield number, last_line.removeprefix("\ufeff")


def read_numbered_lines(text: IO[str]) -> Iterator[tuple[int, str]]:
    """Yield the lines of `text` as `split_numbered_lines` does, counting from 1."""
    number = 1
    for block in read_blocks(text, "\n"):
        yield from split_numbered_lines(block, number)
        number += block.count("\n")


def split_tagged_records(text: IO[str], is_first_line: Callable[[str], object]) -> Iterator[tuple[str, str]]:
    """Yield (location, record), splitting `text` before each first line and skipping any preamble."""
    location, size = "", 0
    lines: list[str] = []
    for number, line in read_numbered_lines(text):
        if is_first_line(line):
            if location:
                yield location, "".join(lines)
            location, lines, size = tr(t"line {number}"), [], 0
        lines.append(line)
        check_record_size(size := size + len(line))
    if location:
        yield location, "".join(lines)
