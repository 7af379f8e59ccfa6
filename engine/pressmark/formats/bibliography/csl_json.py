"""CSL-JSON, the input of citation processors, as Zotero, Pandoc and DOI resolvers write it."""

import html
import re
from collections.abc import Iterator
from functools import partial
from typing import Any

import msgspec

from pressmark.errors import InputError
from pressmark.formats.bibliography.builder import ReferenceBuilder, invert_mapping, split_keywords
from pressmark.formats.bibliography.export_metadata import format_export_metadata
from pressmark.formats.bibliography.reference import (
    ROLES_BY_VARIABLE,
    create_reference,
    get_reference_type,
    join_keywords,
    read_back,
)
from pressmark.formats.io.batches import Batch, batch_records
from pressmark.formats.io.input_file import InputFile
from pressmark.formats.io.options import ReadOptions
from pressmark.formats.jsonl.reader import decode_json, split_json_objects
from pressmark.formats.mapping.column_mapping import IGNORE, STAFF
from pressmark.records.dates import parse_year_range
from pressmark.records.names import Contributor
from pressmark.records.parse_results import ParseResult, StoredRecord
from pressmark.records.record import STILL_RUNNING, Record
from pressmark.records.roles import AUTHOR, EDITOR, TRANSLATOR

FORMAT = "csl-json"

type Item = dict[str, Any]

_START = re.compile(r'\s*(?:\[\s*)?\{\s*"')
_DISTINCTIVE_KEY = re.compile(
    r'"(?:date-parts|container-title|publisher-place|citation-key)"\s*:|"custom"\s*:\s*\{\s*"pressmark"'
    r'|"issued"\s*:\s*\{\s*"(?:raw|literal)"|"(?:author|editor)"\s*:\s*\[\s*\{[^{}]{0,300}"(?:family|literal)"\s*:'
)
# The allowlist. Any other variable, such as `note` and `annote`, is for staff.
_FIELDS = invert_mapping({
    "id": "id", "title": "title", "subtitle": "subtitle",
    "other_title": "title-short shortTitle original-title", "abstract": "abstract",
    "subject": "keyword categories subject", "container": "container-title",
    "container_short": "container-title-short journalAbbreviation", "series": "collection-title",
    "series_number": "collection-number", "volume": "volume", "issue": "issue", "pages": "page",
    "extent": "dimensions", "publisher": "publisher", "place": "publisher-place", "edition": "edition",
    "language": "language", "call_number": "call-number", "standard_number": "ISBN ISSN", "doi": "DOI",
    "url": "URL", "number": "number PMCID", "notes": "genre medium event event-title",
    IGNORE: "type accessed citation-key page-first number-of-volumes event-place original-date",
})  # fmt: skip
_ROLES = {variable: roles[:1] for variable, roles in ROLES_BY_VARIABLE.items()} | {
    "author": (AUTHOR,), "editor": (EDITOR,), "editor-translator": (EDITOR, TRANSLATOR), "compiler": ("com",),
    "composer": ("cmp",), "contributor": ("ctb",), "editorial-director": ("pbd",), "guest": ("ive",),
    "host": ("hst",), "organizer": ("orm",), "curator": ("cur",), "executive-producer": ("pro",),
    "original-author": ("ant",), "reviewed-author": ("related work",), "series-creator": ("ctb",),
}  # fmt: skip
_CSL_TYPES = {
    "Book": "book", "Serial": "periodical", "Article": "article-journal", "Chapter": "chapter",
    "Conference paper": "paper-conference", "Thesis": "thesis", "Report": "report", "Map": "map",
    "Score": "musical_score", "Sound recording": "song", "Video": "motion_picture", "Image": "graphic",
    "Software": "software", "Dataset": "dataset", "Website": "webpage", "Manuscript": "manuscript",
    "Archive": "collection", "Patent": "patent",
}  # fmt: skip
_TYPE_NAMES = {csl_type: name for name, csl_type in _CSL_TYPES.items()} | invert_mapping({
    "": "document", "Article": "article-magazine article-newspaper review review-book",
    "Book": "classic pamphlet", "Chapter": "entry entry-dictionary entry-encyclopedia",
    "Conference paper": "proceedings-article speech", "Website": "post post-weblog", "Video": "broadcast",
    "Image": "figure", "Report": "standard",
})  # fmt: skip
_RICH_TEXT_TAG = re.compile(r"</?(?:i|b|sub|sup|sc|scp|span|jats:[\w-]+)(?: [^<>]*)?>")


def recognise_file(file: InputFile) -> bool:
    return bool(_START.match(file.head_text) and _DISTINCTIVE_KEY.search(file.head_text))


def _convert_to_text(value: object) -> str:
    if isinstance(value, dict | list):
        return msgspec.json.encode(value).decode() if value else ""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else str(value)


def _parse_year(date: object) -> str:
    """Return the year, or range of years, of a CSL date in any of its forms."""
    if not isinstance(date, dict):
        return _convert_to_text(date)
    ranges = date.get("date-parts")
    ranges = ranges if isinstance(ranges, list) else []
    years = [_convert_to_text(parts[0]) for parts in ranges if isinstance(parts, list) and parts and parts[0]]
    text = "-".join(dict.fromkeys(years)) or _convert_to_text(date.get("raw") or date.get("literal"))
    return f"ca. {text}" if text and date.get("circa") else text


def _add_name(builder: ReferenceBuilder, name: object, role: str) -> None:
    if not isinstance(name, dict):
        builder.add_contributor(_convert_to_text(name), role)
        return
    literal, family, given, suffix, particle, dropped_particle = (
        _convert_to_text(name.get(key))
        for key in ("literal", "family", "given", "suffix", "non-dropping-particle", "dropping-particle")
    )
    if literal or not (family or given):
        builder.add_contributor(literal or _convert_to_text(name.get("name")), role, "body")
    elif not given:
        builder.add_contributor(f"{particle} {family}", role)
    else:
        separator = "" if particle.endswith(("'", "’", "-")) else " "
        builder.add_person(f"{particle}{separator}{family}", f"{given} {dropped_particle}", suffix, role)


def _add_variable(builder: ReferenceBuilder, variable: str, value: object) -> None:
    field = _FIELDS.get(variable, STAFF)
    if variable in _ROLES:
        for role in _ROLES[variable]:
            _add_name(builder, value, role)
    elif variable == "issued":
        builder.add_field("year", _parse_year(value))
    elif variable == "PMID":
        builder.add_field("number", f"(PMID){value}" if value else "")
    elif variable == "number-of-pages":
        builder.add_field("extent", f"{value} pages" if str(value).isdecimal() else _convert_to_text(value))
    elif variable == "custom" and isinstance(value, dict) and "pressmark" in value:
        builder.add_field("export_metadata", _convert_to_text(value["pressmark"]))
        builder.add_field(
            STAFF, _convert_to_text({k: v for k, v in value.items() if k != "pressmark"}), variable
        )
    elif isinstance(value, dict) and field != IGNORE:
        builder.add_field(STAFF, _convert_to_text(value), variable)
    else:
        text = _convert_to_text(value)
        if field in ("title", "container", "abstract"):
            text = html.unescape(_RICH_TEXT_TAG.sub("", text)) if re.search("<|&amp;", text) else text
        for part in split_keywords(text) if variable == "keyword" else [text]:
            builder.add_field(field, part, variable)


def _build_entry(source: str, location: str, item: Item, original: str) -> ParseResult:
    if "title" not in item and "type" not in item:
        raise InputError(t"it is not a CSL-JSON item: it has neither a type nor a title")
    builder = ReferenceBuilder(FORMAT)
    csl_type = _convert_to_text(item.get("type"))
    builder.add_field("type", _TYPE_NAMES.get(csl_type, csl_type))
    # The order of an object's keys means nothing, so it must not decide that of the contributors.
    for variable, values in sorted(
        item.items(), key=lambda pair: (pair[0] != "author", pair[0] != "editor", pair[0])
    ):
        for value in values if isinstance(values, list) else [values]:
            _add_variable(builder, variable, value)
    return builder.build_entry(location, source, original, is_original_public=False)


def _parse_record(source: str, location: str, text: str) -> ParseResult:
    return _build_entry(source, location, decode_json(text), text)


def parse_original(original: bytes, source: str) -> ParseResult:
    """Return the entry for a stored CSL-JSON item. Raise InputError if it gives none."""
    return _parse_record(source, "original", original.decode())


def split_batches(file: InputFile, options: ReadOptions) -> Iterator[Batch]:
    return batch_records(partial(_parse_record, options.source or ""), split_json_objects(file.text), len)


def _create_name(contributor: Contributor) -> dict[str, str]:
    if not contributor.family:
        return {"literal": contributor.name}
    parts = {"family": contributor.family, "given": contributor.given, "suffix": contributor.suffix}
    return {key: text for key, text in parts.items() if text}


def _create_date(record: Record) -> dict[str, Any]:
    """A vague date, such as "199-", is approximate from its first year. One with no year is left out."""
    if not (year_range := record.years or parse_year_range(record.year)):
        return {}
    first, last = year_range
    is_vague = bool(re.search(r"\?|\bca\b|circa|\bor\b|cent|[0-9]s\b|\b[0-9]{2,3}[-ux]", record.year))
    years = [first] if is_vague or last in (first, STILL_RUNNING) else [first, last]
    return {"date-parts": [[year] for year in years]} | ({"circa": True} if is_vague else {})


def create_item(record: Record) -> Item:
    """Return the public fields of `record` as a CSL-JSON item."""
    reference = create_reference(record)
    item = {
        "id": record.id,
        "type": get_reference_type(record, reference, _CSL_TYPES) or "document",
        "title": record.title,
        **{variable: [*map(_create_name, names)] for variable, names in reference.names.items()},
        "issued": _create_date(record),
        "container-title": reference.host.title,
        "volume": reference.host.volume,
        "issue": reference.host.issue,
        "page": reference.host.pages,
        "collection-title": "".join(reference.series[:1]),
        "collection-number": reference.series_number,
        "edition": record.edition,
        "publisher": "".join(record.publisher[:1]),
        "publisher-place": record.place,
        "ISBN": ", ".join(reference.isbn),
        "ISSN": ", ".join(reference.issn),
        "DOI": "".join(record.doi[:1]),
        "URL": "".join(reference.urls[:1]),
        "language": "".join(record.language[:1]),
        "call-number": "".join(record.call_number[:1]),
        "abstract": " ".join(record.abstract),
        "keyword": join_keywords(record.subject),
    }
    return {variable: value for variable, value in item.items() if value or variable == "id"}


def encode_record(stored: StoredRecord) -> bytes:
    """Return `stored` as one CSL-JSON item, on one line and without a line ending."""
    item = create_item(stored.record)
    imported = read_back(partial(_build_entry, "", "", item, ""))
    return msgspec.json.encode(
        item | {"custom": {"pressmark": format_export_metadata(stored.record, imported)}}
    )
