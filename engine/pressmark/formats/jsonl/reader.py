"""JSON Lines and lists of objects: Pressmark's own keys, BEIR corpora, LibraryThing and MARC-in-JSON."""

import base64
import json
import re
from collections.abc import Iterator
from functools import lru_cache, partial
from typing import IO, Any

import msgspec

from pressmark.errors import InputError
from pressmark.formats.io.batches import BATCH_BYTES, Batch, read_counted_blocks
from pressmark.formats.io.input_file import InputFile
from pressmark.formats.io.limits import check_record_size
from pressmark.formats.io.options import ReadOptions
from pressmark.formats.jsonl import librarything
from pressmark.formats.mapping.cells import NAME_FIELDS, create_contributor
from pressmark.formats.mapping.column_mapping import (
    IGNORE,
    STAFF,
    get_column_overrides,
    map_headings,
    normalize_heading,
)
from pressmark.formats.mapping.dialects import Dialect, detect_dialect
from pressmark.formats.mapping.normalization import clean_text, strip_zero_fraction
from pressmark.formats.mapping.record_builder import FieldValues, build_entry, build_record
from pressmark.formats.mapping.round_trip import apply_round_trip_data
from pressmark.formats.marc import marc_json
from pressmark.formats.marc.mapper import Mapper, PendingMarc, prepare_fields
from pressmark.i18n import create_formatter, tr
from pressmark.records.names import Contributor
from pressmark.records.parse_results import ParseResult, StoredRecord
from pressmark.records.record import Record
from pressmark.records.redaction import create_parsed_record

FORMAT = "jsonl"
ROUND_TRIP_KEY = "pressmark"
MARC_ORIGINAL_KEY = "pressmark_marc"

type _Overrides = tuple[tuple[str, str], ...]
"""The items of a `ColumnOverrides`, which a cache can hash."""

_OBJECT_LINE = re.compile(r'^\ufeff?\{\s*".*\}[ \t,]*$', re.MULTILINE)
# A list may be wrapped in an object after counts and the like.
_WRAPPER_KEY = r"(?i:count|total|num_?found|start|offset|limit|page|status|version)\w*"
_SCALAR_MEMBER = rf'"{_WRAPPER_KEY}"\s*:\s*(?:"[^"\\]*+"|[-\w.]++)\s*,\s*'
_WRAPPER = rf'\{{\s*(?:{_SCALAR_MEMBER})*+"(?:records|items|data|docs|books|results)"\s*:\s*'
# LibraryThing, like pandas, writes a list as an object that holds each record under its number.
_NUMBERED_LIST = r'\{(?=\s*"[0-9]{1,20}"\s*:\s*\{)'
_LIST_START = re.compile(
    rf"(?:\s*+(?://|```).*+\n){{0,9}}+\s*+(?:(?:{_WRAPPER})?\[(?=\s*[{{\]])|{_NUMBERED_LIST})"
)
_OBJECT_START = re.compile(r'\s*\{\s*"')
_MEMBER_GAP = re.compile(r'[\s,\ufeff]*(?:"[0-9]+"\s*:\s*)?')
_decode = msgspec.json.Decoder().decode


def recognise_file(file: InputFile) -> bool:
    """Whether `file` starts with a JSON object or a list of them, or has one on its first three lines."""
    head = file.head_text
    first_lines = "\n".join(head.split("\n", 3)[:3])
    return bool(_LIST_START.match(head) or _OBJECT_START.match(head) or _OBJECT_LINE.search(first_lines))


def _format_value(value: object) -> str:
    if isinstance(value, str):
        return clean_text(value)
    if isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False) if value else ""
    return "" if value is None else strip_zero_fraction(json.dumps(value))


@lru_cache(maxsize=1024)
def _map_keys(keys: tuple[str, ...], overrides: _Overrides) -> tuple[list[str], Dialect]:
    dialect = detect_dialect(keys)
    return map_headings(list(keys), {**dialect.fields, **dict(overrides)}), dialect


def _read_contributor(key: str, field: str, person: object) -> Contributor:
    """Return the contributor for a name, or an object with `role` and `name`, or `family` and `given`."""
    parts = (
        {normalize_heading(part): _format_value(text) for part, text in person.items()}
        if isinstance(person, dict)
        else {"name": _format_value(person)}
    )
    family = parts.get("family") or parts.get("lastname") or parts.get("surname")
    given = parts.get("given") or parts.get("firstname") or parts.get("forename")
    if not (name := parts.get("name") or parts.get("literal") or ", ".join(filter(None, (family, given)))):
        raise InputError(t"{key!r} holds an object with no name")
    return create_contributor(name, parts.get("role") or ("" if field == "author" else field))


def read_values(document: dict[str, Any], overrides: _Overrides = ()) -> FieldValues:
    """Return the values of the object `document`. Raise InputError if a public field holds an object."""
    values: FieldValues = {}
    fields, dialect = _map_keys(tuple(document), overrides)
    for field, (key, value) in zip(fields, document.items(), strict=True):
        texts: list[Any]
        if type(value) is str:
            texts = [text] if (text := clean_text(value)) else []
        elif type(value) is list:
            texts = [
                text
                for item in value
                if (text := clean_text(item) if type(item) is str else _format_value(item))
            ]
            if field == "fulltext":
                # A blank page still has its number.
                texts = list(map(_format_value, value)) if texts else []
            elif field == "citations":
                field = "cites"
        else:
            texts = [text] if (text := str(value) if type(value) is int else _format_value(value)) else []
        if not texts and field == "shown":
            texts = ["no"]
        if not texts or field == IGNORE:
            continue
        if field in (STAFF, "role"):
            field, texts = STAFF, [(key, "; ".join(texts))]
        elif type(value) is dict or (type(value) is list and dict in map(type, value)):
            if field not in NAME_FIELDS:
                raise InputError(
                    t"{key!r} holds an object, where a string, a number or a list of them belongs"
                )
            people = value if type(value) is list else [value]
            field, texts = "credits", [_read_contributor(key, field, person) for person in people if person]
        if field in values:
            values[field] += texts
        else:
            values[field] = texts
    if dialect.adjust_values:
        cells = {
            normalize_heading(key): value[0] if type(value) is list and len(value) == 1 else value
            for key, value in document.items()
        }
        dialect.adjust_values(values, {key: cell for key, cell in cells.items() if type(cell) is str})
    return values


def build_plain_record(document: dict[str, Any]) -> Record:
    """Return the record that the ordinary keys of an exported `document` describe."""
    return build_record(read_values(document), "", FORMAT)[0]


def _restore_export(mapper: Mapper, location: str, document: dict[str, Any]) -> ParseResult | PendingMarc:
    data, original = document.pop(ROUND_TRIP_KEY), document.pop(MARC_ORIGINAL_KEY, "")
    stored = apply_round_trip_data(build_plain_record(document), data)
    if not original:
        record = msgspec.structs.replace(stored.record, source=mapper.source or stored.record.source)
        return create_parsed_record(location, StoredRecord(record, stored.original))
    try:
        raw = base64.b64decode(original, validate=True)
    except (ValueError, TypeError) as error:
        raise InputError(t"{MARC_ORIGINAL_KEY!r} is damaged: {error}") from error
    return mapper.prepare_stored(location, stored, raw)


def _decode_leniently(text: str) -> Any:
    """Decode what Python and pandas write: NaN for no value, and half a surrogate pair for a cut emoji."""
    try:
        document = json.loads(text.strip("\ufeff,\x1a \t"), strict=False, parse_constant=lambda _: None)
        return _decode(json.dumps(document, ensure_ascii=False).encode(errors="replace"))
    except RecursionError as error:
        raise InputError(t"its JSON nests too deeply") from error
    except json.JSONDecodeError as error:
        raise InputError(t"it is not valid JSON: {error.msg} at character {error.pos + 1}") from error
    except ValueError as error:
        raise InputError(t"it is not valid JSON: {error}") from error


def decode_json(text: str) -> dict[str, Any]:
    """Return the JSON object in `text`. Raise InputError if it is invalid or not an object."""
    try:
        document = _decode(text)
    except ValueError, RecursionError:
        document = _decode_leniently(text)
    if type(document) is not dict:
        raise InputError(t"it is JSON, but not an object in braces")
    return document


def _parse_record(
    mapper: Mapper, overrides: _Overrides, location: str, text: str
) -> ParseResult | PendingMarc:
    document = decode_json(text)
    if marc_json.is_marc_json(document):
        return prepare_fields(location, marc_json.parse_marc_json(document))
    if type(document.get(ROUND_TRIP_KEY)) is dict:
        return _restore_export(mapper, location, document)
    if type(document.get("metadata")) is dict:
        metadata = document.pop("metadata")
        document |= {key: value for key, value in metadata.items() if key not in document}
    if "books_id" in document:
        values = read_values(librarything.flatten_book(document), overrides)
        values["credits"] = librarything.read_contributors(document)
    else:
        values = read_values(document, overrides)
    if "_id" in document and "text" in document:
        # A test collection's empty documents still count in it.
        values.setdefault("notes", [])
    return build_entry(location, values, mapper.source, FORMAT)


def _parse_lines(
    mapper: Mapper, overrides: _Overrides, block: str, first_number: int
) -> Iterator[ParseResult]:
    lines = enumerate(block.split("\n"), first_number)
    format_location = create_formatter(t"line {0}")
    records = ((format_location(number), line) for number, line in lines if line and line.strip("\x1a \t"))
    return mapper.parse_records(partial(_parse_record, mapper, overrides), records)


def split_json_objects(stream: IO[str]) -> Iterator[tuple[str, str]]:
    """Yield (location, text) for the members of a list, or for objects that simply follow each other.

    Raises InputError for invalid JSON, except that a truncated last object is yielded as it is.
    """
    decode_prefix = json.JSONDecoder(strict=False).raw_decode
    text = stream.read(BATCH_BYTES).lstrip("\ufeff")
    list_start = _LIST_START.match(text)
    position, count = list_start.end() if list_start else 0, 0
    while True:
        gap = _MEMBER_GAP.match(text, position)
        start = gap.end() if gap else position
        if list_start and text[start : start + 1] in ("]", "}"):
            return
        try:
            end = decode_prefix(text, start)[1]
            if text[start] == '"' and not text[end:].strip():
                raise json.JSONDecodeError("Expecting a value", text, end)
        except (ValueError, RecursionError) as error:
            if more := stream.read(BATCH_BYTES):
                check_record_size(len(text) - start)
                text, position = text[position:].lstrip() + more, 0
                continue
            if not isinstance(error, json.JSONDecodeError):
                raise InputError(
                    t"record {count + 1} nests too deeply or holds an enormous number"
                ) from error
            if "}" in text[error.pos :]:
                context = text[max(error.pos - 30, start) : error.pos + 30]
                raise InputError(
                    t"record {count + 1} is not valid JSON: {error.msg}, near {context!r}"
                ) from error
            if text[start:].strip():
                yield tr(t"record {count + 1}"), text[start:]
            elif list_start:
                raise InputError(t"it is cut off after record {count}") from error
            return
        count += 1
        check_record_size(end - start)
        yield tr(t"record {count}"), text[start:end]
        position = end


def split_batches(file: InputFile, options: ReadOptions) -> Iterator[Batch]:
    """Yield the objects of `file` as batches."""
    mapper, overrides = Mapper.from_options(options), tuple(get_column_overrides(options).items())
    head = file.head_text
    if _LIST_START.match(head) or ("\n" in head.strip() and not _OBJECT_LINE.search(head)):
        yield from mapper.batch_records(
            partial(_parse_record, mapper, overrides), split_json_objects(file.text), len, is_understood=False
        )
        return
    line_number = 1
    for block, line_count in read_counted_blocks(file.text, "\n"):
        if not block.isspace():
            record_count = max(min(line_count, block.count("{")), 1)
            yield Batch(record_count, partial(_parse_lines, mapper, overrides, block, line_number))
        line_number += line_count
