"""Keys under which the forms of one author's name are grouped and sorted."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import lru_cache
from typing import NamedTuple

from pressmark.analysis.sort_keys import make_filing_key
from pressmark.records.names import Contributor, is_body_name, parse_name, split_name_dates

_LIFE_SPAN = re.compile(r"([0-9]+)?[^0-9-]*-[^0-9]*([0-9]+)?")
_SINGLE_DATE = re.compile(r"(?:(b|born|né)|d|died|mort)\b\D*([0-9]+)")
_QUALIFIER = re.compile(r"\(([^()0-9]*)\)")


class _Identity(NamedTuple):
    """What tells namesakes apart. An empty part is unknown."""

    birth: str = ""
    death: str = ""
    period: str = ""
    qualifier: str = ""

    def contradicts(self, other: _Identity) -> bool:
        if any(left and right and left != right for left, right in zip(self, other, strict=True)):
            return True
        has_dates = any(self[:3]) and any(other[:3])
        return has_dates and not any(
            left and left == right for left, right in zip(self[:3], other, strict=False)
        )


def _read_identity(name: str) -> _Identity:
    dates = split_name_dates(name)[1]
    qualifier = make_filing_key(" ".join(_QUALIFIER.findall(name)))
    if match := _SINGLE_DATE.match(dates):
        return _Identity(match[2], "", "", qualifier) if match[1] else _Identity("", match[2], "", qualifier)
    if not dates.startswith(("fl", "active")) and (match := _LIFE_SPAN.search(dates)):
        return _Identity(match[1] or "", match[2] or "", "", qualifier)
    return _Identity("", "", " ".join(re.findall("[0-9]+", dates)), qualifier)


@lru_cache(maxsize=50_000)
def make_name_key(name: str) -> str:
    """Return the key that "Jane Austen" and "Austen, Jane, 1775-1817" share. Namesakes share it too."""
    if "," not in name and "(" not in name and not name[-1:].isdigit():
        return make_filing_key(name)
    parts = parse_name(name)
    return make_filing_key(name if parts.kind == "body" else f"{parts.given} {parts.family} {parts.suffix}")


def group_names(names: Iterable[str]) -> dict[str, str]:
    """Map each of `names` to the fullest form of the same author's name among them.

    Namesakes whose dates or qualifiers differ stay apart, and a form that fits several of them joins none.
    """
    by_key: dict[str, list[str]] = defaultdict(list)
    for name in set(names):
        by_key[make_name_key(name)].append(name)
    return {name: fullest for forms in by_key.values() for name, fullest in _group_namesakes(forms).items()}


def select_name_forms(name: str, forms: Collection[str]) -> list[str]:
    """Return those of `forms`, which share the key of `name`, that name the same author as it does.

    If no form is grouped with `name`, those are all that do not contradict it.
    """
    fullest_forms, identity = _group_namesakes([*{name, *forms}]), _read_identity(name)
    return [form for form in forms if fullest_forms[form] == fullest_forms[name]] or [
        form for form in forms if not identity.contradicts(_read_identity(form))
    ]


def _group_namesakes(names: list[str]) -> dict[str, str]:
    if len(names) == 1:
        return {names[0]: names[0]}
    identities = {name: _read_identity(name) for name in names}

    def get_rank(name: str) -> tuple[int, bool, int, str]:
        """Rank the most specific form first, and then a person's inverted name or a body's direct one."""
        return -sum(map(bool, identities[name])), ("," in name) == is_body_name(name), -len(name), name

    names.sort(key=get_rank)
    fullest_forms: dict[_Identity, str] = {}
    authors: list[_Identity] = []
    for name in names:
        if (identity := identities[name]) not in fullest_forms:
            candidates = [author for author in authors if not identity.contradicts(author)]
            fullest_forms[identity] = fullest_forms[candidates[0]] if len(candidates) == 1 else name
            authors += [identity] * (not candidates)
    return {name: fullest_forms[identities[name]] for name in names}


def make_name_sort_key(contributor: Contributor) -> str:
    """Return a key that sorts a fully parsed `contributor` by surname, then forenames, then suffix.

    Dates are left out, so that one author's books interfile under every form of the name. A leading
    particle in lower case files last, as in "Beethoven, Ludwig van".
    """
    if contributor.kind == "body":
        return make_filing_key(contributor.name.removeprefix("The "))
    return make_filing_key(" -- ".join(_invert_name(contributor)))


def _invert_name(person: Contributor) -> tuple[str, str]:
    """Return the surname of `person` without leading particles, and the rest of the name."""
    words = person.family.split()
    start = next((index for index, word in enumerate(words) if not word.islower()), 0)
    return " ".join(words[start:]), " ".join((person.given, *words[:start], person.suffix))


def make_name_filing_key(contributor: Contributor) -> str:
    """Return the key under which a fully parsed `contributor` is browsed.

    That is the filing key of the name as it is written, unless it is a person's in direct order.
    """
    name = contributor.name
    if contributor.kind == "body" or not contributor.given or name.startswith(contributor.family):
        return make_filing_key(name)
    return make_filing_key(
        " ".join((*_invert_name(contributor), *_QUALIFIER.findall(name), contributor.dates))
    )
