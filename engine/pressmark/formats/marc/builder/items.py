"""Reads the copies that a record's holdings and item fields describe."""

from typing import NamedTuple

from msgspec.structs import replace

from pressmark.formats.marc.builder.allowlist import Allowlist
from pressmark.formats.marc.builder.fixed_fields import parse_marc_date
from pressmark.formats.marc.builder.subfields import normalize_field
from pressmark.formats.marc.iso2709 import Marc, split_subfields
from pressmark.formats.marc.mapping import ItemRule, Mapping
from pressmark.records.availability import parse_availability
from pressmark.records.record import Copy

# Captions, enumeration, textual holdings and items, which belong to the holding in an 852.
DEPENDENT_TAGS = frozenset(str(tag) for tag in (*range(853, 856), *range(863, 869), *range(876, 879)))
_HOLDING_LINK_CODES = "08"
_ITEM_ATTRIBUTES = ("volume", "status", "barcode", "due_date", "added")


class _Item(NamedTuple):
    field_index: int
    copy: Copy
    rule: ItemRule
    link: str
    """The holding's number: its own for a holding, its parent's for an item within one."""


def _join_first_present(choices: list[str], texts: dict[str, str]) -> str:
    """Return the joined texts of the first string of subfield codes in `choices` that finds any."""
    for codes in choices:
        if text := texts.get(codes) or " ".join([texts[code] for code in codes if code in texts]):
            return text
    return ""


def _read_status(rule: ItemRule, texts: dict[str, str], collection: str, due_date: str) -> str:
    for flag, name in rule.flags.items():
        if (value := texts.get(flag[:1])) and value.strip("0-") and value.startswith(flag[1:]):
            return name
    status = _join_first_present(rule.status, texts)
    status = rule.status_names.get(status, status)
    if rule.default_status and status in ("", collection):
        # Sirsi moves a lost or discarded item to a home location of that name.
        is_gone = parse_availability(collection) in ("lost", "withdrawn")
        status = collection if is_gone else rule.default_status
    return "On loan" if due_date and parse_availability(status) == "available" else status


def _read_copy(mapping: Mapping, rule: ItemRule, texts: dict[str, str], is_hidden: bool) -> Copy:
    location = _join_first_present(rule.location, texts)
    collection = _join_first_present(rule.collection, texts)
    due_date = parse_marc_date(_join_first_present(rule.due_date, texts), mapping.date_order)
    return Copy(
        location=mapping.location_names.get(location, location),
        collection=mapping.collection_names.get(collection, collection),
        call_number=_join_first_present(rule.call_number, texts),
        volume=_join_first_present(rule.volume, texts),
        status=_read_status(rule, texts, collection, due_date) if texts else "",
        barcode=_join_first_present(rule.barcode, texts),
        access="staff" if is_hidden else "public",
        due_date=due_date,
        added=parse_marc_date(_join_first_present(rule.added, texts), mapping.date_order),
        location_code=location if location in mapping.location_names else "",
        collection_code=collection if collection in mapping.collection_names else "",
    )


def _find_hidden_dependents(marc: Marc, holdings: list[_Item]) -> set[int]:
    """Return the indexes of the dependent fields that are not known to belong to a public holding."""
    if all(holding.copy.access == "public" for holding in holdings):
        return set()
    public_links = {holding.link for holding in holdings if holding.copy.access == "public"}
    public_links -= {"", *(holding.link for holding in holdings if holding.copy.access == "staff")}
    return {
        index
        for index, (tag, field) in enumerate(marc.iter_fields())
        if tag in DEPENDENT_TAGS
        and public_links.isdisjoint(
            text.strip() for code, text in split_subfields(field) if code in _HOLDING_LINK_CODES
        )
    }


def _merge_items(items: list[_Item], hidden: set[int]) -> tuple[Copy, ...]:
    """Return a copy for each item, and for each holding that has no item within it."""
    holdings = [item for item in items if not item.rule.within]
    by_link = {holding.link: holding for holding in holdings if holding.link}
    copies, parent_indexes = [], set()
    for item in items:
        if not item.rule.within:
            continue
        copy = item.copy
        if holding := holdings[0] if len(holdings) == 1 else by_link.get(item.link):
            parent_indexes.add(holding.field_index)
            changes = {name: value for name in _ITEM_ATTRIBUTES if (value := getattr(copy, name))}
            copy = replace(holding.copy, **changes)
            if holding.field_index in hidden:
                hidden.add(item.field_index)
        copies.append(replace(copy, access="staff") if item.field_index in hidden else copy)
    return (*(holding.copy for holding in holdings if holding.field_index not in parent_indexes), *copies)


def read_copies(marc: Marc, mapping: Mapping, allowlist: Allowlist) -> tuple[tuple[Copy, ...], set[int]]:
    """Return the copies in `marc`, and the indexes of the fields that belong to hidden ones."""
    items, hidden = [], set()
    for index, (tag, field) in enumerate(marc.iter_fields()):
        if (rule := mapping.items.get(tag)) and rule.describes_item(field):
            if is_hidden := bool(rule.hidden) and rule.hides_item(field):
                hidden.add(index)
            subfields = split_subfields(normalize_field(allowlist.split_private(tag, field)[0]))
            # Of a repeated subfield the last counts: Evergreen names the owner, then the lending branch.
            texts = {code: text for code, padded in subfields if (text := padded.strip())}
            copy = _read_copy(mapping, rule, texts, is_hidden)
            if copy != Copy():
                items.append(_Item(index, copy, rule, texts.get(rule.within or rule.number, "")))
    hidden |= _find_hidden_dependents(marc, [item for item in items if item.rule.number])
    return _merge_items(items, hidden), hidden
