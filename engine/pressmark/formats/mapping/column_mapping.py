"""Maps spreadsheet headings and JSON keys to fields. A heading that is not known maps to `STAFF`."""

import json
import re
import sys
import tomllib
import unicodedata
from collections.abc import Iterable, Mapping
from functools import lru_cache
from importlib.resources import files
from pathlib import Path

from pressmark.errors import InputError
from pressmark.formats.io.encoding import decode_text
from pressmark.formats.io.options import PathLike, ReadOptions
from pressmark.formats.mapping.access import has_hiding_flags
from pressmark.util.files import open_output_file

STAFF = "staff"
IGNORE = "ignore"

_FIELDS = tomllib.loads((files("pressmark_data") / "columns.toml").read_text(encoding="utf-8"))

COLUMN_FIELDS: dict[str, str] = {name: definition["label"] for name, definition in _FIELDS.items()}
"""The label of each field that a column can be mapped to."""

ACCESS_FIELDS = frozenset(("access", "suppressed", "shown", "fulltext_access", "embargo"))
"""The fields whose values restrict what the public sees."""
_SINGLE_COLUMN_FIELDS = frozenset(("id", "title", "year", "extent", "place", "edition", "citations"))

type ColumnOverrides = Mapping[str, str]
"""Fields by normalised heading, which replace the guesses."""


def normalize_heading(heading: str) -> str:
    """Return one key for all spellings of `heading`, such as "Call_Number", "call no." and "Call #"."""
    text = unicodedata.normalize("NFKD", heading.strip()).casefold().removeprefix("dc.").removeprefix("dc:")
    text = re.sub(r"(?<=\w)[\s_.-]*(?:number|#)", "no", text.replace("(s)", ""))
    return re.sub(r"[\W_]+", "", text.replace("number of", "no of")) or text


_KNOWN_HEADINGS = {
    normalize_heading(heading): (name, rank)
    for name, definition in _FIELDS.items()
    for rank, heading in enumerate(definition["headings"])
}
_LAST_RANK = len(_KNOWN_HEADINGS)
_HEADING_PATTERNS = {
    name: re.compile(definition["pattern"], re.VERBOSE)
    for name, definition in _FIELDS.items()
    if "pattern" in definition
}
_FLAG_PATTERNS = {
    name: re.compile(definition["flag_pattern"], re.VERBOSE)
    for name, definition in _FIELDS.items()
    if "flag_pattern" in definition
}
_NAMESPACE_OR_LANGUAGE = re.compile(
    r"^(?:dcterms[.:]|dublin core ?:|o:)|\[(?:[a-z]{2}(?:_[a-z]{2})?|\*)?\]$", re.IGNORECASE
)
_QUALIFIERS = re.compile(
    r"^(?:assigned|bib(?:lio)?|browse|catalog(?:ue)?|circulating|copy|effective|full|holdings?|item|local|marc"
    r"|owning|permanent|physical|resource)+"
    r"|(?:bib|biblio|complete|item|label|name|normali[sz]ed|proper|statements?)+$"
)
_MAX_QUALIFIED_LENGTH = 60
_QUALIFIABLE_FIELDS = frozenset((
    "title", "subtitle", "author", "subject", "series", "publisher", "edition", "language", "type",
    "collection", "location", "call_number", "barcode", "isbn", "issn", "status", "due_date",
))  # fmt: skip
"""Not free text, which a qualifier may make private, nor a date or an id, which it may make another."""
_VAGUE_CORES = ("by", "book", "director", "due", "publication")
"""With a qualifier these mean something else, as in "Assigned by"."""
# These repeat an author column in another form, so they count only where there is none.
_SECONDARY_AUTHOR_HEADING = re.compile(r"(?:book|sort)?authors?(?:sort|lf|fl|lastfirst|firstlast|list|text)?")


def get_known_headings(field: str) -> list[str]:
    """Return the headings that columns.toml lists for `field`, as it spells them."""
    return list(_FIELDS[field]["headings"])


def _make_bare_key(heading: str) -> str:
    """Return `normalize_heading` of `heading` without its namespace and language tag."""
    return normalize_heading(_NAMESPACE_OR_LANGUAGE.sub("", heading.strip()))


def _look_up_key(key: str) -> tuple[str, int]:
    if key in _KNOWN_HEADINGS:
        return _KNOWN_HEADINGS[key]
    names = (name for name, pattern in _HEADING_PATTERNS.items() if pattern.fullmatch(key))
    return next(names, STAFF), _LAST_RANK


@lru_cache(maxsize=4096)
def guess_field(heading: str) -> tuple[str, int]:
    """Return the field that `heading` names and its rank among that field's headings, 0 being the surest."""
    name, rank = _look_up_key(key := _make_bare_key(heading))
    if (
        name != STAFF
        or len(key) > _MAX_QUALIFIED_LENGTH
        or (core := _QUALIFIERS.sub("", key)) in _VAGUE_CORES
    ):
        return name, rank
    name = _look_up_key(core)[0]
    return name if name in _QUALIFIABLE_FIELDS else STAFF, _LAST_RANK


def guess_flag_field(heading: str, texts: Iterable[str]) -> str:
    """Return the access field that a vague `heading` such as "OPAC" names above `texts`, or else `STAFF`."""
    key = normalize_heading(heading)
    name = next((name for name, pattern in _FLAG_PATTERNS.items() if pattern.fullmatch(key)), STAFF)
    return name if name != STAFF and has_hiding_flags(name, texts) else STAFF


def map_headings(headings: list[str], overrides: ColumnOverrides) -> list[str]:
    """Return the field of each of `headings`. Of several columns for a single value, the surest wins."""
    keys = list(map(normalize_heading, headings))
    guesses = [
        (overrides[key], -1) if key in overrides else guess_field(heading)
        for key, heading in zip(keys, headings, strict=True)
    ]
    fields = [name for name, _ in guesses]
    for name in _SINGLE_COLUMN_FIELDS.intersection(fields):
        (_, best), *others = sorted(
            (rank, index) for index, (guess, rank) in enumerate(guesses) if guess == name
        )
        for _, index in others:
            # DSpace has a column for each language tag, and a row fills one of them.
            if keys[index] == keys[best] or _make_bare_key(headings[index]) != _make_bare_key(headings[best]):
                fields[index] = STAFF
    for index, key in enumerate(keys):
        if _SECONDARY_AUTHOR_HEADING.fullmatch(key) and key not in overrides and "author" not in fields:
            fields[index] = "author"
        elif fields[index] == "classification" and key not in overrides:
            # A library with no other shelf mark shelves by class number.
            fields[index] = "classification" if ("call_number" in dict(guesses)) else "call_number"
    # A record is built faster from interned keywords.
    return [*map(sys.intern, fields)]


def _validate_columns(columns: Mapping[str, object]) -> dict[str, str]:
    for heading, name in columns.items():
        if not isinstance(name, str) or name not in COLUMN_FIELDS:
            raise InputError(
                t"The column {heading!r} cannot be {name!r}. Choose from {', '.join(COLUMN_FIELDS)}."
            )
    return {heading: str(name) for heading, name in columns.items()}


def save_columns(columns: Mapping[str, str], path: PathLike) -> None:
    """Write `columns`, a field for each heading, to `path` as TOML, which `columns=` accepts in its place."""
    lines = (
        f'{json.dumps(heading, ensure_ascii=False)} = "{name}"\n'
        for heading, name in _validate_columns(columns).items()
    )
    with open_output_file(path) as file:
        file.write("".join(lines).encode())


def load_columns(path: PathLike) -> dict[str, str]:
    """Return the mapping that `save_columns` wrote to `path`. Raise InputError if it is invalid."""
    try:
        columns = tomllib.loads(decode_text(Path(path).read_bytes()).text)
    except (OSError, InputError, tomllib.TOMLDecodeError) as error:
        raise InputError(t"The column mapping {path} cannot be read: {error}") from error
    return _validate_columns(columns)


def get_column_overrides(options: ReadOptions) -> dict[str, str]:
    """Return `options.columns` by normalised heading. Raise InputError if it is invalid."""
    columns = options.columns or {}
    fields = _validate_columns(columns) if isinstance(columns, Mapping) else load_columns(columns)
    return {normalize_heading(heading): name for heading, name in fields.items()}
