"""Formats records as citations."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from pressmark.errors import InputError
from pressmark.formats.citations.markup import Markup
from pressmark.formats.io.options import PathLike
from pressmark.records.record import Record
lazy from pressmark.formats.bibliography.csl_json import Item, create_item
lazy from pressmark.formats.citations import processor
lazy from pressmark.records.series import split_title_series

_COMMON_STYLES = {
    "APA": "apa",
    "MLA": "modern-language-association",
    "Chicago": "chicago-notes-bibliography",
    "Harvard": "harvard-cite-them-right",
    "Vancouver": "nlm-citation-sequence",
    "IEEE": "ieee",
}
CITATION_STYLES = tuple(_COMMON_STYLES)
"""The short names of the most common styles."""

_STYLE_ALIASES = {alias.casefold(): name for alias, name in _COMMON_STYLES.items()}
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
_NUMBERED_EDITION = re.compile(
    rf"(?:([0-9]{{1,3}})(?:st|n?d|rd|th)?|({'|'.join(_ORDINALS)}))(?: (?:edition|edn|ed))?\.?", re.IGNORECASE
)


def list_citation_styles() -> list[str]:
    """Return the names of all the bundled CSL styles, such as "nature", in alphabetical order."""
    return processor.list_style_names()


def find_style_path(style: PathLike) -> Path | None:
    """Return the file of `style`: a short name, a bundled style's name or a .csl path. None if unknown."""
    if isinstance(style, os.PathLike) or style.casefold().endswith(".csl"):
        return Path(style).absolute()
    name = "-".join(style.casefold().split())
    is_name = re.fullmatch(r"[a-z0-9-]{1,200}", name)
    return processor.find_style_path(_STYLE_ALIASES.get(name, name)) if is_name else None


def load_style(style: PathLike) -> processor.Processor:
    """Return the processor for `style`. Raise InputError if the style is unknown or cannot be read."""
    if not (path := find_style_path(style)):
        raise InputError(
            t"There is no citation style {style!r}. The styles are {', '.join(CITATION_STYLES)}, "
            t"any name in the CSL style repository, such as nature, and any .csl file."
        )
    return processor.load_processor(path)


def _parse_edition(statement: str) -> str:
    """Return "2" for "Second edition.", so that the style words it. No style names a first edition."""
    if not (match := _NUMBERED_EDITION.fullmatch(statement.strip("[] "))):
        return statement
    number = int(match[1]) if match[1] else _ORDINALS.index(match[2].lower()) + 1
    return "" if number == 1 else str(number)


def _create_citation_item(record: Record) -> Item:
    """Return the CSL-JSON item of `record`, without the conventions of a catalogue that styles lack."""
    item = create_item(record)
    item["title"] = split_title_series(record.title)[0].replace(" : ", ": ") or "[Untitled]"
    item["edition"] = _parse_edition(record.edition)
    item["container-title"] = item.get("container-title", "").replace(" : ", ": ")
    for variable in ("publisher", "publisher-place"):
        # Brackets mark what the cataloguer supplied.
        item[variable] = re.sub(r"[\[\]]", "", item.get(variable, ""))
    if item["type"] == "document":
        item["type"] = "book"
    for names in (value for value in item.values() if isinstance(value, list)):
        for name in names:
            # Databases run initials together: "Ahmad, AS".
            if re.fullmatch("[A-Z]{2,3}", name.get("given", "")) and not name["family"].isupper():
                name["given"] = " ".join(name["given"])
    return {variable: value for variable, value in item.items() if value or variable == "id"}


def format_citations(
    records: Iterable[Record], style: PathLike = "APA", *, markup: Markup = "text", start: int = 1
) -> Iterator[str]:
    """Yield one citation for each of `records`, in their order. A numeric style counts from `start`."""
    if markup not in ("text", "html"):
        raise InputError(t"The markup {markup!r} is neither 'text' nor 'html'.")
    render = load_style(style).render_item
    return (render(_create_citation_item(record), n, markup) for n, record in enumerate(records, start))


def citation(record: Record, style: PathLike = "APA", *, markup: Markup = "text") -> str:
    """Return the bibliography entry for `record` on one line.

    `style` is one of `CITATION_STYLES` or `list_citation_styles()`, or the path of a .csl file. With
    `markup="html"` the result is an HTML fragment, with italics. Raises InputError for an unusable style.
    """
    return next(format_citations([record], style, markup=markup))
