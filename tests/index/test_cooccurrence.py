"""The leapfrog join agrees with Python's sets, over bitmap and packed lists, segments and deletions."""

import random
from collections import Counter

import pressmark
from pressmark.records.fields import TEXT_FIELDS

FIELDS = ("title", "subject", "abstract")
TERMS = [f"w{index}" for index in range(80)]


def test_probe_agrees_with_sets(catalogue_of):
    rng = random.Random(1)
    weights = [1 / rank**1.5 for rank in range(1, len(TERMS) + 1)]
    rows = [
        {"id": f"r{index}", **{field: " ".join(rng.choices(TERMS, weights, k=4)) for field in FIELDS}}
        for index in range(900)
    ]
    location = catalogue_of(rows[:800], rows[800:]).path
    pressmark.delete_records(location, [row["id"] for row in rows[::9]])
    live_rows = [row for index, row in enumerate(rows) if index % 9]
    groups = [
        rng.choices([*TERMS[: rng.choice((8, 30, 80))], "unknown"], k=rng.randint(1, 4)) for _ in range(300)
    ]
    outcome_counts = Counter()
    with pressmark.open(location) as catalogue:
        backend = catalogue.run_search(pressmark.SearchRequest.create(), 0).backend
        for field_groups in ([["title"]], [["title", "subject"]], [[field] for field in FIELDS]):
            term_sets = [
                set(" ".join(row[field] for field in fields).split())
                for row in live_rows
                for fields in field_groups
            ]
            field_ids = [tuple(map(TEXT_FIELDS.index, fields)) for fields in field_groups]
            for group, outcome in zip(groups, backend.probe_cooccurrence(groups, field_ids), strict=True):
                assert outcome in (None, any(terms.issuperset(group) for terms in term_sets)), group
                outcome_counts[outcome] += 1
    assert min(outcome_counts[True], outcome_counts[False]) > 100 > outcome_counts[None]


def test_filter_phrases_keeps_exactly_the_phrases_of_short_fields(catalogue_of):
    rng = random.Random(2)
    weights = [1 / rank**1.5 for rank in range(1, len(TERMS) + 1)]
    rows = [
        {"id": f"r{index}", **{field: " ".join(rng.choices(TERMS, weights, k=5)) for field in FIELDS}}
        for index in range(300)
    ]
    location = catalogue_of(rows[:250], rows[250:]).path
    pressmark.delete_records(location, [row["id"] for row in rows[::9]])
    texts = [f" {row[field]} " for index, row in enumerate(rows) if index % 9 for field in FIELDS]
    phrases = [tuple(rng.choices([*TERMS[:20], "unknown"], k=rng.randint(1, 3))) for _ in range(400)]
    expected = {phrase for phrase in phrases if any(f" {' '.join(phrase)} " in text for text in texts)}
    with pressmark.open(location) as catalogue:
        backend = catalogue.run_search(pressmark.SearchRequest.create(), 0).backend
        assert backend.filter_phrases(phrases) == expected
    assert 50 < len(expected) < len(set(phrases)) - 50


def test_filter_stemmed_keeps_terms_with_an_indexed_form_in_any_language(catalogue_of):
    catalogue = catalogue_of(
        [{"id": "a", "title": "Databases", "author": "Waterhouses, A."}],
        [{"id": "b", "title": "Kinderbücher", "language": "ger"}],
    )
    terms = catalogue.run_search(pressmark.SearchRequest.create(), 0).backend.terms
    expected = {"database", "databases", "kinderbuch", "waterhouses"}
    assert terms.filter_stemmed(["soilsurvey", *expected, "data", "data\0base"]) == expected
