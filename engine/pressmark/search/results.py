"""The values that a catalogue returns. All of them are plain data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, get_args

from pressmark.dense.near_word import NearWord
from pressmark.query.ast import Query
from pressmark.ranking.explanation import Explanation
from pressmark.records.availability import Availability
from pressmark.records.record import Record
from pressmark.retrieval.changes import QueryChange


@dataclass(frozen=True, slots=True)
class FieldShare:
    """What one field added to a word's share."""

    field: str
    value: float
    occurrences: int
    length: int
    sources: tuple[str, ...] = ()
    """Where a MARC record has the word, as in "245 $a"."""
    forms: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Curve:
    """How a word's score grows with the evidence for it, and where this record stands."""

    x_label: str
    y_label: str
    points: tuple[tuple[float, float], ...]
    record: tuple[float, float]


@dataclass(frozen=True, slots=True)
class Share:
    """What one query word, or one piece of evidence such as an exact title, gained for a record."""

    label: str
    value: float
    is_word: bool = True
    place: int = 0
    """The same number for the same word in every hit of a search, for choosing its colour."""
    records: int = 0
    """How many records have the word."""
    forms: tuple[str, ...] = ()
    """The analysed words of the record that matched, a variant's too; pass them to `highlight`."""
    fields: tuple[FieldShare, ...] = ()
    curve: Curve | None = None
    added: bool = False
    """The word came from feedback, and its label says so."""
    as_typed: float = 0.0
    """The part of `value` that the profile adds to the ranker's for having the word as it was typed."""
    kind: str = ""
    """A word's `TermKind`, a boost's `BoostKind`, or the kind of a re-ranking stage."""
    text: str = ""
    """A word without the field and note that `label` adds. A catenated word's parts are spaced."""

    @property
    def term(self) -> str:
        """The word as the index has it."""
        return self.text.replace(" ", "")


@dataclass(frozen=True, slots=True)
class StageShare:
    """What one stage of a search by meaning gave a record."""

    label: str
    rank: int | None
    """None if the stage does not rank it."""
    value: float


@dataclass(frozen=True, slots=True)
class Cure:
    """A change to a search. `changes` holds new values for arguments of `search`, `query` among them."""

    label: str
    changes: Mapping[str, Any]
    total: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Account(Explanation):
    """Why a record stands where it does, or why it was not found: the tree, and the same in plain words."""

    record: Record
    matched: bool
    rank: int | None
    sentence: str
    shares: tuple[Share, ...]
    baseline: float = 0.0
    """The score with none of the words; with the shares it adds up to `value`."""
    cures: tuple[Cure, ...] = ()
    stages: tuple[StageShare, ...] = ()
    """In a search by meaning, these add up to `value` too."""
    near_words: tuple[NearWord, ...] = ()
    by_meaning_alone: bool = False
    closest_rank: int | None = None
    """For a record that does not match, its rank among the closest others, if it is one."""


@dataclass(frozen=True, slots=True)
class Swap:
    """The smallest change of one field's weight that reverses two records."""

    field: str
    weight: float
    new_weight: float


@dataclass(frozen=True, slots=True)
class Comparison:
    ahead: Account
    behind: Account
    sentence: str
    differences: tuple[tuple[str, float], ...]
    """Each share's label with what it gave `ahead` less what it gave `behind`, largest first."""
    swap: Swap | None


@dataclass(slots=True)
class Hit:
    """One row of a page: a record, or under `group="work"` a work and its best edition."""

    record: Record
    score: float
    rank: int
    explanation: Explanation | None = None
    """Filled by `search(explain=True)`."""
    shares: tuple[Share, ...] = ()
    """Filled by `search(shares=True)`, without fields or curves."""
    by_meaning_alone: bool = False
    """A search by words would not have found it."""
    missing_words: tuple[str, ...] = ()
    """The words of the query that the record lacks."""
    editions: Sequence[Record] = ()
    """Under `group="work"`, the work's matching records in the order of the search, `record` first."""

    @property
    def formats(self) -> tuple[str, ...]:
        """The distinct specific formats of the row's records, or the general type of one that has none."""
        return (*dict.fromkeys(name for item in self._records for name in item.type[1:] or item.type),)

    @property
    def years(self) -> tuple[int, int] | None:
        """The earliest and latest of `Record.years` in the row."""
        years = [year for record in self._records for year in record.years or ()]
        return (min(years), max(years)) if years else None

    @property
    def statuses(self) -> tuple[Availability, ...]:
        """The distinct known statuses of the row's copies, "available" first."""
        statuses = {status for record in self._records for status in record.statuses}
        return tuple(status for status in get_args(Availability) if status in statuses)

    @property
    def is_online(self) -> bool:
        """Whether any of the row's records can be used online."""
        return any("Online" in record.availability for record in self._records)

    @property
    def _records(self) -> Sequence[Record]:
        return self.editions or (self.record,)


@dataclass(slots=True)
class Page:
    """Some consecutive rows of a search. Under `group="work"`, rows, `total` and `facets` count works."""

    total: int
    hits: Sequence[Hit]
    facets: dict[str, dict[str, int]]
    """For each facet asked for, its values and counts: commonest first, but years and decades in order."""
    query: Query
    """The query as it was understood; `describe` puts it in words."""
    other_reading: str | None = None
    """Text that asks for the other reading of a query such as DNA OR RNA."""
    nearest: bool = False
    """No record has every word, and these are the nearest."""
    identified: bool = False
    """The query was an ISBN, barcode or other identifier, and these records carry it."""
    milliseconds: float = 0.0
    added_terms: Mapping[str, float] = field(default_factory=dict)
    """The words that feedback added, with their weights. Pass some of them back to drop the rest."""
    unencoded: int = 0
    """In a search by meaning, the view's records that have no vectors yet and are found only by words."""
    facets_are_least: bool = False
    """Whether a filter may bring more than its facet counted, since meaning then looks further within it."""
    record_total: int = 0
    """The number of matching records, which is `total` unless the page is grouped."""
    closest: Sequence[Hit] = ()
    """With `closest=True`, the rows that follow the matches: `offset` and `limit` run on into them."""
    closest_total: int = 0
    """How many such rows there are. They are counted only by a page that reaches past the matches."""
    changes: tuple[QueryChange, ...] = ()
    """How the search differs from the typed text."""
    name_searches: tuple[Cure, ...] = ()
    """If the text is a person's name, the searches for the works by and about that person."""


@dataclass(frozen=True, slots=True)
class Heading:
    """A line of a browse list or a completion."""

    field: str
    text: str
    records: int
    see: str = ""
    """For a see-reference, the heading that is used instead. `records` is then that heading's."""
    title: str = ""
    """For a call number, the title of the first record that stands there."""
