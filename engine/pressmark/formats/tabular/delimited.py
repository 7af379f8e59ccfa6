"""CSV and TSV, with whichever separator the file uses."""

import csv
import io
import re
from collections import Counter, deque
from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import IO

from pressmark.formats.io.batches import Batch, UnknownFormatError, read_numbered_lines
from pressmark.formats.io.input_file import InputFile
from pressmark.formats.io.limits import RECORD_BYTES
from pressmark.formats.io.options import ReadOptions
from pressmark.formats.mapping.column_mapping import ColumnOverrides, get_column_overrides
from pressmark.formats.tabular.headers import find_header, score_header
from pressmark.formats.tabular.table import HEADER_SEARCH_ROWS, Row, Table, read_table

_SEPARATORS = ",\t;|"
_DECLARED_SEPARATOR = re.compile(r'"?sep=([,;|\t^~:])"?\n', re.IGNORECASE)
_PROSE_SAMPLE_LENGTH = 20_000
_COMPARED_LINES = 40
_MAX_HEADING_WORDS = 12
_MAX_NULS = 8


class _RowReader:
    """Parses delimited text. A stray quote spoils no row but its own: the lines after it are read again."""

    def __init__(self, text: IO[str], separator: str) -> None:
        self._lines, self._separator = read_numbered_lines(text), separator
        self._unread: deque[tuple[int, str]] = deque()
        self._current: list[tuple[int, str]] = []
        """The numbered lines of the row that is being parsed."""
        self._width = 0

    def _feed_lines(self) -> Iterator[str]:
        size = 0
        while numbered_line := self._unread.popleft() if self._unread else next(self._lines, None):
            size = len(numbered_line[1]) + (size if self._current else 0)
            self._current.append(numbered_line)
            if len(self._current) == _COMPARED_LINES and self._has_swallowed_rows():
                raise csv.Error
            if size > RECORD_BYTES and len(self._current) > 1:
                raise csv.Error
            yield numbered_line[1]

    def _has_swallowed_rows(self) -> bool:
        """Whether the current lines are rows in their own right. In prose, a space follows a comma."""
        lines = [line for _, line in self._current[:_COMPARED_LINES] if line.strip()]
        counts = (line.count(self._separator) - line.count(f"{self._separator} ") for line in lines)
        row_count = sum(count >= self._width - 1 for count in counts)
        return self._width > 1 and row_count > 1 and 5 * row_count >= 4 * len(lines)

    def _split_unbalanced_line(self, line: str) -> list[str]:
        """Return the cells of a `line` whose quotes do not pair up, as when a title opens with one."""
        line = line.rstrip("\n")
        if self._separator != ";":
            # Sierra quotes each value of a repeated field by itself.
            line = line.replace('";"', ";")
        cells = next(csv.reader([line], delimiter=self._separator, skipinitialspace=True))
        literal_cells = line.split(self._separator)
        if len(literal_cells) != self._width and len(cells) == self._width:
            return cells
        return [cell[1:-1] if re.fullmatch(r'"[^"]*"', cell) else cell for cell in literal_cells]

    def __iter__(self) -> Iterator[Row]:
        # The csv module has no limit per reader. This only ever raises the shared one.
        csv.field_size_limit(max(csv.field_size_limit(), RECORD_BYTES))
        continuation_count = row_count = 0
        while True:
            try:
                reader = csv.reader(
                    self._feed_lines(), delimiter=self._separator, skipinitialspace=True, strict=True
                )
                for cells in reader:
                    if len(self._current) > 1 and self._has_swallowed_rows():
                        break
                    row = Row(self._current[0][0] - continuation_count, cells)
                    continuation_count += len(self._current) - 1
                    self._current.clear()
                    if row_count < 3 and len(cells) > 1:
                        row_count, self._width = row_count + 1, max(self._width, len(cells))
                    yield row
                else:
                    return
            except csv.Error:
                pass
            (number, line), *swallowed = self._current
            self._unread.extendleft(reversed(swallowed))
            self._current.clear()
            yield Row(number - continuation_count, self._split_unbalanced_line(line))


def _read_head_rows(text: str, separator: str, count: int) -> list[list[str]]:
    """Return the cells of the first `count` rows of `text` that are not blank."""
    rows = (row.cells for row in _RowReader(io.StringIO(text), separator))
    return list(islice((cells for cells in rows if any(map(str.strip, cells))), count))


def _score_separator(text: str, overrides: ColumnOverrides, separator: str) -> tuple[int, int]:
    rows = _read_head_rows(text, separator, HEADER_SEARCH_ROWS)
    header = rows[find_header(rows, overrides)[0]] if rows else []
    return score_header(header, overrides), len(header)


def _detect_separator(text: str, overrides: ColumnOverrides) -> str:
    declared = _DECLARED_SEPARATOR.match(text)
    return declared[1] if declared else max(_SEPARATORS, key=partial(_score_separator, text, overrides))


def _has_clear_header(text: str, separator: str) -> bool:
    rows = _read_head_rows(text, separator, HEADER_SEARCH_ROWS + _COMPARED_LINES)
    index, _ = find_header(rows[:HEADER_SEARCH_ROWS], {})
    header = rows[index] if rows else []
    if score_header(header, {}) < 2 or any(len(heading.split()) > _MAX_HEADING_WORDS for heading in header):
        return False
    widths = [len(cells) for cells in rows[index + 1 : index + 1 + _COMPARED_LINES]]
    return separator == "\t" or 3 * sum(1 < width <= len(header) for width in widths) >= 2 * len(widths)


def has_clear_headings(file: InputFile) -> bool:
    """Whether `file` has known headings and rows that fit them, unlike prose that lists "title, abstract"."""
    return any(
        _has_clear_header(file.head_text[:_PROSE_SAMPLE_LENGTH], separator) for separator in _SEPARATORS
    )


def is_regular_table(file: InputFile) -> bool:
    """Whether the text of `file` is laid out in columns, whatever its headings."""
    if file.zip_member_names or file.head.lstrip().startswith(b"%PDF-"):
        return False
    text = file.head_text[:_PROSE_SAMPLE_LENGTH]
    for separator in (separator for separator in _SEPARATORS if separator in text):
        rows = _read_head_rows(text, separator, _COMPARED_LINES)
        # A tab that only indents a paragraph separates nothing.
        widths = [len(cells) for cells in rows if len(cells) > 1 and (cells[0] or len(cells) > 2)]
        if len(widths) < 2 or 3 * len(widths) < 2 * len(rows):
            continue
        if separator == "\t" or 2 * text.count(f"{separator} ") < text.count(separator):
            return True
        width, row_count = Counter(widths).most_common(1)[0]
        if width > 2 and row_count > 2 and 10 * row_count >= 9 * len(widths):
            return True
    return False


def read_tables(file: InputFile, options: ReadOptions) -> Iterator[Table]:
    """Yield the one table in `file`. Raise UnknownFormatError if it is not text."""
    if file.head_text.count("\0") > _MAX_NULS:
        raise UnknownFormatError(t"it is in no format that Pressmark reads")
    overrides = get_column_overrides(options)
    separator = _detect_separator(file.head_text, overrides)
    table = read_table("", _RowReader(file.text, separator), overrides)
    if len(table.columns.headings) == 1 and table.is_recognised:
        # A plain list of titles has no separator, so its commas are its own.
        table.rows = (Row(row.number, [f"{separator} ".join(row.cells)]) for row in table.rows)
    yield table


def recognise_file(file: InputFile) -> bool:
    """Whether `file` has any text. Its headings then decide whether it is a table."""
    return bool(file.head_text.strip())


def split_batches(file: InputFile, options: ReadOptions) -> Iterator[Batch]:
    """Yield the rows of `file` as batches. Raise UnknownFormatError if it has no title column."""
    for table in read_tables(file, options):
        if not table.is_recognised:
            raise table.create_refusal()
        yield from table.split_batches(options.source or "")
