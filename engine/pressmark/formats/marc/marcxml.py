"""MARCXML and MarcXchange."""

import re
from collections.abc import Callable
from functools import lru_cache
from html import escape

lazy from lxml.etree import _Element as Element

from pressmark.formats.io.xml_elements import get_local_name
from pressmark.formats.marc.iso2709 import SUBFIELD, Marc, is_control_field, is_valid_tag

COLLECTION_START = (
    b'<?xml version="1.0" encoding="UTF-8"?>\n<collection xmlns="http://www.loc.gov/MARC21/slim">\n'
)
COLLECTION_END = b"</collection>\n"
INVALID_XML_CHARACTER = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_NEEDS_ESCAPING = re.compile("[&<>\x00-\x1e\ufffe\uffff]")


def parse_marcxml(record: Element) -> Marc:
    """Return the fields of the <record> element `record`."""
    leader, tags, fields = "", [], []
    for element in record:
        name = get_local_name(element)
        if name == "datafield" and len(element):
            # XML cannot contain MARC's separators, so the texts need none of the care of `join_subfields`.
            field = (element.get("ind1") or " ")[0] + (element.get("ind2") or " ")[0]
            for part in element:
                field += f"{SUBFIELD}{(part.get('code') or ' ')[0]}{part.text or ''}"
        elif name == "controlfield":
            field = element.text or ""
        else:
            leader = (element.text or "") if name == "leader" else leader
            continue
        tags.append(element.get("tag", ""))
        fields.append(field)
    return Marc(leader.strip() if len(leader) > 24 else leader, tags, fields)


def _escape(text: str, quote: bool = False) -> str:
    return escape(INVALID_XML_CHARACTER.sub("", text), quote).replace("\r", "&#13;")


@lru_cache(maxsize=4096)
def _format_field_start(tag: str, indicators: str) -> str:
    first, second = (_escape(indicator, quote=True) or " " for indicator in indicators.ljust(2))
    return f'  <datafield tag="{tag}" ind1="{first}" ind2="{second}">\n'


@lru_cache(maxsize=256)
def _format_subfield_start(code: str) -> str:
    return f'    <subfield code="{_escape(code, quote=True)}">'


def format_marcxml(marc: Marc) -> bytes:
    """Return `marc` as a <record> element in UTF-8."""
    leader = _escape(INVALID_XML_CHARACTER.sub(" ", f"{marc.leader[:9]}a{marc.leader[10:]}"))
    xml = [f"<record>\n  <leader>{leader}</leader>\n"]
    for tag, field in marc.iter_fields():
        if not is_valid_tag(tag):
            continue
        if is_control_field(field):
            xml.append(f'  <controlfield tag="{tag}">{_escape(field)}</controlfield>\n')
            continue
        indicators, *parts = field.split(SUBFIELD)
        format_text: Callable[[str], str] = _escape if _NEEDS_ESCAPING.search(field) else str
        xml.append(_format_field_start(tag, indicators[:2]))
        for part in filter(None, parts):
            xml += _format_subfield_start(part[0]), format_text(part[1:]), "</subfield>\n"
        xml.append("  </datafield>\n")
    xml.append("</record>\n")
    return "".join(xml).encode()
