"""Aleph sequential: MARC with one field to a line, each after its record's nine-digit system number."""

import re
from collections.abc import Callable, Iterator

from pressmark.errors import InputError
from pressmark.formats.io.batches import Batch, split_tagged_records
from pressmark.formats.io.input_file import InputFile
from pressmark.formats.io.options import ReadOptions
from pressmark.formats.marc.iso2709 import SUBFIELD, Marc
from pressmark.formats.marc.mapper import Mapper, PendingMarc, prepare_fields

# System number, tag, two indicators, script code and content.
_LINE = re.compile(r"^[ \t]*([0-9]{9}) ([0-9A-Z]{3})(..) [A-Z0-9](?: (.*)|$)", re.MULTILINE)
# Aleph splits a field of over 2,000 bytes: $$9^ continues a subfield, and $$9^^ repeats its code.
_CONTINUATION = re.compile(r"\$\$9\^(?:(\^\$\$.)|(?=\$\$))")
_NONFILING_MARKS = re.compile(r"<<([^<>]*)>>")
_TYPE_AND_LEVEL = {
    "SE": "as",
    "MP": "em",
    "MU": "jm",
    "VM": "gm",
    "CF": "mm",
    "MX": "pc",
    "AU": "z ",
    "HO": "x ",
}


def recognise_file(file: InputFile) -> bool:
    return len(_LINE.findall(file.head_text, 0, 1000)) > 1


def _read_fields(text: str) -> list[tuple[str, str, str]]:
    """Return each (tag, indicators, content) of the record `text`, with split fields joined."""
    fields: list[tuple[str, str, str]] = []
    for line in filter(str.strip, text.replace("\xa0", " ").split("\n")):
        if not (match := _LINE.match(line)):
            # Joined to the field above, a private or suppressing field would be missed.
            raise InputError(t"a line does not begin with a system number and a tag: {line[:20]!r}")
        tag, indicators, content = match[2], match[3], match[4] or ""
        if (continuation := _CONTINUATION.match(content)) and fields and fields[-1][0] == tag:
            separator = " " if continuation[1] else ""
            content = fields.pop()[2].removesuffix("^") + separator + content[continuation.end() :]
        fields.append((tag, indicators, content))
    return fields


def _convert_field(tag: str, indicators: str, content: str) -> str:
    if "$$" not in content and (tag < "010" or not tag.isdecimal()):
        return content.replace("^", " ")
    subfields = _NONFILING_MARKS.sub(r"\1", content if content.startswith("$$") else f"$$a{content}")
    return re.sub("[-^]", " ", indicators) + re.sub(r"\$\$(?!\$)", SUBFIELD, subfields.rstrip())


def _parse_record(location: str, text: str) -> PendingMarc:
    fields = [(field[0], _convert_field(*field)) for field in _read_fields(text)]
    first_fields = dict(reversed(fields))
    type_and_level = _TYPE_AND_LEVEL.get(first_fields.get("FMT", "").strip(), "am")
    leader = first_fields.get("LDR", f"00000n{type_and_level} a2200000   4500").replace("-", " ").ljust(24)
    if "M2.0" in leader:
        raise InputError(t"it is MAB2, and only MARC is read from Aleph sequential files")
    if any(tag == "DEL" or (tag == "STA" and "DELETED" in field.upper()) for tag, field in fields):
        leader = f"{leader[:5]}d{leader[6:]}"
    if "001" not in first_fields:
        fields.insert(0, ("001", text.lstrip()[:9]))
    marc_fields = [(tag, field) for tag, field in fields if tag not in ("FMT", "LDR")]
    return prepare_fields(location, Marc.from_pairs(leader[:24], marc_fields))


def _create_splitter() -> Callable[[str], bool]:
    """Return a test, to call on each line in turn, for the first line of a record.

    Files made for loading give every record the same number, so a second FMT or LDR also begins one.
    """
    system_number, seen_tags = "", set[str]()

    def is_first_line(line: str) -> bool:
        nonlocal system_number
        if not (match := _LINE.match(line)):
            return False
        is_first = match[1] != system_number or (match[2] in ("FMT", "LDR") and match[2] in seen_tags)
        if is_first:
            system_number = match[1]
            seen_tags.clear()
        seen_tags.add(match[2])
        return is_first

    return is_first_line


def split_batches(file: InputFile, options: ReadOptions) -> Iterator[Batch]:
    records = split_tagged_records(file.text, _create_splitter())
    return Mapper.from_options(options).batch_records(_parse_record, records, len)
