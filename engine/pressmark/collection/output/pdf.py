"""Headings, paragraphs, tables and bar charts as a PDF, typeset by Typst.

Typst shapes right-to-left and complex scripts, and takes the characters that its own fonts lack from those of
the system. The layout is `pressmark_data/document.typ`.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from importlib.resources import files
from itertools import batched
from math import sqrt
from typing import IO, NamedTuple

import msgspec
from msgspec import Struct
lazy import pypdfium2
lazy import regex
lazy import typst

from pressmark.util.progress import ProgressCallback, track_stage

_PART_SIZE = 400
"""The rows or paragraphs that are typeset at once, which bounds memory and the delay of cancelling."""
_LANDSCAPE_WIDTH, _MARGIN, _CELL_PADDING = 842, 42, 4
_TABLE_FONT_SIZE, _TEXT_FONT_SIZE = 9, 11
_EM_PER_CHARACTER = 0.52
"""An upper estimate for ordinary text, as `_WIDE_CHARACTER` counts for more."""
_MAX_WORD_LENGTH, _MAX_COLUMN_LENGTH = 16, 80
_UNWRAPPED_FRACTION = 0.9
"""Of a column's distinct values. The longest few wrap, so that they take no width from other columns."""
_MAX_UNBROKEN_LENGTH = 500
"""A longer cell or paragraph may continue on the next page, since it may be higher than one."""
_UNPRINTABLE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_WIDE_CHARACTER = re.compile("[A-Zmw@%\u0400-\U0010ffff]")


class Run(Struct, frozen=True):
    """Text with font properties, which are named as in python-docx."""

    text: str
    properties: tuple[str, ...] = ()


class Heading(Struct, tag=True):
    text: str
    level: int = 1


class Paragraph(Struct, tag=True):
    runs: Sequence[Run]
    indent: int = 0
    """Of every line but the first, in points."""
    is_long: bool = False


class Grid(Struct, tag=True):
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    widths: Sequence[float]
    is_numeric: Sequence[bool]
    is_long: bool


class Chart(Struct, tag=True):
    bars: Sequence[tuple[str, float, str]]
    """Each bar's label, length as a fraction of the longest, and value."""


type Block = Heading | Paragraph | Grid | Chart


class _Column(NamedTuple):
    """The index of a table's column, with the widths in points that its words and its lines need."""

    cell_index: int
    min_width: float
    max_width: float


def _prepare_text(text: str) -> str:
    """Return `text` without control characters, and with a zero-width space to break each long word."""
    text = _UNPRINTABLE.sub(" ", text)
    if len(text) <= _MAX_WORD_LENGTH:
        return text
    return regex.sub(rf"(?:(?![\s\p{{Arabic}}])\X){{{_MAX_WORD_LENGTH}}}(?=\S)", "\\g<0>\u200b", text)


def _estimate_width(text: str) -> float:
    character_count = len(text) + 0.45 * len(_WIDE_CHARACTER.findall(text))
    return character_count * _EM_PER_CHARACTER * _TABLE_FONT_SIZE + 2 * _CELL_PADDING


def _measure_column(index: int, heading: str, texts: Iterable[str]) -> _Column:
    lines = {text[:_MAX_COLUMN_LENGTH] for text in texts}
    words = {word[:_MAX_WORD_LENGTH] for line in (heading, *lines) for word in line.split()}
    min_width = max(map(_estimate_width, words), default=0)
    line_widths = sorted(map(_estimate_width, lines or [""]))
    usual_width = line_widths[int(len(line_widths) * _UNWRAPPED_FRACTION)]
    return _Column(index, min_width, max(min_width, _estimate_width(heading), usual_width))


def _split_columns(columns: Sequence[_Column], page_width: float) -> Iterator[list[_Column]]:
    """Yield groups of `columns` that fit `page_width`. Each repeats the first column, which labels rows."""
    group = [columns[0]]
    for column in columns[1:]:
        if sum(item.min_width for item in (*group, column)) > page_width:
            yield group
            group = [columns[0]]
        group.append(column)
    yield group


def _distribute_width(columns: Sequence[_Column], page_width: float) -> list[float]:
    """Return the columns' widths. Spare width is shared in proportion to the root of what each needs."""
    widths = [column.min_width for column in columns]
    needs = [column.max_width - column.min_width for column in columns]
    by_need = sorted(filter(needs.__getitem__, range(len(columns))), key=needs.__getitem__)
    for position, index in enumerate(by_need):
        weight = sqrt(needs[index]) / sum(sqrt(needs[other]) for other in by_need[position:])
        widths[index] += min(needs[index], weight * (page_width - sum(widths)))
    return widths


def create_paragraph(runs: Iterable[Run], indent: int = 0) -> Paragraph:
    """Return the paragraph of `runs`, with a hanging `indent` in points."""
    prepared = [Run(_prepare_text(run.text), run.properties) for run in runs]
    return Paragraph(prepared, indent, sum(len(run.text) for run in prepared) > _MAX_UNBROKEN_LENGTH)


def create_heading(text: str, level: int = 1) -> Heading:
    """Return the heading `text`."""
    return Heading(_prepare_text(text), level)


def create_chart(bars: Sequence[tuple[str, float, str]]) -> Chart:
    """Return the chart of `bars`, each a label, a value and that value as text."""
    max_value = max(value for _, value, _ in bars) or 1
    return Chart([(_prepare_text(label), value / max_value, text) for label, value, text in bars])


def iter_grids(
    headings: Sequence[str], rows: Sequence[Sequence[str]], is_numeric: Sequence[bool]
) -> Iterator[Grid]:
    """Yield a table for landscape pages. Columns that do not fit follow as further tables."""
    page_width = _LANDSCAPE_WIDTH - 2 * _MARGIN
    columns = [
        _measure_column(index, heading, (row[index] for row in rows))
        for index, heading in enumerate(headings)
    ]
    for group in _split_columns(columns, page_width):
        indexes, widths = [column.cell_index for column in group], _distribute_width(group, page_width)
        for batch in batched(rows, _PART_SIZE, strict=False) if rows else [()]:
            cells = [[_prepare_text(row[index]) for index in indexes] for row in batch]
            is_long = any(len(cell) > _MAX_UNBROKEN_LENGTH for row in cells for cell in row)
            names = [_prepare_text(headings[index]) for index in indexes]
            yield Grid(names, cells, widths, [is_numeric[index] for index in indexes], is_long)


def _split_into_parts(blocks: Iterable[Block]) -> list[list[Block]]:
    """Return `blocks` in parts of about `_PART_SIZE` rows or paragraphs."""
    parts, size = [list[Block]()], 0
    for block in blocks:
        if size >= _PART_SIZE:
            parts.append([])
            size = 0
        parts[-1].append(block)
        size += len(block.rows) if isinstance(block, Grid) else isinstance(block, Paragraph)
    return parts


def write_pdf(
    file: IO[bytes], title: str, blocks: Iterable[Block], progress: ProgressCallback | None = None
) -> None:
    """Write `title` and `blocks` to `file` on A4 pages, which are landscape if there is a table."""
    parts = _split_into_parts([heading := create_heading(title), *blocks])
    is_landscape = any(isinstance(block, Grid) for part in parts for block in part)
    settings = {
        "title": heading.text,
        "is_landscape": is_landscape,
        "font_size": _TABLE_FONT_SIZE if is_landscape else _TEXT_FONT_SIZE,
        "margin": _MARGIN,
        "cell_padding": _CELL_PADDING,
    }
    template, fonts = (files("pressmark_data") / "document.typ").read_bytes(), typst.Fonts()
    report_fraction = track_stage(progress, "Typesetting")

    def typeset_part(index: int, first_page_number: int) -> pypdfium2.PdfDocument:
        report_fraction(index / len(parts))
        data = msgspec.json.encode(
            settings | {"first_page_number": first_page_number, "blocks": parts[index]}
        )
        # Tags for screen readers would not survive joining the parts.
        content = typst.compile(
            template, font_paths=fonts, sys_inputs={"data": data.decode()}, pdf_tags=len(parts) == 1
        )
        return pypdfium2.PdfDocument(content)

    with typeset_part(0, 1) as document:
        for index in range(1, len(parts)):
            with typeset_part(index, len(document) + 1) as part:
                document.import_pages(part)
        report_fraction(1)
        document.save(file)
