"""Solr synonym files: a line is "a, b, c" for equivalents, or "a, b => c" for a one-way rule."""

import re
from collections.abc import Iterator

from pressmark.formats.io.batches import format_excerpt
from pressmark.formats.thesaurus.headings import list_other_headings, normalize_heading
from pressmark.i18n import tr
from pressmark.records.parse_results import Concept, Rejected

SOURCE = "synonyms"

_TOKEN = re.compile(r"\\(.)|(=>|,)|(.)")
_LINE_BREAK = re.compile(r"\r\n?|\n")
_COLUMN_HEADING = re.compile(r"\b(?:title|isbn|author)s?\b", re.IGNORECASE)


def _split_rule(rule: str) -> list[list[str]]:
    """Return the terms on each side of "=>". A backslash escapes the next character."""
    sides = [[""]]
    for escaped, separator, character in _TOKEN.findall(rule):
        if separator == "=>":
            sides.append([""])
        elif separator:
            sides[-1].append("")
        else:
            sides[-1][-1] += escaped or character
    return [list(list_other_headings(map(normalize_heading, side), "")) for side in sides]


def _read_rules(text: str) -> Iterator[tuple[int, str]]:
    for line_number, line in enumerate(_LINE_BREAK.split(text.removeprefix("\ufeff")), 1):
        if line.strip() and not line.lstrip().startswith("#"):
            yield line_number, line.strip()


def is_synonym_file(head: bytes, name: str = "") -> bool:
    """Return whether the file `name`, which starts with `head`, holds synonyms.

    Lines of commas could be a list of books, so further evidence is required.
    """
    text = head.decode(errors="replace")
    rules = [rule for _, rule in _read_rules(text)]
    is_named = "synonym" in name.lower()
    if not rules:
        return is_named and text.lstrip("\ufeff").startswith("#")
    if rules[0][0] in '<{[@"' or "\t" in rules[0] or "\x1e" in text:
        return False
    if (
        _COLUMN_HEADING.search(rules[0])
        and "=>" not in rules[0]
        and not (is_named and ".txt" in name.lower())
    ):
        return False
    if sum("," in rule or "=>" in rule for rule in rules) * 2 < len(rules):
        return False
    has_arrow = any("=>" in rule for rule in rules)
    is_lower_case_text = ".txt" in name.lower() and all(rule.islower() for rule in rules)
    return is_named or has_arrow or is_lower_case_text or bool(re.search(r"(?im)^#.*synonym", text))


def read_concepts(text: str, name: str) -> Iterator[Concept | Rejected]:
    """Yield the concepts in `text`. A rule's id is its own text, so reading a file again adds nothing."""
    for line_number, rule in _read_rules(text):
        location, sides = tr(t"{name}, line {line_number}"), _split_rule(rule)
        if len(sides) > 2 or not all(sides) or sum(map(len, sides)) < 2:
            yield Rejected(
                location, tr(t'a rule is "a, b" or "a => b", with at least two terms'), format_excerpt(rule)
            )
        elif len(sides) == 1:
            yield Concept(location, SOURCE, ", ".join(sides[0]), sides[0][0], see_from=tuple(sides[0][1:]))
        else:
            for heading in sides[1]:
                if forms := list_other_headings(sides[0], heading):
                    identifier = f"{', '.join(forms)} => {heading}"
                    yield Concept(location, SOURCE, identifier, heading, see_from=forms, one_way=True)
