"""Finds the header rows of a sheet: the first one, one that continues it, and any that start a new table."""

import re
from collections.abc import Sequence
from itertools import zip_longest

from pressmark.formats.mapping.access import PRIVATE_LABEL
from pressmark.formats.mapping.cells import clean_cell
from pressmark.formats.mapping.column_mapping import (
    ACCESS_FIELDS,
    STAFF,
    ColumnOverrides,
    get_known_headings,
    guess_field,
    map_headings,
    normalize_heading,
)
from pressmark.formats.mapping.dialects import detect_dialect
from pressmark.formats.tabular.columns import Columns

_MAX_KNOWN_HEADING_LENGTH = 50
_MAX_HEADINGS = 1000
_MAX_HEADER_LENGTH = 20_000
_NAME = re.compile(r"[^\W\d][\w.'’-]*(?:[,;&]? +[^\W\d][\w.'’-]*){1,7}")
_NUMERIC = re.compile(r"[-+]?[0-9][-0-9.,/: ]*")
# "Book" is far more often a type of material than a heading.
_TITLE_HEADINGS = frozenset(get_known_headings("title")) - {"book"}


def get_filled_cells(cells: Sequence[str]) -> list[str]:
    """Return those of `cells` that are not blank, stripped."""
    return list(filter(None, map(str.strip, filter(None, cells))))


def score_header(cells: Sequence[str], overrides: ColumnOverrides) -> int:
    """Return how many fields `cells` name, or 0 if they could not be the header of a list of works."""
    filled = get_filled_cells(cells)
    if len(filled) > _MAX_HEADINGS or sum(map(len, filled)) > _MAX_HEADER_LENGTH:
        return 0
    # Every text file in a directory of theses is tried as a table, so its sentences must cost little.
    short = [cell for cell in filled if overrides or len(cell) <= _MAX_KNOWN_HEADING_LENGTH]
    mapped = {**detect_dialect(short).fields, **overrides}
    fields = {mapped.get(normalize_heading(cell)) or guess_field(clean_cell(cell))[0] for cell in short}
    fields |= {STAFF} if len(short) < len(filled) else set()
    # Without a title column, an unknown heading is probably the title's.
    is_complete = fields & {"isbn", "abstract"} and (overrides or STAFF not in fields)
    return len(fields - {STAFF}) if "title" in fields or is_complete or {"id", "deleted"} <= fields else 0


def _is_data_row(rows: Sequence[list[str]], index: int, overrides: ColumnOverrides) -> bool:
    """Return whether the only title heading in `rows[index]` is "Book", and that is a type of material.

    It is if at most half of the row are headings, and an earlier row is as wide or another has it there too.
    """
    cells, width = rows[index], len(get_filled_cells(rows[index]))
    columns = [column for column, cell in enumerate(cells) if cell.strip().casefold() == "book"]
    if not columns or "book" in overrides or 2 * score_header(cells, overrides) > width:
        return False
    column = columns[0]
    if "title" in map_headings(cells[:column] + cells[column + 1 :], overrides):
        return False
    return any(len(get_filled_cells(row)) >= width for row in rows[:index]) or any(
        row != cells and row[column : column + 1] == [cells[column]] for row in rows
    )


def find_header(rows: Sequence[list[str]], overrides: ColumnOverrides) -> tuple[int, bool]:
    """Return the index of the first header among `rows` and True, or that of the widest row and False."""
    widths = [len(get_filled_cells(cells)) for cells in rows]
    # A lone "Title" further down is a word in some text, not a heading.
    scores = [
        score
        if (score := score_header(cells, overrides)) > 1 or not index or widths[index] == max(widths)
        else 0
        for index, cells in enumerate(rows)
    ]
    scores = [
        0 if score and _is_data_row(rows, index, overrides) else score for index, score in enumerate(scores)
    ]
    if not any(scores):
        return widths.index(max(widths)) if widths else 0, False
    best = scores.index(max(scores))
    # An earlier header with rows of its own starts a table too. "Title: Spring list" does not.
    earlier = (
        index
        for index in range(best - 1)
        if scores[index] and widths[index] > 1 and not get_filled_cells(rows[index])[0].endswith(":")
        if scores[index] > 1
        or widths[index] >= min(widths[best], 3)
        or (best - index > 2 and all(len(cell.split()) <= 2 for cell in rows[index]))
    )
    return next(earlier, best), True


class HeaderDetector:
    """Tells a further header from a row of data, quickly, in a table with known columns."""

    def __init__(self, columns: Columns, overrides: ColumnOverrides) -> None:
        self._overrides = overrides
        self._indexes = {heading.casefold(): index for index, heading in enumerate(columns.headings)}
        titles = {heading.casefold() for _, field, heading in columns.mapped_columns if field == "title"}
        self._titles = _TITLE_HEADINGS | titles - {"book"}
        self._words = self._titles | self._indexes.keys()

    def is_header(self, cells: list[str]) -> bool:
        texts = [cell.strip().casefold() for cell in cells if 0 < len(cell) <= _MAX_KNOWN_HEADING_LENGTH]
        if self._words.isdisjoint(texts):
            return False
        filled = get_filled_cells(cells)
        if len(filled) < min(len(self._indexes), 2):
            return False
        known = [text for text in texts if text in self._indexes]
        if len(known) == len(filled) == len(self._indexes):
            return True
        if any(_NUMERIC.fullmatch(text) for text in filled if text not in self._indexes):
            return False
        if not self._titles.isdisjoint(texts):
            return score_header(cells, self._overrides) > 0
        moved = (
            self._indexes.get(cell.strip().casefold(), index) != index for index, cell in enumerate(cells)
        )
        return len(known) > 1 and any(moved) and 2 * len(known) >= len(filled)


def find_private_groups(cells: list[str], width: int) -> frozenset[int]:
    """Return the indexes under a label such as "Internal" in `cells`, the row above a header of `width`."""
    indexes, is_private = set(), False
    for index, cell in enumerate(cells + [""] * (width - len(cells))):
        if cell.strip():
            # A label alone in the first column is the sheet's title.
            is_private = bool(PRIVATE_LABEL.search(cell)) and (index > 0 or len(get_filled_cells(cells)) > 1)
        if is_private:
            indexes.add(index)
    return frozenset(indexes)


def find_unmapped_name_column(columns: Columns, overrides: ColumnOverrides, sample: list[list[str]]) -> str:
    """Return the heading of an unrecognised column of names in a table without authors, or else ""."""
    if "author" in columns.field_set:
        return ""
    for index, (heading, field) in enumerate(zip(columns.headings, columns.fields, strict=True)):
        if (
            field == STAFF
            and normalize_heading(heading) not in overrides
            and not PRIVATE_LABEL.search(heading)
        ):
            cells = get_filled_cells([row[index] for row in sample if index < len(row)])
            name_count = sum(bool(_NAME.fullmatch(cell)) and cell == cell.title() for cell in cells)
            if 2 * name_count > len(cells):
                return heading
    return ""


def merge_subheader(header: list[str], cells: list[str], columns: Columns) -> list[str] | None:
    """Return `header` joined with `cells`, the row under it, or None if that row holds data.

    "Notes" over "Public" and "Staff" gives "Public Notes" and "Notes Staff".
    """
    pairs = [(upper.strip(), lower.strip()) for upper, lower in zip_longest(header, cells, fillvalue="")]
    subheadings = [(upper, lower) for upper, lower in pairs if lower and lower != upper]
    key_indexes = {index for index, field, _ in columns.mapped_columns if field in ("title", "id", "isbn")}
    if (
        "title" not in columns.field_set
        or any(pairs[index][1] not in ("", pairs[index][0]) for index in key_indexes)
        or any(
            _NUMERIC.fullmatch(lower) or len(lower) > _MAX_KNOWN_HEADING_LENGTH for _, lower in subheadings
        )
        or not any(
            not upper or PRIVATE_LABEL.search(lower) or guess_field(lower)[0] != STAFF
            for upper, lower in subheadings
            if guess_field(upper)[0] not in ACCESS_FIELDS
        )
    ):
        return None
    merged, group = [], ""
    for upper, lower in pairs:
        group = upper or group
        if not lower or lower == upper or guess_field(upper)[0] in ACCESS_FIELDS:
            merged.append(upper)
            continue
        candidates = [f"{group} {lower}", f"{lower} {group}"]
        # "Staff only" under "Notes" describes the notes, but "Hidden" under "Status" hides the record.
        is_flag = guess_field(lower)[0] in ACCESS_FIELDS
        if guess_field(group)[0] != "notes" if is_flag else not PRIVATE_LABEL.search(group):
            candidates.append(lower)
        merged.append(next((text for text in candidates if guess_field(text)[0] != STAFF), candidates[0]))
    return merged
