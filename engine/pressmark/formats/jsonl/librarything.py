"""The books of LibraryThing's JSON export."""

import html
from collections.abc import Iterator
from typing import Any

from pressmark.formats.mapping.cells import create_contributor
from pressmark.formats.mapping.normalization import clean_text
from pressmark.records.names import Contributor

_REDUNDANT_KEYS = frozenset((
    "authors", "primaryauthor", "primaryauthorrole", "secondaryauthor", "secondaryauthorroles",
    "collections_idA", "tagidA", "genre_id", "language_codeA", "originallanguage_codeA",
    "workcode",
))  # fmt: skip


def _list_items(value: object) -> list[Any]:
    """Return the items of `value`. PHP writes a list as an object once it has gaps."""
    return list(value.values()) if isinstance(value, dict) else value if isinstance(value, list) else [value]


def _flatten_texts(value: object) -> Iterator[str]:
    for item in _list_items(value):
        if isinstance(item, dict | list):
            yield from _flatten_texts(item)
        elif item is not None and (text := clean_text(html.unescape(str(item)))):
            yield text


def read_contributors(book: dict[str, Any]) -> list[Contributor]:
    """Return the people of `book` with their roles."""
    authors = [author for author in _list_items(book.get("authors")) if isinstance(author, dict)]
    people = [(author.get("lf") or author.get("fl"), author.get("role")) for author in authors]
    return [
        create_contributor(name, ",".join(_flatten_texts(role)))
        for names, role in people or [(book.get("primaryauthor"), book.get("primaryauthorrole"))]
        for name in _flatten_texts(names)
    ]


def flatten_book(book: dict[str, Any]) -> dict[str, list[str]]:
    """Return `book`, less its people, as lists of texts under headings that columns.toml knows."""
    document = {}
    for key, value in book.items():
        if key == "subject":
            value = [" -- ".join(_flatten_texts(heading)) for heading in _list_items(value)]
        elif key in ("ddc", "lcc") and isinstance(value, dict):
            value = value.get("code")
        elif key == "format":
            value = [item.get("text") if isinstance(item, dict) else item for item in _list_items(value)]
        elif key == "ean" and "isbn" in book:
            continue
        if key not in _REDUNDANT_KEYS:
            document["isbn10" if key == "originalisbn" else key] = list(_flatten_texts(value))
    return document
