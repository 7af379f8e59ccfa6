"""Recognises the library systems that each record comes from, and so the mapping that applies to it."""

from collections.abc import Sequence
from functools import cache
from itertools import compress

import numpy as np
from msgspec.structs import replace

from pressmark.formats.marc.builder.bibliographic import RecordBuilder
from pressmark.formats.marc.field_table import FieldTable
from pressmark.formats.marc.iso2709 import Marc
from pressmark.formats.marc.mapping import UNIMARC, Mapping, load_mappings


@cache
def _get_builder(site_mapping: str, systems: tuple[str, ...], item_system: str) -> RecordBuilder:
    """Combine the first of `systems`, the items of `item_system`, and the privacy rules of all."""
    mappings = load_mappings(site_mapping)
    mapping = replace(
        mappings[systems[0]],
        items=mappings[item_system].items,
        suppressed=[condition for name in systems for condition in mappings[name].suppressed],
        private=[*dict.fromkeys(selector for name in systems for selector in mappings[name].private)],
    )
    return RecordBuilder(mapping, systems[0])


def _list_item_fields(mapping: Mapping, marc: Marc) -> list[tuple[bool, bool]]:
    """For each item field in `marc`: whether its indicators identify its system, and whether it is hidden."""
    return [
        (bool(rule.indicators), rule.hides_item(field))
        for tag, rule in mapping.items.items()
        for field in marc.get_fields(tag)
        if rule.describes_item(field)
    ]


def _select_item_system(
    mappings: dict[str, Mapping], systems: Sequence[str], marc: Marc, is_named: bool
) -> str:
    """Return the system whose item fields `marc` has. If `is_named`, the user chose the first."""
    items = {name: fields for name in systems if (fields := _list_item_fields(mappings[name], marc))}
    for name, fields in items.items():
        if any(is_identified for is_identified, _ in fields):
            return name
    for name, fields in items.items():
        # Another system's items never become public against the user's choice, but they can hide the record.
        if name == systems[0] or not is_named or all(is_hidden for _, is_hidden in fields):
            return name
    return systems[0]


def select_builders(table: FieldTable, site_mapping: str = "", preset: str = "") -> list[RecordBuilder]:
    """Return the builder of each record. `site_mapping` and `preset` are those of `Mapper`."""
    mappings = load_mappings(site_mapping)
    has_marc21_fields = table.flag_rows(table.find_fields("245", "008"))
    is_unimarc = table.flag_rows(table.find_fields("200")) & ~has_marc21_fields
    is_recognised = np.stack(
        [table.flag_matches(mapping.recognised) for mapping in mappings.values()], axis=1
    )
    builders = [_get_builder(site_mapping, (preset,), preset)] * len(table.leaders)
    ambiguous: dict[int, tuple[str, ...]] = {}
    for row in np.flatnonzero(is_unimarc | is_recognised.any(axis=1)).tolist():
        names = (UNIMARC if is_unimarc[row] else "", preset, *compress(mappings, is_recognised[row].tolist()))
        systems = (*filter(None, dict.fromkeys(names)),) or ("",)
        builders[row] = _get_builder(site_mapping, systems, systems[0])
        if len(systems) > 1:
            ambiguous[row] = systems
    item_fields = table.find_fields(*(tag for mapping in mappings.values() for tag in mapping.items))
    for row, _, marc in table.iter_records(item_fields[np.isin(table.rows[item_fields], [*ambiguous])]):
        item_system = _select_item_system(mappings, ambiguous[row], marc, bool(preset))
        builders[row] = _get_builder(site_mapping, ambiguous[row], item_system)
    return builders
