"""Queries as the tests think of them. The engine is given only their text."""

from dataclasses import dataclass, field


def _format_leaf(text, leaf):
    return (f"{leaf.field}:" if leaf.field else "") + text + (f"^{leaf.boost}" if leaf.boost != 1 else "")


@dataclass(frozen=True)
class Word:
    """A word, or with * or ? in it a pattern."""

    text: str
    field: str | None = None
    boost: float = 1

    def __str__(self):
        return _format_leaf(self.text, self)


@dataclass(frozen=True)
class Phrase:
    words: tuple[str, ...]
    """The last may end in *."""
    field: str | None = None
    boost: float = 1
    anchor: str = ""
    """^ for the start of a value, = for the whole of one."""

    def __str__(self):
        return _format_leaf(f'{self.anchor}"{" ".join(self.words)}"', self)


@dataclass(frozen=True)
class Near:
    """Both sides have the same field."""

    left: Word | Phrase
    right: Word | Phrase
    distance: int

    def __str__(self):
        return f"({self.left} NEAR/{self.distance} {self.right})"


@dataclass(frozen=True)
class Years:
    first: int
    last: int

    def __str__(self):
        return f"year:{self.first}..{self.last}"


@dataclass(frozen=True)
class Exists:
    field: str

    def __str__(self):
        return f"{self.field}:*"


@dataclass(frozen=True)
class Not:
    clause: object

    def __str__(self):
        return f"(NOT {self.clause})"


@dataclass(frozen=True)
class Group:
    operator: str
    clauses: tuple

    def __str__(self):
        return f"({f' {self.operator} '.join(map(str, self.clauses))})"


def all_of(*clauses):
    return Group("AND", clauses)


def any_of(*clauses):
    return Group("OR", clauses)


@dataclass(frozen=True)
class Search:
    query: object
    weights: dict = field(default_factory=dict)
    """A field that is not named has the weight 1."""
    params: dict = field(default_factory=dict)
    filters: dict = field(default_factory=dict)
    stemming: bool = True
    offset: int = 0
    limit: int = 20
    sort: str = "relevance"

    def arguments(self, ranker):
        """For `search` and `explain`. A group of mere words is typed without its operator, as people do."""
        text, match = f"({self.query})", "all"
        if isinstance(self.query, Group) and all(isinstance(item, Word) for item in self.query.clauses):
            text = " ".join(map(str, self.query.clauses))
            match = "all" if self.query.operator == "AND" else "any"
        options = {name: getattr(self, name) for name in ("weights", "params", "filters", "stemming", "sort")}
        return {"query": text, "match": match, "profile": "textbook", "ranker": ranker, **options}
