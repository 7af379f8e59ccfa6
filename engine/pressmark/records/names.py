"""Contributors, and the parts of their names."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace
lazy import nameparser

from pressmark.records.roles import AUTHOR, AUTHOR_ROLES, EDITOR_ROLES, OTHER_SCRIPT, RELATED_WORK

NameKind = Literal["", "person", "body"]


class Contributor(Struct, frozen=True, omit_defaults=True, gc=False):
    """A person or corporate body. In `Record.credits`, an empty part is derived from `name` on demand."""

    name: str
    """The name as `Record.author` has it."""
    roles: tuple[str, ...] = ()
    """Results of `parse_role`. A contributor with no role counts as an author."""
    kind: NameKind = ""
    family: str = ""
    """The surname with its particles, or the whole of a name such as "Homer" or "Elizabeth I"."""
    given: str = ""
    suffix: str = ""
    dates: str = ""

    @property
    def is_author(self) -> bool:
        return not self.roles or not AUTHOR_ROLES.isdisjoint(self.roles)

    @property
    def is_editor(self) -> bool:
        return not EDITOR_ROLES.isdisjoint(self.roles)


_MAX_PERSONAL_NAME_LENGTH = 300
_CACHE_SIZE = 16_384
_BODY_WORDS = (
    "academy|administration|agency|association|authority|bibliothèque|bureau|center|centre|college|"
    "commission|committee|company|conference|congress|consortium|corporation|council|department|dept|"
    "division|ensemble|federation|foundation|gesellschaft|gmbh|government|group|inc|institut|institute|"
    "institution|laboratory|library|llc|ltd|ministry|museum|office|orchestra|organisation|organization|"
    "plc|program|programme|project|publications|publishers|publishing|quartet|school|service|société|"
    "society|survey|symposium|team|universidad|universität|université|university"
)
# These are also surnames, so they count only in a name that is not inverted.
_BODY_OR_SURNAME = "band|bank|board|books|church|club|county|hospital|press|trust|union"
_BODY_NAME = re.compile(
    rf"^(?![^\s,]+,)(?:[^,]*\b(?:{_BODY_WORDS})\b|the |united (?:states|nations|kingdom)\b"
    rf"|[^,]+ [^,]+ (?:{_BODY_OR_SURNAME})\b|(?:{_BODY_OR_SURNAME}) of )|\b(?:inc|ltd|llc)\.?$| & ",
    re.IGNORECASE,
)
_DATE_WORD = r"(?:b|d|fl|ca|c|born|died|active|approximately|né|mort)\b\.?\s*"
_DATES = re.compile(
    rf"(?:,\s*|\s*\(|\s+(?=[0-9]{{4}}\??-))((?:{_DATE_WORD})*-?\s*[0-9]{{1,4}}(?![0-9]|[a-z]+\b(?! cent))"
    rf"(?:[^,()]*[^,().\s])?(?:\.{{4}}|(?<=B\.C)\.|(?<=A\.D)\.)?)\)?\.?(?=,|$)"
)
_DIGIT = re.compile("[0-9]")
_QUALIFIER = re.compile(r"\s*\([^()]*\)")
_SUFFIX = re.compile(r"[JS]n?r\.?|II|III|IV|[2-4](?:nd|rd|th|d)")
_POSTNOMINAL = re.compile(r"Ph\.? ?D\.?|MD|Esq\.?|[OMC]BE|MBA|MPH|FRS")
_REGNAL_NAME = re.compile(r"\S+ (?=[IVX]{2}|[IVX]$)X{0,2}(?:IX|IV|V?I{0,3})")
_INITIALS_LAST = re.compile(r"(.*[a-zà-ÿ]) ((?:[A-Z]\.?-?){1,3})")
_GIVEN_AND_FAMILY = re.compile(r"((?:[^\W\d_]{2,}|[^\W\d_]\.)(?: ?[^\W\d_]\.)*) ([^\W\d_][\w'’-]+)")


@lru_cache(_CACHE_SIZE)
def is_body_name(name: str) -> bool:
    """Guess from its words whether `name` is that of a corporate body."""
    return len(name) > _MAX_PERSONAL_NAME_LENGTH or _BODY_NAME.search(name) is not None


def split_name_dates(name: str) -> tuple[str, str]:
    """Return a personal name without its dates and qualifiers, and the dates ("1775-1817" or "")."""
    if len(name) > _MAX_PERSONAL_NAME_LENGTH:
        return name, ""
    match = _DATES.search(name) if _DIGIT.search(name) else None
    if match:
        name = name[: match.start()] + name[match.end() :]
    return (_QUALIFIER.sub("", name) if "(" in name else name).strip(" ,"), match[1] if match else ""


def _split_direct_order(name: str) -> tuple[str, str, str]:
    """Return the family name, given names and suffix of a name that has no comma."""
    if " " not in name or _REGNAL_NAME.fullmatch(name):
        return name, "", ""
    if (match := _INITIALS_LAST.fullmatch(name)) and not _SUFFIX.fullmatch(match[2]):
        return match[1], match[2], ""
    # nameparser takes a hundred times longer, and most names have this form.
    if match := _GIVEN_AND_FAMILY.fullmatch(name):
        return match[2], match[1], ""
    parsed = nameparser.parse(name)
    if not parsed.family:
        return name, "", ""
    return parsed.family, f"{parsed.given} {parsed.middle}".strip(), parsed.suffix


def parse_name(name: str, kind: NameKind = "") -> Contributor:
    """Split `name`, in direct or inverted order, into its parts. An empty `kind` is guessed.

    A body's name is not split. Titles such as "Sir" and qualifiers in parentheses belong to no part.
    """
    if kind == "body" or len(name) > _MAX_PERSONAL_NAME_LENGTH or (not kind and is_body_name(name)):
        return Contributor(name, kind="body")
    return _parse_personal_name(name)


@lru_cache(_CACHE_SIZE)
def _parse_personal_name(name: str) -> Contributor:
    bare_name, dates = split_name_dates(name)
    first, *others = map(str.strip, bare_name.split(","))
    suffix = next(filter(_SUFFIX.fullmatch, others), "")
    others = [part for part in others if part != suffix and not _POSTNOMINAL.fullmatch(part)]
    if others and not _REGNAL_NAME.fullmatch(first):
        family, given, attached_suffix = first, others[0], ""
        if (words := given.rpartition(" "))[0] and _SUFFIX.fullmatch(words[2]):
            given, attached_suffix = words[0], words[2]
        elif (words := family.rpartition(" "))[0] and _SUFFIX.fullmatch(words[2]):
            family, attached_suffix = words[0], words[2]
    else:
        family, given, attached_suffix = _split_direct_order(first)
    return Contributor(name, (), "person", family, given, suffix or attached_suffix, dates)


def complete_contributor(credit: Contributor) -> Contributor:
    """Return `credit` fully parsed."""
    if credit.family:
        return replace(credit, kind="person", dates=credit.dates or split_name_dates(credit.name)[1])
    parsed = parse_name(credit.name, credit.kind)
    return replace(parsed, roles=credit.roles, dates=credit.dates or parsed.dates)


def merge_credits(contributors: Iterable[Contributor]) -> tuple[Contributor, ...]:
    """Return the value of `Record.credits` for all of a record's contributors.

    Repeats of a name are joined, and a contributor that states nothing but a name is left out.
    """
    by_name: dict[str, Contributor] = {}
    for contributor in contributors:
        first = by_name.setdefault(contributor.name, contributor)
        if first.roles != contributor.roles:
            roles = (*dict.fromkeys((*(first.roles or (AUTHOR,)), *(contributor.roles or (AUTHOR,)))),)
            roles = tuple(role for role in roles if role not in (RELATED_WORK, OTHER_SCRIPT)) or roles[:1]
            by_name[first.name] = replace(first, roles=() if roles == (AUTHOR,) else roles)
    return (*(credit for credit in by_name.values() if credit.roles or credit.kind or credit.family),)


def resolve_contributors(names: Iterable[str], credits: Iterable[Contributor]) -> tuple[Contributor, ...]:
    """Return a fully parsed contributor for each of `names`, then for each other name in `credits`."""
    by_name = {name: Contributor(name) for name in names} | {credit.name: credit for credit in credits}
    return (*map(complete_contributor, by_name.values()),)
