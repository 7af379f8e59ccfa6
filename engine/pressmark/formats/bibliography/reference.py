"""A record as references describe it: contributors by function, its host apart from its series."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from pressmark.errors import InputError
from pressmark.formats.bibliography.builder import HOST_AUTHOR, PART_TYPES, SERIES_EDITOR, WEB_ADDRESS
from pressmark.records.names import Contributor
from pressmark.records.parse_results import ParsedRecord, ParseResult
from pressmark.records.record import Host, Record
from pressmark.records.series import get_series_number, parse_host_parts

ROLES_BY_VARIABLE = {
    "translator": ("trl",),
    "collection-editor": (SERIES_EDITOR,),
    "container-author": (HOST_AUTHOR,),
    "illustrator": ("ill",),
    "director": ("drt", "fmd"),
    "producer": ("pro",),
    "performer": ("prf", "sng", "itr", "mus", "cnd"),
    "narrator": ("nrt",),
    "interviewer": ("ivr",),
    "recipient": ("rcp",),
    "script-writer": ("aus",),
}
"""The relator codes of each CSL name variable other than `author` and `editor`."""

_SERIES_NUMBER_CAPTION = re.compile(r"^(?:no|nr|v|vol|bk|bd)\. ?(?=[-0-9]+$)", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Reference:
    names: dict[str, list[Contributor]]
    """By CSL name variable. A former owner, or the author of a related work, is under none."""
    host: Host
    """Empty unless the record is part of a journal or book."""
    series: list[str]
    series_number: str
    """In the first of `series`, without a caption."""
    isbn: list[str]
    issn: list[str]
    urls: list[str]
    """Its public web addresses."""


def _group_contributors(record: Record) -> dict[str, list[Contributor]]:
    contributors = record.contributors
    groups = {
        "author": [contributor for contributor in contributors if contributor.is_author],
        "editor": [contributor for contributor in contributors if contributor.is_editor],
    }
    for variable, roles in ROLES_BY_VARIABLE.items():
        groups[variable] = [each for each in contributors if any(role in roles for role in each.roles)]
    if not groups["author"] and not groups["editor"]:
        groups["author"] = [contributor for contributor in contributors if "isb" in contributor.roles]
    return {variable: group for variable, group in groups.items() if group}


def _find_host(record: Record) -> Host:
    is_part = not PART_TYPES.isdisjoint(record.type)
    if record.host:
        # MARC 773 also links a whole book to its collection, which a reference does not name.
        return record.host if is_part or record.host.pages or record.host.volume else Host()
    if not is_part:
        return Host()
    # A record stored without a host has its title as a series, and its numbering as the extent.
    parts = parse_host_parts(record.extent)
    title = record.series[0] if record.series and not record.series_numbers else ""
    return Host(title, parts.volume, parts.issue, parts.pages)


def create_reference(record: Record) -> Reference:
    """Return the parts of `record` that its attributes do not give as a reference needs them."""
    host = _find_host(record)
    series = [name for name in record.series if name != host.title]
    return Reference(
        names=_group_contributors(record),
        host=host,
        series=series,
        series_number=_SERIES_NUMBER_CAPTION.sub("", get_series_number(record, series[0])) if series else "",
        isbn=[*filter(None, dict.fromkeys((*record.isbn, host.isbn)))],
        issn=[*filter(None, dict.fromkeys((*record.issn, host.issn)))],
        urls=[link.url for link in record.links if link.access == "public" and WEB_ADDRESS.match(link.url)],
    )


def get_reference_type(record: Record, reference: Reference, types: dict[str, str]) -> str:
    """Return the value in `types` for the type of `record`, or "" if it has none of them."""
    names = [name for name in record.type if name in types]
    if part_types := [name for name in names if name in PART_TYPES]:
        # The most specific type comes last.
        return types[part_types[-1]]
    if reference.host.title:
        return types["Chapter" if reference.isbn else "Article"]
    return types[names[0]] if names else ""


def join_keywords(keywords: tuple[str, ...]) -> str:
    """Return `keywords` as one text that `split_keywords` splits at no comma."""
    return "; ".join(keywords) + (";" if len(keywords) == 1 and "," in keywords[0] else "")


def read_back(parse: Callable[[], ParseResult]) -> Record:
    """Return the record that `parse` imports, or an empty one if it imports none."""
    try:
        entry = parse()
    except InputError:
        return Record("")
    return entry.unredacted.record if isinstance(entry, ParsedRecord) else Record("")
