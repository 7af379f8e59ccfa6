import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

import pressmark
from pressmark.dense.models.bi_encoder import BI_ENCODERS
from pressmark.dense.models.passage_encoder import CALIBRATION_TEXTS
from pressmark.dense.passages import split_passages
from pressmark.util import MULTILINGUAL_ENCODER
from tests.contract.checks import assert_recomputes, summarize_hits
from tests.dense.records import TEST_ENCODER, search_ids

BARE = {"weight": 1, "feedback": 0, "neighbours": 0}
WORDS = ("heart", "attack", "soil", "survey", "cardiac", "the", "-aspirin", '"heart attack"', "+diet", "lava")


def test_finds_what_no_word_matches(catalogue):
    assert "mi" not in [
        hit.record.id for hit in catalogue.search("heart attack", profile="topic", feedback=False).hits
    ]
    page = catalogue.search("heart attack", profile="meaning")
    hits = {hit.record.id: hit for hit in page.hits}
    assert hits["diet"].rank < hits["harbor"].rank and "bread" not in hits
    assert hits["mi"].by_meaning_alone and not hits["diet"].by_meaning_alone
    assert page.total == len(hits) and page.facets["type"]["Map"] == 1 and page.unencoded == 0


def test_cosines_are_the_models_own(catalogue):
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(TEST_ENCODER, local_files_only=True)
    query, record = model.encode(["heart attack", "Myocardial infarction."])
    explanation = catalogue.explain("heart attack", "mi", profile="meaning")
    (cosine,) = [node.value for _, node in explanation.walk() if node.label.startswith("cosine of the query")]
    assert cosine == pytest.approx(query @ record, abs=0.01)


@pytest.mark.parametrize(
    ("query", "options", "expected", "excluded"),
    [
        ("heart attack", {"filters": {"year": (None, 1995)}}, {"mi"}, {"aspirin", "cardiac", "diet"}),
        ("heart attack year:2008..2020", {}, {"cardiac"}, {"mi", "diet"}),
        ("heart attack NOT myocardial", {}, {"cardiac"}, {"mi"}),
        ("heart attack -myocardial", {}, {"cardiac"}, {"mi"}),
        ("heart attack", {"within": [("", "nothing")]}, set(), {"mi", "diet"}),
        ('"heart attack"', {}, {"diet"}, {"mi", "darkness"}),
        ('+"heart attack" cardiac', {}, {"diet"}, {"mi", "cardiac"}),
        ("+heart", {}, {"diet", "darkness"}, {"mi", "cardiac"}),
        ("heart AND attack", {}, {"diet"}, {"mi", "darkness"}),
        ("heart attack", {"match": "all"}, {"diet"}, {"mi", "darkness"}),
        ("title:heart", {}, {"diet", "darkness"}, {"mi", "cardiac"}),
    ],
)
def test_limits_bind(catalogue, query, options, expected, excluded):
    ids = set(search_ids(catalogue, query, feedback=False, **options))
    assert expected <= ids and not excluded & ids


def test_a_filter_looks_among_all_that_pass_it(catalogue):
    assert "cardiac" not in search_ids(catalogue, "coronary", meaning={"nearest": 1})
    assert search_ids(catalogue, "coronary", meaning={"nearest": 1}, filters={"type": "Map"}) == ["cardiac"]


@pytest.mark.parametrize(
    ("query", "nearest", "are_least"), [("coronary", 1, True), ("coronary", 100, False), ("+heart", 1, False)]
)
def test_a_facet_counts_what_its_filter_brings_or_says_at_least(catalogue, query, nearest, are_least):
    options = {"profile": "meaning", "meaning": {"nearest": nearest}}
    page = catalogue.search(query, **options)
    extra = [
        catalogue.search(query, **options, filters={"decade": [decade]}).total
        - page.facets["decade"].get(decade, 0)
        for decade in ("1960", "1990", "2000", "2010")
    ]
    assert min(extra) == 0 and page.facets_are_least == any(extra) == are_least


@pytest.mark.parametrize("fusion", ["weighted", "rrf"])
def test_known_items_come_first(catalogue, fusion):
    high_weight = {"fusion": fusion, "weight": 100}
    assert search_ids(catalogue, "heart of darkness", meaning=high_weight)[0] == "darkness"
    assert search_ids(catalogue, "soil survey", meaning=high_weight)[0] == "soil"
    assert search_ids(catalogue, "978-0-306-40615-7", meaning=high_weight) == ["darkness"]


def test_a_passage_deep_in_the_full_text_is_found(catalogue):
    assert search_ids(catalogue, "volcanic eruption")[0] == "thesis"
    assert (
        "page 1 of its full text"
        in catalogue.explain("volcanic eruption", "thesis", profile="meaning").sentence
    )


def test_reciprocal_ranks_by_hand(catalogue):
    options = {"profile": "meaning", "meaning": BARE | {"fusion": "rrf", "weight": 2}}
    by_words = [hit.record.id for hit in catalogue.search("heart attack", profile="topic").hits]
    for hit in catalogue.search("heart attack", **options).hits:
        ranks = {
            item.label: item.rank for item in catalogue.explain("heart attack", hit.record, **options).stages
        }
        assert ranks["words"] == (by_words.index(hit.record.id) + 1 if hit.record.id in by_words else None)
        contributions = [
            weight / (60 + ranks[name]) for name, weight in (("words", 1), ("meaning", 2)) if ranks.get(name)
        ]
        assert hit.score == pytest.approx(sum(contributions))


def compute_baseline(query):
    """Return the mean cosine of `query` with the calibration texts, by sentence-transformers alone."""
    query_vector, *vectors = BI_ENCODERS.load(TEST_ENCODER)._model.encode([query, *CALIBRATION_TEXTS])
    return float(np.mean(vectors @ query_vector))


@pytest.mark.parametrize("calibrate", [False, True])
@pytest.mark.parametrize("subtract_least", [False, True])
def test_weighted_scores_by_hand(catalogue, subtract_least, calibrate):
    meaning = BARE | {"least": 0.25, "subtract_least": subtract_least, "calibrate": calibrate}
    baseline = compute_baseline("heart attack") if calibrate else 0
    floor = 0.25 + 0.75 * baseline if subtract_least else baseline
    page = catalogue.search("heart attack", profile="meaning", meaning=meaning, explain=True)
    words = np.array(
        [catalogue.explain("heart attack", hit.record, profile="topic").value for hit in page.hits]
    )
    nodes = [[node for _, node in hit.explanation.walk()] for hit in page.hits]
    cosines = np.array(
        [sum(n.value for n in hit_nodes if n.label.startswith("cosine of the")) for hit_nodes in nodes]
    )
    margins = (cosines - floor).clip(min=0)
    span = (1 - baseline) / 2 if calibrate else margins.max()
    # The baseline's query vector is quantized to int8, and compute_baseline's is not.
    assert [hit.score for hit in page.hits] == pytest.approx(
        words / words.max() + margins / span, abs=0.003 if calibrate else None
    )


def test_calibration_excludes_unrelated_records_where_every_cosine_is_high(library, tmp_path):
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(TEST_ENCODER, local_files_only=True)
    # The last layer's bias is added to every vector.
    model[0].auto_model.encoder.layer[-1].output.LayerNorm.bias.data += 0.4
    model.save(str(tmp_path / "model"), create_model_card=False)
    pressmark.embed(library.path, tmp_path / "model")
    with library.open() as catalogue:
        assert "bread" in search_ids(catalogue, "heart attack", meaning={"calibrate": False})
        ids = search_ids(catalogue, "heart attack")
    assert {"mi", "cardiac"} <= set(ids) and not {"bread", "soil"} & set(ids)


def test_the_model_encodes_only_the_subject_of_a_request(catalogue):
    def get_cosine(query):
        explanation = catalogue.explain(query, "mi", profile="meaning")
        return next(
            node.value for _, node in explanation.walk() if node.label.startswith("cosine of the query")
        )

    assert get_cosine("I would be grateful for any books on heart attacks") == get_cosine("heart attacks")


def test_the_explanation_of_a_dense_only_hit(catalogue):
    explanation = catalogue.explain("heart attack", "mi", profile="meaning")
    assert explanation.by_meaning_alone and "found by meaning alone" in explanation.sentence
    assert "an illustration" in explanation.sentence
    assert (explanation.near_words[0].typed, explanation.near_words[0].found) == ("heart", "Myocardial")
    assert [(item.label, item.rank is None) for item in explanation.stages[:2]] == [
        ("words", True),
        ("meaning", False),
    ]


def test_why_not(catalogue):
    def explain_record(query, record, **options):
        return catalogue.explain(query, record, profile="meaning", **options).sentence

    assert "Nor is it near in meaning" in explain_record("heart attack", "bread")
    assert "insists on certain words" in explain_record('"heart attack"', "mi")
    explanation = catalogue.explain("heart attack", "mi", profile="meaning", filters={"type": "Map"})
    assert "type filter" in explanation.sentence and explanation.cures[0].changes == {"filters": {}}
    assert (
        "nearer in meaning"
        in catalogue.compare("necrosis", "mi", "cardiac", profile="meaning", meaning=BARE).sentence
    )


@pytest.mark.parametrize("fusion", ["weighted", "rrf"])
def test_the_cross_encoder_reorders_and_adds_up(catalogue, cross_encoder, fusion):
    query, low_weight = "heart attack and coronary disease", BARE | {"weight": 0.001, "fusion": fusion}
    before, after = (
        search_ids(catalogue, query, meaning=low_weight | {"cross_encoder": weight}) for weight in (0, 100)
    )
    assert before.index("darkness") < before.index("cardiac") or before.index("harbor") < before.index("mi")
    assert after.index("mi") < after.index("harbor")
    explanation = catalogue.explain(
        query, "mi", profile="meaning", meaning=low_weight | {"cross_encoder": 100}
    )
    assert_recomputes(explanation.to_json())
    assert explanation.stages[-1].rank == after.index("mi") + 1
    assert "an illustration" in explanation.sentence


@settings(max_examples=25)
@given(
    words=st.lists(st.sampled_from(WORDS), min_size=1, max_size=3),
    ranker=st.sampled_from(list(pressmark.rankers())),
    fusion=st.sampled_from(["weighted", "rrf"]),
    weight=st.sampled_from([0.01, 1, 5]),
    depth=st.sampled_from([1, 2, 200]),
    sort=st.sampled_from(["relevance", "relevance", "year"]),
)
def test_pages_ranks_and_explanations_agree(catalogue, words, ranker, fusion, weight, depth, sort):
    profile = replace(pressmark.profiles()["meaning"], reranked=depth)
    meaning = {"fusion": fusion, "weight": weight, "nearest": depth + 1, "feedback": 0.4, "neighbours": 0.4}
    query, options = " ".join(words), {"profile": profile, "ranker": ranker, "meaning": meaning, "sort": sort}
    page = catalogue.search(query, **options, explain=True, shares=True)
    assert len({hit.record.id for hit in page.hits}) == page.total
    paged = [
        hit
        for index in range(0, page.total, 3)
        for hit in catalogue.search(query, **options, offset=index, limit=3).hits
    ]
    assert summarize_hits(paged) == summarize_hits(page.hits)
    if sort == "relevance":
        # Equal scores go newest first, but a query that only excludes is not scored and is listed by id.
        is_scored = any(not word.startswith("-") for word in words)
        keys = [(-hit.score, -int(hit.record.year or 0) * is_scored, hit.record.id) for hit in page.hits]
        assert keys == sorted(keys)
    for hit in page.hits:
        assert_recomputes(hit.explanation.to_json())
        explanation = catalogue.explain(query, hit.record, **options)
        assert (explanation.rank, explanation.value) == (hit.rank, pytest.approx(hit.score))
        assert explanation.baseline + sum(
            contribution.value for contribution in explanation.shares
        ) == pytest.approx(hit.score, abs=1e-9)
        if explanation.stages:
            assert sum(item.value for item in explanation.stages) == pytest.approx(hit.score)


@pytest.mark.parametrize("setting", [{"fusion": "magic"}, {"weight": -1}, {"weight": "nan"}, {"colour": 1}])
def test_bad_settings_are_refused(catalogue, setting):
    with pytest.raises(pressmark.InputError, match="eaning"):
        catalogue.search("soil", profile="meaning", meaning=setting)


def test_tuning_and_learning_use_the_stages(catalogue):
    requests = [
        f"{first} {second}" for first in ("heart", "cardiac", "coronary", "chest") for second in WORDS[:6]
    ]
    judgments = pressmark.Judgments(
        {text: pressmark.JudgedQuery(text) for text in requests}, {text: {"mi": 1} for text in requests}
    )
    low_weight = pressmark.profiles()["meaning"].changed(meaning=BARE | {"weight": 0.3})
    assert pressmark.tune(catalogue, judgments, trials=6, profile=low_weight).profile.meaning.weight != 0.3
    learned = pressmark.learn(catalogue, judgments, profile=low_weight)
    assert {"cosine", "cross-encoder"} < set(learned.profile.model.features)
    assert learned.held_out.mean > learned.held_out.baseline
    assert_recomputes(catalogue.explain("heart attack", "mi", profile=learned.profile).to_json())


def test_an_english_query_finds_french_and_german_records(library):
    library.import_content(
        [
            {"id": "fre", "title": "L'élevage des abeilles et la récolte du miel", "language": "fre"},
            {"id": "ger", "title": "Bienenzucht und Honiggewinnung", "language": "ger"},
            {"id": "rail", "title": "Geschichte der Eisenbahn", "language": "ger"},
        ]
    )
    report = pressmark.embed(library.path, "paraphrase-multilingual-MiniLM-L12-v2", download=True)
    assert report.encoded == report.records and report.model == MULTILINGUAL_ENCODER
    with library.open() as catalogue:
        assert set(search_ids(catalogue, "beekeeping honey")[:2]) == {"fre", "ger"}


def test_calibrated_feedback_compares_centred_vectors(catalogue):
    options = {"profile": "meaning", "explain": True}
    before = catalogue.search("heart attack", **options, meaning=BARE).hits
    after = catalogue.search("heart attack", **options, meaning=BARE | {"feedback": 1}).hits
    texts = [split_passages(hit.record, 192)[0].text for hit in before]
    vectors = BI_ENCODERS.load(TEST_ENCODER)._model.encode(texts)
    vectors -= vectors.mean(axis=0)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    values = np.average(vectors @ vectors[:5].T, axis=1, weights=[1, 1 / 2, 1 / 3, 1 / 4, 1 / 5])
    expected = {
        hit.record.id: hit.score + max(value, 0) / 0.5 for hit, value in zip(before, values, strict=True)
    }
    assert {hit.record.id: hit.score for hit in after} == pytest.approx(expected, abs=0.01)
    assert values.min() < 0 < values.max()
