"""Converts between LaTeX and plain text."""

import logging
import re
from collections.abc import Callable
from functools import cache

lazy from pylatexenc.latex2text import LatexNodes2Text, MacroTextSpec, get_default_latex_context_db

from pressmark.errors import InputError
from pressmark.formats.io.batches import format_excerpt

_MISSING_MACROS = {
    "textbraceleft": "{", "textbraceright": "}", "textasciicircum": "^", "TeX": "TeX", "LaTeX": "LaTeX",
}  # fmt: skip
# pylatexenc discards the argument of these, and fails on the address of a hyperlink.
_FONT_MACROS = ("mbox", "hbox", "textsf", "texttt", "textup", "textmd", "textnormal", "textsuperscript")
_LINK_ADDRESS = re.compile(r"\\href\{[^{}]*\}")
_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "#$%&_"}
    | {"\\": r"\textbackslash{}", "{": r"\textbraceleft{}", "}": r"\textbraceright{}"}
    | {"~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
)
_LIGATURE = re.compile(r"([-'`!?])(?=[-'`])")
_ESCAPED_CHARACTER = re.compile(r"\\([#$%&_])|\{\}")
_ESCAPED_TEXT = re.compile(r"(?:(?!--|''|[`!?]`)[^\\${}~\n]|\\[#$%&_]|\{\})*+")
"""Text without commands, mathematics, groups or ligatures, which needs no parser."""


@cache
def _load_converter() -> Callable[[str], str]:
    silence_logger("pylatexenc")
    context = get_default_latex_context_db()
    macros = [MacroTextSpec(name, text) for name, text in _MISSING_MACROS.items()]
    macros += [MacroTextSpec(name, discard=False) for name in _FONT_MACROS]
    context.add_context_category("pressmark", macros, prepend=True)
    convert: Callable[[str], str] = LatexNodes2Text(context).latex_to_text
    return convert


def silence_logger(name: str) -> None:
    """Keep the logger `name` off standard error. A host program that configures logging still hears it."""
    logger = logging.getLogger(name)
    if not logger.handlers:
        logger.addHandler(logging.NullHandler())


def decode_latex(text: str) -> str:
    """Return `text` without its commands and braces. Raise InputError if it cannot be parsed."""
    if "\\" not in text and "$" not in text:
        return re.sub("[{}]", "", text).replace("~", " ")
    if _ESCAPED_TEXT.fullmatch(text):
        return _ESCAPED_CHARACTER.sub(r"\1", text)
    try:
        # People rarely escape these two, and never mean a comment or a table by them.
        latex = re.sub(r"(?<!\\)([%&])", r"\\\1", _LINK_ADDRESS.sub("", text))
        return _load_converter()(latex).replace("\\backslash", "\\")
    except (RecursionError, LookupError, TypeError, ValueError, AttributeError) as error:
        raise InputError(t"its LaTeX cannot be read: {format_excerpt(text)}") from error


def encode_latex(text: str) -> str:
    """Return `text` on one line, with LaTeX's special characters escaped and its ligatures broken."""
    return _LIGATURE.sub(r"\1{}", " ".join(text.split()).translate(_ESCAPES))
