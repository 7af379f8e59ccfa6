"""The exports of particular programs, whose headings or values need more than columns.toml."""

import html
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from itertools import compress
from typing import NamedTuple

from pressmark.formats.mapping.column_mapping import COLUMN_FIELDS, IGNORE, STAFF, normalize_heading
from pressmark.formats.mapping.dates import parse_day
from pressmark.formats.mapping.normalization import clean_text
from pressmark.formats.mapping.record_builder import FieldValues
from pressmark.records.dates import parse_year_range

type NamedCells = Mapping[str, str]
"""The texts of one row by normalised heading."""


class Dialect(NamedTuple):
    signatures: tuple[str, ...] = ()
    """Normalised headings, of which `min_matches` identify it."""
    fields: Mapping[str, str] = {}
    """The field of a normalised heading, where columns.toml has none or another."""
    adjust_values: Callable[[FieldValues, NamedCells], None] | None = None
    """Corrects a row's values in place."""
    min_matches: int = 1


_HTML_BREAK = re.compile(r"</?(?:p|div|br|li|h[1-6])\b[^<>]*>", re.IGNORECASE)
_HTML_TAG = re.compile(r"</?[a-z][^<>]*>", re.IGNORECASE)
_RETAIL_IMPRINT = re.compile(
    r"(?P<publisher>.{1,200}?) ?\([^()]*[0-9]{4}\)(?:, Edition: (?P<edition>[^,]+))?.*"
)
_LIBRARY_IMPRINT = re.compile(
    r"\[?(?P<place>[^:]{1,100}(?= :|:)|[^:,]{1,100}) ?[:,] (?P<publisher>[^:]{1,200}?)\]?,"
    r"\D{0,6}(?P<year>[0-9]{4}).*"
)
_ISBN = re.compile(r"[-0-9]{9,17}[0-9Xx]")
_ISO_DATE = re.compile(r"[0-9]{4}(?:-[0-9]{2}){0,2}")
_KOHA_STATUSES = {"withdrawn": "Withdrawn", "itemlost": "Lost", "notforloan": "Not for loan"}
_SCOPUS_AUTHOR_ID = re.compile(r" \([0-9]+\)$")
_SIERRA_CODE_HEADINGS = ("bcode3", "icode2", "suppress")
_SIERRA_HIDING_CODE = re.compile(r"[dnsy]|(?!no$|false$)..+", re.IGNORECASE)
"""The usual codes, as in the `sierra` preset, and whatever is neither a code nor a plain "no"."""
_KBART_EMBARGO = re.compile(r"([PR])([0-9]+)([DMY])")
_KBART_UNITS = {"D": "day", "M": "month", "Y": "year"}


def _adjust_calibre(values: FieldValues, cells: NamedCells) -> None:
    if "author" in values and (names := cells.get("authors") or cells.get("authorsort")):
        # calibre writes an ampersand within a name twice.
        values["author"] = [name.replace("&&", "&") for name in names.split(" & ") if name != "Unknown"]
    if "abstract" in values:
        texts = (_HTML_TAG.sub("", _HTML_BREAK.sub(" ", text)) for text in values["abstract"])
        values["abstract"] = [" ".join(clean_text(html.unescape(text)).split()) for text in texts]
    with suppress(KeyError, ValueError, OverflowError):
        # A publication date is stored in UTC and exported in local time.
        published = datetime.fromisoformat(values["year"][0])
        if published.tzinfo:
            values["year"] = [published.astimezone(UTC).date().isoformat()]
    for scheme, number in re.findall(r"\b(isbn|doi):([^,]+)", cells.get("identifiers", "")):
        values.setdefault(scheme, []).append(number)


def _split_imprint(values: FieldValues, imprint: str) -> None:
    """Split the publisher, if it is an `imprint` such as "London : Picador, 1982." or "Penguin (2003)"."""
    match = _RETAIL_IMPRINT.fullmatch(imprint) or _LIBRARY_IMPRINT.fullmatch(imprint)
    if match and values.get("publisher") == [imprint]:
        del values["publisher"]
        values |= {name: [text.strip()] for name, text in match.groupdict().items() if text} | values


def _adjust_librarything(values: FieldValues, cells: NamedCells) -> None:
    _split_imprint(values, cells.get("publication", ""))
    if "subject" in values:
        values["subject"] = [heading.replace(" > ", " -- ") for heading in values["subject"]]


def _adjust_storygraph(values: FieldValues, cells: NamedCells) -> None:
    if "isbn" in values and not _ISBN.fullmatch(values["isbn"][0]):
        values.setdefault("number", []).extend(values.pop("isbn"))
    if "type" in values:
        values["type"] = [
            {"digital": "E-book", "audio": "Audiobook"}.get(text, text) for text in values["type"]
        ]


def _adjust_koha(values: FieldValues, cells: NamedCells) -> None:
    """Any value but 0 in one of Koha's flag columns is a status."""
    flagged = [status for key, status in _KOHA_STATUSES.items() if cells.get(key, "0") != "0"]
    values.setdefault("status", flagged[:1])


def _adjust_scopus(values: FieldValues, cells: NamedCells) -> None:
    if "author" in values and (names := cells.get("authorfullnames")):
        values["author"] = [_SCOPUS_AUTHOR_ID.sub("", name) for name in names.split("; ")]
    if values.get("abstract") == ["[No abstract available]"]:
        del values["abstract"]


def _hide_sierra_items(values: FieldValues, is_hidden: list[bool]) -> None:
    """Make staff notes of the values of the items that `is_hidden` marks, or of all if they do not pair."""
    for name in ("barcode", "location"):
        texts = values.pop(name, [])
        flags = is_hidden if len(texts) == len(is_hidden) else [True] * len(texts)
        values[name] = [text for text, flag in zip(texts, flags, strict=True) if not flag]
        values.setdefault(STAFF, []).extend((COLUMN_FIELDS[name], text) for text in compress(texts, flags))


def _adjust_sierra(values: FieldValues, cells: NamedCells) -> None:
    """Read the suppression codes of a Create Lists export, in which "n" hides, and split its MARC fields."""
    if "suppressed" in values:
        codes = {key: cells.get(key, "-") for key in _SIERRA_CODE_HEADINGS}
        flags = {
            key: [bool(_SIERRA_HIDING_CODE.fullmatch(code.strip())) for code in text.split(";")]
            for key, text in codes.items()
        }
        values["suppressed"] = [text for text in values["suppressed"] if text not in codes.values()]
        if any(map(all, flags.values())):
            values["suppressed"].append("yes")
        elif is_hidden := next(filter(any, flags.values()), None):
            _hide_sierra_items(values, is_hidden)
    _split_imprint(values, cells.get("imprint") or cells.get("pubinfo", ""))
    if "title" in values:
        values["title"][0], _, responsibility = values["title"][0].partition(" / ")
        values.setdefault("responsibility", [responsibility] if responsibility else [])


def _read_kbart_date(cells: NamedCells, end: str) -> str:
    """Return the date of the `end`, "first" or "last", of the coverage, with at least its year, or ""."""
    text = cells.get(f"date{end}issueonline", "")
    if _ISO_DATE.fullmatch(text):
        return text
    years = parse_year_range(re.sub(r"(?<=^[12])[,. ](?=[0-9]{3}$)", "", text))
    return parse_day(text) or (str(years[0]) if years and years[0] > 999 else "")


def _describe_kbart_issue(cells: NamedCells, end: str) -> str:
    """Return "1990 (vol. 1, no. 2)" for the `end`, "first" or "last", of the coverage."""
    parts = (("vol. ", cells.get(f"num{end}volonline")), ("no. ", cells.get(f"num{end}issueonline")))
    numbering = ", ".join(caption + text for caption, text in parts if text)
    day = _read_kbart_date(cells, end)
    return f"{day} ({numbering})" if day and numbering else day or numbering


def _adjust_kbart(values: FieldValues, cells: NamedCells) -> None:
    """Turn the coverage columns of NISO RP-9-2014 into a holdings statement."""
    first, last = _describe_kbart_issue(cells, "first"), _describe_kbart_issue(cells, "last")
    clauses = [f"from {first}" * bool(first) + f" to {last}" * bool(last)]
    for kind, count, unit in _KBART_EMBARGO.findall(cells.get("embargoinfo", "")):
        period = f"{count} {_KBART_UNITS[unit]}{'s' * (count != '1')}"
        clauses.append(f"{'except' if kind == 'P' else 'only'} the most recent {period}")
    if (depth := cells.get("coveragedepth", "")).casefold() not in ("", "fulltext"):
        clauses.append(f"{depth} only")
    if values.pop("holdings", None) and any(clauses):
        values["holdings"] = ["Online " + ", ".join(filter(None, map(str.strip, clauses)))]
    kind = cells.get("publicationtype", "").casefold()
    values["type"] = [
        "E-book" if kind == "monograph" or (not kind and not first and "year" in values) else "E-journal"
    ]
    values["availability"] = ["Online"]
    if "year" not in values and (start := _read_kbart_date(cells, "first")):
        values["year"] = [f"{start[:4]}-{_read_kbart_date(cells, 'last')[:4]}"]


def _invert_fields(headings_by_field: dict[str, str]) -> dict[str, str]:
    return {heading: field for field, headings in headings_by_field.items() for heading in headings.split()}


_KBART_FIELDS = {
    "title": "publicationtitle", "isbn or issn": "printidentifier onlineidentifier", "url": "titleurl",
    "number": "titleid", "publisher": "publishername", "notes": "coveragenotes", "type": "publicationtype",
    "year": "datemonographpublishedprint datemonographpublishedonline", "volume": "monographvolume",
    "edition": "monographedition",
    "holdings": "datefirstissueonline numfirstvolonline numfirstissueonline datelastissueonline "
    "numlastvolonline numlastissueonline embargoinfo coveragedepth",
    IGNORE: "accesstype parentpublicationtitleid precedingpublicationtitleid",
}  # fmt: skip
_CALIBRE_HEADINGS = ("authorsort", "titlesort", "seriesindex", "pubdate", "uuid", "ondevice")
_CALIBRE_FIELDS = {"abstract": "comments", "date_added": "timestamp", IGNORE: "titlesort cover size"}
_LIBRARYTHING_FIELDS = {"id": "booksid", IGNORE: "summary sortcharacter"}
_WEB_OF_SCIENCE_FIELDS = {
    "id": "utuniquewosid", "title": "articletitle", "author": "authorfullnames groupauthors",
    "editor": "bookeditors", "subject": "authorkeywords keywordsplus", "pages": "startpage endpage",
    "citations": "timescitedalldatabases", "number": "pubmedid", "series": "bookseriestitle",
    IGNORE: "authors",
}  # fmt: skip
_KOHA_FIELDS = {
    "location": "homebranch", "collection": "ccode", "due_date": "onloan", "notes": "itemnotes",
    STAFF: "holdingbranch",
}  # fmt: skip
_SCOPUS_FIELDS = {"number": "eid", "subject": "authorkeywords indexkeywords", IGNORE: "authorfullnames"}
_SIERRA_HEADINGS = ("recordnobiblio", "recordnoitem", "callnobiblio", "callnoitem", "bcode3", "icode2")
_SIERRA_FIELDS = {
    "suppressed": " ".join(_SIERRA_CODE_HEADINGS),
    "publisher": "pubinfo",
    "location": "ilocation",
}

_LIBRARYTHING = Dialect(
    ("primaryauthorrole", "secondaryauthorroles", "sortcharacter", "booksid"),
    _invert_fields(_LIBRARYTHING_FIELDS),
    _adjust_librarything,
)
_DIALECTS = (
    Dialect(("printidentifier", "onlineidentifier"), _invert_fields(_KBART_FIELDS), _adjust_kbart),
    # A person's own "Comments" column is private, so it takes two of calibre's headings to make it public.
    Dialect(_CALIBRE_HEADINGS, _invert_fields(_CALIBRE_FIELDS), _adjust_calibre, min_matches=2),
    _LIBRARYTHING,
    Dialect(("isbnuid",), {"isbnuid": "isbn"}, _adjust_storygraph),
    Dialect(
        ("bibliono", "ccode", "itype", "itemlost", "notforloan"),
        _invert_fields(_KOHA_FIELDS),
        _adjust_koha,
        min_matches=2,
    ),
    Dialect(("instanceuuid", "instancehrid"), {"instancehrid": "id", "contributors": "author"}),
    Dialect(_SIERRA_HEADINGS, _invert_fields(_SIERRA_FIELDS), _adjust_sierra),
    Dialect(
        ("eid", "authorid", "indexkeywords"), _invert_fields(_SCOPUS_FIELDS), _adjust_scopus, min_matches=2
    ),
    Dialect(("authorfullnames",), _invert_fields(_WEB_OF_SCIENCE_FIELDS)),
    # The notes of Libib and Zotero are their user's own.
    Dialect(("eanisbn13", "upcisbn10"), {"notes": STAFF, "length": "extent"}),
    Dialect(("abstractnote",), {"notes": STAFF}),
)
_GENERIC = Dialect()


def detect_dialect(headings: Iterable[str]) -> Dialect:
    """Return the dialect that `headings` identify, or one that changes nothing."""
    keys = set(map(normalize_heading, headings))
    dialects = (
        dialect for dialect in _DIALECTS if len(keys.intersection(dialect.signatures)) >= dialect.min_matches
    )
    return next(dialects, _GENERIC)
