"""Edge cases of the index format, tested through the public API."""

import math
import random

import numpy as np
import pytest
from msgspec.structs import replace

import pressmark
from pressmark.index.kernels import bitsets
from pressmark.index.writing import postings_codec, segment_writer
from pressmark.retrieval import matcher, scorer
from pressmark.retrieval.topk import accumulators, candidates
from pressmark.retrieval.topk import max_score as pruning
from pressmark.util import files

TEXTBOOK = {"profile": "textbook", "match": "all"}


def search_ids(catalogue, query, **options):
    return sorted(hit.record.id for hit in catalogue.search(query, limit=10_000, **TEXTBOOK | options).hits)


@pytest.mark.parametrize("position", [254, 255, 256, 65_534, 65_535, 65_536])
def test_phrase_matches_at_position_width_boundaries(catalogue_of, position):
    catalogue = catalogue_of(
        [
            {"id": "far", "title": "a", "fulltext": "filler " * position + "tidal marsh"},
            {"id": "apart", "title": "b", "fulltext": "tidal " + "filler " * 256 + "marsh"},
            {"id": "near", "title": "c", "fulltext": "tidal marsh"},
        ]
    )
    assert search_ids(catalogue, '"tidal marsh"') == ["far", "near"]


def test_possessive_is_found_by_its_base_and_counted_once_in_every_field(catalogue_of):
    catalogue = catalogue_of(
        [{"id": "a", "title": "America's rivers", "author": "America's Heritage Project"}]
    )
    assert search_ids(catalogue, "author:america") == search_ids(catalogue, "author:america's") == ["a"]
    (contribution,) = catalogue.explain("america", "a", profile="textbook").shares
    counts = {field.field: (field.occurrences, field.length) for field in contribution.fields}
    assert counts == {"title": (1, 2), "author": (1, 3)}


def test_large_term_frequency_is_exact(catalogue_of):
    catalogue = catalogue_of([{"id": "a", "title": "Refrain", "abstract": "la " * 70_000}])
    (contribution,) = catalogue.explain("la", "a", profile="textbook").shares
    assert [(field.field, field.occurrences, field.length) for field in contribution.fields] == [
        ("abstract", 70_000, 70_000)
    ]


@pytest.mark.parametrize("repeat_count", [255, 256, 32_767, 32_768, 40_000])
def test_a_broad_pattern_has_its_exact_frequency(catalogue_of, repeat_count):
    catalogue = catalogue_of([{"id": "a", "title": "Refrain", "abstract": "la lo " * repeat_count}])
    (hit,) = catalogue.search("l*", profile="textbook", ranker="lm-jm").hits
    weights = pressmark.profiles()["textbook"].weights
    weighted_freq = 2 * repeat_count * weights["abstract"]
    # In a collection of one record, the smoothed probability is the relative frequency.
    expected = math.log(weighted_freq / (weighted_freq + weights["title"]))
    assert hit.score == pytest.approx(expected, abs=1e-9)


def test_a_pattern_finds_terms_with_any_characters(catalogue_of):
    titles = ["abc", "cba", "a9z", "λόγος", "zebra"]
    catalogue = catalogue_of([{"id": title, "title": title} for title in titles])
    expected = {"*b*": ["abc", "cba", "zebra"], "*b?a": ["cba", "zebra"], "*9z": ["a9z"], "*γο*": ["λόγος"]}
    assert {pattern: search_ids(catalogue, pattern) for pattern in expected} == expected


def test_possessive_counts_as_one_occurrence(catalogue_of):
    catalogue = catalogue_of([{"id": "a", "title": "Children's books"}])
    (contribution,) = catalogue.explain("children", "a", profile="textbook").shares
    assert [(field.occurrences, field.length) for field in contribution.fields] == [(1, 2)]


def test_a_null_character_does_not_end_a_value(catalogue_of):
    catalogue = catalogue_of([{"id": "a", "title": "salt \0 marsh"}, {"id": "b", "title": "salt pans"}])
    assert search_ids(catalogue, "title:marsh") == ["a"]
    assert search_ids(catalogue, "title:pans") == ["b"]


@pytest.fixture(scope="module")
def zipf_corpus():
    """Records and queries whose term frequencies follow Zipf's law."""
    rng = random.Random(5)
    words = [f"w{index}" for index in range(150)]
    weights = [1 / (rank + 1) for rank in range(len(words))]

    def make_text(max_length):
        return " ".join(rng.choices(words, weights, k=rng.randint(1, max_length)))

    return [
        {
            "id": f"r{index}",
            "title": make_text(6),
            "subject": [make_text(3), make_text(3)],
            "abstract": make_text(rng.choice((2, 60))),
        }
        for index in range(6000)
    ], [make_text(5) for _ in range(12)]


def search_pages(catalogue, queries, **options):
    return [
        [(hit.record.id, hit.score) for hit in catalogue.search(query, **options).hits] for query in queries
    ]


def test_scores_are_independent_of_segment_and_batch_sizes(catalogue_of, zipf_corpus, monkeypatch):
    records, queries = zipf_corpus
    queries = [*queries, '"w0 w1"', "w1*"]
    expected = search_pages(catalogue_of(records), queries)
    monkeypatch.setattr(postings_codec, "_MAX_BATCH_OCCURRENCES", 5000)
    monkeypatch.setitem(segment_writer.SEGMENT_LIMITS, "digests", 2000)
    assert search_pages(catalogue_of(records[:2500], records[2500:]), queries) == expected


def test_parallel_key_sorting_writes_the_same_index(catalogue_of, monkeypatch):
    records = [{"id": n, "title": f"T{n % 7}", "author": f"A{n % 5}", "barcode": n} for n in range(1, 40)]

    def get_checksums():
        [segment] = catalogue_of(records)._searcher._snapshot.segments
        return {name: section.checksum for name, section in segment._arrays.sections.items()}

    expected = get_checksums()
    monkeypatch.setattr(segment_writer, "_MIN_PARALLEL_DOCS", 1)
    assert get_checksums() == expected


@pytest.mark.parametrize("profile", ["textbook", "catalogue"])
def test_pruning_preserves_pages_and_ranks(catalogue_of, zipf_corpus, monkeypatch, profile):
    records, queries = zipf_corpus
    catalogue = catalogue_of(records)
    profile = replace(pressmark.profiles()[profile], reranked=30)
    settings = [
        {"profile": profile, "ranker": ranker, "match": match, "weights": {"title": 4}}
        for ranker in pressmark.rankers()
        for match in ("all", "any")
    ]
    monkeypatch.setattr(pruning, "MIN_DOCS_TO_PRUNE", len(records))
    expected = [search_pages(catalogue, queries, limit=40, **options) for options in settings]
    monkeypatch.setattr(pruning, "_FIRST_PASS_SIZE", 1)
    monkeypatch.setattr(pruning, "MIN_DOCS_TO_PRUNE", 1)
    assert [search_pages(catalogue, queries, limit=40, **options) for options in settings] == expected
    for options, (page, *_) in zip(settings, expected, strict=True):
        assert catalogue.explain(queries[0], page[-1][0], **options).rank == len(page)


@pytest.mark.parametrize("ranker", ["bm25", "bim", "tfidf"])
def test_the_strategies_for_long_queries_preserve_pages_and_ranks(
    catalogue_of, zipf_corpus, monkeypatch, ranker
):
    records, queries = zipf_corpus
    catalogue, queries = catalogue_of(records[:2500], records[2500:]), [" ".join(queries), *queries[:3]]
    profile = replace(pressmark.profiles()["catalogue"], reranked=30)
    options = {"profile": profile, "ranker": ranker, "match": "any"}
    monkeypatch.setattr(pruning, "MIN_DOCS_TO_PRUNE", len(records))
    expected = search_pages(catalogue, queries, limit=40, **options)
    monkeypatch.setattr(pruning, "MIN_DOCS_TO_PRUNE", 1)
    monkeypatch.setattr(pruning, "_MAX_KERNEL_TERMS", 0)
    monkeypatch.setattr(matcher, "_MAX_UNCOMPACTED_TERMS", 1)
    monkeypatch.setattr(scorer, "_POSTINGS_PER_CHUNK", 1)
    assert search_pages(catalogue, queries, limit=40, **options) == expected
    assert catalogue.explain(queries[0], expected[0][-1][0], **options).rank == len(expected[0])


def test_wildcards_are_refused_beyond_the_limit_on_their_postings(catalogue_of, monkeypatch):
    catalogue = catalogue_of([{"id": "1", "title": "bees beans peas"}, {"id": "2", "title": "bees"}])
    monkeypatch.setattr(matcher, "_MAX_WILDCARD_POSTINGS", 1)
    monkeypatch.setattr(matcher, "_MAX_WILDCARD_POSTINGS_PER_DOC", 2)
    # be* has three postings, which count once, and pea* has one.
    assert catalogue.search("title:be* OR be* OR pea*").total == 2
    with pytest.raises(pressmark.InputError, match=r"more than 4 words .* such as be\*"):
        catalogue.search("be* OR pea* OR *ns")


@pytest.mark.parametrize("selector_type", [candidates.CandidateSelector, accumulators.AccumulatorSelector])
@pytest.mark.parametrize("ranker", ["bm25", "tfidf"])
def test_a_cutoff_keeps_every_doc_within_its_margin(
    catalogue_of, zipf_corpus, monkeypatch, ranker, selector_type
):
    records, queries = zipf_corpus
    catalogue = catalogue_of(records[:2500], records[2500:])
    monkeypatch.setattr(candidates, "_MIN_DOCS_PER_RANK_FOR_MAXIMA", 0)
    for query in queries:
        request = pressmark.SearchRequest.create(query, match="any", ranker=ranker)
        top_docs = catalogue.run_search(request, 0).top_docs
        doc_ids = bitsets.to_doc_ids(top_docs.matches)
        scores = top_docs.scorer.compute_scores(doc_ids)
        fifth_score = np.sort(scores)[-5]
        cutoff = candidates.Cutoff(5, fifth_score / 10)
        selector = selector_type(top_docs.scorer)
        selected = np.isin(doc_ids, selector.select_best(top_docs.matches, len(doc_ids), [cutoff]))
        assert selected[scores >= 0.9 * fifth_score].all()
        assert not selected[scores < 0.8 * fifth_score].any()


def test_stored_fields_are_equal_with_and_without_mmap(catalogue_of, zipf_corpus, monkeypatch):
    records = zipf_corpus[0][:50]
    mapped = catalogue_of(records)
    monkeypatch.setattr(files, "_MAX_MAPPED_BYTES", 0)
    with pressmark.open(mapped.path) as unmapped:
        assert list(unmapped.records()) == list(mapped.records())
        assert {entry.record.title for entry in unmapped.records()} == {entry["title"] for entry in records}
