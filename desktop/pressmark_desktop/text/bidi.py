"""Isolates right-to-left text, so that it does not reorder adjacent numbers and punctuation."""

import re

_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefe]")
_QUOTED = re.compile("(?<=“)[^“”]+(?=”)")


def isolate_rtl(text: str) -> str:
    """Return `text` wrapped in Unicode directional isolates if it has right-to-left characters."""
    needs_isolates = _RIGHT_TO_LEFT.search(text) and not text.startswith("\u2068")
    return f"\u2068{text}\u2069" if needs_isolates else text


def isolate_quotations(sentence: str) -> str:
    """Return `sentence` with `isolate_rtl` applied to each quoted span."""
    return _QUOTED.sub(lambda quoted: isolate_rtl(quoted[0]), sentence)
