"""NOT removes exactly the records that its operand matches, in any spelling or spacing."""

import pytest

import pressmark

BOOKS = [
    {"id": "a", "title": "Front lines of war"},
    {"id": "b", "title": "Frontlines of war"},
    {"id": "c", "title": "War data base"},
    {"id": "d", "title": "War database"},
    {"id": "e", "title": "Twelve years of war"},
    {"id": "f", "title": "War and peace"},
]


def find_ids(catalogue, query, **options):
    return {hit.record.id for hit in catalogue.search(query, **options).hits}


@pytest.mark.parametrize("profile", ["catalogue", "topic"])
@pytest.mark.parametrize(
    ("operand", "expected"),
    [
        ("frontlines", "ab"),
        ("(data AND base)", "cd"),
        ("(12 AND years)", "e"),
        ("(database OR peace)", "cdf"),
    ],
)
def test_an_exclusion_and_its_operand_partition_the_matches(catalogue, profile, operand, expected):
    assert find_ids(catalogue, f"war AND {operand}", profile=profile) == set(expected)
    assert find_ids(catalogue, f"war NOT {operand}", profile=profile) == set("abcdef") - set(expected)
    assert not find_ids(catalogue, f"({operand}) NOT ({operand})", profile=profile)


def test_a_double_negation_matches_the_variants(catalogue):
    assert find_ids(catalogue, "war NOT (war NOT frontlines)") == set("ab")


@pytest.mark.parametrize("ranker", sorted(pressmark.rankers().keys() - {"pnorm"}))
def test_a_record_excluded_by_a_variant_is_explained(catalogue, ranker):
    explanation = catalogue.explain("war -frontlines", "a", ranker=ranker)
    assert explanation.sentence == "Not found because it has “frontlines”, which the search excludes."
