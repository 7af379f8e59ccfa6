"""Splits the text of a cell into values, as people and programs write lists."""

import ast
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress

from pressmark.formats.mapping.normalization import clean_text, strip_isbd_separator, strip_zero_fraction
from pressmark.formats.mapping.record_builder import ROLE_FIELDS
from pressmark.records.names import Contributor, is_body_name
from pressmark.records.roles import AUTHOR, is_known_role, parse_role

SEPARATOR = " | "
"""What exports put between values. A cell that has it is split nowhere else."""
NAME_FIELDS = frozenset(("author", *ROLE_FIELDS))

_SPLIT_PATTERNS = {
    **dict.fromkeys(
        ("subject", "location", "collection", "type", "call_number", "classification", "file"), r"[;\n|]"
    ),
    **dict.fromkeys(NAME_FIELDS, r"[;\n|]| / "),
    **dict.fromkeys(("language", "issn", "number", "availability"), r"[;,\n|]"),
    "isbn": r"[;/\n|]|,(?![0-9]+[eE]|0+$|[0-9]{3}\b)|(?<=[0-9Xx]{10}) +(?=[0-9]{9})",
    "barcode": r"[;\n|]|,(?![0-9]+[eE]|0+$)",
    "url": r"[;,|]?\s+(?=\w+://)",
}
_SPLITTERS = {name: re.compile(pattern).split for name, pattern in _SPLIT_PATTERNS.items()}
_UNSPLIT_FIELDS = frozenset(("title", "id", "fulltext"))
_ISBD_FIELDS = NAME_FIELDS | {"series", "publisher", "place"}
"""A library system's report leaves cataloguing punctuation at the end of these."""
_NUMBER_FIELDS = frozenset(("id", "barcode", "number", "volume", "issue"))
_TEXT_WRAPPER = re.compile(r"""="(.*)"|'([-=+@'0-9].*)""", re.DOTALL)
_GROUPED_DIGITS = re.compile(r"[0-9]{1,3}([,. '])[0-9]{3}(?:\1[0-9]{3}){2,}")
_QUOTED_LIST = re.compile(r"""\[(?:(?:'[^'\\]*+'|"[^"\\]*+")(?:, ?)?)++\]""")
_COMMA_OUTSIDE_BRACKETS = re.compile(r",(?![^()]{0,100}\))")
_CONJUNCTION = re.compile(r",? (?:&|and|with) ")
_AND_OTHERS = re.compile(r",? \[?(?:et al\.?|and others)\]?\Z")

_FULL_NAME = re.compile(r"(?:[^\s\d,()]+ )+(?![a-z]+$)(?:[^\s\d,().]{2,}|[JS]r\.)(?: ?[(\[][^()]+[)\]])?")
_INITIALS = re.compile(r"(?:[^\W\d_a-z]\.[ -]?){1,4}")
_SURNAME_AND_INITIALS = re.compile(r"[^\d,()]*[a-zà-ž] (?:[A-Z]\.?-?){1,3}")
_INVERTED_NAME = re.compile(
    r"(?:[^\s,]+|(?i:da|de|del|della|den|der|des|di|du|la|le|st\.?|ten|ter|van|von) [^,]+)"
    r", ?[^,]+(?:,[^,]*\d[^,]*)?"
)
_ROLE_SUFFIX = re.compile(r"(.*?\S)(?: ?[(\[]([^()\[\]]{2,30})[)\]]|, ((?-i:[a-z][a-z. ]{1,30})))")
_MAX_NAME_LENGTH = 200


def clean_cell(cell: str) -> str:
    """Return `cell` cleaned, and without a wrapper that stops a spreadsheet from reading it as a number."""
    text = clean_text(cell)
    if text[:1] in "='" and (match := _TEXT_WRAPPER.fullmatch(text)):
        text = match[1] or match[2] or ""
    return text


def _split_at_commas(text: str) -> list[str]:
    return [name for part in _COMMA_OUTSIDE_BRACKETS.split(text) if (name := " ".join(part.split()))]


def _is_full_name(name: str) -> bool:
    """Whether `name` is a person's, with forenames or initials and no comma."""
    has_shape = _FULL_NAME.fullmatch(name) or _SURNAME_AND_INITIALS.fullmatch(name)
    return bool(has_shape) and not is_body_name(name)


def _split_name_list(text: str, is_direct_order: bool) -> list[str]:
    """Split `text` at its commas, unless they are those of an inverted name."""
    names = _split_at_commas(text)
    if len(names) > 3 and not len(names) % 2 and all(map(_INITIALS.fullmatch, names[1::2])):
        return [f"{surname}, {initials}" for surname, initials in zip(names[::2], names[1::2], strict=True)]
    if not is_direct_order or _INVERTED_NAME.fullmatch(text):
        return [text]
    others = [name for name in names if not _is_full_name(name)]
    # A list may include "Moebius" or "Walt Disney Company", but "University of X, Los Angeles" is one name.
    is_list = len(others) < len(names) and all(
        name.isalpha() and len(names) > 2 if " " not in name else is_body_name(name) and " of " not in name
        for name in others
    )
    return names if is_list else [text]


def split_names(text: str, is_direct_order: bool = False) -> list[str]:
    """Return the people in `text`, which has no semicolons. The name of a body is never split.

    `is_direct_order` says that "Anne Frank, Otto Frank" is more probable than "García Márquez, Gabriel José".
    """
    text = _AND_OTHERS.sub("", text) if "et al" in text or "and others" in text else text
    parts = _CONJUNCTION.split(text) if " & " in text or " and " in text or " with " in text else [text]
    if len(parts) == 1:
        return _split_name_list(text, is_direct_order) if "," in text else parts
    is_inverted = all("," in part for part in parts)
    names = [name for part in parts for name in _split_name_list(part.strip(), not is_inverted)]
    are_people = all(
        _is_full_name(name) or (len(_split_at_commas(name)) > 1 and not is_body_name(name)) for name in names
    )
    return names if are_people else [text]


def is_direct_order_column(heading: str, texts: Iterable[str]) -> bool:
    """Whether commas separate people in a column with the sample `texts`. A plural `heading` breaks a tie."""
    balance = 0
    for text in texts:
        if _INVERTED_NAME.fullmatch(text) or SEPARATOR in text:
            balance -= 1
        elif (names := _split_at_commas(text)) and all(map(_is_full_name, names)):
            # Two full names could be one inverted name, unless both end in initials.
            balance += len(names) != 2 or all(map(_SURNAME_AND_INITIALS.fullmatch, names))
    return balance > 0 or (not balance and heading.casefold().endswith("s"))


def may_end_in_role(text: str) -> bool:
    """Whether the name `text` ends in brackets or in lower-case words, as "Ida Moss (editor)" does."""
    return len(text) <= _MAX_NAME_LENGTH and (text[-1:] in ")]" or text.rpartition(", ")[2][:1].islower())


def create_contributor(text: str, roles: str = "") -> Contributor:
    """Return the contributor in `text`, with the comma-separated `roles` or one written after the name."""
    match = _ROLE_SUFFIX.fullmatch(text) if may_end_in_role(text) else None
    if match and is_known_role(parse_role(match[2] or match[3])):
        text, roles = match[1], match[2] or match[3]
    codes = tuple(dict.fromkeys(filter(None, map(parse_role, re.split("[,/]", roles)))))
    return Contributor(text, () if codes == (AUTHOR,) else codes)


def split_cell(field: str, text: str, commas_separate: bool = False) -> list[str]:
    """Return the values in the clean cell `text` of a column for `field`.

    `commas_separate` is for a column of tags, or of names in direct order.
    """
    if field in _ISBD_FIELDS:
        text = strip_isbd_separator(text).removesuffix(",")
    if field in ("isbn", "barcode") and (grouped := _GROUPED_DIGITS.fullmatch(text)):
        parts = [text.replace(grouped[1], "")]
    elif field in _UNSPLIT_FIELDS:
        parts = [text]
    elif SEPARATOR in text + " ":
        parts = (text + " ").split(SEPARATOR)
    elif field not in _SPLITTERS:
        return [strip_zero_fraction(text) if field in _NUMBER_FIELDS else text]
    else:
        parts = _SPLITTERS[field](text)
        if text[:1] == "[" and _QUOTED_LIST.fullmatch(text):
            with suppress(SyntaxError, ValueError):
                parts = ast.literal_eval(text)
        elif len(parts) == 1 and field in NAME_FIELDS:
            parts = split_names(text, commas_separate)
        elif len(parts) == 1 and commas_separate:
            parts = _split_at_commas(text)
    parts = [stripped for part in parts if (stripped := part.strip())]
    return list(map(strip_zero_fraction, parts)) if field in _NUMBER_FIELDS else parts


def join_values(field: str, texts: Sequence[str]) -> str:
    """Return the cell that `split_cell` reads as `texts`. A final separator keeps a single value whole."""
    cell = SEPARATOR.join(texts)
    if len(texts) != 1:
        return cell
    is_name = field in NAME_FIELDS
    is_intact = split_cell(field, cell, is_name) == [cell] and not (
        is_name and create_contributor(cell).name != cell
    )
    return cell if is_intact else cell + SEPARATOR.rstrip()
