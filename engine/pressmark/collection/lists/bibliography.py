"""A list or a search's results as citations with call numbers and notes."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import IO, NamedTuple, Unpack

lazy import docx
lazy from docx.shared import Pt
lazy from lxml import html

from pressmark.catalogue.catalogue import Catalogue, QueryLike
from pressmark.collection.lists.notebook import read_items
from pressmark.collection.output.tables import escape_text, format_html_document, get_output_suffix
from pressmark.collection.selection import RecordSummary, create_request
from pressmark.formats.citations.formatter import format_citations
from pressmark.formats.io.options import PathLike
from pressmark.i18n import tr
from pressmark.retrieval.request import SearchOptions
from pressmark.util.files import open_output_file
from pressmark.util.progress import FractionCallback, Progress, ProgressCallback, track_stage
lazy from pressmark.collection.output import pdf

BIBLIOGRAPHY_SUFFIXES = (".docx", ".pdf", ".html", ".txt")
MAX_BIBLIOGRAPHY_RECORDS = 20_000

_INDENT_POINTS = 24
_FONT_PROPERTIES = {"i": "italic", "b": "bold", "u": "underline", "sup": "superscript", "sub": "subscript"}
_NON_XML_CHARACTERS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class BibliographyEntry(NamedTuple):
    record: RecordSummary
    citation_html: str
    call_numbers: tuple[str, ...]
    note: str

    @property
    def citation(self) -> str:
        """The citation as plain text."""
        return "".join(_parse_fragment(self.citation_html).itertext())

    def list_annotations(self) -> list[str]:
        """Return the plain text paragraphs that follow the citation."""
        call_numbers = tr(t"Call number: {'; '.join(self.call_numbers)}") if self.call_numbers else ""
        return list(filter(None, (call_numbers, self.note)))

    def iter_runs(self) -> Iterator[pdf.Run]:
        """Yield the citation's text with its font properties, and each annotation on a line of its own."""
        yield from _iter_runs(_parse_fragment(self.citation_html), ())
        yield from (pdf.Run("\n" + _replace_non_xml(text)) for text in self.list_annotations())


@dataclass(frozen=True, slots=True)
class Bibliography:
    title: str
    entries: Sequence[BibliographyEntry]

    def to_text(self) -> str:
        """Return plain text with a blank line between entries."""
        blocks = ("\n".join((entry.citation, *entry.list_annotations())) for entry in self.entries)
        return "\n\n".join((self.title, *blocks)) + "\n"

    def to_html(self) -> str:
        """Return a complete HTML document, with hanging indents."""
        style = f"margin-left:{_INDENT_POINTS}px; text-indent:-{_INDENT_POINTS}px"
        paragraphs = (
            "<br>".join((entry.citation_html, *map(escape_text, entry.list_annotations())))
            for entry in self.entries
        )
        return format_html_document(self.title, "", (f'<p style="{style}">{text}</p>' for text in paragraphs))

    def write(self, path: PathLike, *, progress: ProgressCallback | None = None) -> None:
        """Write `path` atomically, in the format of its suffix, one of `BIBLIOGRAPHY_SUFFIXES`."""
        suffix = get_output_suffix(path, BIBLIOGRAPHY_SUFFIXES)
        with open_output_file(path) as file:
            if suffix == ".docx":
                self._write_docx(file, track_stage(progress, "Writing"))
            elif suffix == ".pdf":
                paragraphs = (
                    pdf.create_paragraph(entry.iter_runs(), _INDENT_POINTS) for entry in self.entries
                )
                pdf.write_pdf(file, self.title, paragraphs, progress)
            else:
                file.write((self.to_html() if suffix == ".html" else self.to_text()).encode())

    def _write_docx(self, file: IO[bytes], report_fraction: FractionCallback) -> None:
        document = docx.Document()
        # The library's template names the library as the author.
        document.core_properties.author = document.core_properties.comments = ""
        document.add_heading(_replace_non_xml(self.title), level=1)
        for index, entry in enumerate(self.entries):
            report_fraction(index / len(self.entries))
            paragraph = document.add_paragraph()
            paragraph.paragraph_format.left_indent = Pt(_INDENT_POINTS)
            paragraph.paragraph_format.first_line_indent = Pt(-_INDENT_POINTS)
            for run in entry.iter_runs():
                font = paragraph.add_run(run.text).font
                for name in run.properties:
                    setattr(font, name, True)
        document.save(file)


def _replace_non_xml(text: str) -> str:
    return _NON_XML_CHARACTERS.sub(" ", text)


def _parse_fragment(fragment: str) -> html.HtmlElement:
    return html.fragment_fromstring(_replace_non_xml(fragment), create_parent="p")


def _iter_runs(element: html.HtmlElement, properties: tuple[str, ...]) -> Iterator[pdf.Run]:
    """Yield the text of `element`, with its own font property and the outer `properties`."""
    own_property = (
        "small_caps" if "small-caps" in element.get("style", "") else _FONT_PROPERTIES.get(element.tag)
    )
    properties += (own_property,) if own_property else ()
    if element.text:
        yield pdf.Run(element.text, properties)
    for child in element:
        yield from _iter_runs(child, properties)
        if child.tail:
            yield pdf.Run(child.tail, properties)


def create_bibliography(
    catalogue: Catalogue,
    query: QueryLike = "",
    *,
    list_name: str | None = None,
    style: PathLike = "APA",
    title: str = "",
    progress: ProgressCallback | None = None,
    **options: Unpack[SearchOptions],
) -> Bibliography:
    """Return the matches of `query`, within the list `list_name` if given, in the citation style `style`.

    Raises InputError for an unknown style or list, or more than `MAX_BIBLIOGRAPHY_RECORDS` records.
    """
    items = read_items(catalogue, create_request(query, options), list_name, None, MAX_BIBLIOGRAPHY_RECORDS)
    entries = list[BibliographyEntry]()
    citations = format_citations((item.record for item in items), style, markup="html")
    for (record, note), citation in zip(items, citations, strict=True):
        if progress:
            progress(Progress("Formatting citations", len(entries) / len(items), len(entries)))
        call_numbers = record.call_number or record.classification[:1]
        entries.append(BibliographyEntry(RecordSummary.from_record(record), citation, call_numbers, note))
    return Bibliography(title or list_name or tr(t"Bibliography"), entries)
