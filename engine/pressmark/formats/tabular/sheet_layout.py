"""What python-calamine does not report about a sheet: hidden rows and columns, and how numbers are shown."""

import io
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import IO

lazy import xlrd
lazy from lxml import etree
lazy from lxml.etree import _Element as Element

from pressmark.errors import InputError
from pressmark.formats.io import limits
from pressmark.formats.io.xml_elements import find_elements, get_local_name

type CellRange = tuple[tuple[int, int], tuple[int, int]]
"""The (row, column) of its first and last cell."""

_MAX_ROWS, _MAX_COLUMNS = 1_048_576, 16_384
_STRAY_COLUMN_GAP = 200
"""Cells beyond so many empty columns are no part of the table."""

_CELL = re.compile(
    rb'<(?:\w+:)?c (?=[^>]*?\br="([A-Z]{1,3})([0-9]{1,7})")(?:(?=[^>]*?\bs="([0-9]{1,6})"))?[^>/]*+>'
    rb"(?:(<(?:\w+:)?f\b[^>]*+>[^<]*+(?:</(?:\w+:)?f>)?\s*+(?:<(?:\w+:)?v\s*/>|<(?:\w+:)?v></(?:\w+:)?v>)?)\s*+(?=</))?"
)
_CELL_END = re.compile(rb"</(?:\w+:)?c>")
_ROW_OR_COLUMN = re.compile(rb"<(?:\w+:)?(row|col)(?=[\s/>])([^>]*+)>")
_IS_HIDDEN = re.compile(rb"""\b(?:hidden=["'](?:1|true)|(?:ht|width)=["']0(?:\.0+)?)["']""")
_POSITION = re.compile(rb"""\b(r|min|max)=["']([0-9]{1,7})""")
_PADDED_FORMAT = re.compile(r"(00+)(?:\.[0#]+)?")
_XLSB_SHEET = re.compile(r"xl/worksheets/[^/]+\.bin")
# A record's type and size, each with seven bits a byte.
_XLSB_RECORD_HEADER = re.compile(rb"([\x80-\xff]?[\x00-\x7f])([\x80-\xff]{0,3}[\x00-\x7f])")
_XLSB_ZERO_HEIGHT = 0x10
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_CALC = "{urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0}"


@dataclass(slots=True)
class SheetLayout:
    """Rows and columns are counted from 0."""

    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)
    padded_cells: defaultdict[int, dict[int, int]] = field(default_factory=lambda: defaultdict(dict))
    """By row and column, the number of digits that leading zeros fill a number out to."""
    error_cells: defaultdict[int, list[int]] = field(default_factory=lambda: defaultdict(list))
    """By row, the columns whose formula has no result."""
    merged_ranges: list[CellRange] = field(default_factory=list)
    """Only for OpenDocument. python-calamine reports the others."""
    stray_cells: list[str] = field(default_factory=list)
    """References such as "XFD3" of the cells that were removed."""


def _get_padding(number_format: str) -> int:
    """Return the number of whole digits that a format such as "00000" always shows, or 0."""
    match = _PADDED_FORMAT.fullmatch(re.sub(r'\\.|"[^"]*"|[- ]', "", number_format.partition(";")[0]))
    return len(match[1]) if match else 0


def _parse_part(archive: zipfile.ZipFile, name: str) -> Element:
    """Return the root of the XML member `name`, or an empty element if there is none."""
    if name not in archive.namelist():
        return etree.Element("_")
    return etree.fromstring(archive.read(name), etree.XMLParser(resolve_entities=False, no_network=True))


def _get_sheet_parts(archive: zipfile.ZipFile) -> dict[str, str]:
    """Return the member name of each sheet of an xlsx file."""
    targets = {
        link.get("Id"): link.get("Target", "") for link in _parse_part(archive, "xl/_rels/workbook.xml.rels")
    }
    members = {name.casefold(): name for name in archive.namelist()}
    parts = {}
    for sheet in find_elements(_parse_part(archive, "xl/workbook.xml"), "sheets/sheet"):
        target = next(
            (targets.get(str(value), "") for key, value in sheet.items() if str(key).endswith("}id")), ""
        )
        if member := members.get(("xl/" + target.removeprefix("/").removeprefix("xl/")).casefold()):
            parts[sheet.get("name", "")] = member
    return parts


def _get_style_paddings(archive: zipfile.ZipFile) -> dict[bytes, int]:
    """Return the result of `_get_padding` by style index, for the styles of an xlsx file that pad."""
    styles = _parse_part(archive, "xl/styles.xml")
    formats = find_elements(styles, "numFmts/numFmt")
    paddings = {element.get("numFmtId"): _get_padding(element.get("formatCode", "")) for element in formats}
    cell_styles = enumerate(find_elements(styles, "cellXfs/xf"))
    return {
        b"%d" % index: size for index, style in cell_styles if (size := paddings.get(style.get("numFmtId")))
    }


def _get_column_index(letters: bytes) -> int:
    return sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters))) - 1


def _find_hidden_lines(xml: bytes, layout: SheetLayout) -> None:
    row_number = 0
    for match in _ROW_OR_COLUMN.finditer(xml) if _IS_HIDDEN.search(xml) else ():
        position = {name: int(number) for name, number in _POSITION.findall(match[2])}
        if match[1] == b"row":
            row_number = position.get(b"r", row_number + 1)
            if _IS_HIDDEN.search(match[2]):
                layout.hidden_rows.add(row_number - 1)
        elif _IS_HIDDEN.search(match[2]):
            last = min(position.get(b"max", 0), _MAX_COLUMNS)
            layout.hidden_columns.update(range(position.get(b"min", 1) - 1, last))


def _remove_cells(xml: bytes, columns: set[bytes], layout: SheetLayout) -> bytes:
    """Return the sheet `xml` without its cells in `columns`, which are listed in `layout`."""
    parts, start = [], 0
    for cell in _CELL.finditer(xml):
        if cell[1] in columns and (end := _CELL_END.search(xml, cell.end())):
            parts.append(xml[start : cell.start()])
            start = end.end()
            layout.stray_cells.append((cell[1] + cell[2]).decode())
    return b"".join((*parts, xml[start:]))


def _scan_sheet(xml: bytes, paddings: dict[bytes, int], layout: SheetLayout) -> bytes | None:
    """Fill `layout` from the sheet `xml`. Return the XML without its stray cells, or None if it has none.

    python-calamine allocates every cell up to the furthest, filled or not.
    """
    _find_hidden_lines(xml, layout)
    last_rows: dict[bytes, bytes] = {}
    for cell in _CELL.finditer(xml):
        letters, row_number, style, formula = cell.groups()
        if len(row_number) >= len(last_rows.get(letters, b"")):
            last_rows[letters] = row_number
        if style in paddings:
            layout.padded_cells[int(row_number) - 1][_get_column_index(letters)] = paddings[style]
        # A formula of type "str" has been calculated, and its result may well be empty.
        if formula and b't="str"' not in cell[0]:
            layout.error_cells[int(row_number) - 1].append(_get_column_index(letters))
    width, stray_columns = 0, set()
    for letters in sorted(last_rows, key=_get_column_index):
        if width and _get_column_index(letters) > width + _STRAY_COLUMN_GAP:
            stray_columns.add(letters)
            del last_rows[letters]
        else:
            width = _get_column_index(letters) + 1
    if width * max(map(int, last_rows.values()), default=0) > limits.WORKBOOK_CELLS:
        raise InputError(t"a sheet of it spans more than the limit of {limits.WORKBOOK_CELLS:,} cells")
    return _remove_cells(xml, stray_columns, layout) if stray_columns else None


def read_xlsx_layouts(archive: zipfile.ZipFile) -> tuple[dict[str, SheetLayout], IO[bytes] | None]:
    """Return the layout of each sheet by name, and a copy of the file without stray cells if it has any."""
    layouts, replacements, paddings = {}, {}, _get_style_paddings(archive)
    for sheet_name, member in _get_sheet_parts(archive).items():
        layouts[sheet_name] = SheetLayout()
        if xml := _scan_sheet(archive.read(member), paddings, layouts[sheet_name]):
            replacements[member] = xml
    if not replacements:
        return layouts, None
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as copy:
        for member in dict.fromkeys(archive.namelist()):
            copy.writestr(member, replacements.get(member) or archive.read(member))
    return layouts, content


def _iterate_ods_cells(row: Element) -> Iterator[tuple[range, Element]]:
    """Yield each cell element of `row` with the columns that it is repeated over."""
    column = 0
    for cell in row.iterchildren(f"{_TABLE}table-cell", f"{_TABLE}covered-table-cell"):
        count = int(cell.get(f"{_TABLE}number-columns-repeated", 1))
        yield range(column, min(column + count, _MAX_COLUMNS)), cell
        column += count


def _scan_ods_row(row: Element, indexes: range, layout: SheetLayout) -> None:
    for columns, cell in _iterate_ods_cells(row):
        if (height := int(cell.get(f"{_TABLE}number-rows-spanned", 1))) > 1:
            first_row, column = indexes.start, columns.start
            layout.merged_ranges.append(((first_row, column), (first_row + height - 1, column)))
        if not len(cell):
            continue
        if cell.get(f"{_CALC}value-type") == "error":
            for index in indexes:
                layout.error_cells[index] += columns
        elif cell.get(f"{_OFFICE}value-type") == "float" and (
            digits := re.match("0[0-9]+", cell[0].text or "")
        ):
            for index in indexes:
                layout.padded_cells[index] |= dict.fromkeys(columns, len(digits[0]))


def read_ods_layouts(content: IO[bytes]) -> dict[str, SheetLayout]:
    """Return the layout of each sheet by name, from `content`, the content.xml of an OpenDocument file."""
    layouts, layout, counts = {}, SheetLayout(), {"row": 0, "column": 0}
    tags = (f"{_TABLE}table", f"{_TABLE}table-row", f"{_TABLE}table-column")
    for _, element in etree.iterparse(content, tag=tags, resolve_entities=False, no_network=True):
        kind = get_local_name(element).removeprefix("table-")
        if kind == "table":
            layouts[element.get(f"{_TABLE}name", "")] = layout
            layout, counts = SheetLayout(), {"row": 0, "column": 0}
            continue
        start = counts[kind]
        counts[kind] += int(element.get(f"{_TABLE}number-{kind}s-repeated", 1))
        indexes = range(start, min(counts[kind], _MAX_ROWS if kind == "row" else _MAX_COLUMNS))
        if element.get(f"{_TABLE}visibility", "visible") != "visible":
            (layout.hidden_rows if kind == "row" else layout.hidden_columns).update(indexes)
        _scan_ods_row(element, indexes, layout)
        element.clear()
    return layouts


def read_xls_layouts(content: bytes) -> dict[str, SheetLayout]:
    """Return the layout of each sheet by name, from `content`, an Excel 97-2003 file."""
    try:
        book = xlrd.open_workbook(
            file_contents=content, formatting_info=True, ragged_rows=True, logfile=io.StringIO(),
            ignore_workbook_corruption=True,
        )  # fmt: skip
    except Exception as error:  # xlrd reports damage with any type of exception.
        raise InputError(t"its hidden rows cannot be read ({error}); save it as .xlsx") from error
    formats = (book.format_map.get(style.format_key) for style in book.xf_list)
    paddings = [
        _get_padding(number_format.format_str or "") if number_format else 0 for number_format in formats
    ]
    layouts = {}
    for sheet in book.sheets():
        layout = layouts[sheet.name] = SheetLayout(
            {index for index, row in sheet.rowinfo_map.items() if row.hidden},
            {index for index, column in sheet.colinfo_map.items() if column.hidden},
        )
        for index in range(sheet.nrows) if any(paddings) else ():
            cells = enumerate(sheet.row(index))
            layout.padded_cells[index] = {
                column: size
                for column, cell in cells
                if cell.ctype == xlrd.XL_CELL_NUMBER and (size := paddings[cell.xf_index])
            }
    return layouts


def check_xlsb_rows(archive: zipfile.ZipFile) -> None:
    """Raise InputError if a sheet of the binary workbook `archive` has a hidden row ([MS-XLSB] BrtRowHdr)."""
    for name in filter(_XLSB_SHEET.fullmatch, archive.namelist()):
        data, offset = archive.read(name), 0
        while header := _XLSB_RECORD_HEADER.match(data, offset):
            offset = header.end() + sum((byte & 0x7F) << 7 * index for index, byte in enumerate(header[2]))
            if header[1] == b"\0" and any(
                byte & _XLSB_ZERO_HEIGHT for byte in data[header.end() + 11 : header.end() + 12]
            ):
                raise InputError(t"it is a binary workbook (.xlsb) with hidden rows; save it as .xlsx")
