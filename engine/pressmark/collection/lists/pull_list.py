"""The copies to fetch from the shelves, grouped by location and in shelf order."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import NamedTuple, Unpack

from pressmark.catalogue.catalogue import Catalogue, QueryLike
from pressmark.collection.lists.notebook import read_items
from pressmark.collection.output.tables import (
    TABLE_SUFFIXES,
    Table,
    escape_text,
    format_html_document,
    format_html_table,
    get_output_suffix,
    iter_pdf_grids,
    omit_empty_columns,
    require_pdf_size,
    write_table,
)
from pressmark.collection.selection import RecordSummary, create_request
from pressmark.collection.shelves.copies import format_status, make_copy_sort_key
from pressmark.formats.io.options import PathLike
from pressmark.i18n import tr
from pressmark.records.copy_lists import list_copies
from pressmark.records.record import Copy
from pressmark.retrieval.request import SearchOptions
from pressmark.util.files import open_output_file
from pressmark.util.progress import ProgressCallback
lazy from pressmark.collection.output import pdf

MAX_PULL_LIST_RECORDS = 100_000
_HEADINGS = (
    t"Collection",
    t"Call number",
    t"Title",
    t"Author",
    t"Year",
    t"Barcode",
    t"Status",
    t"Note",
    t"Id",
)


class PullListRow(NamedTuple):
    record: RecordSummary
    copy: Copy
    note: str

    def list_cells(self) -> list[str]:
        """Return the cells that follow the location."""
        record, copy = self.record, self.copy
        shelving = copy.collection, f"{copy.call_number} {copy.volume}".strip()
        description = record.title, record.author, record.year
        return [*shelving, *description, copy.barcode, format_status(copy), self.note, record.id]


@dataclass(frozen=True, slots=True)
class PullList:
    title: str
    record_count: int
    groups: Mapping[str, Sequence[PullListRow]]
    """By location, in alphabetical order. The copies without one come last, under the empty string."""

    @property
    def caption(self) -> str:
        row_count = sum(map(len, self.groups.values()))
        return tr(t"{date.today()}. Records: {self.record_count:,}. Copies: {row_count:,}.")

    def to_table(self) -> Table:
        """Return one row for each copy."""
        rows = [
            (location, *row.list_cells(), row.record.source)
            for location, group in self.groups.items()
            for row in group
        ]
        keys = [(row.record.key,) for group in self.groups.values() for row in group]
        return Table(
            self.title, tuple(map(tr, (t"Location", *_HEADINGS, t"Source"))), rows, self.caption, keys
        )

    def _iter_checklists(self) -> Iterator[Table]:
        """Yield a table for each location, titled by it unless no copy has one, without empty columns."""
        for location, group in self.groups.items():
            table = omit_empty_columns(("", *map(tr, _HEADINGS)), [("☐", *row.list_cells()) for row in group])
            yield replace(table, title=location or tr(t"No location") * (len(self.groups) > 1))

    def to_html(self) -> str:
        """Return a document with a checklist for each location."""
        elements: list[str] = []
        for table in self._iter_checklists():
            heading = f"<h3>{escape_text(table.title)}</h3>" if table.title else ""
            elements += heading, format_html_table(table.headings, table.rows)
        return format_html_document(self.title, self.caption, elements)

    def _iter_pdf_blocks(self) -> Iterator[pdf.Block]:
        yield pdf.create_paragraph([pdf.Run(self.caption)])
        for table in self._iter_checklists():
            if table.title:
                yield pdf.create_heading(table.title, 2)
            yield from iter_pdf_grids(table)

    def write(self, path: PathLike, *, progress: ProgressCallback | None = None) -> None:
        """Write the checklists to a `path` that ends in .pdf or .html, and `to_table` to any other."""
        if (suffix := get_output_suffix(path, TABLE_SUFFIXES)) not in (".pdf", ".html"):
            write_table(self.to_table(), path, progress=progress)
            return
        with open_output_file(path) as file:
            if suffix == ".pdf":
                require_pdf_size(sum(map(len, self.groups.values())))
                pdf.write_pdf(file, self.title, self._iter_pdf_blocks(), progress)
            else:
                file.write(self.to_html().encode())


def create_pull_list(
    catalogue: Catalogue,
    query: QueryLike = "",
    *,
    list_name: str | None = None,
    title: str = "",
    progress: ProgressCallback | None = None,
    **options: Unpack[SearchOptions],
) -> PullList:
    """Return every copy of the matches of `query`, within the list `list_name` if given.

    A record without copies has one row. Raises InputError for more than `MAX_PULL_LIST_RECORDS` records.
    """
    items = read_items(catalogue, create_request(query, options), list_name, progress, MAX_PULL_LIST_RECORDS)
    groups: dict[str, list[PullListRow]] = defaultdict(list)
    for record, note in items:
        summary = RecordSummary.from_record(record)
        for copy in list_copies(record) or [
            Copy(collection="; ".join(record.collection), call_number=record.shelf_mark)
        ]:
            groups[copy.location].append(PullListRow(summary, copy, note))
    for rows in groups.values():
        rows.sort(
            key=lambda row: (row.copy.collection, not row.copy.call_number, make_copy_sort_key(row.copy))
        )
    locations = sorted(groups, key=lambda location: (not location, location.casefold()))
    title = title or (tr(t"Pull list: {list_name}") if list_name else tr(t"Pull list"))
    return PullList(title, len(items), {location: groups[location] for location in locations})
