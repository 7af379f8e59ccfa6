"""A plain MARC mapping, of the kind that one would write to feed pymarc's records to a search engine.

It is apart from Pressmark's own mapping, so that grown records stay the same when that one changes.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

Row = dict[str, Any]

_SUBFIELDS = {
    "245": ("title", "abnp"),
    **dict.fromkeys(("100", "110", "111", "700", "710", "711"), ("author", "abcq")),
    **dict.fromkeys(("600", "610", "611", "630", "650", "651"), ("subject", "abtvxyz")),
    **dict.fromkeys(("440", "490", "830"), ("series", "a")),
    "520": ("abstract", "ab"),
    **dict.fromkeys(("500", "502", "504", "505"), ("notes", "at")),
    **dict.fromkeys(("260", "264"), ("publisher", "b")),
    **dict.fromkeys(("050", "082", "086", "090"), ("call_number", "ab")),
    **dict.fromkeys(("852", "952"), ("collection", "b")),
}
_TYPE_BY_LEADER = {
    "Book": "at",
    "Map": "ef",
    "Score": "cd",
    "Sound recording": "ij",
    "Video": "g",
    "Picture": "k",
    "Computer file": "m",
}
_TYPES = {code: name for name, codes in _TYPE_BY_LEADER.items() for code in codes}


def read_records(path: Path, library: ModuleType) -> Iterator[Any]:
    """Each readable record of a binary MARC file, by `library`: pymarc or its twin rmarc."""
    with path.open("rb") as file:
        for record in library.MARCReader(file, utf8_handling="replace", hide_utf8_warnings=True):
            if record is not None:
                yield record


def read_rows(path: Path, library: ModuleType) -> Iterator[Row]:
    return map(to_row, read_records(path, library))


def to_row(record: Any) -> Row:
    row: Row = {}
    identifier = fixed = sudoc = ""
    for field in record.fields:
        if field.tag in _SUBFIELDS:
            name, codes = _SUBFIELDS[field.tag]
            separator = " -- " if name == "subject" else " "
            text = separator.join(field.get_subfields(*codes)).rstrip(" ,.:;/")
            if text and text not in row.setdefault(name, []):
                row[name].append(text)
            if field.tag == "086":
                sudoc = text
        elif field.tag == "001":
            identifier = field.data
        elif field.tag == "008":
            fixed = field.data

    leader = str(record.leader)
    row["id"] = identifier
    row["title"] = " ".join(row.get("title", ()))
    row["type"] = "Serial" if leader[7] in "is" else _TYPES.get(leader[6], "Other")
    row["language"] = fixed[35:38] if re.fullmatch("[a-z]{3}", fixed[35:38]) else "und"
    row["collection"] = (row.get("collection") or [_derive_collection(sudoc, row.get("call_number"))])[0]
    if re.fullmatch("(1[4-9]|20)[0-9]{2}", fixed[7:11]):
        row["year"] = int(fixed[7:11])
    return row


def _derive_collection(sudoc: str, call_numbers: list[str] | None) -> str:
    """A stand-in for a collection: the SuDoc agency's letters, or else the call number's first character."""
    if agency := re.match("[A-Z]+", sudoc):
        return f"Agency {agency[0]}"
    return f"Class {call_numbers[0][0].upper()}" if call_numbers else "General"
