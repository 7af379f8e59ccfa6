"""Collects the fields of one reference, in any format, and builds its record."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from pressmark.formats.bibliography.export_metadata import apply_export_metadata, parse_access_fields
from pressmark.formats.mapping.column_mapping import IGNORE, STAFF
from pressmark.formats.mapping.identifiers import find_standard_numbers
from pressmark.formats.mapping.normalization import clean_text
from pressmark.formats.mapping.record_builder import FieldValues, build_entry
from pressmark.records.material_types import normalize_type
from pressmark.records.names import Contributor, NameKind
from pressmark.records.parse_results import ParsedRecord, ParseResult, StoredRecord
from pressmark.records.record import Link
from pressmark.records.redaction import create_parsed_record, redact
from pressmark.records.roles import AUTHOR

PART_TYPES = frozenset(("Article", "Chapter", "Conference paper"))
"""The types of record that have a host."""
SERIES_EDITOR = "series editor"
"""A role for which MARC has no relator code."""
HOST_AUTHOR = "author of host"
WEB_ADDRESS = re.compile(r"(?:https?|ftp)://|www\.|urn:", re.IGNORECASE)

_PAGE_RANGE = re.compile(r"([0-9]+)-([0-9]+)")
_DASH = re.compile(r" ?[-‐-—]+ ?")


def invert_mapping(tags_by_field: dict[str, str]) -> dict[str, str]:
    """Return the field of each tag, given the space-separated tags of each field."""
    return {tag: field for field, tags in tags_by_field.items() for tag in tags.split()}


def split_tags(tag_pattern: re.Pattern[str], text: str) -> Iterator[tuple[str, str]]:
    """Yield each (tag, value) of the record `text`. The one group of `tag_pattern` matches a tag."""
    parts = tag_pattern.split(text)
    return zip(parts[1::2], parts[2::2], strict=True)


def split_keywords(text: str) -> list[str]:
    """Split a list of keywords at its semicolons or, if it has none, at its commas."""
    return text.split(";" if ";" in text else ",")


def _normalize_space(text: str) -> str:
    return clean_text(" ".join(text.split()))


def _expand_page_range(pages: str) -> str:
    """Return "943-947" for "943-7"."""
    match = _PAGE_RANGE.fullmatch(pages)
    if not match or len(match[2]) >= len(match[1]):
        return pages
    return f"{match[1]}-{match[1][: -len(match[2])]}{match[2]}"


class ReferenceBuilder:
    """Takes the fields of the record builder, and these besides.

    `container` is the host of an article or chapter and the series of anything else, and `container_short`
    stands in for it. `standard_number` holds ISBNs or ISSNs, and `export_metadata` what Pressmark added.
    """

    def __init__(self, format_name: str) -> None:
        self._format_name = format_name
        self._values: FieldValues = {}

    def has_field(self, field: str) -> bool:
        return field in self._values

    def add_field(self, field: str, text: str, label: str = "") -> None:
        """Add `text`, unless it is blank, to `field`. A staff note is shown under `label`."""
        text = _normalize_space(text)
        if not text or field == IGNORE:
            return
        if field == "standard_number":
            self._add_standard_numbers(text)
            return
        if field in ("url", "file"):
            # A path shows the user's name and directories.
            field = "url" if WEB_ADDRESS.match(text) else "file"
        self._values.setdefault(field, []).append((label, text) if field == STAFF else text)

    def _add_standard_numbers(self, text: str) -> None:
        """RIS and EndNote keep the number of a report or patent in the same field."""
        numbers = [(field, each) for field, texts in find_standard_numbers([text]).items() for each in texts]
        for field, number in numbers or [("number", text)]:
            self.add_field(field, number)

    def add_system_key(self, system: str, key: str) -> None:
        """Identify the record by `key`, which `system` assigned. `system` becomes its default source."""
        self.add_field("id", key)
        self.add_field("id_origin", "system")
        self.add_field("record_source", system)

    def add_contributor(self, name: str, role: str = AUTHOR, kind: NameKind = "") -> None:
        """Add `name`, unless it is blank. `role` is a relator code; an empty `kind` is guessed later."""
        if name := _normalize_space(name):
            contributor = Contributor(name, () if role == AUTHOR else (role,), kind)
            self._values.setdefault("credits", []).append(contributor)

    def add_person(self, family: str, given: str, suffix: str, role: str) -> None:
        """Add a person whose name the file gives in parts."""
        family, given, suffix = map(_normalize_space, (family, given, suffix))
        if name := ", ".join(filter(None, (family, given, suffix))):
            roles = () if role == AUTHOR else (role,)
            self._values.setdefault("credits", []).append(
                Contributor(name, roles, "person", family, given, suffix)
            )

    def _resolve_container(self) -> None:
        values = self._values
        containers = values.pop("container", None) or values.get("container_short", [])
        values.pop("container_short", None)
        volume, issue = (values.pop(field, [""])[0] for field in ("volume", "issue"))
        pages = _DASH.sub("-", "-".join(dict.fromkeys(values.pop("pages", [])[:2])))
        types = set(map(normalize_type, values.get("type", ())))
        if types & PART_TYPES or (not types and containers and "-" in pages):
            pages = _expand_page_range(pages)
            for field, text in zip(("volume", "issue", "pages"), (volume, issue, pages), strict=True):
                self.add_field(field, text)
            if containers:
                values["host_title"] = containers[:1]
        else:
            if containers:
                values["series"] = [*containers, *values.get("series", ())]
            if "series" in values and "series_number" not in values:
                self.add_field("series_number", issue or volume)
                volume, issue = volume if issue else "", ""
            if pages.isdecimal():
                pages += " pages"
            self.add_field("number", issue)
            self.add_field("extent", ", ".join(filter(None, (volume and f"vol. {volume}", pages))))
        if "series" not in values and "series_number" in values:
            self.add_field("number", values.pop("series_number")[0])

    def build_entry(
        self, location: str, source: str, original: str = "", *, is_original_public: bool = True
    ) -> ParseResult:
        """Return the record at `location`, in `source` if that is not empty. Raise InputError to reject it.

        Pass a false `is_original_public` if `original` may hold anything that no field was added for.
        """
        self._resolve_container()
        values = self._values
        metadata = values.pop("export_metadata", [""])[0]
        private_links = tuple(Link(path, access="staff") for path in dict.fromkeys(values.pop("file", ())))
        values |= parse_access_fields(metadata)
        entry = build_entry(location, values, source, self._format_name, original.encode())
        if not isinstance(entry, ParsedRecord) or (is_original_public and not metadata and not private_links):
            return entry
        record = apply_export_metadata(entry.unredacted.record, metadata)
        record = replace(record, links=record.links + private_links)
        entry = create_parsed_record(location, StoredRecord(record, original.encode()), entry.warnings)
        if not is_original_public and not entry.redacted and record.access == "public":
            return replace(entry, redacted=StoredRecord(redact(record)))
        return entry
