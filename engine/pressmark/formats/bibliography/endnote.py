"""EndNote's tagged export (.enw), and the Refer format that it extends. Its fields are those of RIS."""

import re
from collections.abc import Callable, Iterator
from functools import partial

from pressmark.formats.bibliography.builder import ReferenceBuilder, invert_mapping, split_tags
from pressmark.formats.bibliography.ris import TaggedValue, add_tagged_values
from pressmark.formats.io.batches import Batch, batch_records, split_tagged_records
from pressmark.formats.io.input_file import InputFile
from pressmark.formats.io.options import ReadOptions
from pressmark.records.parse_results import ParseResult

FORMAT = "endnote"

TYPE_CODES = {
    "Generic": "GEN", "Edited Book": "EDBOOK", "Electronic Article": "JOUR",
    "Electronic Book Section": "CHAP", "Conference Proceedings": "CPAPER", "Audiovisual Material": "VIDEO",
    "Film or Broadcast": "VIDEO", "Government Document": "GOVDOC", "Unpublished Work": "MANSCPT",
    "Encyclopedia": "ENCYC", "Dictionary": "DICT", "Classical Work": "CLSWK", "Ancient Text": "ANCIENT",
    "Pamphlet": "PAMP", "Catalog": "CTLG", "Blog": "BLOG", "Electronic Source": "ELEC",
    "Online Multimedia": "MULTI", "Online Database": "DBASE", "Aggregated Database": "AGGR",
    "Standard": "STAND", "Music": "MUSIC",
}  # fmt: skip
"""The RIS code of each reference type whose name is not already that of a type."""

_TAG = re.compile(r"^[ \t]*(%[^\s%a-z])(?:[ \t\xa0]|$)", re.MULTILINE)
_TYPE_LINE = re.compile(r"[ \t]*%0[ \t\xa0]")
# The allowlist. Any other tag, such as %Z (notes) and %< (research notes), is for staff.
_RIS_TAGS = invert_mapping({
    "TY": "%0", "AU": "%A", "A2": "%E", "A3": "%Y", "A4": "%?", "TI": "%T", "T2": "%B", "JF": "%J",
    "T3": "%S", "ST": "%!", "TT": "%Q", "CY": "%C", "PB": "%I", "VL": "%V", "IS": "%N", "SP": "%P",
    "ET": "%7", "PY": "%D", "DA": "%8", "SN": "%@", "DO": "%R", "AN": "%M", "CN": "%L", "KW": "%K",
    "AB": "%X", "UR": "%U", "LA": "%G", "L1": "%>",
})  # fmt: skip


def recognise_file(file: InputFile) -> bool:
    """Whether it begins with tags, has a title tag, and is not BibTeX, whose comments look like tags."""
    head_text = file.head_text[:20_000]
    first_lines = "\n".join(head_text.lstrip().split("\n", 5)[:5])
    tags = set(_TAG.findall(head_text))
    has_entry = re.search(r"^@\w+\{", head_text, re.MULTILINE)
    return bool(_TAG.search(first_lines)) and "%T" in tags and len(tags) > 1 and not has_entry


def _parse_record(source: str, location: str, text: str) -> ParseResult:
    fields = list(split_tags(_TAG, text))
    tags = {tag for tag, _ in fields}
    ris_tags = _RIS_TAGS
    if "%0" not in tags:
        # Refer has no type, and its %Q is a corporate author.
        ris_tags = _RIS_TAGS | {"%Q": "AU"}
        fields.append(("%0", "Journal Article" if "%J" in tags else "Book Section" if "%B" in tags else ""))
    builder = ReferenceBuilder(FORMAT)
    values = [
        TaggedValue(
            ris_tags.get(tag, ""), TYPE_CODES.get(value.strip(), value) if tag == "%0" else value, tag
        )
        for tag, value in fields
    ]
    add_tagged_values(builder, values)
    return builder.build_entry(location, source, text.strip())


def parse_original(original: bytes, source: str) -> ParseResult:
    """Return the entry for the stored `original` of a tagged record. Raise InputError if it gives none."""
    return _parse_record(source, "original", original.decode())


def _create_refer_splitter() -> Callable[[str], bool]:
    """Return a test, to call on each line in turn, for the first tagged line after a blank one."""
    follows_blank_line = True

    def is_first_line(line: str) -> bool:
        nonlocal follows_blank_line
        if not _TAG.match(line):
            follows_blank_line = follows_blank_line or not line.strip()
            return False
        is_first, follows_blank_line = follows_blank_line, False
        return is_first

    return is_first_line


def split_batches(file: InputFile, options: ReadOptions) -> Iterator[Batch]:
    """Where records begin with their type, a blank line is part of an abstract or a note."""
    first_tag = _TAG.search(file.head_text)
    is_first_line = _TYPE_LINE.match if first_tag and first_tag[1] == "%0" else _create_refer_splitter()
    records = split_tagged_records(file.text, is_first_line)
    return batch_records(partial(_parse_record, options.source or ""), records, len)
