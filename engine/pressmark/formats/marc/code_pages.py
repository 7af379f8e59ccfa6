"""Finds records in a Windows code page that are also valid MARC-8, by the records around them.

"Général" in Windows-1252 is "Gňřal" in MARC-8, and nothing in its bytes says which was meant.
"""

import re
from collections import defaultdict
from contextlib import suppress
from functools import partial

from msgspec.structs import replace

from pressmark.errors import InputError
from pressmark.formats.marc.iso2709 import (
    Marc,
    decode_code_page,
    detect_character_set,
    detect_code_page,
    encode_record,
    is_plain_utf8,
    split_record,
)
from pressmark.formats.marc.mapper import PendingMarc, add_warnings
from pressmark.i18n import tr
from pressmark.records.parse_results import Rejected

# Common in MARC-8 and all but unknown in code pages: an escape; a grave, acute, macron or umlaut on a vowel;
# a cedilla; a ligature; and the degree and copyright signs beside numbers.
_MARC8_EVIDENCE = re.compile(
    rb"\x1b|[\xe1\xe2\xe5\xe8][AEIOUaeiou]|\xf0[Cc]|\xeb.\xec|\xc0(?<=[0-9].)|\xc3 ?[0-9]"
)
_ACCENT_OR_LETTER = re.compile(rb"[\xe0-\xfe][a-z]")


def resolve_code_pages(entries: list[PendingMarc | Rejected]) -> list[PendingMarc | Rejected]:
    """Return the consecutive `entries` of one file, with the ambiguous records resolved.

    Where more records are certainly in a code page than in MARC-8, those are converted from it to UTF-8.
    Where no record is certainly in either, they get a warning.
    """
    pending = {
        index: entry
        for index, entry in enumerate(entries)
        if isinstance(entry, PendingMarc)
        and not entry.original.isascii()
        and not is_plain_utf8(entry.original)
    }
    doubtful = {
        index: entry for index, entry in pending.items() if not _MARC8_EVIDENCE.search(entry.original)
    }
    if (marc8_count := len(pending) - len(doubtful)) >= len(doubtful):
        return entries
    by_character_set: dict[str, dict[int, tuple[Marc, tuple[str, ...]]]] = defaultdict(dict)
    for index, entry in doubtful.items():
        with suppress(InputError):
            marc, warnings = split_record(entry.original)
            by_character_set[detect_character_set(marc, entry.original)][index] = marc, warnings
    resolved, certain = entries.copy(), [marc for marc, _ in by_character_set["code page"].values()]
    if len(certain) > marc8_count:
        encoding = detect_code_page(certain)
        for index, (marc, warnings) in by_character_set["MARC-8"].items():
            marc, warning = decode_code_page(marc, encoding)
            converted = replace(pending[index], original=encode_record(marc))
            resolved[index] = converted.then(partial(add_warnings, (*warnings, warning)))
    elif not marc8_count:
        warning = tr(
            t"its accents were read as MARC-8, but fit a Windows code page too; "
            t"if they look wrong, export the file as UTF-8"
        )
        for index in by_character_set["MARC-8"]:
            if _ACCENT_OR_LETTER.search(pending[index].original):
                resolved[index] = pending[index].then(partial(add_warnings, (warning,)))
    return resolved
