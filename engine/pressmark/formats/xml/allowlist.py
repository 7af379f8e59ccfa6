"""Separates the public parts of an XML record from all the rest, which is for staff."""

import re
from collections.abc import Callable, Container, Iterable, Iterator

lazy from lxml import etree
lazy from lxml.etree import _Element as Element

from pressmark.formats.io.xml_elements import get_local_name
from pressmark.formats.mapping.access import PRIVATE_LABEL
from pressmark.formats.mapping.normalization import clean_text

type StaffNote = tuple[str, str]
type PublicTest = Callable[[Element], bool]

# Those of MODS 3.8, Dublin Core, RDF, XLink and XML itself.
_PUBLIC_ATTRIBUTES = frozenset((
    "ID", "IDref", "about", "access", "altFormat", "altRepGroup", "authority", "authorityURI", "calendar",
    "collection", "contentType", "datatype", "dateLastAccessed", "displayLabel", "edition", "encoding",
    "eventType", "generator", "href", "invalid", "keyDate", "lang", "level", "manuscript", "nameTitleGroup",
    "noNamespaceSchemaLocation", "objectPart", "order", "otherType", "parseType", "point", "qualifier",
    "resource", "schemaLocation", "scheme", "script", "shareable", "source", "space", "supplied",
    "transliteration", "type", "typeURI", "unit", "unitType", "usage", "valueURI", "version",
))  # fmt: skip
_LABEL_ATTRIBUTES = frozenset(
    ("type", "displayLabel", "qualifier", "otherType", "access", "visibility", "audience")
)
_NEGATED_ATTRIBUTES = frozenset(("shareable", "public", "publish", "visible", "display"))
_COMMENT = re.compile(r"<!--(.*?)-->|<\?(.*?)\?>", re.DOTALL)


def _get_attributes(element: Element) -> list[tuple[str, str]]:
    return [(str(name).rpartition("}")[2], str(value)) for name, value in element.items()]


def is_marked_private(element: Element) -> bool:
    """Whether an attribute of `element`, such as shareable="no" or type="internal", withholds it."""
    return any(
        (name in _LABEL_ATTRIBUTES and PRIVATE_LABEL.search(value.replace("_", " ")))
        or (name in _NEGATED_ATTRIBUTES and value.casefold() in ("no", "false", "0"))
        for name, value in _get_attributes(element)
    )


def _prune_children(
    element: Element, is_public: PublicTest, containers: Container[str]
) -> Iterator[StaffNote]:
    for name, value in _get_attributes(element):
        if name not in _PUBLIC_ATTRIBUTES and value.strip():
            yield f"{get_local_name(element)} {name}", clean_text(value)
    if get_local_name(element) in containers:
        loose_texts = (element.text, *(child.tail for child in element))
        yield from (
            (get_local_name(element), clean_text(text)) for text in loose_texts if text and text.strip()
        )
    for child in list(element):
        if is_public(child) and not is_marked_private(child):
            yield from _prune_children(child, is_public, containers)
            continue
        texts = [" ".join(map(str, child.itertext()))]
        if not texts[0].strip():
            texts = [value for descendant in child.iter() for _, value in _get_attributes(descendant)]
        if text := clean_text(" ".join(" ".join(texts).split())):
            yield get_local_name(child), text
        child.tag = "_private"


def remove_private_parts(
    record: Element, original: str, is_public: PublicTest, containers: Iterable[str] = ()
) -> list[StaffNote]:
    """Remove from `record` each element that fails `is_public`, and return what it said as (label, text).

    Unknown attributes, text directly inside `record` or one of `containers`, and the comments in `original`
    are returned too. A record with no such note therefore has an original that the public may see.
    """
    notes = list(_prune_children(record, is_public, {get_local_name(record), *containers}))
    etree.strip_elements(record, "_private", with_tail=False)
    comments = (match[1] or match[2] for match in _COMMENT.finditer(original))
    notes += (("XML comment", clean_text(text)) for text in comments if text and text.strip())
    return notes
