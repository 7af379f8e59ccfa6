"""MODS 3 (https://www.loc.gov/standards/mods/)."""

import re
from collections.abc import Iterator

lazy from lxml.etree import _Element as Element

from pressmark.formats.io.xml_elements import find_elements, find_texts, get_local_name, get_text
from pressmark.formats.mapping.column_mapping import STAFF
from pressmark.formats.mapping.normalization import extract_isbn, trim_punctuation
from pressmark.formats.mapping.record_builder import NO_NUMBER, FieldValues, collect_values
from pressmark.formats.xml.allowlist import is_marked_private, remove_private_parts
from pressmark.formats.xml.dublin_core import get_identifier_field, read_restrictions
from pressmark.records.material_types import normalize_type, parse_types
from pressmark.records.names import Contributor, NameKind
from pressmark.records.roles import AUTHOR, EDITOR, parse_role
from pressmark.records.series import parse_host_parts, split_series_statement

FORMAT = "mods"

_FIELDS_BY_PATH = {
    "recordInfo/recordIdentifier": "id",
    "originInfo/publisher": "publisher",
    "originInfo/agent/namePart": "publisher",
    "originInfo/edition": "edition",
    "language/languageTerm": "language",
    "physicalDescription/extent": "extent",
    "location/shelfLocator": "call_number",
    "location/holdingSimple/copyInformation/shelfLocator": "call_number",
    "location/holdingSimple/copyInformation/enumerationAndChronology": "holdings",
    "classification": "classification",
    "location/physicalLocation": "location",
    "location/holdingSimple/copyInformation/subLocation": "collection",
    "location/url": "url",
    "abstract": "abstract",
    "tableOfContents": "notes",
    "accessCondition": "notes",
}
_TOP_LEVEL = (
    "titleInfo name typeOfResource genre originInfo language physicalDescription abstract tableOfContents "
    "targetAudience note subject classification relatedItem identifier location accessCondition part "
    "recordInfo"
)
# The public children of each element. Any other, `extension` and `holdingExternal` above all, is for staff.
_PUBLIC_CHILDREN = {
    "mods": _TOP_LEVEL,
    "relatedItem": _TOP_LEVEL,
    "titleInfo": "title subTitle partNumber partName nonSort",
    "name": "namePart displayForm affiliation role nameIdentifier alternativeName etal",
    "alternativeName": "namePart displayForm",
    "agent": "namePart displayForm role",
    "role": "roleTerm",
    "originInfo": "place publisher agent dateIssued dateCreated dateCaptured dateValid dateModified "
    "copyrightDate dateOther displayDate edition issuance frequency",
    "place": "placeTerm",
    "language": "languageTerm scriptTerm",
    "physicalDescription": "form reformattingQuality internetMediaType extent digitalOrigin note",
    "subject": "topic geographic temporal titleInfo name geographicCode genre hierarchicalGeographic "
    "cartographics occupation",
    "hierarchicalGeographic": "continent country province region state territory county city citySection "
    "island area extraterrestrialArea",
    "cartographics": "scale projection coordinates",
    "location": "physicalLocation shelfLocator url holdingSimple",
    "holdingSimple": "copyInformation",
    "copyInformation": "form subLocation shelfLocator electronicLocator note enumerationAndChronology "
    "itemIdentifier",
    "part": "detail extent date text",
    "detail": "number caption title",
    "extent": "start end total list",
    "recordInfo": "recordContentSource recordCreationDate recordChangeDate recordIdentifier recordOrigin "
    "languageOfCataloging descriptionStandard",
    "languageOfCataloging": "languageTerm scriptTerm",
}
_PUBLIC_PAIRS = frozenset(
    (parent, child) for parent, names in _PUBLIC_CHILDREN.items() for child in names.split()
)
_INLINE_ELEMENTS = frozenset(("p", "i", "b", "em", "strong", "sub", "sup", "br"))
# From the Library of Congress's list of note types, less those about acquisition, ownership and handling.
_PUBLIC_NOTE_TYPES = frozenset((
    "", "public", "general", "additional physical form", "bibliographic history", "bibliography",
    "biographical/historical", "citation/reference", "content", "creation/production credits", "date",
    "date/sequential designation", "exhibitions", "funding", "handwritten", "language", "numbering",
    "original location", "original version", "performers", "physical description", "physical details",
    "preferred citation", "publications", "reproduction", "restriction", "statement of responsibility",
    "subject completeness", "system details", "thesis", "venue", "version identification",
))  # fmt: skip
_ACQUISITION_LABEL = re.compile(r"\b(?:acqui|donor|donat|purchas|price|vendor|apprais)", re.IGNORECASE)
_GENRES = ("Article", "Chapter", "Conference paper", "Thesis", "Report", "Serial", "Dataset", "Website")
_NAME_KINDS: dict[str, NameKind] = {"personal": "person", "corporate": "body", "conference": "body"}
_NAME_PART_ORDER = {"given": 1, "termsOfAddress": 2, "date": 3}


def _is_public(element: Element) -> bool:
    parent, name = element.getparent(), get_local_name(element)
    parent_name = "" if parent is None else get_local_name(parent)
    if name == "note":
        kind = element.get("type", "").lower()
        # A note on a copy is usually about its condition, its price or its borrower.
        if kind not in _PUBLIC_NOTE_TYPES or (parent_name == "copyInformation" and kind != "public"):
            return False
        if kind != "public" and _ACQUISITION_LABEL.search(element.get("displayLabel", "")):
            return False
    return (parent_name, name) in _PUBLIC_PAIRS or (
        name in _INLINE_ELEMENTS and parent_name not in _PUBLIC_CHILDREN
    )


def _format_title(info: Element, *, with_number: bool = True) -> str:
    article = "".join(find_texts(info, "nonSort"))
    title = article + " " * (bool(article) and article[-1] not in "'’-") + " ".join(find_texts(info, "title"))
    parts = (*(find_texts(info, "partNumber") if with_number else ()), *find_texts(info, "partName"))
    return ". ".join((" : ".join(map(trim_punctuation, (title, *find_texts(info, "subTitle")))), *parts))


def _format_name(name: Element) -> str:
    parts = sorted(
        find_elements(name, "namePart"), key=lambda part: _NAME_PART_ORDER.get(part.get("type", ""), 0)
    )
    pieces: list[str] = []
    for previous, part in zip([None, *parts], parts, strict=False):
        if text := trim_punctuation(get_text(part)):
            is_further_forename = previous is not None and previous.get("type") == part.get("type") == "given"
            pieces += (
                " " if is_further_forename else ". " if name.get("type") == "corporate" else ", ",
                text,
            )
    return "".join(pieces[1:]) or "".join(find_texts(name, "displayForm"))


def _read_contributor(name: Element) -> Contributor:
    terms = (get_text(term) or term.get("valueURI", "") for term in find_elements(name, "role/roleTerm"))
    roles = tuple(dict.fromkeys(filter(None, map(parse_role, terms))))
    return Contributor(
        _format_name(name), () if roles == (AUTHOR,) else roles, _NAME_KINDS.get(name.get("type", ""), "")
    )


def _format_subject(subject: Element) -> str:
    parts: list[str] = []
    for part in subject:
        name = get_local_name(part)
        if name == "hierarchicalGeographic":
            parts += map(get_text, part)
        elif name not in ("geographicCode", "cartographics"):
            parts.append(
                _format_name(part)
                if name == "name"
                else _format_title(part)
                if name == "titleInfo"
                else get_text(part)
            )
    return " -- ".join(filter(None, map(trim_punctuation, parts)))


def _read_date(record: Element) -> str:
    for name in ("dateIssued", "dateCreated", "copyrightDate", "dateOther"):
        elements = reversed(list(find_elements(record, f"originInfo/{name}")))
        dates = {element.get("point"): get_text(element) for element in elements}
        if "start" in dates:
            return f"{dates['start']}-{dates.get('end', '').replace('9999', '')}"
        if dates:
            return dates.get(None) or dates.get("end") or ""
    paths = ("part/date", "relatedItem/part/date", "relatedItem/originInfo/dateIssued")
    return next((text for path in paths for text in find_texts(record, path)), "")


def _find_related(record: Element, kind: str) -> list[Element]:
    return [related for related in find_elements(record, "relatedItem") if related.get("type") == kind]


def _read_types(record: Element) -> Iterator[str]:
    """Yield the general type of `record`, then any format such as "DVD" that its genres and forms name."""
    genre = next((name for name in map(normalize_type, find_texts(record, "genre")) if name in _GENRES), "")
    resource_type = next(find_elements(record, "typeOfResource"), None)
    hosts = _find_related(record, "host")
    if resource_type is not None and resource_type.get("manuscript") == "yes":
        yield "Manuscript"
    elif hosts and (find_texts(record, "part") or find_texts(hosts[0], "part")):
        is_in_book = "Book" in map(normalize_type, find_texts(hosts[0], "genre"))
        yield genre or ("Chapter" if is_in_book else "Article")
    else:
        yield genre or ("" if resource_type is None else re.split("[-,]", get_text(resource_type))[0])
    for text in (*find_texts(record, "genre"), *find_texts(record, "physicalDescription/form")):
        if len(parse_types(text)) > 1 or normalize_type(text) == "Microform":
            yield text


def _read_host(record: Element, host: Element) -> Iterator[tuple[str, str]]:
    yield from (("host_title", _format_title(info)) for info in list(find_elements(host, "titleInfo"))[:1])
    for identifier in find_elements(host, "identifier"):
        if (kind := identifier.get("type", "").lower()) in ("issn", "isbn"):
            yield f"host_{kind}", get_text(identifier)
    for part in (*find_elements(host, "part"), *find_elements(record, "part")):
        for detail in find_elements(part, "detail"):
            field = {"volume": "volume", "issue": "issue", "number": "issue", "page": "pages"}.get(
                detail.get("type", "")
            )
            yield from ((field, text) for text in find_texts(detail, "number") if field)
        for path in ("extent/start", "extent/end", "extent/list"):
            yield from (("pages", text) for text in find_texts(part, path))
        for parsed in map(parse_host_parts, find_texts(part, "text")):
            yield from (("volume", parsed.volume), ("issue", parsed.issue), ("pages", parsed.pages))


def _read_related(record: Element) -> Iterator[tuple[str, str]]:
    for series in _find_related(record, "series"):
        for info in find_elements(series, "titleInfo"):
            title, number = split_series_statement(_format_title(info, with_number=False))
            numbers = (*find_texts(info, "partNumber"), *find_texts(series, "part/detail/number"), number)
            if title:
                yield from (("series", title), ("series_number", numbers[0] or NO_NUMBER))
    for host in _find_related(record, "host"):
        yield from _read_host(record, host)
    for constituent in _find_related(record, "constituent"):
        for title in map(_format_title, find_elements(constituent, "titleInfo")):
            yield from (("notes", title), ("contents_title", title))
        yield from (("contents_author", _format_name(name)) for name in find_elements(constituent, "name"))


def _read_fields(record: Element) -> Iterator[tuple[str, str]]:
    """Yield (field, text) for the public parts of `record`."""
    for info in sorted(find_elements(record, "titleInfo"), key=lambda info: "type" in info.attrib):
        yield "title", _format_title(info)
        if info.get("type") == "uniform":
            yield "uniform_title", _format_title(info)
    yield from (("subject", _format_subject(subject)) for subject in find_elements(record, "subject"))
    yield "year", _read_date(record)
    yield from (("type", name) for name in _read_types(record))
    for path, field in _FIELDS_BY_PATH.items():
        yield from ((field, text) for text in find_texts(record, path))
    for term in find_elements(record, "originInfo/place/placeTerm"):
        if term.get("type") != "code":
            yield "place", get_text(term)
    yield from _read_related(record)
    for identifier in find_elements(record, "identifier"):
        kind, text = identifier.get("type", "").lower(), get_text(identifier)
        if kind == "isbn" and identifier.get("invalid") == "yes":
            kind, text = "cancelled_isbn", extract_isbn(text)
        yield kind if kind in ("isbn", "cancelled_isbn", "issn", "doi") else get_identifier_field(text), text
    for note in (
        *find_elements(record, "note"),
        *find_elements(record, "location/holdingSimple/copyInformation/note"),
    ):
        yield (
            "responsibility" if note.get("type") == "statement of responsibility" else "notes",
            get_text(note),
        )


def _read_access(record: Element) -> Iterator[tuple[str, str]]:
    rights: list[str] = []
    conditions: list[str] = []
    for element in find_elements(record, "accessCondition"):
        is_condition = re.search("restrict|embargo", element.get("type", ""), re.IGNORECASE)
        if text := get_text(element) or next(
            (str(value) for key, value in element.items() if "href" in key), ""
        ):
            (conditions if is_condition else rights).append(text)
    yield from (("embargo", text) for text in read_restrictions(rights, conditions, []))
    if is_marked_private(record):
        yield "access", "staff"


def read_values(record: Element, original: str) -> FieldValues:
    """Return the values of the `mods` element `record`, which was parsed from `original`."""
    access = list(_read_access(record))
    notes = remove_private_parts(record, original, _is_public, _PUBLIC_CHILDREN.keys() - {"extent"})
    values = collect_values((field, "", text) for field, text in (*access, *_read_fields(record)))
    contributors = list(map(_read_contributor, find_elements(record, "name")))
    for host in _find_related(record, "host"):
        contributors += (
            name for name in map(_read_contributor, find_elements(host, "name")) if EDITOR in name.roles
        )
    extras: FieldValues = {
        "credits": [contributor for contributor in contributors if contributor.name],
        STAFF: notes,
    }
    return values | {field: items for field, items in extras.items() if items}
