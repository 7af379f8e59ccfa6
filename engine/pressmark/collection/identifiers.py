"""Find ISBNs and other identifiers in free text, and the records that hold them."""

import re
from typing import NamedTuple

from stdnum import isbn, issn

from pressmark.analysis.sort_keys import make_exact_keys
from pressmark.i18n import tr, tr_noop
from pressmark.records.record import Record
lazy from pressmark.catalogue.catalogue import Catalogue

IDENTIFIER_LABELS = {"isbn": "ISBN", "issn": "ISSN", "doi": "DOI", "number": tr_noop(t"number")}

_DASHES = dict.fromkeys(map(ord, "‐‑‒–—−"), "-") | {ord("\N{NO-BREAK SPACE}"): " "}
_ISBN_PATTERN = re.compile(
    r"""(?<![0-9])(?<![0-9]\.)
    (?: [0-9]{9}[0-9X] | 97[89](?:[- ]?[0-9]){10} | (?:[0-9]-?){9}[0-9X]
      | (?=[0-9 ]{11}[ ][0-9X]) [0-9]{1,5}[ ][0-9]+[ ][0-9]+[ ][0-9X]
      | [0-9]{7,14}X?          # mistyped, or with the leading zeros that a spreadsheet drops
      | 9[.,]7[0-9]*E\+?12     # what a spreadsheet makes of a long number
    ) (?![0-9])
    | (?<![0-9]) 97[89][0-9]{10} (?=[0-9]{5}(?![0-9]))  # scanned with its price""",
    re.IGNORECASE | re.VERBOSE,
)
_OCLC_NUMBER = re.compile(r"\(OCoLC\)|oc[mn][0-9]|on[0-9]{10}", re.IGNORECASE)


class IsbnText(NamedTuple):
    text: str
    """As it was written."""
    number: str
    """The ISBN-13 if it is valid, the bare digits if it is not, and empty if a spreadsheet rounded it."""
    problem: str = ""


class Holdings(NamedTuple):
    """The records that an identifier finds."""

    held: list[Record]
    related: list[Record]
    """Those that have it only as cancelled, or as that of another format, a series or a host."""


def find_isbns(line: str) -> list[IsbnText]:
    """Return everything in `line` that is meant as an ISBN."""
    return [_parse_isbn(text) for text in _ISBN_PATTERN.findall(line.translate(_DASHES))]


def _parse_isbn(text: str) -> IsbnText:
    if "e" in text.lower():
        return IsbnText(text, "", tr(t"A spreadsheet rounded it. Format the column as text and save again."))
    compact = re.sub("[- ]", "", text).upper().zfill(10)
    if isbn.is_valid(compact):
        return IsbnText(text, isbn.to_isbn13(compact))
    return IsbnText(text, compact, tr(t"Its length or check digit is wrong."))


def has_valid_check_digit(field: str, value: str) -> bool:
    """Return whether `value`, an "isbn" or "issn" by `field`, has the right length and check digit."""
    if not (keys := make_exact_keys(field, value)):
        return False
    key = keys[0]
    if field == "issn":
        return issn.is_valid(key)
    # A valid ISBN's key is its ISBN-13. This sum takes a twentieth of the time of `isbn.is_valid`.
    digits = key.encode()
    return len(digits) == 13 and digits.isdigit() and (sum(digits[::2]) + 3 * sum(digits[1::2])) % 10 == 0


def list_oclc_numbers(record: Record) -> list[str]:
    """Return the values of `record.number` that are marked as OCLC's. Other numbers may be local."""
    return list(filter(_OCLC_NUMBER.match, record.number))


def get_identifier_keys(record: Record, field: str) -> set[str]:
    """Return the keys of the record's own, valid identifiers in `field`, one of `IDENTIFIER_LABELS`."""
    values = list_oclc_numbers(record) if field == "number" else getattr(record, field)
    return {key for value in values for key in make_exact_keys(field, value)}


def find_holdings(catalogue: Catalogue, field: str, value: str) -> Holdings:
    """Return the records with the identifier `value` in `field`, one of `IDENTIFIER_LABELS`."""
    holdings, keys = Holdings([], []), make_exact_keys(field, value)
    for record in catalogue.lookup(field, value) if keys else ():
        is_held = not get_identifier_keys(record, field).isdisjoint(keys)
        (holdings.held if is_held else holdings.related).append(record)
    return holdings
