"""Upgrades format 1 records whose originals are MARC, keeping the choices of their site's unknown mapping."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from msgspec.structs import replace

from pressmark.formats.marc.iso2709 import (
    Marc,
    decode_record,
    encode_record,
    get_linked_tag,
    is_control_field,
    is_valid_tag,
    join_subfields,
    split_subfields,
)
from pressmark.formats.marc.mapper import Mapper
from pressmark.formats.marc.mapping import UNIMARC, load_mappings
from pressmark.ingest.upgrade.words import Words, extract_words, remove_withheld
from pressmark.records.parse_results import ParsedRecord, StoredRecord
from pressmark.records.record import Copy, Record
from pressmark.records.redaction import COPY_FIELDS, replace_copies

_GAINED_ATTRIBUTES = (
    "responsibility", "host", "contents_title", "contents_author", "linked_issn", "classification", "added",
    "uniform_title", "format_links", "alternate_ids", "version",
)  # fmt: skip
_RESPLIT_ATTRIBUTES = ("other_title", "parallel_title", "author", "series", "publisher", "issn", "number")
"""Today's mapping may divide or punctuate these differently."""
_WITHDRAWABLE_ATTRIBUTES = ("notes", "holdings", "links", "doi")
"""Format 1 filled these by default from fields that the allowlist withholds."""
_NOTE_AND_HOLDINGS_BLOCKS = "358"
_NEW_ITEM_TAGS = frozenset(("952ff", "Z30"))
"""FOLIO's and Aleph's item fields, which format 1 ignored or mistook for Koha's."""

_EMPTY = ParsedRecord("", StoredRecord(Record("")))


class Remapped(NamedTuple):
    """What today's mapping makes of a format 1 record."""

    upgraded: Record
    """The stored record with its upgraded description."""
    mapped: Record
    public_original: bytes


def _map_originals(originals: dict[int, bytes], preset: str = "") -> dict[int, ParsedRecord]:
    """Map `originals`, keeping their keys. Those that are no longer readable are left out."""
    results = zip(originals, Mapper(preset=preset).map_originals(originals.values()), strict=True)
    return {key: result for key, result in results if isinstance(result, ParsedRecord)}


def _get_copy_key(copy: Copy) -> object:
    return copy.barcode or (copy.location, copy.collection, copy.call_number, copy.volume)


def _has_own_copies(stored: StoredRecord, parsed: ParsedRecord) -> bool:
    """Return whether `parsed` has every copy of `stored` that did not come from a holdings record."""
    keys = {_get_copy_key(copy) for copy in stored.record.copies if not copy.holdings_id}
    return not keys or keys <= set(map(_get_copy_key, parsed.unredacted.record.copies))


def _map_with_inferred_presets(records: dict[int, StoredRecord]) -> dict[int, tuple[ParsedRecord, str]]:
    """Map each original with the first preset that finds all its own copies, trying none first."""
    defaults = _map_originals({key: stored.original for key, stored in records.items()})
    results = {key: (parsed, "") for key, parsed in defaults.items()}
    unresolved_tags = {
        key: set(decode_record(records[key].original)[0].tags)
        for key, parsed in defaults.items()
        if not _has_own_copies(records[key], parsed)
    }
    mappings = load_mappings("")
    for preset in (name for name in mappings if name != UNIMARC):
        item_tags = mappings[preset].items.keys() - mappings[""].items.keys()
        originals = {key: records[key].original for key, tags in unresolved_tags.items() if tags & item_tags}
        for key, parsed in _map_originals(originals, preset).items():
            if _has_own_copies(records[key], parsed):
                results[key] = parsed, preset
                del unresolved_tags[key]
    return results


def _get_field_words(field: str) -> Words:
    return extract_words(field if is_control_field(field) else [text for _, text in split_subfields(field)])


def _remove_note(field: str, note: Words) -> str:
    """Return `field` without the subfields that gave the staff note `note`, or "" if none is left."""
    if not note <= _get_field_words(field):
        return field
    kept = [(code, text) for code, text in split_subfields(field) if not extract_words(text) <= note]
    return join_subfields(field[:2], kept) if kept else ""


def _remove_site_private(marc: Marc, notes: Sequence[tuple[str, str]], copies: Sequence[Copy]) -> Marc:
    """Return `marc` without the sources of staff `notes` and hidden `copies` that only the site had."""
    copy_words = [
        extract_words(copy.barcode or [getattr(copy, name) for name in COPY_FIELDS]) for copy in copies
    ]
    fields = []
    for tag, field in marc.iter_fields():
        linked_tag, words = get_linked_tag(tag, field), _get_field_words(field)
        # Items are in holdings, local or non-numeric fields.
        if linked_tag >= "850" and any(hidden <= words for hidden in copy_words):
            continue
        for label, text in notes:
            if label == linked_tag:
                field = _remove_note(field, extract_words(text))
        if field and is_valid_tag(tag):
            fields.append((tag, field))
    return Marc.from_pairs(marc.leader, fields)


def _list_withheld_texts(original: bytes, public_original: bytes) -> list[Words]:
    """Return the words of each note or holdings field that `public_original` lacks, wholly or in part."""
    public_fields = set(decode_record(public_original)[0].iter_fields()) if public_original else set()
    return [
        _get_field_words(field)
        for tag, field in decode_record(original)[0].iter_fields()
        if (tag, field) not in public_fields and get_linked_tag(tag, field)[0] in _NOTE_AND_HOLDINGS_BLOCKS
    ]


def _merge_copy(stored: Copy, mapped: Copy) -> Copy:
    """Return `stored` with the dates of `mapped`, and with its status unless the site's says more."""
    is_status_code = len(stored.status) == 1
    takes_status = not stored.status or is_status_code or bool(mapped.due_date)
    return replace(
        stored,
        status=(takes_status and mapped.status) or stored.status,
        due_date=mapped.due_date,
        added=mapped.added,
        access=max(stored.access, mapped.access),
    )


def _merge_copies(stored: Sequence[Copy], mapped: Sequence[Copy], original: bytes) -> tuple[Copy, ...]:
    """Return the `stored` copies, with what the `mapped` ones add."""
    own_copies = [copy for copy in stored if not copy.holdings_id]
    if mapped and not any(copy.barcode or copy.access == "staff" for copy in own_copies):
        fields = decode_record(original)[0].iter_fields()
        if not own_copies or any({tag, tag + field[:2]} & _NEW_ITEM_TAGS for tag, field in fields):
            return (*mapped, *(copy for copy in stored if copy.holdings_id))
    matches: dict[object, list[Copy]] = {}
    for copy in reversed(mapped):
        matches.setdefault(_get_copy_key(copy), []).append(copy)
    return tuple(
        _merge_copy(copy, candidates.pop())
        if not copy.holdings_id and (candidates := matches.get(_get_copy_key(copy)))
        else copy
        for copy in stored
    )


def _merge_call_numbers(stored: Record, mapped: Record) -> tuple[str, ...]:
    """Return the record's own shelf marks: those of `mapped`, unless the site chose other fields or order."""
    old, new = (replace_copies(record, ()).call_number for record in (stored, mapped))
    is_default = (
        set(new) <= set(stored.call_number)
        and set(old) <= {*mapped.call_number, *mapped.classification}
        and (not new or old[:1] in (new[:1], mapped.classification[:1] * (new[0] in mapped.classification)))
    )
    return new if is_default else old


def _merge_description(stored: Record, mapped: Record, original: bytes, public_original: bytes) -> Record:
    """Return `stored` with what `mapped` adds, and without what the allowlist withholds."""
    changes: dict[str, Any] = {name: getattr(mapped, name) for name in _GAINED_ATTRIBUTES}
    withheld = None
    for name in (*_RESPLIT_ATTRIBUTES, *_WITHDRAWABLE_ATTRIBUTES):
        old, new = getattr(stored, name), getattr(mapped, name)
        if old == new:
            continue
        if name in _WITHDRAWABLE_ATTRIBUTES:
            withheld = _list_withheld_texts(original, public_original) if withheld is None else withheld
            changes[name] = old = remove_withheld(old, new, withheld)
        moved = mapped.series_numbers if name == "series" else ()
        if extract_words(new) <= extract_words(old) <= extract_words((new, moved)):
            changes[name] = new
    authors, series = changes.get("author", stored.author), changes.get("series", stored.series)
    changes["credits"] = tuple(credit for credit in mapped.credits if credit.name in authors)
    changes["series_numbers"] = tuple(pair for pair in mapped.series_numbers if pair[0] in series)
    if set(mapped.isbn) <= set(stored.isbn) <= set(mapped.get_identifiers("isbn")):
        changes |= {"isbn": mapped.isbn, "cancelled_isbn": mapped.cancelled_isbn}
    if mapped.title or not stored.title:
        changes |= {"type": mapped.type, "availability": mapped.availability}
    if mapped.id == stored.id:
        changes["id_origin"] = mapped.id_origin
    if stored.call_number != mapped.call_number:
        changes["call_number"] = _merge_call_numbers(stored, mapped)
    record = replace(stored, **changes)
    if stored.copies or mapped.copies:
        record = replace_copies(record, _merge_copies(stored.copies, mapped.copies, original))
    return record


def _find_site_public(stored: StoredRecord, mapped: Record) -> bytes | None:
    """Return the original without what only the site's mapping hid, or None if that hid nothing."""
    record = stored.record
    hidden_keys = {_get_copy_key(copy) for copy in mapped.copies if copy.access == "staff"}
    site_copies = [
        copy
        for copy in record.copies
        if copy.access == "staff" and not copy.holdings_id and _get_copy_key(copy) not in hidden_keys
    ]
    site_notes = [note for note in record.staff_notes if note not in mapped.staff_notes]
    if not (site_copies or site_notes):
        return None
    marc = decode_record(stored.original)[0]
    shown = _remove_site_private(marc, site_notes, site_copies)
    if list(shown.iter_fields()) == list(marc.iter_fields()):
        return None
    return encode_record(shown) if shown.tags else b""


def upgrade_marc(records: dict[int, StoredRecord]) -> dict[int, Remapped]:
    """Map `records` again, keeping their keys. Those whose original is no longer readable are left out."""
    results = _map_with_inferred_presets(records)
    site_originals: dict[str, dict[int, bytes]] = defaultdict(dict)
    for key, (parsed, preset) in results.items():
        if (original := _find_site_public(records[key], parsed.unredacted.record)) is not None:
            site_originals[preset][key] = original
    site_results: dict[int, ParsedRecord] = {}
    for preset, originals in site_originals.items():
        site_results |= dict.fromkeys(originals, _EMPTY) | _map_originals(originals, preset)
    remapped = {}
    for key, (parsed, _) in results.items():
        stored, mapped, shown = records[key], parsed.unredacted.record, site_results.get(key, parsed)
        described = shown.unredacted.record
        public_original = (
            (shown.redacted or shown.unredacted).original if described.access == "public" else b""
        )
        upgraded = _merge_description(stored.record, described, stored.original, public_original)
        has_private_fields = mapped.has_private_fields or key in site_results
        remapped[key] = Remapped(
            replace(upgraded, has_private_fields=has_private_fields), mapped, public_original
        )
    return remapped
