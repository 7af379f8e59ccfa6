from math import log, sqrt

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

import pressmark
from pressmark.ranking.profile import TopicalSettings
from pressmark.ranking.tree_ensemble import FEATURES, RegressionTree, TreeEnsemble
from tests.contract.checks import approx_score, assert_explained, summarize_hits
from tests.evaluation import synthetic

TOPIC = pressmark.profiles()["topic"]
# One branch on each feature.
_THRESHOLDS = {"year": 1960.0, "length": 6.5, "lm-jm": -0.5, "lm-dirichlet": -0.1}
_TREES = (
    RegressionTree((index, 0, 0), (_THRESHOLDS.get(name, 0.3), 0.0, 0.0), (1, 0, 0), (0.1, 0.5, -0.2))
    for index, name in enumerate(FEATURES)
)
LEARNED = replace(TOPIC, model=TreeEnsemble(tuple(FEATURES), tuple(_TREES)), reranked=12)
QUERIES = st.lists(
    st.sampled_from(
        ["topicbk", "topiccl", "worda", "wordb", "the", "-wordc", "word*", "AND", "year:1950..", "zz"]
    ),
    max_size=4,
).map(" ".join)


def create_profile(**stages):
    return pressmark.Profile(match="any", feedback="added_words" in stages, topical=TopicalSettings(**stages))


def get_scores(catalogue, query, profile):
    return {hit.record.id: hit.score for hit in catalogue.search(query, profile=profile).hits}


@pytest.mark.parametrize(
    ("query", "matched", "scored"),
    [
        ("what is known of vitamin e", "ab", {"known", "vitamin", "e"}),
        ("vitamin a", "ab", {"vitamin", "a"}),
        ("what WHO says on vitamin", "abc", {"who", "says", "vitamin"}),
        ("the who", "cd", {"the", "who"}),
        ("vitamin OR the", "abcd", {"vitamin", "the"}),
    ],
)
def test_query_stop_words(catalogue_of, query, matched, scored):
    titles = ["Vitamin A", "Vitamin E", "The Who", "What is a map of the world"]
    catalogue = catalogue_of(
        [{"id": name, "title": title} for name, title in zip("abcd", titles, strict=True)]
    )
    page = catalogue.search(query, profile=create_profile(light_words=True))
    assert {hit.record.id for hit in page.hits} == set(matched)
    assert {word.term for word in page.query.clauses} == scored


def test_burstiness_by_hand(catalogue_of):
    catalogue = catalogue_of(
        [{"id": "a", "title": "Soil soil", "notes": "Soil"}, {"id": "b", "title": "Soil"}]
    )
    baseline = get_scores(catalogue, "soil", create_profile())
    assert get_scores(catalogue, "soil", create_profile(burstiness=0.5)) == approx_score(
        {n: s * sqrt(4 / 2) for n, s in baseline.items()}
    )


def test_neighbours_by_hand(catalogue_of):
    titles = {"a": "Soil soil chalk", "b": "Soil chalk", "c": "Soil hens and geese"}
    catalogue = catalogue_of([{"id": name, "title": title} for name, title in titles.items()])
    baseline = get_scores(catalogue, "soil", create_profile())
    # A title word counts twice. All three records have soil, and two have chalk.
    soil, chalk, own_idf = log(9 / 3), log(9 / 2), log(9)
    a, b = (log(5) * soil, log(3) * chalk), (soil, chalk)
    with_a = (a[0] * b[0] + a[1] * b[1]) / sqrt((a[0] ** 2 + a[1] ** 2) * (soil**2 + chalk**2))
    with_c = soil**2 / sqrt((soil**2 + chalk**2) * (soil**2 + 2 * own_idf**2))
    smoothing = with_a * (baseline["a"] - baseline["c"]) / (with_a + with_c + 0.5)
    assert get_scores(catalogue, "soil", create_profile(neighbours=2))["b"] == pytest.approx(
        baseline["b"] + 2 * smoothing, rel=1e-5
    )


def test_added_words_widen_only_a_search_with_few_matches(synthetic_catalogue):
    def get_totals(query, **options):
        return [
            synthetic_catalogue.search(query, profile=item, **options).total for item in ("textbook", "topic")
        ]

    few, many, phrase = map(get_totals, ("topicbk", "worda", '"topicbk"'))
    assert few[0] == 8 < few[1]
    assert many[0] == many[1] > 20 and phrase == [8, 8]
    for query in ("topicbk", "worda"):
        for language, count in synthetic_catalogue.search(query, profile="topic").facets["language"].items():
            assert get_totals(query, filters={"language": [language]})[1] == count


@pytest.mark.parametrize("profile", [TOPIC, LEARNED], ids=["topic", "learned"])
@settings(max_examples=25)
@given(QUERIES, st.sampled_from(list(pressmark.rankers())))
def test_every_score_is_explained(synthetic_catalogue, profile, query, ranker):
    options = {"profile": profile, "ranker": ranker}
    hits = synthetic_catalogue.search(query, limit=60, **options).hits
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)
    assert synthetic_catalogue.search(query, offset=10, limit=5, **options).hits == hits[10:15]
    assert_explained(synthetic_catalogue.search(query, limit=3, explain=True, **options).hits)
    for hit in hits[1::40]:
        explanation = synthetic_catalogue.explain(query, hit.record, **options)
        assert (explanation.rank, explanation.value) == (hit.rank, hit.score)
        assert explanation.baseline + sum(
            contribution.value for contribution in explanation.shares
        ) == approx_score(hit.score)


@pytest.mark.parametrize("profile", [TOPIC, LEARNED], ids=["topic", "learned"])
def test_scores_do_not_depend_on_the_history_of_imports(synthetic_catalogue, catalogue_of, profile):
    records = list(synthetic.records())
    outdated = [{**record, "title": "Worda worda wordb"} for record in records[:30]]
    private = [{"id": "private", "title": "Worda topicbk wordz", "access": "staff"}]
    other = catalogue_of(records[200:29:-1] + outdated + private, records[:30], records[201:])
    for query in ("topicbk", "worda wordb", "the wordz of topiccl"):
        matched = [
            summarize_hits(item.search(query, profile=profile, limit=60).hits)
            for item in (synthetic_catalogue, other)
        ]
        assert [hit[:3] for hit in matched[0]] == [hit[:3] for hit in matched[1]]
        assert [hit[3] for hit in matched[0]] == approx_score([hit[3] for hit in matched[1]])


def test_records_with_no_content_terms(catalogue_of):
    catalogue = catalogue_of([{"id": "a", "title": "1984"}, {"id": "b", "notes": "1984"}])
    assert list(get_scores(catalogue, "1984", LEARNED)) == ["a", "b"]
