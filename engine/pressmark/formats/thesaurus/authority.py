"""MARC 21 authority records: 1XX is the heading, 4XX its see-from forms, and 5XX its relations."""

from collections.abc import Iterable, Sequence

from pressmark.formats.io.options import DEFAULT_SOURCE
from pressmark.formats.thesaurus.headings import list_other_headings, normalize_heading
from pressmark.i18n import tr
from pressmark.records.parse_results import Concept, Rejected, Skipped

Subfields = Sequence[tuple[str, str]]

_SUBDIVISIONS = frozenset("vxyz")
# Leader/05: deleted, split into several headings, or replaced by another.
_DELETED = ("d", "s", "x")
# 008/09: references and node labels, whose 1XX is no authorised heading.
_NOT_ESTABLISHED = ("b", "c", "e", "g")
# $w/3: the reference is not displayed.
_NOT_DISPLAYED = ("a", "b", "c", "d")
_RELATORS = {"00": "e", "10": "e", "11": "j", "51": "e"}


def _read_heading(tag: str, subfields: Subfields) -> str:
    """Join the subfields, except $w, $i and the numbered ones, which describe the reference."""
    text = ""
    for code, value in subfields:
        if code.isalpha() and code not in ("w", "i", _RELATORS.get(tag[1:])) and value.strip():
            text += (" -- " if text and code in _SUBDIVISIONS else " ") + value
    return normalize_heading(text).rstrip(" ,;:")


def _get_search_field(tag: str, subfields: Subfields) -> str:
    codes = {code for code, _ in subfields}
    if codes & _SUBDIVISIONS or tag not in ("100", "110", "111", "130"):
        return "subject"
    if tag == "130":
        return "title"
    # A name with a title may stand as an added entry, a subject or a series.
    return "" if "t" in codes else "author"


def _get_subfield(subfields: Subfields, requested_code: str) -> str:
    return next((value for code, value in subfields if code == requested_code), "")


def _is_displayed(subfields: Subfields) -> bool:
    return _get_subfield(subfields, "w")[3:4] not in _NOT_DISPLAYED


def _select_public_fields(fields: list[tuple[str, Subfields]]) -> list[tuple[str, Subfields]]:
    """Drop local fields and references that are not displayed. An 880 for a 1XX or 4XX becomes a 4XX."""
    hidden_links = {
        f"{tag}-{link[4:6]}"
        for tag, subfields in fields
        if not _is_displayed(subfields) and (link := _get_subfield(subfields, "6"))
    }
    selected = []
    for tag, subfields in fields:
        if tag == "880":
            link = _get_subfield(subfields, "6")
            if not link.startswith(("1", "4")) or link[:6] in hidden_links:
                continue
            tag = "4" + link[1:3]
        if "9" not in tag and _is_displayed(subfields):
            selected.append((tag, subfields))
    return selected


def parse_authority_record(
    source_location: str, leader: str, fields: Iterable[tuple[str, str | Subfields]]
) -> Concept | Skipped | Rejected:
    """Return the concept of an authority record. Each field is its tag, and its text or its subfields."""
    control: dict[str, str] = {}
    data: list[tuple[str, Subfields]] = []
    for tag, value in fields:
        if isinstance(value, str):
            control.setdefault(tag, value)
        else:
            data.append((tag, value))
    data = _select_public_fields(data)
    tag, subfields = next((field for field in data if field[0].startswith("1")), ("", ()))
    heading, deleted = _read_heading(tag, subfields), leader[5:6] in _DELETED
    lccn = next((_get_subfield(field[1], "a") for field in data if field[0] == "010"), "")
    identifier = control.get("001", "").strip() or lccn.strip() or heading
    if not (heading or (deleted and identifier)):
        return Rejected(source_location, tr(t"the authority record has no heading (field 1XX)"))
    if not deleted and control.get("008", "")[9:10] in _NOT_ESTABLISHED:
        return Skipped(source_location, tr(t"an authority record that only refers to other headings"))

    def read_tracings(block: str, relation: str = "") -> tuple[str, ...]:
        headings = (
            _read_heading(*field)
            for field in data
            if field[0].startswith(block) and _get_subfield(field[1], "w").startswith(relation)
        )
        return list_other_headings(headings, heading)

    return Concept(
        source_location,
        control.get("003", "").strip() or DEFAULT_SOURCE,
        id=identifier,
        heading=heading,
        field=_get_search_field(tag, subfields),
        see_from=read_tracings("4"),
        narrower=read_tracings("5", "h"),
        broader=read_tracings("5", "g"),
        deleted=deleted,
    )
