"""Reads contributors and their roles from name fields."""

import re
from collections.abc import Sequence
from functools import lru_cache

from msgspec.structs import replace

from pressmark.formats.mapping.normalization import trim_punctuation
from pressmark.formats.marc.iso2709 import get_linkage, split_subfields
from pressmark.formats.marc.mapping import Selector
from pressmark.records.names import Contributor, is_body_name
from pressmark.records.roles import AUTHOR, CONTRIBUTOR, OTHER_SCRIPT, RELATED_WORK, is_known_role, parse_role

_ASSOCIATED_NAME = "asn"
_find_role_subfields = re.compile(r"\x1f([45eijt])([^\x1f]*)").findall
_TERM_SEPARATOR = re.compile(r",| and | & ")
_STATED_ROLES = {
    "edt": r"edited (?:\w+,? )*?(?:by|and|with)|editors?\b|herausgegeben|hrsg",
    "trl": r"translat(?:ed|ion|or)|tradui?[ct]|übersetzt",
    "ill": r"illustrat(?:ed|ions?|or)\b|pictures by|drawings by",
    "com": r"compiled|compilers?\b",
    "aui": r"foreword|preface by|introduction by",
    "nrt": r"read by|narrat(?:ed|or)",
}
_STATED_ROLE = re.compile("|".join(f"(?P<{role}>{pattern})" for role, pattern in _STATED_ROLES.items()))
_match_boundary = re.compile(r"\b").match
_MAX_STATEMENT_LENGTH = 1000


@lru_cache(maxsize=1024)
def _read_roles(tag: str, subfields: tuple[tuple[str, str], ...], is_unimarc: bool) -> tuple[str, ...]:
    """`subfields` are the results of `_find_role_subfields`."""
    codes = {code for code, _ in subfields}
    is_main_entry = tag[2] in "01" if is_unimarc else tag[0] == "1"
    if not codes and not is_unimarc:
        return (AUTHOR,) if is_main_entry else ()
    term_code = "" if is_unimarc else "j" if tag.endswith("11") else "e"
    terms = [term for code, text in subfields if code == term_code for term in _TERM_SEPARATOR.split(text)]
    roles = [*filter(None, map(parse_role, (*(text for code, text in subfields if code == "4"), *terms)))]
    known_roles = [*filter(is_known_role, roles)]
    if is_main_entry:
        roles = known_roles or [AUTHOR]
    elif is_unimarc:
        roles = known_roles or [CONTRIBUTOR]
    elif "t" in codes or ("i" in codes and not roles):
        roles = [RELATED_WORK]
    else:
        # $5 marks a name that concerns one library's copy, such as an owner's.
        roles = known_roles or roles or [_ASSOCIATED_NAME] * ("5" in codes)
    return (*dict.fromkeys(roles),)


def _read_single_name(field: str, is_unimarc: bool) -> str:
    """Return a personal name that is not "surname, forenames", such as "Leonardo da Vinci", or else ""."""
    texts = {code: text.strip(" ,") for code, text in reversed(split_subfields(field))}
    entry, byname = texts.get("a", ""), texts.get("c", "")
    if "," in entry or (is_unimarc and "b" in texts):
        return ""
    numeration = texts.get("d" if is_unimarc else "b", "")
    return trim_punctuation(" ".join(filter(None, (entry, numeration, byname * byname[:1].islower()))))


def parse_contributor(is_unimarc: bool, selector: Selector, field: str) -> Contributor | None:
    """Return the contributor in `field`, if any. It states only what `parse_name` could not derive."""
    tag, name = selector.tag, ""
    # What follows $t belongs to the title of a work.
    for text in selector.find_texts(field.partition("\x1ft")[0]):
        name += (", " if name[-1:].isalnum() and text[0] != "(" else " ") + text.rstrip()
    if not (name := trim_punctuation(name[1:])):
        return None
    linked_tag, occurrence = get_linkage(field)
    is_duplicate = linked_tag == tag and occurrence
    roles = (OTHER_SCRIPT,) if is_duplicate else _read_roles(tag, (*_find_role_subfields(field),), is_unimarc)
    if tag[1] == "1":
        return Contributor(name, roles, "body")
    is_person = tag[1] == "0" and (is_unimarc or tag[2] == "0")
    # A first indicator of 1 without a comma is usually a name that was entered in direct order.
    is_direct_order = not is_unimarc and field[0] == "1" and " " in name and "," not in name
    family = _read_single_name(field, is_unimarc) if is_person and not is_direct_order else ""
    return Contributor(name, roles, "person" if is_person and is_body_name(name) else "", family)


def assign_stated_roles(contributors: Sequence[Contributor], responsibility: str) -> list[Contributor]:
    """Give the people without a role the ones that `responsibility` states, as in "edited by Ann Lee".

    Most records from before RDA have no relator terms. An explicit author's role is then dropped, since
    having no role means the same.
    """
    return [
        (replace(contributor, roles=()) if contributor.roles == (AUTHOR,) else contributor)
        if contributor.roles or contributor.kind == "body"
        else _assign_roles(contributor, responsibility[:_MAX_STATEMENT_LENGTH].lower())
        for contributor in contributors
    ]


def _find_word(word: str, text: str) -> int:
    """Return the first index of `word` between word boundaries in `text`, or -1, compiling no pattern."""
    start = text.find(word)
    while start >= 0 and not (_match_boundary(text, start) and _match_boundary(text, start + len(word))):
        start = text.find(word, start + 1)
    return start


def _assign_roles(contributor: Contributor, statement: str) -> Contributor:
    surname = contributor.name.partition(",")[0].lower()
    if surname not in statement or not _STATED_ROLE.search(statement):
        return contributor
    naming = [
        (clause, start) for clause in statement.split(";") if (start := _find_word(surname, clause)) >= 0
    ]
    if len(naming) != 1:
        return contributor
    clause, start = naming[0]
    # A role precedes the name, as in "edited by", or is a noun that ends the clause: ", editors".
    before = [*_STATED_ROLE.finditer(clause, 0, start)]
    after = [*_STATED_ROLE.finditer(clause, start + len(surname))]
    matches = before or [match for match in after if len(clause.rstrip(" .]")) - match.end() <= 1]
    if not matches or re.search("written|retold|text and|story and", clause):
        return contributor
    return replace(contributor, roles=(*dict.fromkeys(str(match.lastgroup) for match in matches),))
