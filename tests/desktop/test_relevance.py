"""Judging, checks, evaluation and training."""

import json

import pytest
from PySide6.QtWidgets import QLineEdit

import pressmark
from tests.desktop.driver import get_cells
from tests.evaluation import synthetic


@pytest.fixture
def judged_driver(launch, tmp_path):
    """Return the driver of a window on a catalogue that has judgments."""
    (tmp_path / "made-up.jsonl").write_text("\n".join(map(json.dumps, synthetic.records())), encoding="utf-8")
    pressmark.import_files(tmp_path / "made-up", [tmp_path / "made-up.jsonl"])
    pressmark.add_judgments(tmp_path / "made-up", synthetic.judgments())
    return launch(tmp_path / "made-up")


def test_judging_by_keystroke(driver, catalogue):
    driver.search("soil")
    driver.press_keys("Ctrl+J")
    dialog = driver.get_dialog()
    driver.qtbot.waitUntil(dialog.isActiveWindow)
    titles = [title for _, title in get_cells(dialog.tree)]
    assert not any("confidential" in title for title in titles)
    first = {"Soil": "title", "The ground beneath": "subject"}[titles[0].partition(" ·")[0]]
    for keys in ("3", "0", "2", "Up", "Del"):
        driver.press_keys(keys, dialog.tree)
    assert [grade for grade, _ in get_cells(dialog.tree)[:3]] == [
        "3  Just what was wanted",
        "0  Not relevant",
        "",
    ]
    grades = pressmark.judgments(catalogue).grades["1"]
    assert (grades[first], sorted(grades.values())) == (3, [0, 3])
    driver.click_button("Close")
    driver.press_keys("Ctrl+J")
    assert [grade[:1] for grade, _ in get_cells(driver.get_dialog().tree)[-3:]] == ["", "3", "0"]


def test_a_check_that_breaks_is_shown_and_leads_to_the_explanation(driver):
    driver.search("soil")
    driver.click_menu("Relevance", "This record should come first")
    driver.search("rivers")
    assert "Show the checks" not in driver.get_buttons(driver.window.banners)
    driver.controllers.search.update(weights={"title": 0})
    driver.wait_until_idle()
    driver.click_button("Show the checks", driver.window.banners)
    dialog = driver.get_dialog()
    assert get_cells(dialog.tree) == [("Broken", "Not found", "soil", "Soil · Marsh, Ada · 1984")]
    driver.click_button("Why?")
    assert (driver.controllers.search.state.text, driver.controllers.selection.records[0].id) == (
        "soil",
        "title",
    )
    assert driver.window.details.explanation.isVisible()
    driver.click_button("Remove")
    assert get_cells(dialog.tree) == [] and "Show the checks" not in driver.get_buttons(driver.window.banners)


def test_comparing_profiles(judged_driver):
    judged_driver.controllers.search.update(weights={"subject": 50})
    judged_driver.click_menu("Relevance", "Compare profiles…")
    dialog = judged_driver.get_dialog()
    assert [row[:2] for row in get_cells(dialog.table)[:2]] == [
        ("Catalogue", "0.398"),
        ("(your changes)", "1.000"),
    ]
    assert dialog.verdict.text().startswith("(your changes) against Catalogue. Better")
    assert get_cells(dialog.splits)[1][:3] == ("Language: French", "10", "0.398")
    assert not dialog.grab().isNull()
    judged_driver.click(dialog.changes)
    assert judged_driver.controllers.search.state.text in synthetic.SUBJECTS


@pytest.mark.parametrize("menu_item", ["Tune the weights…", "Learn a ranking…"])
def test_training_saves_a_better_profile(judged_driver, menu_item):
    judged_driver.click_menu("Relevance", menu_item)
    assert "from 0.398 to 1.000" in judged_driver.get_dialog().figures.text()
    judged_driver.click_button("Save as profile…")
    judged_driver.answer_prompt("Ours")
    judged_driver.search("topicbk")
    assert judged_driver.controllers.search.state.profile == "Ours"
    assert set(judged_driver.get_result_ids()[:2]) == {"topicbk-6", "topicbk-7"}


def test_too_few_judgments_are_reported(launch, catalogue_of):
    catalogue = catalogue_of(synthetic.records()).path
    pressmark.add_judgments(catalogue, synthetic.judgments(synthetic.SUBJECTS[:2]))
    driver = launch(catalogue)
    driver.click_menu("Relevance", "Tune the weights…")
    assert "too few judgments" in driver.get_dialog().text()


def test_judgments_round_trip_through_export_and_import(judged_driver, launch, catalogue, tmp_path):
    files = tmp_path / "queries.jsonl", tmp_path / "qrels.tsv"
    judged_driver.click_menu("Relevance", "Export judgments…")
    for file in files:
        judged_driver.answer_prompt(file)
    driver = launch(catalogue)
    driver.click_menu("Relevance", "Import judgments…")
    for line_edit, file in zip(driver.get_dialog().findChildren(QLineEdit), files, strict=True):
        driver.type_text(line_edit, str(file))
    driver.click_button("Import")
    assert pressmark.judgments(catalogue, view="staff") == synthetic.judgments()


def test_an_exported_run_measures_as_its_profile_does(judged_driver, tmp_path):
    judged_driver.click_menu("Relevance", "Export a TREC run…")
    judged_driver.answer_prompt(tmp_path / "ours.run")
    judged_driver.click_menu("Relevance", "Measure a TREC run…")
    judged_driver.answer_prompt(tmp_path / "ours.run")
    measures = get_cells(judged_driver.get_dialog().table)
    assert measures[0][:2] == ("nDCG@10", "0.398") and all(definition for _, _, definition in measures)
