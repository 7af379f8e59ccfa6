"""Weights, rankers and explanations."""

import pytest
from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QApplication

import pressmark
from tests.desktop.driver import CONTROL, get_cells


def open_explanation(driver):
    """Switch to the explanation tab and return it."""
    driver.click_tab(driver.window.details.tabs, "Why this score")
    return driver.window.details.explanation


def set_weight(driver, field, value):
    """Type `value` as the weight of `field`."""
    spin_box = driver.window.weights.fields[field].spin_box
    driver.type_text(spin_box, value)
    driver.press_keys("Return", spin_box)


def test_dragging_a_weight_reranks_before_release_and_shows_rank_changes(driver):
    driver.search("soil")
    driver.select_option(driver.window.top_bar.profile, "Textbook")
    before, orders = driver.get_result_ids(), []
    assert before[0] != "french"
    slider = driver.window.weights.fields["abstract"].slider
    driver.controllers.search.result_ready.connect(
        lambda _: orders.append((slider.isSliderDown(), driver.get_result_ids()[0]))
    )
    middle = slider.height() // 2
    driver.drag(
        slider, *(QPoint(x, middle) for x in (slider.width() // 7, slider.width() // 2, slider.width()))
    )
    assert (True, "french") in orders
    assert driver.controllers.search.result.rows[0].rank_change == before.index("french")
    driver.click(driver.window.weights.reset_button)
    assert driver.get_result_ids() == before
    assert not any(row.rank_change for row in driver.controllers.search.result.rows)


def test_zero_weight_excludes_the_field(driver):
    driver.search("soil")
    set_weight(driver, "subject", "0")
    assert set(driver.get_result_ids()) == {"title", "french", "german"}


def test_weights_are_saved_as_a_profile(driver):
    set_weight(driver, "author", "7.5")
    driver.click(driver.window.weights.save_button)
    driver.answer_prompt("names")
    assert pressmark.profiles()["names"].weights["author"] == 7.5
    assert driver.window.top_bar.profile.currentText() == "names"
    assert driver.window.weights.fields["author"].spin_box.value() == 7.5


@pytest.mark.parametrize("name", pressmark.rankers())
def test_every_ranker_is_reachable_with_its_parameters_and_explained(driver, catalogue, name):
    ranker = pressmark.rankers()[name]
    driver.search("soil")
    driver.select_option(driver.window.top_bar.ranker, "More rankers…")
    driver.window.top_bar.ranker.hidePopup()
    driver.select_option(driver.window.top_bar.ranker, ranker.label)
    assert list(driver.window.weights.parameters) == [parameter.name for parameter in ranker.parameters]
    for control in driver.window.weights.parameters.values():
        driver.press_keys("Home", control.slider)
    pane = open_explanation(driver)
    driver.click(pane.score_tree_section.button)
    with pressmark.open(catalogue) as opened:
        expected = opened.search("soil", ranker=name, params=driver.controllers.search.state.params).hits
    assert driver.get_result_ids() == [hit.record.id for hit in expected]
    displayed = get_cells(pane.score_tree.tree)[0][1]
    assert float(displayed.replace("−", "-")) == pytest.approx(expected[0].score, rel=1e-5)
    assert not pane.grab().isNull()


def test_selecting_a_bar_segment_highlights_its_marc_subfield(driver):
    driver.search("sullivan")
    pane = open_explanation(driver)
    assert pane.rank_label.text().startswith("Result 1")
    rects = {part.field.field: rect for part, rect in pane.bars.iter_segments() if part.field}
    driver.click(pane.bars, rects["subject"].center().toPoint())
    assert "650 $z" in pane.note.text()
    driver.click_tab(driver.window.details.tabs, "MARC")
    document = driver.window.details.marc.document()
    in_title = document.find("Sullivan")
    in_subject = document.find("Sullivan", in_title)
    assert [cursor.charFormat().font().bold() for cursor in (in_title, in_subject)] == [False, True]


def test_the_explanation_is_copied_as_text(driver, catalogue):
    driver.search("soil")
    driver.click(open_explanation(driver).copy_button)
    with pressmark.open(catalogue) as opened:
        assert opened.explain("soil", "title").to_text() in QApplication.clipboard().text()


def test_two_selected_records_are_compared_and_the_suggested_weight_swaps_them(driver):
    driver.search("soil")
    driver.select_option(driver.window.top_bar.profile, "Textbook")
    ahead, behind = driver.get_result_ids()[1:3]
    driver.click_result(2)
    driver.click_result(1, CONTROL)
    versus = driver.window.details.explanation.comparison
    assert versus.isVisible()
    assert driver.window.details.details.comparison.ahead.record.id == ahead
    driver.click(versus.swap_button)
    assert driver.get_result_ids().index(behind) < driver.get_result_ids().index(ahead)
    assert driver.window.details.details.comparison.ahead.record.id == behind


def test_compare_with_the_record_below(driver):
    driver.search("soil")
    driver.click(open_explanation(driver).compare_button)
    driver.click_menu_item("The record below")
    assert [record.id for record in driver.controllers.selection.records] == driver.get_result_ids()[:2]


def test_why_not_names_the_missing_term_and_its_suggestion_matches_the_record(driver):
    driver.search("soil rivers")
    driver.click_menu("Relevance", "Why not this record?…")
    driver.answer_prompt("terre")
    pane = driver.window.details.explanation
    assert pane.rank_label.text().startswith("Among the closest others")
    assert "rivers" in pane.sentence.text()
    driver.click(next(iter(driver.get_buttons(pane.suggestions).values())))
    assert "french" in driver.get_result_ids()
    assert (pane.title.text(), pane.rank_label.text()[:6]) == ("La terre", "Result")


def test_rankers_are_compared_side_by_side(driver, catalogue):
    driver.search("soil")
    driver.press_keys("Ctrl+K")
    dialog = driver.get_dialog()
    driver.select_option(dialog.rankers[1], pressmark.rankers()["boolean"].label)
    left, right = ([row[1] for row in get_cells(tree)] for tree in dialog.trees)
    assert left[0] == "Soil" and left != right
    assert sorted(dialog.connectors.pairs) == [
        (index, right.index(title)) for index, title in enumerate(left)
    ]


def test_marking_a_record_relevant_adds_words_that_can_be_removed(driver):
    driver.search("north")
    driver.select_option(driver.window.top_bar.profile, "Textbook")
    driver.press_keys("Ctrl+R")
    assert set(driver.get_result_ids()) == {"rivers", "german", "title"}
    driver.click_button("rivers", driver.window.summary)
    assert set(driver.get_result_ids()) == {"rivers", "title"}
    driver.search("soil")
    assert not driver.get_buttons(driver.window.summary)


def test_more_like_this_becomes_a_query_that_can_be_edited(driver):
    driver.search("north")
    driver.press_keys("Ctrl+M")
    assert {"german", "title"} <= set(driver.get_result_ids())
    assert "marsh" in driver.window.top_bar.search_box.text()
