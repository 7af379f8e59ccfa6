"""The mapping file: which MARC fields fill which attributes of a record, and which are public."""

import re
import string
import tomllib
from collections.abc import Callable, Iterator
from functools import cache, cached_property, lru_cache
from importlib.resources import files
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec import Struct

from pressmark.errors import InputError
from pressmark.formats.io.encoding import decode_text
from pressmark.formats.io.options import PathLike
from pressmark.formats.marc.iso2709 import Marc, is_control_field, split_subfields

UNIMARC = "unimarc"
ALL_CODES = string.ascii_lowercase + string.digits

_SELECTOR = re.compile(r"([0-9A-Z]{3})(?:\|([0-9a-z*# ]{2})\|)?([0-9a-z]*)(?:/([0-9]+)(?:-([0-9]+))?)?")
_ADDITIVE_SETTINGS = ("public", "private", "suppressed")


class Selector:
    """Selects subfields of the fields with a tag: "245ab", "264|*1|b", "100a/9-12"."""

    def __init__(self, text: str) -> None:
        match = _SELECTOR.fullmatch(text)
        if not match:
            raise ValueError(f'{text!r} is not a selector such as "245ab" or "264|*1|b"')
        self.tag, indicators, self.codes, first, last = match.groups()
        self.indicators = indicators and re.compile(indicators.replace("#", r"[ #\\|]").replace("*", "."))
        self.is_wildcard = self.tag[2] == "X" and re.fullmatch("[0-9][0-9X]X", self.tag) is not None
        self._positions = slice(int(first), int(last or first) + 1) if first else slice(None)
        self.is_simple = bool(self.codes) and not first
        """Whether it selects whole subfields, and never a control field."""
        self._code_pattern = f"[{self.codes or ALL_CODES}]"

    # Most selectors only name public subfields, so the patterns are compiled on first use.
    @cached_property
    def _find_subfield_texts(self) -> Callable[[str], list[str]]:
        return re.compile(rf"\x1f{self._code_pattern} *([^\x1f ][^\x1f]*)").findall

    @cached_property
    def find_texts(self) -> Callable[[str], list[str]]:
        """Returns the selected texts of a field, ignoring its indicators."""
        return self._find_subfield_texts if self.is_simple else self._find_sliced_texts

    @cached_property
    def find_coded_texts(self) -> Callable[[str], list[str]]:
        """Like `find_texts`, with each text preceded by its subfield code."""
        return re.compile(rf"\x1f({self._code_pattern}[^\x1f]+)").findall

    def _find_sliced_texts(self, field: str) -> list[str]:
        if is_control_field(field):
            return [text] if not self.codes and (text := field[self._positions].strip()) else []
        return [text for full in self._find_subfield_texts(field) if (text := full[self._positions].strip())]

    def list_tags(self) -> list[str]:
        """Return the tags that the selector covers: "5XX" covers 500 to 599."""
        if not self.is_wildcard:
            return [self.tag]
        prefix = self.tag.rstrip("X")
        return [tag for number in range(10, 1000) if (tag := f"{number:03}").startswith(prefix)]

    def matches_indicators(self, field: str) -> bool:
        return not self.indicators or bool(self.indicators.match(field))

    def find_values(self, marc: Marc) -> Iterator[str]:
        """Yield the selected texts of every matching field of `marc`."""
        for field in marc.get_fields(self.tag):
            if self.matches_indicators(field):
                yield from map(str.rstrip, self.find_texts(field))


class Pattern:
    """A case-insensitive regular expression that must match the whole of a value."""

    def __init__(self, text: str) -> None:
        try:
            self.matches = re.compile(text, re.IGNORECASE | re.DOTALL).fullmatch
        except re.error as error:
            raise ValueError(f"{text!r} is not a regular expression: {error}") from error


type Condition = dict[Selector, Pattern]
"""Holds for a record if each pattern matches some value of its selector."""


class ItemRule(Struct, forbid_unknown_fields=True):
    """How the fields with one tag describe copies. marc.toml documents each setting."""

    location: list[str] = []
    collection: list[str] = []
    call_number: list[str] = []
    volume: list[str] = []
    status: list[str] = []
    barcode: list[str] = []
    due_date: list[str] = []
    added: list[str] = []
    flags: dict[str, str] = {}
    status_names: dict[str, str] = {}
    default_status: str = ""
    hidden: dict[str, Pattern] = {}
    indicators: str = ""
    needs: str = ""
    number: str = ""
    within: str = ""

    @property
    def public_codes(self) -> str:
        """The codes of the subfields that a public copy shows."""
        parts = (self.location, self.collection, self.call_number, self.volume, self.status, self.barcode)
        return "".join((*(codes for part in parts for codes in part), *(flag[:1] for flag in self.flags)))

    def describes_item(self, field: str) -> bool:
        return field.startswith(self.indicators) and (
            not self.needs or any(code in self.needs for code, _ in split_subfields(field))
        )

    def hides_item(self, field: str) -> bool:
        return any(
            code in self.hidden and self.hidden[code].matches(text.strip())
            for code, text in split_subfields(field)
        )


class Mapping(Struct, forbid_unknown_fields=True):
    """The settings for the records of one library system. marc.toml documents each."""

    suppressed: list[Condition]
    suppressed_fields: Condition
    restricted: list[Condition]
    standard: list[Selector]
    public: list[Selector]
    private: list[Selector]
    fields: dict[str, list[Selector]]
    items: dict[str, ItemRule]
    location_names: dict[str, str]
    collection_names: dict[str, str]
    date_order: Literal["", "dmy", "mdy"]
    label: str = ""
    unimarc: bool = False
    recognised: list[Condition] = []
    system_key: Condition = {}


def _merge_tables(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    return base | {
        key: _merge_tables(base[key], value)
        if isinstance(value, dict) and isinstance(base.get(key), dict)
        else value
        for key, value in changes.items()
    }


@lru_cache(maxsize=4096)
def _convert_text(target_type: Any, text: str) -> Any:
    """Presets share most selectors, so each is created once."""
    return target_type(text)


def _create_mapping(base: dict[str, Any], preset: dict[str, Any]) -> Mapping:
    added = {key: [*base[key], *preset.get(key, [])] for key in _ADDITIVE_SETTINGS}
    dec_hook: Callable[..., Any] = _convert_text
    return msgspec.convert(_merge_tables(base, preset | added), Mapping, dec_hook=dec_hook)


@cache
def load_mappings(site_mapping: str) -> dict[str, Mapping]:
    """Return the mapping of each preset, and under "" of none, with the TOML `site_mapping` applied.

    Raises InputError if `site_mapping` is invalid.
    """
    settings = tomllib.loads((files("pressmark_data") / "marc.toml").read_text(encoding="utf-8"))
    targets = list(settings["fields"])
    try:
        site = tomllib.loads(site_mapping)
        # A library's general settings override a preset's, and its privacy rules add to the built-in ones.
        general: dict[str, Any] = {key: site[key] for key in ("fields", "items", "date_order") if key in site}
        site |= {key: [*settings[key], *site[key]] for key in _ADDITIVE_SETTINGS if key in site}
        for name, preset in settings["presets"].items():
            settings["presets"][name] = preset if name == UNIMARC else _merge_tables(preset, general)
            site_preset = site.get("presets", {}).get(name, {})
            for key in site_preset.keys() & _ADDITIVE_SETTINGS:
                site_preset[key] = [*preset.get(key, []), *site_preset[key]]
        settings = _merge_tables(settings, site)
        presets = {"": {}} | settings.pop("presets")
        mappings = {name: _create_mapping(settings, preset) for name, preset in presets.items()}
    except (tomllib.TOMLDecodeError, msgspec.ValidationError, TypeError, AttributeError) as error:
        raise InputError(t"The MARC mapping cannot be used: {error}.") from error
    if unknown := [name for mapping in mappings.values() for name in mapping.fields if name not in targets]:
        raise InputError(
            t"The MARC mapping has no field {unknown[0]!r}. Its fields are {', '.join(targets)}."
        )
    return mappings


def read_site_mapping(path: PathLike | None) -> str:
    """Return the text of the mapping file at `path`, or "" for None. Raise InputError if it is unreadable."""
    try:
        return decode_text(Path(path).read_bytes()).text if path else ""
    except (OSError, InputError) as error:
        raise InputError(t"The MARC mapping {path} cannot be read: {error}") from error


def presets() -> dict[str, str]:
    """Return the label of each built-in preset, by its name."""
    return {name: mapping.label for name, mapping in load_mappings("").items() if name}
