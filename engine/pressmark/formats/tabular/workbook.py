"""Workbooks from Excel and LibreOffice."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from typing import IO

lazy from lxml import etree
lazy from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from pressmark.errors import InputError
from pressmark.formats.io import limits
from pressmark.formats.io.batches import Batch, UnknownFormatError, create_batch
from pressmark.formats.io.input_file import ZIP_SIGNATURE, InputFile
from pressmark.formats.io.options import ReadOptions
from pressmark.formats.mapping.column_mapping import get_column_overrides
from pressmark.formats.tabular.columns import ERROR_VALUES
from pressmark.formats.tabular.sheet_layout import (
    CellRange,
    SheetLayout,
    check_xlsb_rows,
    read_ods_layouts,
    read_xls_layouts,
    read_xlsx_layouts,
)
from pressmark.formats.tabular.table import Row, Table, read_table
from pressmark.i18n import tr
from pressmark.records.parse_results import Notice

_OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"
_GENERIC_ERROR = "#VALUE!"


def _is_open_document(file: InputFile) -> bool:
    return file.head.startswith(ZIP_SIGNATURE) and b"opendocument.spreadsheet" in file.head[:200]


def recognise_file(file: InputFile) -> bool:
    """Whether `file` is an Excel or OpenDocument workbook."""
    is_excel = any(name.startswith("xl/workbook.") for name in file.zip_member_names)
    return is_excel or _is_open_document(file) or file.head.startswith(_OLE_SIGNATURE)


def _format_cell(cell: object) -> str:
    if type(cell) is str:
        return cell
    if isinstance(cell, float):
        # Past fifteen digits a spreadsheet has already lost some.
        return f"{cell:.15g}"
    if isinstance(cell, CellError):
        return cell.value if cell.value in ERROR_VALUES else _GENERIC_ERROR
    return f"{cell:%Y-%m-%d}" if isinstance(cell, date) else str(cell)


def _read_rows(
    sheet: CalamineSheet, layout: SheetLayout, merged_ranges: Iterable[CellRange]
) -> Iterator[Row]:
    """Yield the rows of `sheet` as they are shown. A cell merged down several rows belongs to each."""
    left = sheet.start[1] if sheet.start else 0
    merges_by_row = defaultdict(list)
    for (top, column), (bottom, _) in merged_ranges:
        merges_by_row[top].append((column - left, bottom))
    open_merges: dict[int, tuple[int, str]] = {}
    rows: Iterator[Sequence[object]] = sheet.iter_rows(preserve_errors=True)
    for index, values in enumerate(rows):
        if values.count("") == len(values):
            continue
        cells = list(map(_format_cell, values))
        for column, digit_count in layout.padded_cells.get(index, {}).items():
            if 0 <= (offset := column - left) < len(cells) and type(values[offset]) in (int, float):
                whole, point, fraction = cells[offset].partition(".")
                cells[offset] = whole.zfill(digit_count) + point + fraction
        for column in layout.error_cells.get(index, ()):
            if 0 <= column - left < len(cells):
                cells[column - left] = _GENERIC_ERROR
        for offset, (bottom, text) in open_merges.items():
            cells[offset] = cells[offset] or text * (index <= bottom)
        for offset, bottom in merges_by_row.get(index, ()):
            if 0 <= offset < len(cells):
                open_merges[offset] = bottom, cells[offset]
        yield Row(index + 1, cells, index in layout.hidden_rows)


def _read_layouts(file: InputFile) -> tuple[dict[str, SheetLayout], IO[bytes] | None]:
    """Return the layouts of a zipped workbook's sheets, and any content to read in place of `file`."""
    expanded_size = sum(info.file_size for info in file.zip_file.infolist())
    limits.check_expansion(file.budget.compressed_size, expanded_size)
    limits.check_whole_file_size(expanded_size)
    try:
        if "xl/workbook.bin" in file.zip_member_names:
            check_xlsb_rows(file.zip_file)
            return {}, None
        if not _is_open_document(file):
            return read_xlsx_layouts(file.zip_file)
        with file.zip_file.open("content.xml") as content:
            return read_ods_layouts(content), None
    except (etree.XMLSyntaxError, ValueError, KeyError, RuntimeError) as error:
        raise InputError(t"it is not a workbook that can be read ({error})") from error


def read_tables(file: InputFile, options: ReadOptions) -> Iterator[Table]:
    """Yield the table in each visible sheet of `file` that is not empty."""
    overrides, is_excel = get_column_overrides(options), not _is_open_document(file)
    layouts, content = _read_layouts(file) if file.zip_member_names else ({}, None)
    content = content or file.seekable_stream
    content.seek(0)
    try:
        book = CalamineWorkbook.from_filelike(content)
        if not file.zip_member_names:
            layouts = read_xls_layouts(file.read_bytes())
        for metadata in book.sheets_metadata:
            if metadata.visible != SheetVisibleEnum.Visible or metadata.typ != SheetTypeEnum.WorkSheet:
                continue
            sheet = book.get_sheet_by_name(metadata.name, load_merged_cells=is_excel)
            if not sheet.start:
                continue
            layout = layouts.get(metadata.name) or SheetLayout()
            rows = _read_rows(sheet, layout, sheet.merged_cell_ranges if is_excel else layout.merged_ranges)
            hidden_columns = frozenset(column - sheet.start[1] for column in layout.hidden_columns)
            table = read_table(metadata.name, rows, overrides, hidden_columns)
            if layout.stray_cells:
                cause = tr(
                    t"cells far to the right of the table were left out, such as {layout.stray_cells[0]!r}"
                )
                table.notices.append(Notice(tr(t"sheet {metadata.name}"), cause))
            yield table
    except PasswordError as error:
        raise InputError(t"it is protected by a password; save a copy without one") from error
    except CalamineError as error:
        error_type = InputError if file.zip_member_names else UnknownFormatError
        raise error_type(t"it is not a workbook that can be read ({error})") from error


def split_batches(file: InputFile, options: ReadOptions) -> Iterator[Batch]:
    """Yield the rows of each sheet with a title column. Raise UnknownFormatError if no sheet has one."""
    skipped_tables, has_records = [], False
    for table in read_tables(file, options):
        if table.is_recognised:
            has_records = True
            yield from table.split_batches(options.source or "")
        else:
            skipped_tables.append(table)
    if not has_records:
        raise skipped_tables[0].create_refusal() if skipped_tables else UnknownFormatError(t"it is empty")
    for table in skipped_tables:
        yield create_batch(
            Notice(tr(t"sheet {table.sheet_name}"), tr(t"the sheet has no title column and was passed over"))
        )
