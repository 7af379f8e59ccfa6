"""Call numbers: one key however they are spaced, and their order on the shelf."""

import re
from functools import lru_cache

_TOKEN = re.compile(r"[0-9]+|[^\W0-9_]+")
_STOP_BETWEEN_KINDS = re.compile(r"\.(?:(?<=[0-9]\.)(?![0-9])|(?<![0-9]\.)(?=[0-9]))")
# Cataloguers mark the places where a Dewey number may be cut short: 813/.5/4, 823'.914.
_SEGMENTED_DEWEY = re.compile(r"[0-9]{3}[/']?\.[0-9]+(?:[/'][0-9]+)*")
_DEWEY_DECIMAL = re.compile(r"[0-9]{3}\.[0-9]+")
_CLASS = re.compile(
    r"""(?: (?![aioxy][^a-z])(?P<letters>[a-z]{1,3})\ ?(?P<lc>[0-9]{1,4})   # LC has no class A, I, O, X or Y
          | (?P<dewey>[0-9]{3}) )
        (?![0-9]) (?:\ ?(?P<decimal>\.[0-9]+))?""",
    re.VERBOSE,
)
# A stem is an agency, an office and a series, then the colon. In LC a Cutter number comes before any colon.
_SUDOC = re.compile(
    r"[a-z]{1,4} ?[0-9]+(?:/[a-z0-9]+)?\. ?(?:[0-9]+[a-z]?|[a-z]+ [0-9]+|[a-z]+)(?:[/-][a-z0-9 ]*+)*+ ?:"
    r"|[aioxy] ?[0-9]+\."
)
# Words for a size, an audience or a collection before a class number. Up to three letters before a Dewey
# number could be an LC class, so they must be a usual prefix or be followed by an author mark without digits.
_PREFIX = re.compile(
    r"""(?: (?:[^\W0-9]{2,}+|[fjqr])[.:+]*[ /]+ | [*+]++\ ? ){1,3}?
            (?= [a-z]{1,3}\ ?[0-9]{1,4}(?:\.[0-9]+)?[ .]+[a-z][0-9] )
      | (?: (?:[^\W0-9]{4,}+|ref|juv|ya|dvd|cd|lp|fic|new|big|per)\.?[ /]* | [*+]++\ ?
          | (?:[^\W0-9]++[ /]+){2,3} )
            (?= [0-9]{3}(?:[/']?\.[0-9]|\ (?!(?:v|vol|pt|no|c|disc)\b)[a-z]) )   # but not in CD 909
      | [^\W0-9]{1,3}[ /]? (?= [0-9]{3}(?:\.[0-9]+)?\ [^\W0-9]{2,}+(?:\ (?![0-9])|$) )""",
    re.VERBOSE,
)
_SUDOC_TOKEN = re.compile(rf":|{_TOKEN.pattern}")
_CUTTER_OR_TOKEN = re.compile(rf"([a-z])([0-9]+)|{_TOKEN.pattern}")
_LONG_CUTTER = re.compile(r"[ .]*(?!vol|pt)([a-z]{2,3}[0-9]+)")
_MAX_CUTTERS = 2


@lru_cache(maxsize=4096)
def make_integer_key(digits: str) -> str:
    """Return text that sorts by the value of `digits`: a 9 for each nine of them, the rest's count, them."""
    digits = digits.lstrip("0") or "0"
    nines, rest = divmod(len(digits), 9)
    return f"{'9' * nines}{rest}{digits}"


def _remove_segmentation_marks(call_number: str) -> str:
    match = _SEGMENTED_DEWEY.match(call_number)
    if not match:
        return call_number
    return match[0].replace("/", "").replace("'", "") + call_number[match.end() :]


def make_call_number_keys(value: str) -> list[str]:
    """Return one key: the runs of letters and of digits, with a full stop wherever two of a kind meet."""
    return [_STOP_BETWEEN_KINDS.sub("", ".".join(_TOKEN.findall(_remove_segmentation_marks(value))))]


def is_call_number_prefix(query_key: str, stored_key: str) -> bool:
    """Return whether `stored_key` is `query_key`, or extends it at a boundary between its parts."""
    if not query_key or not stored_key.startswith(query_key):
        return False
    following = stored_key[len(query_key) : len(query_key) + 1]
    if following in ("", ".") or following.isdigit() != query_key[-1].isdigit():
        return True
    # Each further decimal of a Dewey number is a narrower class within it.
    return _DEWEY_DECIMAL.fullmatch(query_key) is not None


def _make_token_key(token: str) -> str:
    return make_integer_key(token) if "0" <= token[0] <= "9" else token


@lru_cache(maxsize=4096)
def _make_sudoc_token_key(token: str) -> str:
    return "!" if token == ":" else "~" * token[0].isdigit() + _make_token_key(token)


def _make_sudoc_key(call_number: str) -> str:
    """Every number is an integer, letters file before numbers, and the colon before both."""
    agency, office, *rest = _SUDOC_TOKEN.findall(call_number)
    return " ".join((agency, _make_token_key(office), *map(_make_sudoc_token_key, rest)))


def _make_class_key(text: str) -> str:
    """Return the key of an LC or Dewey number, or else a key with numbers by value."""
    match = _CLASS.match(text)
    if not match:
        return " ".join(map(_make_token_key, _TOKEN.findall(text)))
    parts = [match["letters"]] if match["letters"] else []
    # Dewey's 005 sorts before 100, since the zeros go and the count of digits leads.
    parts.append(make_integer_key(match["lc"] or match["dewey"]) + (match["decimal"] or ""))
    start, cutter_count = match.end(), 0
    if cutter := _LONG_CUTTER.match(text, start):
        parts.append(cutter[1])
        start, cutter_count = cutter.end(), 1
    for token in _CUTTER_OR_TOKEN.finditer(text, start):
        if not token[1]:
            parts.append(_make_token_key(token[0]))
        elif cutter_count < _MAX_CUTTERS:
            # A Cutter number is a decimal fraction, so it sorts as it is written.
            parts.append(token[0])
            cutter_count += 1
        else:
            parts += token[1], _make_token_key(token[2])
    return " ".join(parts)


def make_shelf_key(call_number: str) -> str:
    """Return a key that sorts LC, Dewey and SuDoc numbers in shelf order, and others with numbers by value.

    A prefix such as "Oversize" or "REF" only breaks ties, so that a subject's books stay together.
    """
    text = " ".join(call_number.casefold().split())
    if _SUDOC.match(text):
        return _make_sudoc_key(text)
    if prefix := _PREFIX.match(text):
        # Two spaces sort before any further part of a longer call number.
        key = _make_class_key(_remove_segmentation_marks(text[prefix.end() :]))
        return f"{key}  {' '.join(_TOKEN.findall(prefix[0]))}"
    return _make_class_key(_remove_segmentation_marks(text))
