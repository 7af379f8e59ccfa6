"""Reads standard numbers, repairing or reporting what a spreadsheet did to them."""

import re
from string.templatelib import Template

from pressmark.formats.mapping.normalization import extract_isbn, strip_zero_fraction
from pressmark.i18n import tr
from pressmark.records.identifiers import make_isbn_keys

_SCIENTIFIC_NOTATION = re.compile(r"[0-9](?:[.,][0-9]+)?[eE]\+?[0-9]{1,2}")
_ISSN = re.compile(r"(?<![0-9-])[0-9]{4}-?[0-9]{3}[0-9Xx](?![0-9-])")
_ISBN = re.compile(r"[0-9][-0-9]{8,}[0-9Xx]")


def drop_rounded_numbers(label: Template | str, texts: list[str], warnings: list[str]) -> list[str]:
    """Return `texts` without those such as 9.78E+12, each of which adds a warning that names `label`."""
    intact = []
    for text in texts:
        if not text.isdecimal() and _SCIENTIFIC_NOTATION.fullmatch(text):
            warnings.append(
                tr(
                    t"the {label} {text} was rounded by a spreadsheet and is left out;"
                    t" format the column as text"
                )
            )
        else:
            intact.append(text)
    return intact


def parse_isbns(texts: list[str], warnings: list[str]) -> list[str]:
    """Return the digits of each ISBN in `texts`. Any other text adds to `warnings`."""
    isbns = []
    for text in drop_rounded_numbers("ISBN", texts, warnings):
        isbn = extract_isbn(text if text.isdecimal() else strip_zero_fraction(text))
        if len(isbn) == 9 or (len(isbn) < 9 and len(make_isbn_keys(isbn.lower())) > 1):
            # A spreadsheet dropped the leading zeros.
            isbn = isbn.zfill(10)
        if len(isbn) == 13 and isbn.endswith("00000") and sum(map(int, isbn + isbn[1::2] * 2)) % 10:
            warnings.append(tr(t"the ISBN {text} was rounded by a spreadsheet and is left out"))
        elif len(isbn) >= 10:
            isbns.append(isbn)
        else:
            warnings.append(tr(t"{text!r} is not an ISBN and is left out"))
    return isbns


def find_standard_numbers(texts: list[str]) -> dict[str, list[str]]:
    """Return the numbers in `texts` under "isbn" and "issn". A kind that does not occur is left out."""
    text = " ".join(texts)
    return {
        name: numbers
        for name, pattern in (("isbn", _ISBN), ("issn", _ISSN))
        if (numbers := pattern.findall(text))
    }
