"""Split a record into passages that fit a model's input length."""

from typing import NamedTuple

import numpy as np

from pressmark.dense.vector_store import EncodingInfo
from pressmark.i18n import tr
from pressmark.index.reader import IndexReader
from pressmark.records.record import Record

MAX_PASSAGES = 2_000
_TITLE_BUDGET_DIVISOR = 6
# Scripts without spaces have no words to count, and a model reads about one of their characters a token.
_MAX_WORD_LENGTH = 30


class Passage(NamedTuple):
    """A text to encode, and where in the record it comes from."""

    text: str
    page_number: int = 0
    """In the full text, or 0 for the description and the summary."""
    is_summary: bool = False

    @property
    def location(self) -> str:
        """The passage's part of the record, as a phrase."""
        if self.page_number:
            return tr(t"page {self.page_number} of its full text")
        return tr(t"its summary" if self.is_summary else t"its description")


def _split_words(text: str) -> list[str]:
    """Return the words of `text`, cutting a long run without spaces into several."""
    return [
        fragment
        for word in text.split()
        for fragment in (
            [word]
            if len(word) <= _MAX_WORD_LENGTH or (word.isascii() and len(word) <= _MAX_WORD_LENGTH**2)
            else [word[start : start + 2] for start in range(0, len(word), 2)]
        )
    ]


def _split_evenly(words: list[str], size: int) -> list[str]:
    """Return `words` as passages of equal length, each of at most `size` words."""
    count = -(-len(words) // size)
    return [
        " ".join(words[len(words) * index // count : len(words) * (index + 1) // count])
        for index in range(count)
    ]


def split_passages(record: Record, size: int) -> list[Passage]:
    """Return the description of `record`, then passages of about `size` words, each after the title.

    Notes are never included.
    """
    subjects = "; ".join(dict.fromkeys(part for subject in record.subject for part in subject.split(" -- ")))
    summary = _split_words(" ".join(record.abstract))
    cut = size if len(summary) > 2 * size else len(summary)
    parts = (" ".join(record.title.split()), subjects, " ".join(summary[:cut]))
    description = " ".join(part if part[-1] in ".?!" else f"{part}." for part in parts if part)
    passages = [Passage(description)] * bool(description)
    heading = _split_words(record.title)[: size // _TITLE_BUDGET_DIVISOR]
    for page_number, words in enumerate([summary[cut:], *map(_split_words, record.fulltext)]):
        for text in _split_evenly(words, size - len(heading)):
            passages.append(Passage(" ".join([*heading, text]), page_number, not page_number))
        if len(passages) >= MAX_PASSAGES:
            break
    return passages[:MAX_PASSAGES]


def read_passage(reader: IndexReader, doc_id: int, encoding: EncodingInfo, index: int) -> Passage:
    """Return the passage `index` of the doc `doc_id` as `encoding` splits it, or else an empty one."""
    (record,) = reader.snapshot.read_records(np.array([doc_id], np.int32))
    passages = split_passages(record, encoding.passage_words)
    return passages[index] if passages else Passage("")
