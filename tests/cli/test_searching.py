import pytest

import pressmark
from tests.contract.checks import assert_recomputes


def test_json_has_the_total_facets_and_hits(run_cli, library):
    page = run_cli("search", library, "soil survey", "--json").json
    assert page["total"] == 2
    assert page["facets"]["type"] == {"Book": 1, "Map": 1}
    assert page["facets"]["decade"] == {"1980": 1, "1990": 1}
    assert [(hit["id"], hit["title"][:11]) for hit in page["hits"]] == [
        ("r1", "Soil survey"),
        ("r2", "A survey of"),
    ]
    assert page["hits"][0]["score"] > page["hits"][1]["score"]
    assert "explanation" not in page["hits"][0]


def test_text_lists_the_hits_and_names_languages(run_cli, library):
    stdout = run_cli("search", library, "soil").stdout
    assert stdout.startswith("3 records for soil")
    assert "  1. Soil survey\n     Okafor, Ada | 1995 | S599 .O4 | id r1 | score " in stdout
    assert "Language: English [eng] (2); French [fre] (1)" in stdout


@pytest.mark.parametrize(
    ("arguments", "ids"),
    [
        (["soil", "--filter", "language=fre"], "r3"),
        (["soil", "--filter", "language=fre", "--filter", "language=eng"], "r1 r2 r3"),
        (["soil", "--filter", "year=1990..1999"], "r1 r3"),
        (["", "--filter", "year=1999.."], "r3 r4"),
        (["", "--filter", "year=..1990"], "r2"),
        (["", "--filter", "year=1994-99"], "r1 r3"),
        (["", "--filter", "year=1980s"], "r2"),
        (["", "--filter", "year=1984", "--filter", "year=2003"], "r2 r4"),
        (["soil", "--filter", "-type=Map"], "r1"),
        (["soil", "--view", "staff"], "r1 r2 r3 r5"),
        (["soil", "--weight", "abstract=0"], "r1 r2"),
        (["anjou bread", "--match", "any"], "r3 r6"),
        (["anjou bread", "--profile", "textbook"], "r3 r6"),
        (["river"], "r2 r4"),
        (["river", "--no-stemming"], ""),
        (["-survey soil"], "r3"),
        (["-kent"], "r3 r6"),
        (["so*"], "r1 r2 r3"),
    ],
)
def test_options_choose_the_records(run_cli, library, arguments, ids):
    assert sorted(run_cli("search", library, *arguments, "--json").ids) == ids.split()


def test_sort_limit_and_offset(run_cli, library):
    assert run_cli("search", library, "", "--sort", "-year", "--offset", 1, "--limit", 2, "--json").ids == [
        "r3",
        "r1",
    ]


def test_a_selected_facet_replaces_the_usual_ones(run_cli, library):
    facets = run_cli("search", library, "kent", "--facet", "author", "--json").json["facets"]
    assert facets == {"author": {"Lindqvist, Bo": 2, "Okafor, Ada": 1}}


def test_ranking_options_reach_the_engine(run_cli, library):
    options = ["--profile", "textbook", "--ranker", "lm-jm", "--weight", "title=5", "--param", "lambda=0.9"]
    hits = run_cli("search", library, "soil kent", *options, "--json").json["hits"]
    with pressmark.open(library) as catalogue:
        page = catalogue.search(
            "soil kent", profile="textbook", ranker="lm-jm", weights={"title": 5}, params={"lambda": 0.9}
        )
    assert [(hit["id"], hit["score"]) for hit in hits] == [(hit.record.id, hit.score) for hit in page.hits]


@pytest.mark.parametrize("ranker", pressmark.rankers())
def test_printed_explanations_recompute(run_cli, library, ranker):
    hits = run_cli("search", library, "soil survey", "--ranker", ranker, "--explain", "--json").json["hits"]
    explanation = run_cli("explain", library, "soil survey", hits[0]["id"], "--ranker", ranker, "--json").json
    assert explanation["value"] == pytest.approx(hits[0]["score"])
    assert_recomputes(explanation)
    for hit in hits:
        assert hit["explanation"]["value"] == pytest.approx(hit["score"])
        assert_recomputes(hit["explanation"])


def test_explanations_in_text(run_cli, library):
    assert "idf" in run_cli("search", library, "soil", "--explain").stdout
    stdout = run_cli("explain", library, "soil", "r3").stdout
    assert stdout.startswith("Carte des sols\n")
    assert "(abstract ×1)" in stdout


def test_an_empty_result_suggests_relaxations(run_cli, library):
    page = run_cli("search", library, "soil survye", "--match", "all", "--json").json
    assert {suggestion["changes"].get("query"): suggestion["total"] for suggestion in page["ways_out"]}[
        "soil survey"
    ] == 2
    assert "as in: soil survey" in run_cli("search", library, "soil survye", "--match", "all").stdout


def test_a_change_is_printed_with_the_option_that_undoes_it(run_cli, library):
    stdout = run_cli("search", library, "soil survye").stdout
    assert stdout.startswith("2 records for ")
    assert "“survey” in place of “survye” (to undo: --verbatim survye)" in stdout
    (change,) = run_cli("search", library, "soil survye", "--json").json["changes"]
    assert (change["kind"], change["words"], change["replacement"]) == ("spelling", "survye", "survey")
    assert run_cli("search", library, "soil survye", "--verbatim", "survye", "--json").json["changes"] == []


def test_the_closest_others_follow_under_a_divider(run_cli, library):
    matches, closest = run_cli("search", library, "soil survey").stdout.split("--- The closest")
    assert "Lacks" not in matches
    assert "  3. Carte des sols" in closest
    assert "Lacks: survey" in closest
    page = run_cli("search", library, "soil survey", "--offset", 2, "--json").json
    assert (page["total"], page["hits"]) == (2, [])
    assert (page["closest"][0]["rank"], page["closest"][0]["missing_words"]) == (3, ["survey"])
    assert run_cli("search", library, "soil survey", "--no-closest", "--json").json["closest"] == []


@pytest.mark.parametrize("command", ["explain", "why-not"])
def test_a_missing_record_gets_a_cause_and_a_suggestion(run_cli, library, command):
    explanation = run_cli(command, library, "soil survey", "r3", "--json").json
    assert (explanation["matched"], explanation["rank"]) == (False, None)
    assert "survey" in explanation["sentence"]
    assert explanation["cures"]
    assert "Ways out:" in run_cli(command, library, "soil survey", "r3").stdout


def test_versus_says_which_is_ahead_whichever_is_named_first(run_cli, library):
    for one, other in (("r1", "r2"), ("r2", "r1")):
        comparison = run_cli("explain", library, "soil survey", one, "--versus", other, "--json").json
        assert (comparison["id"], comparison["versus"]["id"], comparison["comparison"]["ahead"]) == (
            one,
            other,
            "r1",
        )
        gap = sum(item["value"] for item in comparison["comparison"]["differences"])
        assert gap == pytest.approx(abs(comparison["score"] - comparison["versus"]["score"]))
    stdout = run_cli("explain", library, "soil survey", "r2", "--versus", "r1").stdout
    assert stdout.index("id r1") < stdout.index("id r2")


def test_a_marked_record_adds_words_that_can_be_dropped(run_cli, library):
    search = ("search", library, "soil", "--match", "any", "--relevant", "r2")
    added = run_cli(*search, "--json").json["added_terms"]
    word = next(item for item in added if item.startswith("river"))
    assert "r4" in run_cli(*search, "--json").ids
    assert run_cli(*search, "--drop", word, "--json").json["added_terms"].keys() == added.keys() - {word}
    assert f"{word} (" in run_cli(*search).stdout
    assert word in run_cli(*search, "--drop", "unicorn").error_line


def test_feedback_adds_words_from_the_first_records(run_cli, library):
    assert not run_cli("search", library, "rivers", "--json").json["added_terms"]
    assert "kent" in run_cli("search", library, "rivers", "--feedback", "--json").json["added_terms"]


def test_similar_leaves_out_the_record_itself(run_cli, library):
    ids = run_cli("similar", library, "r4", "--json").ids
    assert ids[0] == "r2"
    assert "r4" not in ids
    assert "like Rivers of Kent" in run_cli("similar", library, "r4").stdout


def test_an_excerpt_names_the_page_that_has_most_of_the_words(run_cli, records_file, tmp_path):
    pages = ["Salt.", "", "Basalt and marshals.", "The salt marshes of Kent.", "Marsh."]
    thesis = {"id": "t", "title": "Thesis", "fulltext": pages}
    run_cli(
        "import",
        tmp_path / "theses",
        records_file([thesis, {"id": "u", "title": "U", "fulltext": "An e-mail."}]),
    )
    assert (
        "     p. 4: The salt marshes of Kent.\n"
        in run_cli("search", tmp_path / "theses", "salt marsh").stdout
    )
    (hit,) = run_cli("search", tmp_path / "theses", "salt marsh", "--json").json["hits"]
    assert hit["excerpt"]["spans"] == [[4, 8, "salt"], [9, 16, "marshes"]]
    assert "     Full text: An e-mail.\n" in run_cli("search", tmp_path / "theses", "email").stdout
