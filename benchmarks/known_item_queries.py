"""Nine kinds of query for a known title, generated from any catalogue's own records."""

import random
import re
import string
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from benchmarks.known_titles import get_main_title, to_alphanumeric
from benchmarks.marc import Row

MIN_TITLE_WORDS, MAX_TITLE_WORDS = 3, 8
_MIN_CONTENT_LENGTH, _MIN_MISSPELT_LENGTH = 4, 5
_SMALL_WORDS = ("of", "on", "in", "for", "to", "and", "the", "a", "at", "with", "from")
# Written apart from the engine's word lists.
_REQUESTS = (
    "do you have {}",
    "do you have a copy of {}?",
    "i am looking for {}",
    "I'm trying to track down {}",
    "looking for the book {}",
    "can you find me {} please",
    "where can i find {}",
    "book called {}",
    "is {} in the library",
    "my teacher recommended {}",
)
_WORD = re.compile(r"[^\W_]+(?:['’-][^\W_]+)*")
_SERIES_SUFFIX = re.compile(r"\s*\([^()]*#[^()]*\)$")


class KnownItem(NamedTuple):
    """What a reader may remember of a record. `surname` and `year` may be empty."""

    words: list[str]
    surname: str
    year: str


class KnownItemQuery(NamedTuple):
    text: str
    expected: str
    """The `make_title_identity` of the record that the text came from."""


def get_short_title(title: str) -> str:
    """Return `title` without its subtitle or a series in brackets."""
    return get_main_title(_SERIES_SUFFIX.sub("", title))


def make_title_identity(title: str) -> str:
    """Return a key that is equal for two records with the same main title."""
    return to_alphanumeric(get_short_title(title))


def misspell(word: str, rng: random.Random) -> str:
    """Return `word` with one letter dropped, added, replaced or swapped with the next, at any index."""
    index, letter = rng.randrange(len(word) - 1), rng.choice(string.ascii_lowercase)
    head, current, following, tail = word[:index], word[index], word[index + 1], word[index + 2 :]
    edits = (following, letter + current + following, letter + following, following + current)
    misspelt = head + rng.choice(edits) + tail
    return misspelt if misspelt != word else misspell(word, rng)


class QueryGenerator:
    """Each kind returns a text for an item, or None if the item lacks what the kind needs."""

    def __init__(self, rows: Sequence[Row], seed: int) -> None:
        self._rng = random.Random(seed)
        titles = [(row, _WORD.findall(get_short_title(row["title"]).lower())) for row in rows]
        self._titles_by_surname: dict[str, list[list[str]]] = defaultdict(list)
        for row, words in titles:
            if row["surname"]:
                self._titles_by_surname[row["surname"].lower()].append(words)
        self._items = [
            (KnownItem(words, row["surname"].lower(), str(row.get("year", ""))), row["title"])
            for row, words in titles
            if MIN_TITLE_WORDS <= len(words) <= MAX_TITLE_WORDS
        ]
        self.kinds: dict[str, Callable[[KnownItem], str | None]] = {
            "title": lambda item: " ".join(item.words),
            "+ surname": lambda item: _append_word(item.words, item.surname),
            "+ year": lambda item: _append_word(item.words, item.year),
            "two words + surname": self._pick_two_words,
            "typo in title": self._misspell_title,
            "typo in surname": self._misspell_surname,
            "wrong small word": self._replace_small_word,
            "wrong word": self._add_wrong_word,
            "request wording": lambda item: self._rng.choice(_REQUESTS).format(" ".join(item.words)),
        }

    def generate_queries(self, kind: str, count: int) -> list[KnownItemQuery]:
        """Return up to `count` queries of `kind`, each from another record."""
        queries: list[KnownItemQuery] = []
        for item, title in self._rng.sample(self._items, len(self._items)):
            if len(queries) == count:
                break
            if text := self.kinds[kind](item):
                queries.append(KnownItemQuery(text, make_title_identity(title)))
        return queries

    def _replace_word(
        self, words: list[str], is_eligible: Callable[[str], bool], replace: Callable[[str], str]
    ) -> str | None:
        if not (indexes := [index for index, word in enumerate(words) if is_eligible(word)]):
            return None
        index = self._rng.choice(indexes)
        return " ".join([*words[:index], replace(words[index]), *words[index + 1 :]])

    def _pick_two_words(self, item: KnownItem) -> str | None:
        """Take the two longest words, unless another main title of an author with that surname has both."""
        longest = sorted(filter(_is_content_word, dict.fromkeys(item.words)), key=len, reverse=True)[:2]
        titles = {
            "".join(words) for words in self._titles_by_surname[item.surname] if set(longest) <= set(words)
        }
        return (
            _append_word(sorted(longest, key=item.words.index), item.surname)
            if longest[1:] and len(titles) == 1
            else None
        )

    def _misspell_title(self, item: KnownItem) -> str | None:
        return self._replace_word(item.words, _can_misspell, lambda word: misspell(word, self._rng))

    def _misspell_surname(self, item: KnownItem) -> str | None:
        return (
            _append_word(item.words, misspell(item.surname, self._rng))
            if _can_misspell(item.surname)
            else None
        )

    def _replace_small_word(self, item: KnownItem) -> str | None:
        return self._replace_word(
            item.words,
            _SMALL_WORDS.__contains__,
            lambda word: self._rng.choice([other for other in _SMALL_WORDS if other != word]),
        )

    def _add_wrong_word(self, item: KnownItem) -> str | None:
        """Add a word of another title, or let it replace one of four or more content words."""
        other, _ = self._rng.choice(self._items)
        if not (
            choices := [word for word in other.words if _is_content_word(word) and word not in item.words]
        ):
            return None
        wrong_word = self._rng.choice(choices)
        if sum(map(_is_content_word, item.words)) >= 4:
            return self._replace_word(item.words, _is_content_word, lambda _: wrong_word)
        index = self._rng.randint(0, len(item.words))
        return " ".join([*item.words[:index], wrong_word, *item.words[index:]])


def _append_word(words: list[str], word: str) -> str | None:
    return " ".join([*words, word]) if word else None


def _is_content_word(word: str) -> bool:
    return len(word) >= _MIN_CONTENT_LENGTH and word.isalpha() and word not in _SMALL_WORDS


def _can_misspell(word: str) -> bool:
    return len(word) >= _MIN_MISSPELT_LENGTH and word.isalpha()
