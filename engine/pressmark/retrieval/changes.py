"""What the planner changed in a query, as data that a user interface can show and undo."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum, auto
from typing import Any

from pressmark.i18n import tr


class ChangeKind(StrEnum):
    """What the planner took some typed words for."""

    REQUEST = auto()
    """Wording such as "do you have", which is not searched."""
    AUTHOR = auto()
    """The name after "books by"."""
    ORDER = auto()
    SPELLING = auto()
    VARIANT = auto()
    """A word that is also searched in another spelling, or without its abbreviation."""
    YEAR = auto()
    EDITION = auto()
    SERIES_NUMBER = auto()
    FORMAT = auto()
    NAME = auto()
    """One of several names of an event or the like."""
    TITLE = auto()
    """A number that is a title, and so is not searched as a date."""
    OMISSION = auto()


@dataclass(frozen=True, slots=True)
class QueryChange:
    """One difference between the typed text and the search that was run."""

    kind: ChangeKind
    words: str
    """The typed words, as analysed."""
    replacement: str = ""
    """What they were taken for. Empty if they are not searched."""
    undo: Mapping[str, Any] = field(default_factory=dict, hash=False)
    """The values of search options that reject this change."""
    label: str = field(init=False)
    """A short description that starts with a capital."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "label", _describe_change(self.kind, self.words, self.replacement))


def _describe_change(kind: ChangeKind, words: str, replacement: str) -> str:
    labels = {
        ChangeKind.REQUEST: t"Ignoring “{words}”",
        ChangeKind.AUTHOR: t"Taking “{words}” as an author",
        ChangeKind.ORDER: t"Taking “{words}” as series order",
        ChangeKind.SPELLING: t"Searching for “{replacement}” in place of “{words}”",
        ChangeKind.VARIANT: t"Including “{replacement}” for “{words}”",
        ChangeKind.YEAR: t"Taking “{words}” as the year of publication",
        ChangeKind.EDITION: t"Taking “{words}” as edition {replacement}",
        ChangeKind.SERIES_NUMBER: t"Taking “{words}” as number {replacement} of a series",
        ChangeKind.FORMAT: t"Taking “{words}” as the format {replacement}",
        ChangeKind.NAME: t"Including “{replacement}” for “{words}”",
        ChangeKind.TITLE: t"Taking “{words}” as a title, not a year",
        ChangeKind.OMISSION: t"Leaving out “{words}”",
    }
    return tr(labels[kind])
