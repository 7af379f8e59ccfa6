"""Splits XML into elements and reads them by local name, since files use any namespace or none.

Each record is cut out as text and parsed alone. An error in one then costs no other, and no record ever
sees the file's DTD, so no entity can be resolved.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import IO, NamedTuple
from unicodedata import normalize

lazy from lxml import etree
lazy from lxml.etree import _Element as Element

from pressmark.errors import InputError
from pressmark.formats.io.batches import BATCH_BYTES
from pressmark.formats.io.limits import MEGABYTE, XML_DEPTH, check_record_size
from pressmark.i18n import tr

PREFIX = r"(?:[^ \t\r\n<>/:!?]++:)?+"
"""A pattern for the optional prefix of a tag."""
INVALID_CHARACTERS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
"""Those that XML 1.0 does not allow."""

_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)|<!\[CDATA\[.*?(?:\]\]>|\Z)", re.DOTALL)
_TAG = re.compile(r"<(/?)[A-Za-z_][^<>]*+(?<!/)>")
_USED_PREFIX = re.compile(r"[<\s]([A-Za-z_][\w.-]*):[\w.-]+(?=[\s=>/])", re.ASCII)
_MAX_DEFAULT_LENGTH = 2 * MEGABYTE
"""libxml2 refuses a text of 10 MB, which this many characters cannot reach, unless it is told otherwise."""
_PREFIX_SAMPLE_LENGTH = 200
_PEEK_LENGTH = 20_000
_TOO_DEEP = t"its XML nests deeper than the limit of {XML_DEPTH} levels"


def get_local_name(element: Element) -> str:
    """Return the tag of `element` without its namespace."""
    return str(element.tag).rpartition("}")[2]


def get_text(element: Element) -> str:
    """Return the text of `element` and its descendants in NFC, with white space collapsed."""
    return normalize("NFC", " ".join("".join(map(str, element.itertext())).split()))


def find_elements(element: Element, path: str) -> Iterator[Element]:
    """Yield the elements at a `path` of local names under `element`, such as "originInfo/publisher"."""
    return element.iterfind("/".join("{*}" + step for step in path.split("/")))


def find_texts(element: Element, path: str) -> list[str]:
    """Return the non-empty texts of the elements at `path` under `element`."""
    return [text for match in find_elements(element, path) if (text := get_text(match))]


def get_root_name(head_text: str, *, with_prefix: bool = False) -> str:
    """Return the name of the first element in `head_text`, or "" if it has none."""
    match = re.search(r"<([A-Za-z_][\w:.-]*)", _COMMENT.sub("", head_text))
    return "" if not match else match[1] if with_prefix else match[1].rpartition(":")[2]


def has_end_tag(xml: str, name: str) -> bool:
    """Whether `xml` closes an element called `name`, which includes any prefix."""
    return bool(re.search(rf"</{re.escape(name)}\s*>|<{re.escape(name)}[^<>]*/>", xml))


def _track_depth(text: str, depth: int) -> int:
    """Return the nesting depth after `text`, which starts at `depth`. Raise InputError past the limit."""
    for slash in _TAG.findall(text):
        depth += -1 if slash else 1
        if depth > XML_DEPTH:
            raise InputError(_TOO_DEEP)
    return depth


def _parse_with_prefixes(text: str, sample: str) -> tuple[Element, bool]:
    """Parse the element `text`, declaring the prefixes in `sample`. Also return whether the parser warned."""
    prefixes = set(_USED_PREFIX.findall(sample)) - {"xml", "xmlns"} if ":" in sample else ()
    declarations = "".join(f' xmlns:{prefix}="urn:{prefix}"' for prefix in prefixes)
    is_long = len(text) > _MAX_DEFAULT_LENGTH
    parser = etree.XMLParser(
        resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True, huge_tree=is_long
    )
    return etree.fromstring(f"<_{declarations}>{text}</_>", parser)[0], bool(parser.error_log)


def parse_fragment(text: str) -> Element:
    """Parse the element `text`, which may use undeclared prefixes. Raise InputError if it is malformed."""
    if len(text) > _MAX_DEFAULT_LENGTH:
        _track_depth(_COMMENT.sub("", text), 0)
    # Searching all of `text` for what to repair takes longer than parsing it, and few records need that.
    with suppress(etree.XMLSyntaxError):
        element, has_warnings = _parse_with_prefixes(text, text[:_PREFIX_SAMPLE_LENGTH])
        if not has_warnings:
            return element
    try:
        return _parse_with_prefixes(INVALID_CHARACTERS.sub("", text), text)[0]
    except etree.XMLSyntaxError as error:
        if "depth" in error.msg:
            raise InputError(_TOO_DEEP) from error
        if "Entity" in error.msg:
            raise InputError(t"it uses an XML entity, and those are never resolved: {error.msg}") from error
        raise InputError(t"its XML is cut off or not well-formed: {error.msg}") from error


class XmlChunk(NamedTuple):
    location: str
    name: str
    """The local name of the element, or "" for the markup between elements, without its comments."""
    text: str


type WrapperTest = Callable[[str, str], bool]
"""Takes an open element's name and the start of its text, and says whether it only wraps the next element."""


class _Scanner:
    """Holds the unread end of a stream's text, and cuts chunks off its front."""

    def __init__(self) -> None:
        self.text, self.start = "", 0
        self._line_number, self._depth = 1, 0

    def peek(self, end: int) -> str:
        return self.text[self.start : min(end, self.start + _PEEK_LENGTH)]

    def cut_chunk(self, name: str, end: int) -> XmlChunk:
        location, text = tr(t"line {self._line_number}"), self.text[self.start : end]
        self.start, self._line_number = end, self._line_number + text.count("\n")
        if name:
            check_record_size(len(text))
        elif "<" in text:
            text = _COMMENT.sub("", text)
            self._depth = _track_depth(text, self._depth)
        return XmlChunk(location, name, text)


def scan_elements(stream: IO[str], names: str, is_wrapper: WrapperTest | None = None) -> Iterator[XmlChunk]:
    """Yield all of `stream` as the elements whose local name matches the pattern `names`, and the rest.

    An element that lacks its end tag ends where the next of its name starts. Raises InputError past a limit.
    """
    find_tag = re.compile(rf"<(?:(!--|!\[CDATA\[)|(/?){PREFIX}({names})(?=[\s>/])[^<>]*>)").search
    scanner, position, open_name = _Scanner(), 0, ""
    while True:
        text = scanner.text
        tag = find_tag(text, position)
        end = (
            -1
            if not tag
            else text.find("-->" if tag[1] == "!--" else "]]>", tag.end())
            if tag[1]
            else tag.end()
        )
        if not tag or end < 0:
            position = tag.start() if tag else max(position, text.rfind("<"))
            check_record_size(len(text) - scanner.start)
            if not (more := stream.read(BATCH_BYTES)):
                break
            if not open_name and position - scanner.start > BATCH_BYTES + MEGABYTE:
                yield scanner.cut_chunk("", position)
            scanner.text, position, scanner.start = text[scanner.start :] + more, position - scanner.start, 0
            continue
        position, name = end + 3 * bool(tag[1]), tag[3]
        if not name or tag[0].endswith("/>"):
            continue
        if tag[2]:
            if name == open_name:
                yield scanner.cut_chunk(name, position)
                open_name = ""
        elif not open_name or (is_wrapper and is_wrapper(open_name, scanner.peek(tag.start()))):
            yield scanner.cut_chunk("", tag.start())
            open_name = name
        elif name == open_name:
            yield scanner.cut_chunk(name, tag.start())
    if tag and not open_name:
        raise InputError(t"a comment or CDATA section in it is never closed")
    yield scanner.cut_chunk(open_name, len(text))


def split_elements(stream: IO[str], names: str) -> Iterator[tuple[str, str]]:
    """Yield (location, text) for each element of `stream` whose local name matches the pattern `names`.

    A truncated last element is yielded as it is. Raises InputError if `stream` is cut off between elements.
    """
    root_name, is_complete = None, True
    for location, name, text in scan_elements(stream, names):
        if name:
            yield location, text
        if root_name is None:
            root_name = "" if name else get_root_name(text, with_prefix=True)
        is_complete = bool(name) or not root_name or has_end_tag(text, root_name)
    if not is_complete:
        raise InputError(t"it is cut off before its closing tag </{root_name}>")
