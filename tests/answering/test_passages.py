"""The parts of answering that need no model."""

from itertools import pairwise, product
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pressmark.answering import passages
from pressmark.answering.generation import is_supported
from pressmark.answering.pipeline import Candidate, select_answer
from pressmark.answering.reader import Span, select_span
from pressmark.records.record import Record
from tests.answering.records import RECORDS

RECORD = Record(id="1", source="", title="Title")
FRAGMENTS = ["Soil is dark. ", "It rains", " ", "\n\n", "Dr. ", "土。", "x" * 700, "word " * 100, "? "]


def split_sentences(text):
    offsets = passages.find_sentence_offsets(text)
    return [text[start:end].strip() for start, end in pairwise(offsets)]


def test_initials_abbreviations_and_decimals_end_no_sentence():
    sentences = [
        "J. R. Okafor met Dr. Marsh, e.g. at St. Ives.",
        "“It cost 3.5 pounds!”",
        "Why?",
        "1902 came.",
    ]
    assert split_sentences(" ".join(sentences)) == sentences


@settings(max_examples=60)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=25).map("".join))
def test_passages_are_bounded_substrings_that_cover_every_sentence(text):
    found = list(passages.split_passages(RECORD, 1, text))
    assert all(item.text in text and 0 < len(item.text) <= passages.MAX_PASSAGE_LENGTH for item in found)
    sentences = {
        item.get_sentences(start, start + 1) for item in found for start in item.sentence_offsets[:-1]
    }
    assert sentences == set(split_sentences(text))


@given(st.lists(st.tuples(st.integers(-9, 9), st.integers(-9, 9), st.booleans()), min_size=1, max_size=40))
def test_the_selected_span_is_the_best_by_exhaustive_search(tokens):
    starts, ends, is_candidate = map(np.array, zip((2, 3, False), *tokens, (0, 0, True), strict=True))
    first, last, margin = select_span(starts, ends, is_candidate)
    pairs = [(i, j) for i, j in product(np.flatnonzero(is_candidate), repeat=2) if 0 <= j - i < 30]
    assert (first, last) in pairs
    assert margin == starts[first] + ends[last] - 5 == max(starts[i] + ends[j] for i, j in pairs) - 5


def test_retrieval_finds_the_page_among_records_without_text(catalogue_of):
    question = 'When was the "lighthouse" at Karrow Point built? NOT title:(wrecks'
    best = passages.retrieve_passages(catalogue_of(RECORDS), question, None, 5)[0]
    assert (best.record.id, best.page, best.text) == ("coast", 2, RECORDS[0]["fulltext"][1])


@pytest.mark.parametrize(
    ("question", "record_id"), [("Vexley board", "minutes"), ("Orlen marshes", "thesis")]
)
def test_retrieval_reads_staff_text_only_in_the_staff_view(catalogue_of, question, record_id):
    assert passages.retrieve_passages(catalogue_of(RECORDS), question, None, 5) == []
    (passage,) = passages.retrieve_passages(catalogue_of(RECORDS, view="staff"), question, None, 5)
    assert passage.record.id == record_id


def test_retrieval_obeys_filters(catalogue_of):
    found = passages.retrieve_passages(catalogue_of(RECORDS), "Karrow hive", {"year": (1950, 1950)}, 5)
    assert [(item.record.id, item.page) for item in found] == [("bees", None)]


def test_an_answer_cites_only_confident_candidates_that_agree_with_it():
    def create_candidate(page, word, relevance, margin):
        (passage,) = passages.split_passages(RECORD, page, text := f"First. It was {word} then. Last.")
        return Candidate(passage, relevance, Span(text.index(word), text.index(" then"), margin))

    candidates = [
        create_candidate(1, "green", 20, -1),
        create_candidate(2, "red", 5, 5),
        create_candidate(3, "blue", 4, 4),
        create_candidate(4, "Red", 3, 3),
        create_candidate(5, "red", 2, 2),
    ]
    answer = select_answer("?", candidates, min_margin=0, min_confidence=6)
    assert answer.answer == "red"
    assert [(item.page, item.quote) for item in answer.citations] == [
        (2, "It was red then."),
        (4, "It was Red then."),
    ]
    assert select_answer("?", candidates, min_margin=0, min_confidence=11).answer is None


@pytest.mark.parametrize(
    ("sentence", "entailment", "expected"),
    [
        ("The mill was built in 1871.", 0.95, True),
        ("The mill was built in 1871.", 0.85, False),
        ("The mill was built in 1871 by Romans.", 1, False),
        ("The mill was built.", 1, False),
        ("1871", 1, False),
        ("Was the mill built in 1871?", 1, False),
    ],
)
def test_a_generated_sentence_needs_the_answer_no_new_words_and_entailment(sentence, entailment, expected):
    model = SimpleNamespace(score_passages=lambda _premise, _hypotheses: [entailment])
    assert (
        is_supported(sentence, "When was the mill built?", "1871", "The mill dates from 1871.", model)
        is expected
    )


def test_in_a_long_text_a_term_on_one_page_outweighs_those_on_all_others(catalogue_of):
    pages = ["Karrow harbour was busy."] * 200
    pages[150] = "Its crane was steam-driven."
    others = [{"id": str(number), "title": "Other", "abstract": "Nothing here."} for number in range(20)]
    catalogue = catalogue_of([{"id": "thesis", "title": "Karrow harbour", "fulltext": pages}, *others])
    assert (
        passages.retrieve_passages(catalogue, "What drove the Karrow harbour crane?", None, 1)[0].page == 151
    )
