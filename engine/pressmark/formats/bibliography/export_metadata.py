"""The extra field by which an exported reference imports again to the same record.

It is a URL query string. It names the record, says who may see it, and carries the public attributes that
the format's own fields do not reproduce. Each of those is stored with a digest of what those fields gave at
export, and is restored only while they still give that, so that an edit made elsewhere is never overridden.
"""

from typing import Any
from urllib.parse import parse_qsl, urlencode

import msgspec
from xxhash import xxh32_hexdigest

from pressmark.errors import InputError
from pressmark.formats.io.options import DEFAULT_SOURCE
from pressmark.records.record import Record
from pressmark.records.redaction import exceeds_flat_format, has_private_parts, redact

_ACCESS_FIELDS = ("id", "record_source", "access", "embargo", "partial")
# Attributes that are restored together, since one describes the other.
_IDENTITY_GROUPS = (("id_origin", "alternate_ids", "version"),)
_CITATION_GROUPS = (("author", "credits"), ("series", "series_numbers", "host"))
_DESCRIPTIVE_ATTRIBUTES = (
    "title nonfiling parallel_title other_title subject abstract notes publisher place edition extent year "
    "years language type availability call_number isbn issn doi number links citations cites responsibility "
    "contents_title contents_author linked_issn cancelled_isbn classification added"
)
_GROUPS = {
    group[0]: group
    for group in (*_IDENTITY_GROUPS, *_CITATION_GROUPS, *zip(_DESCRIPTIVE_ATTRIBUTES.split(), strict=True))
}


def compute_digest(value: object) -> str:
    """Return a short hash of any JSON-serialisable `value`."""
    return xxh32_hexdigest(msgspec.json.encode(value))


def get_metadata_value(metadata: str, key: str) -> str:
    """Return the value of `key` in the export metadata `metadata`, or ""."""
    return dict(parse_qsl(metadata.strip())).get(key, "")


def _get_attributes(record: Record, names: tuple[str, ...]) -> list[Any]:
    return [getattr(record, name) for name in names]


def _describe_citation(record: Record, group: tuple[str, ...]) -> object:
    if "author" in group:
        return [(each.family or each.name, each.kind, each.roles or ("aut",)) for each in record.contributors]
    host = record.host and (record.host.title, record.host.volume, record.host.issue, record.host.pages)
    return host, record.series_numbers


def format_export_metadata(record: Record, read_back: Record, **extra: str) -> str:
    """Return the metadata for `record`, whose other exported fields import as `read_back`. It may be empty.

    A record that a reference cannot hold whole is marked as partial, and carries only its roles and host.
    """
    is_shelved = record.location or record.collection or record.barcode
    is_partial = record.partial or has_private_parts(record) or exceeds_flat_format(record) or is_shelved
    public = redact(record)
    groups = list(_GROUPS.values())
    if is_partial:
        groups = [
            group
            for group in _CITATION_GROUPS
            if _describe_citation(public, group) != _describe_citation(read_back, group)
        ]
        groups += _IDENTITY_GROUPS
    restored = {
        group[0]: [compute_digest(_get_attributes(read_back, group)), *_get_attributes(public, group)]
        for group in groups
        if _get_attributes(public, group) != _get_attributes(read_back, group)
    }
    fields = {
        "id": "" if record.id == read_back.id else record.id,
        "record_source": "" if record.source == DEFAULT_SOURCE else record.source,
        "access": "staff" if record.access == "staff" else "",
        "embargo": (record.embargo_end or "yes") if record.fulltext_access == "staff" else "",
        "partial": "yes" if is_partial else "",
        **extra,
        "restore": msgspec.json.encode(restored).decode() if restored else "",
    }
    return urlencode({name: value for name, value in fields.items() if value}, safe=",:[]()/")


def parse_access_fields(metadata: str) -> dict[str, list[str]]:
    """Return the record builder's values for the id, source and access that `metadata` states."""
    return {name: [value] for name, value in parse_qsl(metadata) if name in _ACCESS_FIELDS}


def apply_export_metadata(record: Record, metadata: str) -> Record:
    """Return `record` with the attributes that `metadata` restores. Raise InputError if that is damaged."""
    if not (encoded := get_metadata_value(metadata, "restore")):
        return record
    attributes = msgspec.structs.asdict(record)
    try:
        for name, (digest, *values) in msgspec.json.decode(encoded, type=dict[str, list[Any]]).items():
            if name in _GROUPS and digest == compute_digest(_get_attributes(record, _GROUPS[name])):
                attributes |= zip(_GROUPS[name], values, strict=True)
        return msgspec.convert(msgspec.to_builtins(attributes), Record)
    except (msgspec.MsgspecError, ValueError, RecursionError) as error:
        raise InputError(t"what Pressmark added to it on export is damaged: {error}") from error
