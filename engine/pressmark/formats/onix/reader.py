"""Splits an ONIX message into products, and maps each to a record."""

import re
from collections.abc import Iterator
from functools import partial
from html.entities import html5
from itertools import chain, islice
from typing import NamedTuple

lazy from lxml.etree import _Element as Element

from pressmark.errors import InputError
from pressmark.formats.bibliography.builder import ReferenceBuilder
from pressmark.formats.io.batches import Batch, batch_records
from pressmark.formats.io.input_file import InputFile
from pressmark.formats.io.options import ReadOptions
from pressmark.formats.io.xml_elements import (
    get_local_name,
    get_root_name,
    parse_fragment,
    split_elements,
)
from pressmark.formats.onix.codes import REFERENCE_NAMES
from pressmark.formats.onix.product import add_product, find_text, has_title
from pressmark.i18n import tr
from pressmark.records.parse_results import Deletion, ParseResult, Skipped

FORMAT = "onix"

_HEADER = re.compile(r"<((?:\w+:)?[Hh]eader)[\s>].*?</\1\s*>", re.DOTALL)
_ENTITY = re.compile(r"&(?!(?:amp|lt|gt|quot|apos);)(\w+;)")
_TIMESTAMP = re.compile(r"([0-9]{4})-?([0-9]{2})-?([0-9]{2})(?:T?([0-9]{2}):?([0-9]{2}):?([0-9]{2})?)?")
_DELETE, _BLOCK_UPDATE, _TEST_RECORDS = "05", "04", ("88", "89")


class _Header(NamedTuple):
    sender: str = "ONIX"
    version: str = ""
    language: str = ""


def recognise_file(file: InputFile) -> bool:
    if not file.head_text.lstrip().startswith("<"):
        return False
    root_name = get_root_name(file.head_text).lower()
    has_reference = re.search(r"<(?:\w+:)?(?:RecordReference|a001)[\s>]", file.head_text)
    return root_name == "onixmessage" or (root_name == "product" and bool(has_reference))


def _replace_entity(match: re.Match[str]) -> str:
    return "".join(f"&#{ord(character)};" for character in html5.get(match[1], "")) or match[0]


def _parse_element(text: str) -> Element:
    """Return the element `text` with lower-case reference names. The 2.1 DTD declares HTML's entities."""
    root = parse_fragment(_ENTITY.sub(_replace_entity, text))
    for element in root.iter("{*}*"):
        name = get_local_name(element).lower()
        element.tag = REFERENCE_NAMES.get(name, name)
    return root


def _parse_header(head_text: str) -> _Header:
    if not (match := _HEADER.search(head_text)):
        return _Header()
    header = _parse_element(match[0])
    sent = _TIMESTAMP.match(find_text(header, "sentdatetime", "sentdate"))
    return _Header(
        find_text(header, "sender/sendername", "fromcompany") or "ONIX",
        "{}-{}-{}T{}:{}:{}".format(*sent.groups("00")) if sent else "",
        find_text(header, "defaultlanguageoftext"),
    )


def _parse_product(source: str, header: _Header, location: str, text: str) -> ParseResult:
    product = _parse_element(text)
    record_reference, notification = (
        find_text(product, "recordreference"),
        find_text(product, "notificationtype"),
    )
    if notification == _DELETE:
        if not record_reference:
            raise InputError(t"it is a deletion, but has no RecordReference")
        return Deletion(location, source or header.sender, record_reference, version=header.version)
    if notification in _TEST_RECORDS:
        return Skipped(location, tr(t"it is an ONIX test record"))
    if notification and notification not in ("01", "02", "03") and not has_title(product):
        return Skipped(location, tr(t"it is an ONIX update of supply or rights, with no description"))
    builder = ReferenceBuilder(FORMAT)
    if record_reference:
        builder.add_system_key(header.sender, record_reference)
    builder.add_field("version", header.version)
    add_product(builder, product)
    if not builder.has_field("language"):
        builder.add_field("language", header.language)
    blocks = [
        product.find(name) is not None
        for name in ("descriptivedetail", "collateraldetail", "publishingdetail")
    ]
    if notification == _BLOCK_UPDATE and any(blocks) and not all(blocks):
        # The blocks that it leaves out are unchanged, so it must not replace a whole record.
        builder.add_field("partial", "yes")
    return builder.build_entry(location, source, text, is_original_public=False)


def parse_original(original: bytes, source: str) -> ParseResult:
    """Return the entry for a stored `Product` element. Its version was in the header, and so is empty."""
    return _parse_product(source, _Header(), "original", original.decode())


def split_batches(file: InputFile, options: ReadOptions) -> Iterator[Batch]:
    header = _parse_header(file.head_text)
    products = split_elements(file.text, "Product|product")
    first = list(islice(products, 1))
    if not first and not re.search(r"<(?:\w+:)?(?:NoProduct|x507)\b", file.head_text):
        raise InputError(t"it is an ONIX message, but holds no product")
    return batch_records(partial(_parse_product, options.source or "", header), chain(first, products), len)
