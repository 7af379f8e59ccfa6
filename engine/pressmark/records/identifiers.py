"""One key for every way of writing an identifier. Each function maps lower-case text to its keys."""

import re
from itertools import cycle
from operator import mul
from urllib.parse import unquote

_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")
# A scanner may add the five digits of the price that is printed beside an ISBN.
_ISBN = re.compile(
    r"(?<![0-9])(?:(?:97[89](?:[-. ]*[0-9]){10}|[0-9](?:[-. ]*[0-9]){8}[-. ]*[0-9x])(?![0-9])"
    r"|97[89][0-9]{10}(?=[0-9]{5}(?![0-9])))"
)
_ISBN_LABEL = re.compile(r"isbn(?:-?1[03](?![0-9]))?")
_ISSN = re.compile(r"(?<![0-9])[0-9]{4}[-. ]*[0-9]{3}[0-9x](?![0-9])")
_FRAGMENT = re.compile(r"[0-9][-0-9 ]*(?:x\b)?")
_DOI = re.compile(r"10\.[0-9]{4,}(?:\.[0-9]+)*/.*")
_OCLC = re.compile(r"(?:\(ocolc\)|ocolc|oclc|ocl7|oc[mn]|on)[ :#]*(?:ocl7|oc[mn]|on)? *([0-9]+)")
_ISSUER = re.compile(r"\([^()]*\)|lccn\b:?")
_LCCN = re.compile(r"([a-z]{0,3}) *([0-9]{2}|[0-9]{4})(?:-([0-9]{1,6})|([0-9]{6}))(?: */.*)?")


def _remove_punctuation(text: str) -> str:
    return text if text.isalnum() else _NOT_ALPHANUMERIC.sub("", text)


def _passes_modulus_11(number: str) -> bool:
    """The check of ISBN-10 and ISSN: the digits, weighted down to 1, add up to a multiple of 11."""
    values = (10 if digit == "x" else int(digit) for digit in reversed(number))
    return sum(map(mul, values, range(1, 11), strict=False)) % 11 == 0


def _convert_to_isbn_13(isbn_10: str) -> str:
    body = "978" + isbn_10[:9]
    return body + str(-sum(map(mul, map(int, body), cycle((1, 3)))) % 10)


def _find_digit_run(value: str) -> str:
    match = _FRAGMENT.search(value)
    return _remove_punctuation(match[0]) if match else ""


def make_isbn_keys(value: str) -> list[str]:
    """Return the thirteen-digit form of each ISBN. One with a wrong check digit is kept as printed."""
    if len(value) == 13 and value.isdigit():
        return [value]
    value = _ISBN_LABEL.sub("", value)
    numbers = [_remove_punctuation(match) for match in _ISBN.findall(value)]
    if numbers:
        keys = (
            _convert_to_isbn_13(isbn) if len(isbn) == 10 and _passes_modulus_11(isbn) else isbn
            for isbn in numbers
        )
        return list(dict.fromkeys(keys))
    fragment = _find_digit_run(value)
    # A Standard Book Number has nine digits, and spreadsheets drop leading zeros.
    if 7 <= len(fragment) <= 9 and _passes_modulus_11(fragment):
        return [_convert_to_isbn_13(fragment.zfill(10)), fragment]
    return [fragment]


def make_issn_keys(value: str) -> list[str]:
    """Return the eight characters of each ISSN, restoring leading zeros where the check digit allows."""
    numbers = [_remove_punctuation(match) for match in _ISSN.findall(value)]
    if numbers:
        return list(dict.fromkeys(numbers))
    fragment = _find_digit_run(value)
    if 5 <= len(fragment) <= 7 and _passes_modulus_11(fragment):
        return [fragment.zfill(8), fragment]
    return [fragment]


def make_doi_keys(value: str) -> list[str]:
    """Return the DOI without surrounding punctuation. Punctuation inside it is significant."""
    value = "".join(unquote(value).lower().split())
    match = _DOI.search(value)
    doi = (match[0] if match else value.removeprefix("doi:")).rstrip(".,;\"'")
    for opening, closing in ("()", "[]", "<>", "{}"):
        if doi.endswith(closing) and doi.count(closing) > doi.count(opening):
            doi = doi[:-1].rstrip(".,;")
    return [doi]


def make_barcode_keys(value: str) -> list[str]:
    """Return the barcode without spaces or punctuation."""
    return [_remove_punctuation(value)]


def _strip_leading_zeros(number: str) -> str:
    return number.lstrip("0") or number


def make_number_keys(value: str) -> list[str]:
    """Return an OCLC number, LCCN or report number, without its issuer's prefix or leading zeros."""
    if oclc := _OCLC.fullmatch(value):
        return [_strip_leading_zeros(oclc[1])]
    issuer = _ISSUER.match(value)
    number = value[issuer.end() :].strip() or value if issuer else value
    key = _strip_leading_zeros(_remove_punctuation(number))
    if lccn := _LCCN.fullmatch(number):
        padded_key = _strip_leading_zeros(lccn[1] + lccn[2] + (lccn[3] or lccn[4]).zfill(6))
        return [key] if key == padded_key else [key, padded_key]
    return [key]
