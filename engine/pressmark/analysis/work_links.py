"""The two ends of a link between formats of one work (MARC 776), as "scheme:number" strings."""

import re

from pressmark.records.identifiers import make_isbn_keys, make_issn_keys, make_number_keys
from pressmark.records.record import MARC_FORMAT, Record

_CONTROL_NUMBER = re.compile(r"\(([^()]+)\) *(.+)|(?:oc[mn]|on)[0-9]+")
_LCCN = re.compile(r"[a-z]{0,3} *[0-9]{2,4}-?[0-9]{1,6}(?: */.*)?")
_ISSN = re.compile(r"[0-9]{4}-[0-9]{3}[0-9x]")
_ISBN = re.compile(r"[0-9][-0-9]{8,15}[0-9x](?: .*)?")


def _make_control_number_key(value: str) -> str:
    """Return the key of the lower-case "(issuer)number" or OCLC number `value`, or "" for other text."""
    if not (match := _CONTROL_NUMBER.fullmatch(value)):
        return ""
    issuer, number = match.groups("")
    return f"{issuer or 'ocolc'}:{number.lstrip('0') if number.isdecimal() else make_number_keys(value)[-1]}"


def list_identifiers(record: Record) -> list[str]:
    """Return the standard numbers and control numbers by which another record may link to `record`."""
    identifiers = [f"isbn:{make_isbn_keys(value.lower())[0]}" for value in record.isbn]
    if record.issn:
        # Any further ISSNs are incorrect or cancelled ones, or the one that all its formats share.
        identifiers.append(f"issn:{make_issn_keys(record.issn[0].lower())[0]}")
    if record.format == MARC_FORMAT:
        values = [number.strip().lower() for number in record.number]
        # An LCCN has no prefix, and its field precedes those of the other numbers.
        if values and _LCCN.fullmatch(values[0]):
            values.append(f"(dlc){values[0]}")
        values += (record.id.lower(), f"({record.source}){record.id}".lower())
        identifiers += filter(None, map(_make_control_number_key, values))
    return identifiers


def list_references(record: Record) -> list[str]:
    """Return the identifiers that the `format_links` of `record` name."""
    return [key for link in record.format_links if (key := _parse_link(link.strip().lower(), record.source))]


def _parse_link(link: str, source: str) -> str:
    """A control number without an issuer is that of a record in the same `source`."""
    if _ISSN.fullmatch(link):
        return f"issn:{make_issn_keys(link)[0]}"
    if _ISBN.fullmatch(link) and len(isbn := make_isbn_keys(link)[0]) == 13:
        return f"isbn:{isbn}"
    return _make_control_number_key(link) or _make_control_number_key(f"({source.lower()}){link}")
