"""EndNote's XML export, which Mendeley, Zotero and Bookends also write. Its fields are those of RIS."""

import re
from collections.abc import Iterator
from functools import partial

lazy from lxml.etree import _Element as Element

from pressmark.formats.bibliography.builder import ReferenceBuilder, invert_mapping
from pressmark.formats.bibliography.endnote import TYPE_CODES
from pressmark.formats.bibliography.ris import TaggedValue, add_tagged_values
from pressmark.formats.io.batches import Batch, batch_records
from pressmark.formats.io.input_file import InputFile
from pressmark.formats.io.options import ReadOptions
from pressmark.formats.io.xml_elements import get_local_name, parse_fragment, split_elements
from pressmark.records.parse_results import ParseResult

FORMAT = "endnote-xml"

_RECORD = re.compile(
    r"<record(?:\s[^<>]*)?>\s*<(?:database|source-app|rec-number|foreign-keys|ref-type|contributors|titles)[\s>]"
)
# The allowlist, by the name of an element or of the list that it is in. Any other is for staff.
_RIS_TAGS = invert_mapping({
    "AU": "authors", "A2": "secondary-authors", "A3": "tertiary-authors", "A4": "subsidiary-authors",
    "TI": "title", "T2": "secondary-title", "T3": "tertiary-title", "JO": "full-title abbr-1 abbr-2 abbr-3",
    "J2": "alt-title", "ST": "short-title", "TT": "translated-title", "CY": "pub-location", "PB": "publisher",
    "VL": "volume", "IS": "number issue", "SP": "pages", "ET": "edition", "PY": "year", "DA": "pub-dates",
    "SN": "isbn", "DO": "electronic-resource-num", "AN": "accession-num", "CN": "call-num", "KW": "keywords",
    "AB": "abstract", "UR": "related-urls web-urls", "L1": "pdf-urls text-urls", "LA": "language",
})  # fmt: skip
_LIST_ITEMS = ("author", "keyword", "url", "date")
_TYPE_NUMBERS = {
    "2": "ART", "3": "VIDEO", "5": "CHAP", "6": "BOOK", "9": "COMP", "10": "CPAPER", "12": "ELEC",
    "17": "JOUR", "19": "JOUR", "20": "MAP", "21": "VIDEO", "23": "JOUR", "25": "PAT", "27": "RPRT",
    "28": "EDBOOK", "32": "THES", "34": "MANSCPT", "36": "MANSCPT", "43": "JOUR", "44": "EBOOK",
    "46": "GOVDOC", "47": "CPAPER", "59": "DATA", "60": "CHAP",
}  # fmt: skip


def recognise_file(file: InputFile) -> bool:
    return file.head_text.lstrip().startswith("<") and bool(_RECORD.search(file.head_text, 0, 5000))


def _list_values(parent: Element) -> Iterator[TaggedValue]:
    """Yield a value for each innermost element under `parent`. A `style` element only formats its text."""
    for element in parent.iterchildren("{*}*"):
        name = get_local_name(element)
        text = "".join(map(str, element.itertext()))
        if name == "ref-type":
            type_name = element.get("name")
            code = TYPE_CODES.get(type_name, type_name) if type_name else _TYPE_NUMBERS.get(text.strip(), "")
            yield TaggedValue("TY", code, name)
        elif any(get_local_name(child) != "style" for child in element) and name not in ("title", "abstract"):
            yield from _list_values(element)
        else:
            label = get_local_name(parent) if name in _LIST_ITEMS else name
            yield TaggedValue(_RIS_TAGS.get(label, ""), text, label)


def _parse_record(source: str, location: str, text: str) -> ParseResult:
    builder = ReferenceBuilder(FORMAT)
    add_tagged_values(builder, list(_list_values(parse_fragment(text))))
    return builder.build_entry(location, source, text, is_original_public=False)


def parse_original(original: bytes, source: str) -> ParseResult:
    """Return the entry for a stored `record` element. Raise InputError if it gives none."""
    return _parse_record(source, "original", original.decode())


def split_batches(file: InputFile, options: ReadOptions) -> Iterator[Batch]:
    return batch_records(
        partial(_parse_record, options.source or ""), split_elements(file.text, "record"), len
    )
