"""Font styles and punctuation of a rendered citation, as plain text or HTML.

citeproc-py's HTML formatter does not escape variables, and changes the case of its own tags. Here the
processor writes one private-use character for each tag instead, and the text is escaped afterwards.
"""

import html
import re
from collections.abc import Callable
from types import SimpleNamespace
from typing import Literal

type Markup = Literal["text", "html"]

_HTML_TAGS = {
    "Italic": "i",
    "Oblique": "i",
    "Bold": "b",
    "Light": 'span style="font-weight:lighter"',
    "Underline": "u",
    "Superscript": "sup",
    "Subscript": "sub",
    "SmallCaps": 'span style="font-variant:small-caps"',
}
# The last block of Supplementary Private Use Area-B: an opening and a closing marker for each tag.
_MARKERS = {name: (chr(0x10FF00 + index), chr(0x10FF10 + index)) for index, name in enumerate(_HTML_TAGS)}
_OPENING = "[\U0010ff00-\U0010ff0f]"
_CLOSING = "[\U0010ff10-\U0010ff1f]"
_MARKER_TO_HTML = str.maketrans(
    {_MARKERS[name][0]: f"<{tag}>" for name, tag in _HTML_TAGS.items()}
    | {_MARKERS[name][1]: f"</{tag.split()[0]}>" for name, tag in _HTML_TAGS.items()}
)
_MARKER = re.compile(f"{_OPENING}|{_CLOSING}")
_PUNCTUATION_AFTER_QUOTE = re.compile(rf"(”{_CLOSING}*)([.,])")
_REDUNDANT_PERIOD = re.compile(rf"((?:[?!]|(?<!\.)\.)(?:”|{_CLOSING})*)\.(?= |$|{_CLOSING})")
_DANGLING_DELIMITER = re.compile(r"[,:;](?=\.?$)")
_REDUNDANT_SPACE = re.compile(rf" ((?:{_OPENING}|{_CLOSING})*) +")


def _create_wrapper(name: str) -> Callable[[object], str]:
    opening, closing = _MARKERS[name]
    return lambda text: f"{opening}{text}{closing}"


FORMATTER = SimpleNamespace(preformat=str, **{name: _create_wrapper(name) for name in _HTML_TAGS})
"""A formatter in citeproc-py's sense, which writes markers."""


def strip_markers(text: str) -> str:
    """Return `text` without the characters that stand for tags."""
    return _MARKER.sub("", text)


def finish_citation(text: str, markup: Markup, punctuation_in_quote: bool) -> str:
    """Return the processor's output `text` as one line of `markup`, without doubled punctuation.

    With `punctuation_in_quote`, a period or comma moves inside the closing quotation mark before it.
    """
    text = _REDUNDANT_SPACE.sub(r"\1 ", " ".join(text.split()))
    text = _REDUNDANT_PERIOD.sub(r"\1", _DANGLING_DELIMITER.sub("", text))
    if punctuation_in_quote:
        text = _PUNCTUATION_AFTER_QUOTE.sub(r"\2\1", text)
    if markup == "html":
        return html.escape(text, quote=False).translate(_MARKER_TO_HTML)
    return strip_markers(text).strip()
