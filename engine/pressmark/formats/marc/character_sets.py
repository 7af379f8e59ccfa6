"""Decodes MARC's own character sets. Each function takes text with one character for each byte."""

import re
from unicodedata import normalize

lazy from rmarc.marc8 import marc8_to_unicode

from pressmark.errors import InputError

_SUBFIELD_TEXT = re.compile(r"(?<=\x1f.)[^\x1f]+|^[^\x1f]+$")
# MARC's own way to write a character that MARC-8 lacks, and Sierra's.
_CHARACTER_REFERENCE = re.compile(
    r"&#x((?![dD][89a-fA-F]..;)[0-9A-Fa-f]{4,5});|\{u((?!D[89A-F]|00[0-7])[0-9A-F]{4})\}"
)
_ESCAPE_OR_REFERENCE = re.compile(rf"\x1b(?:\$?[(,][^\x1b]|\$1|[bgps])|{_CHARACTER_REFERENCE.pattern}")
# Sierra selects the set of three Greek symbols, a to c, where it means the alphabet.
_MISDESIGNATED_GREEK = re.compile(r"\x1bg(?=[a-c]*[!-`d-~])")
# ANSEL's final is the two characters "!E". rmarc knows it only as "E".
_ANSEL_DESIGNATION = re.compile(r"(\x1b[(,)\-])!E")
_NON_SORTING_MARKS = {"\x88": "\x98", "\x89": "\x9c"}

_ISO_5426_ACCENTS = dict(
    zip(
        "\xc0\xc1\xc2\xc3\xc4\xc5\xc6\xc7\xc8\xc9\xca\xcb\xcc\xcd\xce\xcf\xd0\xd1\xd2\xd3\xd4\xd5\xd6\xd7\xd8\xd9",
        "\u0309\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u0308\u030a\u0315\u0313\u030b\u031b\u030c"
        "\u0327\u031c\u0326\u0328\u0325\u032e\u0323\u0324\u0332\u0333",
        strict=True,
    )
)
_ISO_5426_SPACING = {
    0xA1: "¡„£$¥†§′‘“«♭©℗®ʻʼ‚", 0xB6: "‡·″’”»♯ʹʺ¿", 0xE1: "ÆĐ", 0xE6: "Ĳ", 0xE8: "ŁØŒ", 0xEC: "Þ",
    0xF1: "æđð", 0xF5: "ıĳ", 0xF8: "łøœßþ",
}  # fmt: skip
_ISO_5426 = str.maketrans(
    dict.fromkeys(map(chr, range(0xA1, 0x100)), "\N{REPLACEMENT CHARACTER}")
    | {
        chr(first + offset): letter
        for first, run in _ISO_5426_SPACING.items()
        for offset, letter in enumerate(run)
    }
    | _ISO_5426_ACCENTS
)
_ACCENTS_AND_LETTER = re.compile(r"([\xc0-\xdf]{1,4})([^\x1f\xc0-\xdf])")


def _designate_ascii_for_references(text: str) -> str:
    """Sierra writes references without leaving the Arabic or Hebrew set, where they would be letters."""
    current_escape = ""

    def wrap_reference(match: re.Match[str]) -> str:
        nonlocal current_escape
        if match[0][0] == "\x1b":
            current_escape = match[0]
            return current_escape
        return f"\x1b(B{match[0]}{current_escape}" if current_escape else match[0]

    return _ESCAPE_OR_REFERENCE.sub(wrap_reference, text)


def _decode_marc8_subfield(match: re.Match[str]) -> str:
    text = _MISDESIGNATED_GREEK.sub("\x1b(S", _ANSEL_DESIGNATION.sub(r"\1E", match[0]))
    try:
        # rmarc drops the marks that bracket a title's article, so they are converted apart.
        text = "".join(
            _NON_SORTING_MARKS.get(run) or marc8_to_unicode(run.encode("latin-1"), True)
            for run in re.split("([\x88\x89])", _designate_ascii_for_references(text))
        )
    except ValueError as error:
        raise InputError(t"its MARC-8 text breaks off inside an escape sequence") from error
    return _CHARACTER_REFERENCE.sub(lambda reference: chr(int(reference[1] or reference[2], 16)), text)


def is_plain_ascii(text: str) -> bool:
    """Return whether `text` means the same in MARC-8 as in ASCII."""
    return text.isascii() and "\x1b" not in text and "&#x" not in text and "{u" not in text


def decode_marc8(field: str) -> str:
    """Return `field` decoded from MARC-8. Raise InputError if an escape sequence is incomplete."""
    return field if is_plain_ascii(field) else _SUBFIELD_TEXT.sub(_decode_marc8_subfield, field)


def decode_iso5426(field: str) -> str:
    """Return `field` decoded from UNIMARC's extended Latin set, whose accents precede their letters."""
    return normalize("NFC", _ACCENTS_AND_LETTER.sub(r"\2\1", field).translate(_ISO_5426))
