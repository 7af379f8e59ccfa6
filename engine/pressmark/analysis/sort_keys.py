"""Normalised keys by which titles, headings and identifiers are compared and sorted."""

import re
import string

import regex

from pressmark.analysis.articles import strip_article
from pressmark.analysis.folding import fold_text
from pressmark.analysis.tokenizer import (
    LETTER,
    SYMBOL_TERM,
    WORD_JOINER,
    expand_digraphs,
    resolve_contextual_characters,
)
from pressmark.records import call_numbers, identifiers
from pressmark.records.series import split_title_series

SUBDIVISION = "\x02"
"""Stands for " -- " in a filing key. It sorts below a space, so a heading's subdivisions follow it."""

# These patterns begin with a set of characters, which `re` looks for much faster than for alternatives.
_SUBTITLE = re.compile(r"[:;\n\r/=](?:(?<![/=])|(?<= .) )")
_KEY_CHARACTER = regex.compile(rf"(?<!{LETTER}){SYMBOL_TERM}|[\p{{L}}\p{{N}}\p{{M}}]", regex.VERSION1)
_NON_KEY_BYTES = bytes(code for code in range(128) if not chr(code).isalnum())
_NONFILING_CHARACTER = regex.compile(
    rf"((?<!{LETTER}){SYMBOL_TERM})|[^\p{{L}}\p{{N}}\p{{M}}{SUBDIVISION}\x03]", regex.VERSION1
)
_FILING_BYTES = (string.ascii_lowercase + string.digits + SUBDIVISION + "\x03").encode()
_NONFILING_TO_SPACE = bytes(code if code in _FILING_BYTES else 32 for code in range(256))
_NUMBER = re.compile(r"([0-9](?:[0-9]{0,2}(?:,[0-9]{3})+(?![0-9])|[0-9]*))(\.[0-9]+)?")


def _is_plain_ascii(folded: str) -> bool:
    """Return whether the byte translation of `folded` equals the result of the Unicode patterns."""
    return folded.isascii() and "+" not in folded and "#" not in folded


def _strip_separators(folded: str) -> str:
    """Return `folded` with only its letters, digits and marks."""
    folded = folded.replace("&", " and ")
    if _is_plain_ascii(folded):
        return folded.encode().translate(None, _NON_KEY_BYTES).decode()
    return "".join(_KEY_CHARACTER.findall(folded)).replace(WORD_JOINER, "")


def make_title_key(text: str) -> str:
    """Return `text` without case, diacritics, punctuation or spaces. A title such as "?!" keeps its marks."""
    folded = fold_text(text)
    return _strip_separators(folded) or "".join(folded.split())


def strip_subtitle(title: str) -> str:
    """Return `title` up to the punctuation that introduces a subtitle or a parallel title."""
    subtitle = _SUBTITLE.search(title)
    return title[: subtitle.start()] if subtitle else title


def _make_full_and_main_keys(title: str) -> list[str]:
    """Return the distinct non-empty keys of `title` with and without its subtitle."""
    folded = fold_text(title)
    full = _strip_separators(folded) or "".join(folded.split())
    subtitle = _SUBTITLE.search(folded)
    main = _strip_separators(folded[: subtitle.start()]) if subtitle else full
    return [full, main] if main and main != full else [full] if full else []


def _make_variant_keys(title: str) -> list[str]:
    """Return the keys of `title`, also without its series statement and with digraphs expanded."""
    title_proper, series = split_title_series(title)
    expanded = expand_digraphs(title_proper)
    if not (series or expanded):
        return _make_full_and_main_keys(title)
    return list(
        dict.fromkeys(
            key for form in (title, title_proper, expanded) for key in _make_full_and_main_keys(form)
        )
    )


def make_title_keys(title: str, nonfiling: int = 0, language: str = "") -> tuple[list[str], list[str]]:
    """Return the keys of the full and main title: first as written, then without a leading article.

    No key is empty or repeated, and the full title's comes first.
    """
    written = _make_variant_keys(title)
    stripped = strip_article(title, nonfiling, language, guess=True)
    if stripped == title:
        return written, []
    return written, [key for key in _make_variant_keys(stripped) if key not in written]


def _encode_number(match: re.Match[str]) -> str:
    """Return the number in `match` in a form that sorts by value."""
    # The decimal point is hidden while other punctuation becomes spaces.
    return call_numbers.make_integer_key(match[1].replace(",", "")) + (match[2] or "").replace(".", "\x03")


def make_filing_key(text: str) -> str:
    """Return a key for `text` that sorts word by word, with numbers by value and before letters."""
    key = resolve_contextual_characters(fold_text(text))
    if not key.isprintable():
        key = key.replace(SUBDIVISION, " ").replace("\x03", " ")
    key = key.replace("--", SUBDIVISION).replace("&", " and ").replace("'", "").replace(WORD_JOINER, "")
    key = _NUMBER.sub(_encode_number, key)
    if _is_plain_ascii(key):
        key = key.encode().translate(_NONFILING_TO_SPACE).decode()
    else:
        key = _NONFILING_CHARACTER.sub(lambda match: match[1] or " ", key)
    key = " ".join(key.split()).replace("\x03", ".")
    return (
        SUBDIVISION.join(filter(None, map(str.strip, key.split(SUBDIVISION)))) if SUBDIVISION in key else key
    )


def make_title_filing_key(title: str, nonfiling: int = 0, language: str = "") -> str:
    """Return the filing key of `title` without its article. With no `language`, "Die hard" keeps "Die"."""
    return make_filing_key(strip_article(split_title_series(title)[0], nonfiling, language, guess=False))


_KEY_FUNCTIONS = {
    "isbn": identifiers.make_isbn_keys,
    "issn": identifiers.make_issn_keys,
    "doi": identifiers.make_doi_keys,
    "barcode": identifiers.make_barcode_keys,
    "number": identifiers.make_number_keys,
    "call_number": call_numbers.make_call_number_keys,
}


def make_exact_keys(field: str, value: str) -> list[str]:
    """Return the keys of an identifier or call number. Two values match if they have a key in common."""
    return [key for key in _KEY_FUNCTIONS[field](fold_text(value).replace("–", "-").strip()) if key]


def matches_exact_key(field: str, query_key: str, stored_key: str) -> bool:
    """Return whether `stored_key` equals `query_key`, or is a call number that extends it at a boundary."""
    if field == "call_number":
        return call_numbers.is_call_number_prefix(query_key, stored_key)
    return query_key == stored_key
