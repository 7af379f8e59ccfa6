"""Detect a query that consists only of an identifier, as when it is scanned or pasted."""

import re

from pressmark.analysis.folding import fold_text
from pressmark.query.ast import KeywordQuery

_MAX_LENGTH = 300
_DIGIT = re.compile(r"\d")
_DIGITS = re.compile("[0-9]+")
_LONG_WORD = re.compile("[a-z]{7}|[^ -~]")
_STANDARD_PATTERNS = {
    "isbn": re.compile(
        r"(?:isbn(?:-?1[03])?:? *)?(?:97[89][-. ]*)?(?:[0-9][-. ]*){9}[0-9x](?: *\([^()]*\))?[ .:;]*"
        r"|97[89][0-9]{10} ?[0-9]{5}"
    ),
    "issn": re.compile(r"(?:[ep]?-?issn:? *)?[0-9]{4}[-. ]*[0-9]{3}[0-9x][ .;]*"),
    "doi": re.compile(r"(?:doi:? *|(?:https?://)?(?:dx\.|www\.)?doi\.org/)?10\.[0-9.]{4,}(?:/|%2f)\S+"),
}
_YEAR_SPAN = re.compile(r"(?:1[0-9]|20)[0-9]{2} ?[- /] ?(?:(?:1[0-9]|20)[0-9]{2}|[0-9]{2})")
_CALL_NUMBER = re.compile(r"(?:[a-z]{1,5} ?)?[0-9]+[ ./'][-a-z0-9 .,:/'()]+")
_DEWEY_AND_NAME = re.compile(r"(?:[a-z]{1,5} )?[0-9]{3} [a-z]{1,4}")
_NUMBER = re.compile(r"(?:\([a-z]+\))?[a-z0-9 ][-a-z0-9 ./#]*")


def detect_identifiers(text: str) -> list[KeywordQuery]:
    """Return a query for each identifier field that all of `text` could belong to.

    Short numbers, as in 1984 or Catch 22, are not identifiers.
    """
    if len(text) > _MAX_LENGTH or not _DIGIT.search(text):
        return []
    value = text.strip()
    folded = " ".join(fold_text(value).replace("–", "-").split())
    fields = [field for field, pattern in _STANDARD_PATTERNS.items() if pattern.fullmatch(folded)]
    if not ("doi" in fields or _YEAR_SPAN.fullmatch(folded) or _LONG_WORD.search(folded)):
        numbers = _DIGITS.findall(folded)
        digit_count = sum(map(len, numbers))
        if digit_count >= 3 and sum(map(str.isalnum, folded)) >= 6 and _NUMBER.fullmatch(folded):
            fields += ["barcode", "number"] + ["id"] * (" " not in folded)
        if (len(numbers) > 1 and _CALL_NUMBER.fullmatch(folded)) or _DEWEY_AND_NAME.fullmatch(folded):
            fields.append("call_number")
    return [KeywordQuery(field, value) for field in fields]
