"""Roman numerals, in lower case."""

import re

_VALUES = {
    "m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40,
    "x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1,
}  # fmt: skip
_SIGN = re.compile("|".join(sorted(_VALUES, key=len, reverse=True)))
# Early printers also wrote iiii for iv.
_NUMERAL = re.compile("m{0,2}(?:cm|cd|d?c{0,4})(?:xc|xl|l?x{0,4})(?:ix|iv|v?i{0,4})")


def parse_roman(numeral: str) -> int:
    """Return the value of `numeral`, or 0 if it is not a Roman numeral."""
    return sum(map(_VALUES.__getitem__, _SIGN.findall(numeral))) if _NUMERAL.fullmatch(numeral) else 0


def format_roman(number: int) -> str:
    """Return the positive `number` as a Roman numeral."""
    numeral = ""
    for sign, value in _VALUES.items():
        count, number = divmod(number, value)
        numeral += sign * count
    return numeral
