"""The formats that can be imported, and the detection of a file's format.

To add a format, write a module that satisfies `FormatReader`, and list it in `IMPORT_FORMATS`.
"""

from collections.abc import Iterator
from pathlib import PurePath
from typing import NamedTuple, Protocol

from pressmark.formats import aleph
from pressmark.formats.bibliography import (
    bibtex,
    csl_json,
    endnote,
    endnote_xml,
    medline,
    ris,
    web_of_science,
)
from pressmark.formats.fulltext.extraction import is_document, is_epub, is_pdf
from pressmark.formats.io.batches import Batch, UnknownFormatError
from pressmark.formats.io.input_file import InputFile
from pressmark.formats.io.options import ReadOptions
from pressmark.formats.jsonl import reader as json_reader
from pressmark.formats.marc import mrk
from pressmark.formats.marc import reader as marc_reader
from pressmark.formats.onix import reader as onix_reader
from pressmark.formats.tabular import delimited, workbook
from pressmark.formats.thesaurus import reader as thesaurus_reader
from pressmark.formats.xml import reader as xml_reader
from pressmark.i18n import tr_noop


class FormatReader(Protocol):
    """A module that reads one format. `bibliography.medline` is a short example."""

    def recognise_file(self, file: InputFile) -> bool:
        """Return whether `file` is in this format, from its `head` or `head_text` alone."""

    def split_batches(self, file: InputFile, options: ReadOptions) -> Iterator[Batch]:
        """Yield the records of `file` unparsed. Batches are pickled, and parsed in worker processes."""


class ImportFormat(NamedTuple):
    name: str
    reader: FormatReader
    suffixes: tuple[str, ...] = ()
    """They never decide the format. A file with one is refused, not passed over, if it cannot be read."""
    matches_prose: bool = False
    """Whether a text document may well hold something that the reader recognises."""


# The first format that recognises a file reads it, so a dialect of JSON or XML precedes the general reader.
IMPORT_FORMATS = (
    ImportFormat(tr_noop(t"Workbook"), workbook, (".xlsx", ".xls", ".ods")),
    ImportFormat("MARC", marc_reader, (".mrc", ".marc")),
    ImportFormat(tr_noop(t"MarcEdit text"), mrk, (".mrk",)),
    ImportFormat(tr_noop(t"Aleph sequential"), aleph, (".seq",)),
    ImportFormat("CSL-JSON", csl_json),
    ImportFormat("JSON", json_reader, (".jsonl",)),
    ImportFormat("RIS", ris, (".ris",)),
    ImportFormat("MEDLINE", medline, (".nbib",)),
    ImportFormat("Web of Science", web_of_science, (".ciw", ".isi")),
    ImportFormat("EndNote", endnote, (".enw",)),
    ImportFormat("EndNote XML", endnote_xml),
    ImportFormat("ONIX", onix_reader, (".onix", ".onx")),
    ImportFormat(tr_noop(t"Vocabulary"), thesaurus_reader, matches_prose=True),
    ImportFormat("XML", xml_reader),
    ImportFormat("BibTeX", bibtex, (".bib",), matches_prose=True),
    ImportFormat(tr_noop(t"CSV or TSV"), delimited, (".csv", ".tsv")),
)

_IS_DOCUMENT = t"it is a document, not a file of records"


def has_record_suffix(file_name: str) -> bool:
    """Return whether `file_name` ends, perhaps before ".gz" or the like, in the suffix of a format."""
    suffixes = PurePath(file_name.lower()).suffixes[-2:]
    return any(suffix in file_format.suffixes for file_format in IMPORT_FORMATS for suffix in suffixes)


def _may_be_prose(file: InputFile, file_format: ImportFormat) -> bool:
    file_name = PurePath(file.name.lower()).name
    if not is_document(file_name) or "synonym" in file_name:
        return False
    if file_format.reader is delimited:
        return not delimited.has_clear_headings(file)
    return file_format.matches_prose


def detect_format(file: InputFile, is_one_of_many: bool = False) -> ImportFormat:
    """Return the format of `file`. Raise UnknownFormatError if it is empty or a document.

    With `is_one_of_many`, as in a directory, a text file is a document unless it plainly holds records.
    """
    if is_pdf(file) or is_epub(file):
        raise UnknownFormatError(_IS_DOCUMENT)
    file_format = next((each for each in IMPORT_FORMATS if each.reader.recognise_file(file)), None)
    if not file_format:
        raise UnknownFormatError(t"it is empty")
    if is_one_of_many and _may_be_prose(file, file_format):
        raise UnknownFormatError(_IS_DOCUMENT)
    return file_format
