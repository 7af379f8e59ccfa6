"""A catalogue's own rules for what the public may not see.

A record that a rule hides is an ordinary staff-only record, so its exports stay hidden anywhere. A staff note
names the rule, and is how the record is known when the rule is lifted.
"""

import unicodedata
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import lru_cache

from msgspec.structs import replace

from pressmark.errors import InputError
from pressmark.formats.marc.iso2709 import decode_record, get_marc_original
from pressmark.formats.marc.mapper import Mapper, PendingMarc, require_record
from pressmark.formats.marc.mapping import Selector
from pressmark.records.languages import parse_language
from pressmark.records.material_types import normalize_type
from pressmark.records.parse_results import ParsedRecord, StoredRecord
from pressmark.records.record import Record
from pressmark.records.redaction import create_parsed_record, has_private_parts
from pressmark.store.manifest import AccessRule

Rules = tuple[AccessRule, ...]

RULE_FIELDS = (
    "collection", "location", "type", "language", "subject", "author", "title", "series", "notes",
    "publisher", "call_number", "barcode", "source", "id",
)  # fmt: skip
RULE_NOTE_LABEL = "Hidden by the rule"
_VALUE_NORMALIZERS = {"language": parse_language, "type": normalize_type}


def _normalize_text(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


@lru_cache(maxsize=1024)
def _parse_selector(field: str) -> Selector | None:
    try:
        return Selector(field) if field[:3].isdecimal() else None
    except ValueError as error:
        raise InputError(t"{error}.") from error


def normalize_rule(rule: AccessRule) -> AccessRule:
    """Return `rule` with its field and value as records have them. Raises InputError if it is invalid."""
    field, value = rule.field.strip(), rule.value.strip()
    if not (field and value):
        raise InputError(t"A rule needs a field and a value, such as collection and Archive.")
    if (name := _normalize_text(field).replace(" ", "_")) in RULE_FIELDS:
        return AccessRule(name, _VALUE_NORMALIZERS.get(name, str)(value))
    if field[:3].isdecimal():
        field = field.replace("$", "").replace(" ", "")
        _parse_selector(field)
    return AccessRule(field, value)


def is_column_heading(field: str) -> bool:
    """Return whether a rule's `field` names a staff-only column, and not a record field or MARC selector."""
    return field not in RULE_FIELDS and not _parse_selector(field)


def get_column_values(heading: str, record: Record) -> list[str]:
    """Return the record's values in the staff-only column `heading`."""
    return [text for label, text in record.staff_notes if _normalize_text(label) == _normalize_text(heading)]


def _is_note_tag(label: str) -> bool:
    return len(label) == 3 and label.isdecimal() and label.startswith("5")


def _get_field_values(field: str, stored: StoredRecord) -> Iterable[str]:
    record = stored.record
    if field in ("location", "collection"):
        return (
            *getattr(record, field),
            *filter(None, (getattr(copy, f"{field}_code") for copy in record.copies)),
        )
    if field in ("call_number", "barcode"):
        return record.get_identifiers(field)
    if field == "notes":
        # A local MARC note is a staff note unless the mapping makes it public.
        return (*record.notes, *(text for label, text in record.staff_notes if _is_note_tag(label)))
    if field in RULE_FIELDS:
        values = getattr(record, field)
        return [values] if isinstance(values, str) else values
    if selector := _parse_selector(field):
        return (
            selector.find_values(decode_record(original)[0])
            if (original := get_marc_original(stored))
            else ()
        )
    return get_column_values(field, record)


@lru_cache(maxsize=1024)
def _compile_pattern(value: str) -> str:
    """Brackets and question marks are common in catalogues, so only * is special."""
    return _normalize_text(value).replace("[", "[[]").replace("?", "[?]")


def find_matching_rule(stored: StoredRecord, rules: Rules) -> AccessRule | None:
    """Return the first of `rules` that hides the record, if any."""
    for rule in rules:
        if any(
            fnmatchcase(_normalize_text(text), _compile_pattern(rule.value))
            for text in _get_field_values(rule.field, stored)
        ):
            return rule
    return None


def _create_note(rule: AccessRule) -> tuple[str, str]:
    return RULE_NOTE_LABEL, f"{rule.field} = {rule.value}"


def apply_rules(parsed: ParsedRecord, rules: Rules) -> ParsedRecord:
    """Return `parsed` as a staff-only record with a note of the rule, if one of `rules` matches it."""
    record = parsed.unredacted.record
    if not rules or record.access == "staff" or not (rule := find_matching_rule(parsed.unredacted, rules)):
        return parsed
    hidden = replace(record, access="staff", staff_notes=(*record.staff_notes, _create_note(rule)))
    return replace(parsed, unredacted=StoredRecord(hidden, parsed.unredacted.original), redacted=None)


def lift_record_rules(record: Record, rules: Rules) -> Record:
    """Return `record` as it was before one of `rules` hid it, or `record` itself if none did."""
    if not rules or record.access == "public":
        return record
    rule_notes = set(map(_create_note, rules))
    notes = tuple(note for note in record.staff_notes if note not in rule_notes)
    return record if notes == record.staff_notes else replace(record, access="public", staff_notes=notes)


def _prepare_lifted(parsed: ParsedRecord, rules: Rules) -> ParsedRecord | PendingMarc:
    record, original = lift_record_rules(parsed.unredacted.record, rules), parsed.unredacted.original
    if record is parsed.unredacted.record:
        return parsed
    if get_marc_original(parsed.unredacted) and has_private_parts(record):
        return Mapper().prepare_stored(parsed.source_location, StoredRecord(record, original), original)
    return create_parsed_record(parsed.source_location, StoredRecord(record, original))


def lift_rules(records: Iterable[ParsedRecord], rules: Rules) -> list[ParsedRecord]:
    """Return `lift_record_rules` of each of `records`, with the public copy that it then needs.

    That of a MARC record takes a mapping, which is twenty times faster for many records at a time.
    """
    return [
        *map(require_record, Mapper().map_pending([_prepare_lifted(parsed, rules) for parsed in records]))
    ]
