"""The result of an import: counts, warnings grouped by cause, and the list of changed records."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from string.templatelib import Template
from typing import Literal

from pressmark.errors import InputError
from pressmark.i18n import tr
from pressmark.store.audit_log import make_encodable

MAX_LISTED_PROBLEMS = 10_000
_MAX_WARNING_GROUPS = 1_000
_VARIABLE_TEXT = re.compile(r"""“.*?”|«.*?»|„.*?[“”]|「.*?」|(?<!\w)'.*?'(?!\w)|".*?"|[^\s,;:]*\d[^\s,;:]*""")

ChangeKind = Literal["replaced", "deleted", "hidden", "made public", "copies removed", "outdated"]


@dataclass(frozen=True, slots=True)
class Problem:
    """A record that was left out (`rejected`), or a warning."""

    file: str
    place: str
    """The position in `file`, or the id of the record."""
    cause: str
    rejected: bool
    excerpt: str = ""


def mask_variable_text(cause: str) -> str:
    """Return the warning `cause` without the quoted text and numbers that come from a record."""
    return _VARIABLE_TEXT.sub("…", cause)


def _mask_cause(problem: Problem) -> str:
    return "rejected: " * problem.rejected + mask_variable_text(problem.cause)


@dataclass(slots=True)
class WarningGroup:
    """The problems whose causes differ only in quoted text and numbers."""

    example: Problem
    count: int = 0


@dataclass(frozen=True, slots=True)
class RecordChange:
    """One effect of an import on a record. For "outdated", the record was left as it was."""

    kind: ChangeKind
    source: str
    id: str
    title: str
    detail: str = ""
    """The previous title, the barcodes of removed copies, or the version that was skipped."""


@dataclass(frozen=True, slots=True)
class Conflict:
    """An imported record that has the id of an existing one, but appears to be a different work."""

    source: str
    id: str
    existing_title: str
    existing_author: str
    new_title: str
    new_author: str
    file: str


class ImportRefusedError(InputError):
    """An import or deletion looks like an accident, and changed nothing.

    `conflicts` lists the records that have the id of a different work, if those are the cause.
    """

    def __init__(self, message: Template | str, conflicts: Sequence[Conflict] = ()) -> None:
        super().__init__(message)
        self.conflicts = list(conflicts)


@dataclass(slots=True)
class ImportReport:
    """`read` is the sum of the five counts after it. An unchanged record counts as skipped."""

    read: int = 0
    added: int = 0
    updated: int = 0
    deleted: int = 0
    skipped: int = 0
    rejected: int = 0
    hidden: int = 0
    """Records among those read that only the staff view shows."""
    never_held: int = 0
    """Skipped deletions of records that the catalogue does not have."""
    outdated: int = 0
    """Skipped records that are older than the catalogue's, or not known to be later where that matters."""
    warnings: int = 0
    generation: int = 0
    number: int = 0
    """The number for `read_import` and `undo_import`, or 0 if nothing was logged."""
    seconds: float = 0.0
    problems: list[Problem] = field(default_factory=list)
    """At most `MAX_LISTED_PROBLEMS` rejections and as many warnings."""
    warning_groups: dict[str, WarningGroup] = field(default_factory=dict)
    """Exact counts of all rejections and warnings, by cause with its variable parts masked."""
    changes: list[RecordChange] = field(default_factory=list)
    conflicts: list[Conflict] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list)
    """In a dry run, the reasons why the real run would stop."""

    def add_problem(
        self, file: str, place: str, cause: str, excerpt: str = "", rejected: bool = False
    ) -> None:
        """Count a warning or a rejection, and list it if there is room."""
        problem = Problem(
            make_encodable(file),
            make_encodable(place),
            make_encodable(cause),
            rejected,
            make_encodable(excerpt),
        )
        self.rejected += rejected
        self.warnings += not rejected
        if (self.rejected if rejected else self.warnings) <= MAX_LISTED_PROBLEMS:
            self.problems.append(problem)
        pattern = _mask_cause(problem)
        if pattern not in self.warning_groups and len(self.warning_groups) >= _MAX_WARNING_GROUPS:
            pattern = "rejected: " * rejected + "other causes"
        self.warning_groups.setdefault(pattern, WarningGroup(problem)).count += 1

    def get_group_problems(self, key: str) -> list[Problem]:
        """Return the listed problems of `warning_groups[key]`."""
        return [problem for problem in self.problems if _mask_cause(problem) == key]

    def summarize(self) -> str:
        """Return the counts that are not zero, as in "3 added, 1 hidden"."""
        outcomes = (
            *(t"{self.added:,} added", t"{self.updated:,} updated", t"{self.deleted:,} deleted"),
            *(t"{self.rejected:,} rejected", t"{self.hidden:,} hidden", t"{self.outdated:,} outdated"),
        )
        return ", ".join(tr(outcome) for outcome in outcomes if outcome.values[0]) or tr(t"no records")
