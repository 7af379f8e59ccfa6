"""The broad Library of Congress or Dewey class in a call number."""

import re

_PREFIX = r"(?:[^\W\d_]+\.?[ /]+|[*+]+[ ]?){0,3}?"
_LC_NUMBER = re.compile(
    rf"""{_PREFIX}
    ( K[A-Z][A-Z] | DAW | DJK | (?!Q[S-Z])[A-HJ-NP-VZ][A-Z]? )   # I, O, X and Y are unused; W, QS-QZ are NLM
    (?: [0-9]{{1,4}}(?:\.[0-9]+)? (?![0-9:/]|\.[0-9])
      | \ [0-9]{{1,4}}(?:\.[0-9]+)? (?:\ [0-9]{{4}})? (?:\ \.?|\.)[A-Z][0-9] )   # a Cutter, unlike CD 909
    """,
    re.VERBOSE,
)
_DEWEY_NUMBER = re.compile(
    rf"""\[? (?: | (?![A-IK-QS-XZ][A-Z]?\ [0-9]) {_PREFIX} [^\W\d_]?   # not the SuDoc stem D 214.13
                 (?=[0-9]{{3}}(?:[/']?\.[0-9]|\ [^\W\d_]{{2}})) )      # nor the accession number Pamphlet 450
    ([0-9]{{2}})[0-9] (?![0-9]|-[0-9]|[0-9./A-Z-]*:)""",
    re.VERBOSE,
)
_SUDOC_STEM = re.compile(r"[A-Z]{1,4} ?[0-9]+\.[A-Z]* ?[0-9/-]*:")


def parse_lc_class(call_number: str) -> str:
    """Return "ML" for "Oversize ML3506 .G54", and "" if `call_number` is not an LC number."""
    match = _LC_NUMBER.match(call_number)
    return match[1] if match and not _SUDOC_STEM.match(call_number) else ""


def parse_dewey_class(call_number: str) -> str:
    """Return the division "810" for "813/.54", and "" if `call_number` is not a Dewey number."""
    match = _DEWEY_NUMBER.match(call_number)
    return f"{match[1]}0" if match and not parse_lc_class(call_number) else ""
