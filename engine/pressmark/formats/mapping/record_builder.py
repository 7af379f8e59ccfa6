"""Builds a record from named values, for every format but MARC."""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import islice, zip_longest
from typing import Any

from pressmark.errors import InputError
from pressmark.formats.io.options import DEFAULT_SOURCE
from pressmark.formats.mapping.access import is_affirmative, read_access
from pressmark.formats.mapping.column_mapping import ACCESS_FIELDS, COLUMN_FIELDS, IGNORE, STAFF
from pressmark.formats.mapping.dates import parse_day
from pressmark.formats.mapping.identifiers import drop_rounded_numbers, find_standard_numbers, parse_isbns
from pressmark.formats.mapping.normalization import DOI, clean_text, strip_isbd_separator, strip_zero_fraction
from pressmark.i18n import tr, translate_text
from pressmark.records.availability import parse_availability
from pressmark.records.dates import parse_year_range
from pressmark.records.languages import parse_language
from pressmark.records.material_types import parse_types
from pressmark.records.names import Contributor, merge_credits
from pressmark.records.parse_results import Deletion, ParseResult, StoredRecord
from pressmark.records.record import Copy, Host, Link, Record
from pressmark.records.redaction import COPY_FIELDS, assign_generated_id, create_parsed_record
from pressmark.records.roles import parse_role
from pressmark.records.series import split_title_series

FieldValues = dict[str, list[Any]]
"""Clean, non-empty texts by the names of `COLUMN_FIELDS` and `_PARSER_FIELDS`.

Under "staff" they are (label, text), and under "credits" each is a `Contributor`.
"""

NO_DESCRIPTION = t"it has no title, nor anything else that describes a work"
NO_NUMBER = "-"
"""In "series_number", stands for a series in which the record has no number."""
ROLE_FIELDS = ("editor", "translator", "illustrator", "narrator", "contributor")

_PARSER_FIELDS = frozenset((
    "credits", "cites", "host_issn", "host_isbn", "contents_title", "contents_author", "linked_issn",
    "cancelled_isbn", "id_origin", "alternate_ids", "version", "uniform_title",
))  # fmt: skip
_LIST_FIELDS = frozenset((
    "other_title", "parallel_title", "author", "subject", "series", "abstract", "notes", "publisher",
    "availability", "collection", "location", "call_number", "classification", "issn", "number", "cites",
    "holdings", "contents_title", "contents_author", "linked_issn", "cancelled_isbn", "alternate_ids",
))  # fmt: skip
_SCALAR_FIELDS = frozenset(
    ("place", "edition", "extent", "responsibility", "uniform_title", "id_origin", "version")
)
_DESCRIPTIVE_FIELDS = frozenset((
    "title", "author", "subject", "abstract", "notes", "fulltext", "other_title", "series", "isbn", "issn",
    "doi", "call_number", "barcode", "number", "publisher", "url", "file", "credits", "host_title",
    "isbn or issn", *ROLE_FIELDS,
))  # fmt: skip
_CONVERTERS: dict[str, Callable[[list[str], list[str]], list[Any]]] = {
    "language": lambda texts, _: list(map(parse_language, texts)),
    "type": lambda texts, _: [name for text in texts for name in parse_types(text)],
    "doi": lambda texts, _: [match[0] if (match := DOI.search(text)) else text for text in texts],
    "isbn": parse_isbns,
    "barcode": lambda texts, warnings: drop_rounded_numbers(t"barcode", texts, warnings),
}
_CONTRIBUTOR_FIELDS = frozenset(("credits", "surname", "forename", *ROLE_FIELDS))
_COMMON_FIELDS = frozenset((*_LIST_FIELDS, *_CONVERTERS, "id", "title", "year", STAFF))

_COUNT = re.compile(r"[0-9]{1,9}")
_GROUPED_YEAR = re.compile(r"([12])[,.' \xa0\u202f]([0-9]{3})(?:[.,]0+)?")
_NUMERIC_DATE = re.compile(r"[0-9]{1,4}[-/.][0-9]{1,2}[-/.][0-9]{1,4}(?:[ T].*)?")
_TWO_DIGIT_YEAR = re.compile(r"[0-9]{1,2}([-/. ])(?:[0-9]{1,2}|[A-Za-z]{3})\1[0-9]{2}")
# calibre writes 0101-01-01 in UTC for no date, and databases write zeros.
_NULL_DATE = re.compile(r"(?:0101-01-01|0100-12-31|0000-00-00)(?:[ T].*)?")
_SUBFIELD_CODE = re.compile(r"(?<=[:;=/,.]) +\$[bcnp] (?![^$]*\S\$)")
_LOCAL_PATH = re.compile(r"file:|[A-Za-z]:[/\\]|~|\\\\|/(?:home|Users|Volumes|mnt|media)/")
_PAGE_RANGE = re.compile(r"(?:pp?\. ?)?(\w*[0-9]) ?[-–]+ ?(\w*[0-9])")
# A status of other words, such as "Lent to Ms Grey", may name a borrower.
_PUBLIC_STATUS = re.compile(
    r"(?:(?:on|in|out|not|for|the|at|only|use|library|shelf|loan|checked|(?:un)?available|lost|missing|"
    r"withdrawn|discarded|damaged|repair|bindery|transit|hold|order|processing|reference|overdue|issued|"
    r"borrowed|lent|display)\b\W*)++",
    re.IGNORECASE,
)


def collect_values(labelled_texts: Iterable[tuple[str, str, str]]) -> FieldValues:
    """Group (field, the format's own label, text) by field. Raise KeyError for an unknown field."""
    values: FieldValues = {}
    for name, label, raw_text in labelled_texts:
        text = clean_text(" ".join(raw_text.split()))
        if not text or name == IGNORE:
            continue
        if name not in COLUMN_FIELDS and name not in _PARSER_FIELDS:
            raise KeyError(f"columns.toml has no field {name!r}")
        values.setdefault(name, []).append((label, text) if name == STAFF else text)
    return values


@lru_cache(maxsize=8192)
def _parse_publication_date(text: str) -> tuple[str, tuple[int, int] | None]:
    """Return `Record.year` and `Record.years` for the date `text`."""
    if _NULL_DATE.fullmatch(text):
        return "", None
    if grouped := _GROUPED_YEAR.fullmatch(text):
        text = grouped[1] + grouped[2]
    years = None if _TWO_DIGIT_YEAR.fullmatch(text) else parse_year_range(text)
    if (
        years
        and years[0] == years[1]
        and (_NUMERIC_DATE.fullmatch(text) or re.fullmatch(r"-?[0-9]+\.0*", text))
    ):
        text = str(years[0])
    return text, years


def _normalize_title(title: str) -> str:
    """Return `title` without subfield codes or a final separator, and with a colon for a line break."""
    title = strip_isbd_separator(title)
    if "$" in title:
        title = _SUBFIELD_CODE.sub(" ", title)
    return re.sub(r"[\s:;]*\n\s*", " : ", title) if "\n" in title else title


def _get_first(values: FieldValues, name: str) -> str:
    return str(values[name][0]) if values.get(name) else ""


def _add_contributors(values: FieldValues, attributes: dict[str, Any]) -> None:
    contributors = [*map(Contributor, values.get("author", ())), *values.get("credits", ())]
    if name := ", ".join((*values.get("surname", ()), *values.get("forename", ()))):
        contributors.insert(0, Contributor(name))
    for field in ROLE_FIELDS:
        contributors += (Contributor(name, (parse_role(field),)) for name in values.get(field, ()))
    attributes["author"] = tuple(dict.fromkeys(contributor.name for contributor in contributors))
    attributes["credits"] = merge_credits(contributors)


def _add_series_and_host(values: FieldValues, attributes: dict[str, Any]) -> None:
    """Set the series numbers and the host. `series` and `extent` also name the host and the part of it."""
    host_title, volume, issue = (_get_first(values, name) for name in ("host_title", "volume", "issue"))
    pages, series = "-".join(values.get("pages", ())[:2]), attributes.get("series", ())
    if host_title and not pages and _PAGE_RANGE.fullmatch(attributes.get("extent", "")):
        pages = attributes.pop("extent")
    pages = _PAGE_RANGE.sub(r"\1-\2", pages)
    numbers = values.get("series_number", [])
    if series and volume and not (numbers or host_title or issue or pages):
        numbers = [volume]
    pairs = zip(values.get("series") or series, map(strip_zero_fraction, numbers), strict=False)
    if series_numbers := tuple(dict.fromkeys(pair for pair in pairs if pair[1] != NO_NUMBER)):
        attributes["series_numbers"] = series_numbers
    parts = (("vol. ", volume), ("no. ", issue), ("pp. ", pages))
    if numbering := ", ".join(caption + text for caption, text in parts if text):
        attributes.setdefault("extent", numbering)
    if host_title:
        issn, isbn = _get_first(values, "host_issn"), _get_first(values, "host_isbn")
        attributes["host"] = Host(host_title, volume, issue, pages, issn, isbn)
        attributes["series"] = series if host_title in series else (host_title, *series)


def _read_day(values: FieldValues, name: str, warnings: list[str]) -> str:
    """Return the ISO date in the field `name`, or "" and a warning if it cannot be read."""
    text = _get_first(values, name)
    if not text or _NULL_DATE.fullmatch(text):
        return ""
    if not (day := parse_day(text)):
        label = translate_text(COLUMN_FIELDS[name]).lower()
        warnings.append(tr(t"the {label} {text!r} is ambiguous or not a date; write it as YYYY-MM-DD"))
        values.setdefault(STAFF, []).append((COLUMN_FIELDS[name], text))
    return day


def _add_copies(values: FieldValues, attributes: dict[str, Any], warnings: list[str]) -> None:
    """Set the date added, and the copies if there is more to say of them than the record's own fields do."""
    added = attributes["added"] = _read_day(values, "date_added", warnings)
    due_date, status = _read_day(values, "due_date", warnings), _get_first(values, "status")
    if status and not _PUBLIC_STATUS.fullmatch(status):
        values.setdefault(STAFF, []).append(("Status", status))
        status = parse_availability(status).capitalize()
    if not status and not due_date and re.search("[1-9]", _get_first(values, "due_date")):
        status = "On loan"
    if status or due_date or (added and "barcode" in attributes):
        columns = [attributes.get(name, ("",)) for name in COPY_FIELDS]
        attributes["copies"] = tuple(
            Copy(
                **{
                    name: text or column[-1]
                    for name, text, column in zip(COPY_FIELDS, row, columns, strict=True)
                },
                status=status,
                due_date=due_date,
                added=added,
            )
            # Columns for a branch and for a room give one barcode two locations.
            for row in islice(zip_longest(*columns), len(attributes.get("barcode", ())) or None)
        )


def _add_uncommon_attributes(values: FieldValues, attributes: dict[str, Any], warnings: list[str]) -> None:
    if "subtitle" in values:
        subtitles = map(strip_isbd_separator, values["subtitle"])
        attributes["title"] = " : ".join(filter(None, (attributes["title"], *subtitles)))
    for name in _SCALAR_FIELDS.intersection(values):
        attributes[name] = values[name][0]
    if not _CONTRIBUTOR_FIELDS.isdisjoint(values):
        _add_contributors(values, attributes)
    if not values.keys().isdisjoint(("series_number", "host_title", "volume", "issue", "pages")):
        _add_series_and_host(values, attributes)
    if not values.keys().isdisjoint(("status", "due_date", "date_added")):
        _add_copies(values, attributes, warnings)
    if urls := (*values.get("url", ()), *values.get("file", ())):
        # A path on somebody's own computer shows their user name and directories.
        attributes["links"] = tuple(
            Link(url, access="staff" if _LOCAL_PATH.match(url) else "public") for url in dict.fromkeys(urls)
        )
    if _COUNT.fullmatch(count := strip_zero_fraction(_get_first(values, "citations"))):
        attributes["citations"] = int(count)
    if "status" in values or not ACCESS_FIELDS.isdisjoint(values):
        attributes |= read_access(values, warnings)
    attributes["fulltext"] = tuple(values.get("fulltext", ()))
    attributes["partial"] = is_affirmative(values.get("partial", []))


def _get_source(values: FieldValues, source: str) -> str:
    return source or _get_first(values, "record_source") or DEFAULT_SOURCE


def build_record(values: FieldValues, source: str, format_name: str) -> tuple[Record, tuple[str, ...]]:
    """Return the record for `values`, whose id may be empty, and the warnings about it."""
    warnings: list[str] = []
    attributes: dict[str, Any] = {"title": ""}
    if "isbn or issn" in values:
        texts = values["isbn or issn"]
        numbers = find_standard_numbers(texts) or {"number": texts}
        values = values | {name: values.get(name, []) + texts for name, texts in numbers.items()}
    for name, texts in values.items():
        if name in _LIST_FIELDS or (name in _CONVERTERS and (texts := _CONVERTERS[name](texts, warnings))):
            attributes[name] = (texts[0],) if len(texts) == 1 else tuple(dict.fromkeys(texts))
    if "title" in values:
        title, *other_titles = values["title"]
        attributes["title"] = _normalize_title(title)
        if "series" not in attributes and (series := split_title_series(title)[1]):
            attributes |= {"series": tuple(dict(series)), "series_numbers": tuple(series)}
        if other_titles:
            attributes["other_title"] = (*other_titles, *attributes.get("other_title", ()))
    elif "abstract" not in values and "fulltext" not in values:
        warnings.append(tr(t"it has no title"))
    if "year" in values:
        year, attributes["years"] = _parse_publication_date(values["year"][0])
        attributes["year"] = year
        if not attributes["years"] and re.search("[1-9]", year):
            warnings.append(tr(t"no year can be read in the date {year!r}; write it with four digits"))
    if not _COMMON_FIELDS.issuperset(values):
        _add_uncommon_attributes(values, attributes, warnings)
    if STAFF in values:
        attributes["staff_notes"] = tuple(values[STAFF])
    record = Record(
        id=_get_first(values, "id"), source=_get_source(values, source), format=format_name, **attributes
    )
    return record, tuple(warnings)


def build_entry(
    source_location: str, values: FieldValues, source: str, format_name: str, original: bytes = b""
) -> ParseResult:
    """Return the record or the deletion that `values` describe. Raise InputError if they describe neither.

    An empty `source` leaves the choice to `values`. `original` is public only if the whole record is.
    """
    if "deleted" in values and is_affirmative(values["deleted"]):
        if "id" not in values:
            raise InputError(t"it is marked as deleted, but has no id")
        title = " : ".join((_normalize_title(_get_first(values, "title")), *values.get("subtitle", ())))
        return Deletion(source_location, _get_source(values, source), values["id"][0], title=title)
    if _DESCRIPTIVE_FIELDS.isdisjoint(values):
        raise InputError(NO_DESCRIPTION)
    record, warnings = build_record(values, source, format_name)
    return create_parsed_record(
        source_location,
        StoredRecord(record if record.id else assign_generated_id(record), original),
        warnings,
    )
