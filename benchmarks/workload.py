"""The requests and responses that all the engines share, and the generation of queries."""

import random
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import msgspec

from benchmarks.marc import Row

FIELDS = ("title", "author", "subject", "series", "abstract", "notes", "publisher")
WEIGHTS = {"title": 5.0, "author": 3.0, "subject": 2.0, "series": 1.5, "abstract": 1.0}
FACETS = ("language", "type", "collection", "decade")
PAGE_SIZE = 20
NO_FACETS = "no facets"

Kind = Literal["all", "any", "phrase", "truncation"]


@dataclass(frozen=True)
class Request:
    words: tuple[str, ...]
    kind: Kind = "all"
    language: str | None = None
    first_year: int | None = None

    @property
    def text(self) -> str:
        words = " ".join(self.words)
        return {"phrase": f'"{words}"', "truncation": f"{words}*"}.get(self.kind, words)

    def __str__(self) -> str:
        return self.text + (f" [{self.language}, {self.first_year}..]" if self.language else "")


@dataclass(frozen=True)
class Response:
    total: int
    facets: Mapping[str, Mapping[str, int]]
    ids: list[str]
    """Read from the stored records."""


Search = Callable[[Request], Response]


def count_records(records: Path) -> int:
    with records.open("rb") as file:
        return sum(1 for _ in file)


def sample_rows(records: Path, total: int, count: int, seed: int) -> list[Row]:
    rng = random.Random(seed)
    selected = set(rng.sample(range(total), min(total, count)))
    with records.open("rb") as file:
        rows = [msgspec.json.decode(line) for number, line in enumerate(file) if number in selected]
    rng.shuffle(rows)
    return rows


def list_plain_terms(text: str) -> list[str]:
    """Lower-case words, which no engine reads as an operator."""
    from pressmark.analysis.tokenizer import tokenize_text

    return [term for term in tokenize_text(text) if term.isalnum() and term.isascii()]


def _draw_keywords(row: Row, rng: random.Random) -> list[str]:
    """A title's opening, a subject heading, or a surname with title words."""
    title = list_plain_terms(row["title"])
    field = rng.choice(("title", "subject", "author"))
    if field == "title":
        return title[: rng.randint(2, 6)]
    if not row.get(field):
        return []
    heading = rng.choice(row[field])
    if field == "subject":
        return list_plain_terms(heading)
    content_words = [word for word in title if len(word) > 3]
    return list_plain_terms(heading)[:1] + rng.sample(
        content_words, min(len(content_words), rng.randint(1, 2))
    )


def _draw_phrase(row: Row, rng: random.Random) -> list[str]:
    """Two to four neighbouring words of a title or a subject heading."""
    words, length = (
        list_plain_terms(rng.choice([row["title"], *row.get("subject", ())[:1]])),
        rng.randint(2, 4),
    )
    return words[rng.randint(0, len(words) - length) :][:length] if len(words) >= length else []


def _draw_prefix(row: Row, rng: random.Random) -> list[str]:
    words = [word for word in list_plain_terms(row["title"]) if len(word) > 2 and word.isalpha()]
    return [rng.choice(words)[:2]] if words else []


_DRAW_FUNCTIONS = {
    "all": _draw_keywords,
    "any": _draw_keywords,
    "phrase": _draw_phrase,
    "truncation": _draw_prefix,
}


def draw_requests(rows: list[Row], kind: Kind, seed: int) -> Iterator[Request]:
    """No two have the same words, so no cache helps. Every third is filtered by language and year."""
    rng = random.Random(seed)
    seen: set[frozenset[str]] = set()
    for row in rows:
        words = _DRAW_FUNCTIONS[kind](row, rng)
        if not words or frozenset(words) in seen:
            continue
        seen.add(frozenset(words))
        if len(seen) % 3:
            yield Request(tuple(words), kind)
        else:
            yield Request(tuple(words), kind, row["language"], rng.choice((1950, 1970, 1990, 2010)))
