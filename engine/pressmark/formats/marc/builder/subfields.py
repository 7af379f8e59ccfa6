"""Turns the subfields of one field into values: joined, and without cataloguing punctuation.

A reader names the text that it needs of each field, and the function that converts each distinct text.
"""

import re
from collections.abc import Callable
from functools import partial
from string import ascii_lowercase
from typing import Any, Literal
from unicodedata import normalize

from msgspec.structs import replace

from pressmark.formats.mapping.normalization import DOI, extract_isbn, normalize_nfc, trim_punctuation
from pressmark.formats.marc.builder.material import find_format_terms
from pressmark.formats.marc.columns import Column
from pressmark.formats.marc.field_table import Selection
from pressmark.formats.marc.iso2709 import SUBFIELD, split_subfields
from pressmark.formats.marc.mapping import Selector
from pressmark.records.languages import parse_language
from pressmark.records.record import Host, Link, Related
from pressmark.records.series import parse_host_parts, split_series_statement

type ValueReader = Callable[[Selection], Column[Any]]

_PUNCTUATION = tuple(":;=/,.-")
_find_link_labels = re.compile(r"\x1f([y3z])([^\x1f]*)").findall
_LANGUAGE_CODE = re.compile(r"[a-z]{3}")
_ENUMERATION = re.compile(r"([^:<]*)(?::([^:<]*))?[^<]*(?:<(.*))?", re.DOTALL)
# The marks that bracket a non-filing article, and those that set the direction of writing.
_INVISIBLE_MARKS = re.compile("[\x88\x89\x98\x9c\u200e\u200f\u202a-\u202e]|<<(?=[^<]*>>)|>>")
_WIDTH_VARIANTS = re.compile("[\xa0\u202f\u3000]|[／：；＝，](?=\\s*(?:\x1f|$))")


def normalize_field(field: str) -> str:
    """Return `field` in NFC, without the marks and width variants that would hide its punctuation."""
    if field.isascii() and "<<" not in field:
        return field
    field = _WIDTH_VARIANTS.sub(lambda match: normalize("NFKC", match[0]), _INVISIBLE_MARKS.sub("", field))
    # One subfield at a time, or an accent at the start of one would combine with its code.
    return SUBFIELD.join([part[:1] + normalize_nfc(part[1:]) for part in field.split(SUBFIELD)])


def _clean_contents_entry(text: str) -> str:
    return trim_punctuation(text.rstrip(" -–—").lstrip("/ "))


def _parse_title(coded_texts: str) -> str:
    """Supply the punctuation that some cataloguing omits, or leaves in an unread subfield."""
    title = ""
    for part in coded_texts.split(SUBFIELD):
        if title and not title.endswith(_PUNCTUATION) and not part.startswith(_PUNCTUATION, 1):
            title += " :" if part[0] in "be" else "." if part[0] in "np" and title[-1].isalnum() else ""
        title = f"{title} {part[1:].strip()}"
    return trim_punctuation(title[1:])


def _parse_subjects(coded_texts: str) -> list[str]:
    headings, heading = [], ""
    for part in coded_texts.split(SUBFIELD):
        if not heading:
            heading = part[1:].strip()
        elif part[0] in "jvxyz":
            heading = trim_punctuation(heading) if heading[-1] in ".," else heading
            heading = f"{heading} -- {part[1:].strip()}"
        elif part[0] == "a":
            headings.append(trim_punctuation(heading))
            heading = part[1:].strip()
        else:
            heading = f"{heading} {part[1:].strip()}"
    if heading:
        headings.append(trim_punctuation(heading))
    return headings


def _parse_series(coded_texts: str) -> list[tuple[str, str]]:
    """Return (series, number) pairs. A title after a $v begins a subseries."""
    pairs: list[tuple[str, str]] = []
    title = ""
    for part in coded_texts.split(SUBFIELD):
        if not (text := part[1:].lstrip(" ")):
            continue
        if part[0] != "v":
            title = f"{title} {text}" if title else text
        elif title:
            pairs.append((trim_punctuation(title), text.rstrip(" .,;:=")))
            title = ""
    if title and (title := trim_punctuation(title)):
        pairs.append(split_series_statement(title) if ";" in title else (title, ""))
    return pairs


def _read_series(selection: Selection) -> Column[tuple[str, str]]:
    codes = selection.selector.codes or ascii_lowercase
    return selection.join_coded_texts(f"{codes}v").flat_map(_parse_series)


def _parse_host(selector: Selector, field: str) -> Host | None:
    isbn_code, part_codes = ("y", "vh") if selector.tag[0] == "4" else ("z", "g")
    subfields = split_subfields(field)
    texts = dict(subfields)
    host = parse_host_parts(", ".join(text for code, text in subfields if code in part_codes))
    if host == Host() and (match := _ENUMERATION.fullmatch(texts.get("q", ""))):
        host = Host("", *(part.strip() for part in match.groups("")))
    title = (selector.find_texts(field) or [texts.get("s") or texts.get("a", "")])[0]
    host = replace(
        host,
        title=trim_punctuation(title.rstrip(" -")),
        issn=trim_punctuation(texts.get("x", "").strip()),
        isbn=extract_isbn(texts.get(isbn_code, "")),
    )
    return host if host != Host() else None


def _parse_call_numbers(is_local: bool, coded_texts: str) -> list[str]:
    """A further $a is another class number, but a local call number (09X) may have a line in each $a."""
    first, *parts = coded_texts.split(SUBFIELD)
    numbers, is_complete = [first[1:].strip()], not is_local
    for part in parts:
        text = part[1:].strip()
        if part[0] == "a" and (is_complete or (text[:4] == numbers[0][:4] and not text[:4].isalpha())):
            numbers.append(text)
        else:
            numbers[-1] += " " + text
            is_complete = is_complete or part[0] == "b"
    return numbers


def _read_call_numbers(selection: Selection) -> Column[str]:
    is_local = selection.selector.tag.startswith("09")
    return selection.join_coded_texts().flat_map(partial(_parse_call_numbers, is_local))


def _read_class_numbers(selection: Selection) -> Column[str]:
    """Drop values without a digit, such as "B", "[Fic]" and "IN PROCESS"."""
    return _read_call_numbers(selection).filter(lambda number: any(map(str.isdigit, number)))


def _parse_languages(text: str) -> list[str]:
    """Older records run several codes together in one subfield."""
    return [*map(parse_language, _LANGUAGE_CODE.findall(text.lower()))]


def _parse_dois(selector: Selector, field: str) -> list[str]:
    if "10." not in field:
        return []
    texts = (text for text in selector.find_texts(field) if "doi" in field or "://" not in text)
    return [match[0] for match in map(DOI.search, texts) if match]


def _parse_links(selector: Selector, field: str) -> list[Link]:
    labels = dict(_find_link_labels(field))
    label = (labels.get("y") or labels.get("3") or labels.get("z") or "").strip()
    return [Link(text.rstrip(), label) for text in selector.find_texts(field)]


def _parse_related(
    relation: Literal["earlier", "later", "version"], selector: Selector, field: str
) -> Related | None:
    texts = dict(split_subfields(field))
    identifier = (texts.get("x") or texts.get("z") or texts.get("w") or "").strip()
    title = (selector.find_texts(field) or [texts.get("s") or texts.get("a") or ""])[0]
    return Related(relation, trim_punctuation(title), identifier) if title or identifier else None


def _create_subfield_reader(clean: Callable[[str], str]) -> ValueReader:
    """The reader gives one value for each subfield."""
    return lambda selection: selection.read_texts().map(clean)


def create_field_reader(parse: Callable[[Selector, str], object]) -> ValueReader:
    """Return a reader that gives the result of `parse` for each whole field, unless that is None."""
    return lambda selection: selection.read_fields().map(partial(parse, selection.selector)).filter()


def _read_titles(selection: Selection) -> Column[str]:
    return selection.join_coded_texts().map(_parse_title)


def _read_responsibility(selection: Selection) -> Column[str]:
    return selection.join_texts(SUBFIELD).map(lambda text: trim_punctuation(text.replace(SUBFIELD, " ; ")))


VALUE_READERS: dict[str, ValueReader] = {
    **dict.fromkeys(("id", "source", "number", "format_links"), Selection.read_values),
    **dict.fromkeys(
        ("publisher", "place", "issn", "linked_issn", "location", "collection"),
        _create_subfield_reader(trim_punctuation),
    ),
    **dict.fromkeys(("isbn", "cancelled_isbn"), _create_subfield_reader(extract_isbn)),
    **dict.fromkeys(("contents_title", "contents_author"), _create_subfield_reader(_clean_contents_entry)),
    **dict.fromkeys(
        ("abstract", "notes", "extent", "holdings"), lambda selection: selection.join_texts().map(str.rstrip)
    ),
    **dict.fromkeys(("date", "edition"), lambda selection: selection.join_texts().map(trim_punctuation)),
    **dict.fromkeys(("title", "other_title", "uniform_title"), _read_titles),
    "responsibility": _read_responsibility,
    "format_terms": lambda selection: selection.join_texts().flat_map(find_format_terms),
    "subject": lambda selection: selection.join_coded_texts().flat_map(_parse_subjects),
    "series": _read_series,
    "host": create_field_reader(_parse_host),
    "language": lambda selection: selection.join_texts().flat_map(_parse_languages),
    "doi": lambda selection: selection.read_fields().flat_map(partial(_parse_dois, selection.selector)),
    "call_number": _read_call_numbers,
    "classification": _read_class_numbers,
    "links": lambda selection: selection.read_fields().flat_map(partial(_parse_links, selection.selector)),
    "earlier": create_field_reader(partial(_parse_related, "earlier")),
    "later": create_field_reader(partial(_parse_related, "later")),
    "version": create_field_reader(partial(_parse_related, "version")),
}
"""The reader of each setting of [fields], except `author`."""
