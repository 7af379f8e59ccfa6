"""Dublin Core, simple or qualified, and plain XML whose elements are named like spreadsheet columns."""

import re
from collections.abc import Iterator, Mapping
from functools import partial

lazy from lxml.etree import _Element as Element

from pressmark.formats.io.xml_elements import get_local_name, get_text
from pressmark.formats.mapping.column_mapping import ACCESS_FIELDS, STAFF, guess_field
from pressmark.formats.mapping.embargo import get_embargo_end
from pressmark.formats.mapping.normalization import DOI
from pressmark.formats.mapping.record_builder import FieldValues, collect_values
from pressmark.formats.xml.allowlist import is_marked_private, remove_private_parts

FORMAT = "dublin-core"

_ELEMENTS_BY_FIELD = {
    "other_title": "alternative",
    "subject": "coverage spatial temporal tag",
    "year": "created dateCopyrighted",
    "series": "isPartOf",
    "notes": "source relation rights accessRights license format tableOfContents",
    "identifier": "identifier",
}
_FIELDS = {element: field for field, elements in _ELEMENTS_BY_FIELD.items() for element in elements.split()}
_PREFIXES = frozenset((None, "dc", "dcterms", "dct", "dcq", "terms", "oai_dc", "srw_dc"))
_NAMESPACE = "purl.org/dc/"
_LIST_ELEMENTS = frozenset(("Seq", "Bag", "Alt"))
_INLINE_ELEMENTS = frozenset(
    ("li", "value", "Description", "p", "i", "b", "em", "strong", "sub", "sup", "br", "a")
)
# DSpace writes its log, with the names and addresses of depositors, into dc:description.
_PROVENANCE = re.compile(
    r"(?:Submitted by|Approved for entry into archive|Made available in DSpace|Item withdrawn by"
    r"|Item reinstated by|Rejected by|Step: \w+)\b.* on [0-9]{4}-[0-9]{2}-[0-9]{2}T"
)
_RESTRICTED = re.compile(
    r"(?<!un)restricted|closed ?access|staff only|campus.only|c_16ec|c_14cb", re.IGNORECASE
)
_EMBARGOED = re.compile(r"embargo|c_f1cf", re.IGNORECASE)
_BARE_EMBARGO = re.compile(r"(?:\S*/)?(?:embargo(?:ed)?(?: ?access)?|c_f1cf)", re.IGNORECASE)
_OPEN = re.compile(
    r"(?:\S*/)?(?:open ?access|c_abf2)"
    r"|(?:this \w+ is )?(?:open(?: access)?(?: (?:for|to) (?:all|research|the public))?"
    r"|public|free|unrestricted(?: (?:online )?access)?|none|no (?:access )?restrictions?(?: on access)?)\.?",
    re.IGNORECASE,
)


def get_identifier_field(text: str) -> str:
    """Return the field that the identifier `text` belongs in, judging by its form."""
    if DOI.search(text) and ("doi" in text.lower() or text.startswith("10.")):
        return "doi"
    if re.match(r"(?:https?|ftp|file)://", text):
        return "url"
    if re.match(r"(?:urn:)?is[bs]n|97[89][-0-9]{10,14}$", text, re.IGNORECASE):
        return "isbn or issn"
    return "file" if re.search(r"\.(?:pdf|epub|txt)$", text, re.IGNORECASE) else "number"


def read_restrictions(rights: list[str], access_conditions: list[str], end_dates: list[str]) -> list[str]:
    """Return the values of the field "embargo" for a record's statements.

    One of `rights` closes the text if it says so, and one of `access_conditions` unless it is plainly open.
    A bare statement that there is an embargo gives way to its `end_dates`.
    """
    statements = [text for text in rights if _RESTRICTED.search(text) or _EMBARGOED.search(text)]
    statements += (text for text in access_conditions if not _OPEN.fullmatch(text))
    return end_dates + [text for text in statements if not (end_dates and _BARE_EMBARGO.fullmatch(text))]


def _get_field(element: Element) -> str:
    name = get_local_name(element)
    return _FIELDS.get(name) or guess_field(name)[0]


def _is_public(record: Element, namespaces: Mapping[str, str], element: Element) -> bool:
    parent = element.getparent()
    if parent is not record and parent is not None:
        name = get_local_name(element)
        return (
            name in _LIST_ELEMENTS
            or name in _INLINE_ELEMENTS
            or _get_field(element) == _get_field(parent) != STAFF
        )
    is_standard = element.prefix in _PREFIXES or _NAMESPACE in element.tag + namespaces.get(
        element.prefix or "", ""
    )
    return is_standard and _get_field(element) != STAFF and not _PROVENANCE.match(get_text(element))


def _read_texts(element: Element) -> Iterator[str]:
    """Yield the text of `element`, or each item's if it is an RDF list or a wrapper such as `authors`."""
    has_only_children = len(element) and not (element.text or "").strip()
    if has_only_children and (
        get_local_name(element) in _LIST_ELEMENTS or get_local_name(element[0]) not in _INLINE_ELEMENTS
    ):
        return (text for child in element for text in _read_texts(child))
    return iter([get_text(element)])


def _read_access(record: Element) -> Iterator[tuple[str, str, str]]:
    """Yield (field, label, text) for what restricts `record`, whatever the namespace of the element."""
    texts: dict[str, list[str]] = {"rights": [], "accessRights": [], "end": []}
    for element in record:
        name = get_local_name(element)
        text = get_text(element) or next(
            (str(value) for key, value in element.items() if "resource" in key), ""
        )
        if not text:
            continue
        if name in texts:
            texts[name].append(text)
        elif "/embargoEnd/" in text:
            texts["end"].append(text.rpartition("/")[2])
        elif name == "available" and get_embargo_end(text):
            texts["end"].append(text)
        elif (field := _get_field(element)) in ACCESS_FIELDS:
            yield field, name, text
    for text in read_restrictions(texts["rights"], texts["accessRights"], texts["end"]):
        yield "embargo", "rights", text
    if is_marked_private(record):
        yield "access", "access", "staff"


def read_values(record: Element, original: str, namespaces: Mapping[str, str]) -> FieldValues:
    """Return the values of `record`, parsed from `original`. `namespaces` are the file's, by prefix."""
    labelled = list(_read_access(record))
    notes = remove_private_parts(record, original, partial(_is_public, record, namespaces))
    labelled += ((STAFF, label, text) for label, text in notes)
    for element in record:
        label, field = get_local_name(element), _get_field(element)
        for text in _read_texts(element) if field not in ACCESS_FIELDS else ():
            if field == "identifier":
                labelled.append((get_identifier_field(text), label, text))
            elif field == "subject":
                labelled.append((field, label, re.sub(r"\s*--\s*", " -- ", text)))
            elif "/embargoEnd/" not in text:
                labelled.append((field, label, text))
    # Repositories also list the moment of deposit, as a timestamp, and often first.
    labelled.sort(
        key=lambda item: item[0] == "year" and item[1] not in ("issued", "pubdate") and 1 + ("T" in item[2])
    )
    values = collect_values(labelled)
    if types := [name.removeprefix("doc-type:") for name in values.get("type", []) if name.lower() != "text"]:
        values["type"] = types
    return values
