"""Stress variants of a judged collection, for text unlike that on which the profiles were developed."""

import gzip
import json
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pressmark
from pressmark.evaluation.qrels import JudgedQuery, Judgments

_SEED = 0
_MAX_ARTICLE_SECTIONS = 8
_REQUEST_OPENINGS = (
    "I am writing a dissertation, and would be grateful for anything that you can find on this topic:",
    "Hello, I wonder whether you could help me. My supervisor has asked me to read up on",
    "Could you please send me a list of references about the following?",
    "For a project that is due next month I need to know more about",
    "We are preparing a talk for our colleagues, and are looking for recent work on",
    "My main interest at the moment is",
    "Sorry to bother you, but I have been trying for a week to track down material on",
)
_REQUEST_CLOSINGS = (
    "Any books, articles or reports would be welcome. Thank you very much.",
    "I would be pleased to receive whatever the library has, old or new.",
    "Where should I start?",
    "Ideally something that a beginner can follow. Thanks in advance!",
    "I have already tried the usual sources, without much luck.",
)


@dataclass(frozen=True, slots=True)
class JudgedCollection:
    """Documents as the rows of a BEIR corpus, and the test split's judgments of them."""

    documents: list[dict[str, Any]]
    judgments: Judgments

    @classmethod
    def read(cls, directory: Path) -> JudgedCollection:
        """Return the collection in `directory`, which has BEIR's layout."""
        with gzip.open(directory / "corpus.jsonl.gz", "rt", encoding="utf-8") as lines:
            return cls(list(map(json.loads, lines)), read_split(directory, "test"))

    def map_queries(self, transform: Callable[[str], str]) -> JudgedCollection:
        """Return the collection with `transform` applied to the text of each judged query."""
        queries = {
            query_id: JudgedQuery(transform(query.text))
            for query_id, query in self.judgments.get_judged_queries().items()
        }
        return replace(self, judgments=Judgments(queries, self.judgments.grades))


def read_split(directory: Path, split: str) -> Judgments:
    """Return the judgments of `split` ("train" or "test") in `directory`."""
    return pressmark.read_judgments(directory / "queries.jsonl", directory / "qrels" / f"{split}.tsv")


def convert_to_upper_case(collection: JudgedCollection) -> JudgedCollection:
    """Return `collection` with its titles, texts and queries in upper case."""
    documents = [
        document | {field: document[field].upper() for field in ("title", "text")}
        for document in collection.documents
    ]
    return replace(collection, documents=documents).map_queries(str.upper)


def wrap_in_requests(collection: JudgedCollection) -> JudgedCollection:
    """Return `collection` with each query between the opening and the closing of a conversational request."""
    choose = random.Random(_SEED).choice
    return collection.map_queries(
        lambda text: f"{choose(_REQUEST_OPENINGS)} {text.rstrip(' .')}. {choose(_REQUEST_CLOSINGS)}"
    )


def concatenate_documents(collection: JudgedCollection) -> JudgedCollection:
    """Return `collection` with its documents joined at random into articles of 1 to 8 sections.

    An article has the id and title of its first section and the best grade of any, so most answers come late.
    """
    articles, article_ids = [], {}
    for first, *others in _group_randomly(collection.documents):
        texts = [first["text"], *(f"{section['title']} {section['text']}" for section in others)]
        articles.append({"_id": first["_id"], "title": first["title"], "text": " ".join(texts)})
        article_ids |= {section["_id"]: first["_id"] for section in (first, *others)}
    grades = {
        query_id: {article_ids[key]: row[key] for key in sorted(row, key=row.__getitem__)}
        for query_id, row in collection.judgments.grades.items()
    }
    return JudgedCollection(articles, Judgments(collection.judgments.queries, grades))


def _group_randomly[Item](items: list[Item]) -> Iterator[list[Item]]:
    generator = random.Random(_SEED)
    remaining = generator.sample(items, len(items))
    while remaining:
        size = min(generator.randint(1, _MAX_ARTICLE_SECTIONS), len(remaining))
        yield [remaining.pop() for _ in range(size)]


VARIANTS: dict[str, Callable[[JudgedCollection], JudgedCollection]] = {
    "original": lambda collection: collection,
    "upper-case": convert_to_upper_case,
    "requests": wrap_in_requests,
    "long": concatenate_documents,
}
