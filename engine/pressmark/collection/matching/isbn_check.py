"""Look up the ISBNs of a pasted, scanned or saved list: the identifier step of `match_list` alone."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from pressmark.collection.identifiers import find_holdings, find_isbns
from pressmark.i18n import tr
from pressmark.records.record import Record
lazy from pressmark.catalogue.catalogue import Catalogue


class IsbnCheck(NamedTuple):
    """The result for one book, or one unusable line, of a list. `line` counts from 1."""

    line: int
    status: Literal["held", "not held", "invalid", "no ISBN"]
    isbn: str = ""
    """As it was written."""
    note: str = ""
    records: Sequence[Record] = ()


def check_isbns(catalogue: Catalogue, text: str) -> list[IsbnCheck]:
    """Return a result for each book in `text`. On one line, a book's ISBN-10 and ISBN-13 count once."""
    return [
        check
        for line_number, line in enumerate(text.splitlines(), 1)
        if line.strip(" \t,;")
        for check in _check_line(catalogue, line_number, line)
    ]


def _check_line(catalogue: Catalogue, line_number: int, line: str) -> list[IsbnCheck]:
    """Return the results for the non-blank `line`: always at least one."""
    checks_by_isbn: dict[str, IsbnCheck] = {}
    invalid_checks = []
    for text, number, problem in find_isbns(line):
        held, related = find_holdings(catalogue, "isbn", number)
        # Books are printed, and catalogued, with wrong check digits too.
        if held:
            checks_by_isbn.setdefault(number, IsbnCheck(line_number, "held", text, records=held))
        elif related or not problem:
            note = tr(t"It is a cancelled ISBN in the record {related[0].id}.") if related else ""
            checks_by_isbn.setdefault(number, IsbnCheck(line_number, "not held", text, note, []))
        else:
            invalid_checks.append(IsbnCheck(line_number, "invalid", text, problem))
    if checks_by_isbn:
        # On a line with a valid ISBN, another number is reported only if it has an ISBN-13's prefix.
        return [
            *checks_by_isbn.values(),
            *(check for check in invalid_checks if re.fullmatch("97[89][-0-9 ]{9,}", check.isbn)),
        ]
    return invalid_checks[:1] or [IsbnCheck(line_number, "no ISBN", note=line.strip())]
