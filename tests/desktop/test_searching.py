"""Typing, completions, navigation, scrolling and accessibility."""

import json
import threading

import pytest
from PySide6.QtCore import QPoint, QSize, Qt, QTranslator
from PySide6.QtGui import QAction, QTextLayout
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QComboBox,
    QHeaderView,
    QLabel,
    QLineEdit,
    QSlider,
)

import pressmark
from pressmark_desktop.views.results.welcome import EXAMPLES
from tests.desktop.driver import get_cells

SOIL = {"title", "subject", "french", "german"}


def test_first_start_is_on_the_sample_and_every_example_finds_something(launch):
    driver = launch(first_run=True)
    welcome = driver.window.results.welcome
    assert driver.window.status_bar.catalogue_label.text().startswith("Sample catalogue")
    for example in EXAMPLES:
        driver.click_button(example, welcome)
        assert driver.window.top_bar.search_box.text() == example
        assert driver.get_result_ids() and not driver.controllers.search.result.page.nearest
        driver.click(driver.window.top_bar.back_button)


def test_typing_searches_and_says_how_the_query_was_understood(driver):
    driver.type_text(driver.window.top_bar.search_box, "soil rivers")
    assert (driver.get_result_ids(), driver.get_count_text()) == (["german"], "1 record")
    assert driver.window.summary.description.text() == "soil AND rivers, in all fields"


def test_incomplete_last_term_is_searched_as_a_prefix(driver):
    driver.type_text(driver.window.top_bar.search_box, "ground benea")
    assert driver.get_result_ids() == ["subject"]
    assert "benea*" in driver.window.summary.description.text()


def test_first_letters_of_a_word_are_ignored_until_enter(driver):
    driver.type_text(driver.window.top_bar.search_box, "ground zq")
    assert (driver.get_result_ids(), driver.window.summary.description.text()) == (
        ["subject"],
        "ground, in all fields",
    )
    driver.press_keys("Return", driver.window.top_bar.search_box)
    assert "Lacks “zq”" in driver.get_row_lines(0)


def test_a_completion_searches_for_that_heading(driver):
    driver.activate_window()
    driver.type_text(driver.window.top_bar.search_box, "marsh")
    assert get_cells(driver.window.top_bar.search_box.completions) == [("Marsh, Ada", "Author · 2")]
    driver.press_keys("Down")
    driver.press_keys("Return")
    assert set(driver.get_result_ids()) == {"title", "rivers"}
    assert (
        driver.window.top_bar.search_box.text().startswith("name:")
        and driver.window.top_bar.search_box.hasFocus()
    )


def test_enter_keeps_the_typed_words_though_completions_are_offered(driver):
    driver.activate_window()
    driver.type_text(driver.window.top_bar.search_box, "marsh")
    driver.press_keys("Return")
    assert driver.window.top_bar.search_box.text() == "marsh"
    assert not driver.window.top_bar.search_box.completions.isVisible()


def test_typing_goes_on_from_a_completion_and_down_goes_on_to_the_results(driver):
    driver.activate_window()
    driver.type_text(driver.window.top_bar.search_box, "mars")
    driver.press_keys("Down")
    driver.press_keys("H")
    assert driver.window.top_bar.search_box.text() == "marsh"
    driver.press_keys("Down")
    driver.press_keys("Down")
    assert (
        driver.window.results.view.hasFocus() and not driver.window.top_bar.search_box.completions.isVisible()
    )


def test_completions_neither_cover_the_first_result_nor_consume_a_click(driver):
    window, completions = driver.window, driver.window.top_bar.search_box.completions
    driver.activate_window()
    driver.type_text(window.top_bar.search_box, "pamphlet")
    first_line = window.results.view.mapTo(window, QPoint(0, window.fontMetrics().height() // 2))
    assert completions.isVisible() and completions.geometry().bottom() < first_line.y()
    driver.click_tab(window.details.tabs, "MARC")
    assert window.details.marc.isVisible() and not completions.isVisible()


def test_right_to_left_words_leave_the_numbers_beside_them_in_order(launch, catalogue_of):
    driver = launch(catalogue_of([{"id": "a", "title": "Sefer", "author": "עגנון", "year": 1931}]).path)
    text = driver.controllers.search.result.rows[0].byline.text
    layout = QTextLayout(text)
    layout.beginLayout()
    line = layout.createLine()
    layout.endLayout()
    assert line.cursorToX(text.index("עגנון") + 1)[0] < line.cursorToX(text.index("1931") + 1)[0]


def test_a_scanned_isbn_opens_its_record_and_the_next_scan_replaces_it(driver):
    driver.press_keys("Ctrl+7")
    driver.search("9780306406157")
    assert driver.get_record_text().startswith("The ground beneath")
    assert driver.window.top_bar.search_box.selectedText() == "9780306406157"


def test_the_next_scan_replaces_one_that_found_nothing(driver):
    driver.search("9780141439518")
    assert "has that number" in driver.window.results.suggestions.headline.text()
    QTest.keyClicks(driver.window.top_bar.search_box, "9780306406157")
    driver.press_keys("Return")
    assert driver.get_result_ids() == ["subject"]


def test_matches_are_highlighted_and_other_fields_get_a_snippet(driver):
    driver.search("soil")
    rows = {row.hit.record.id: row for row in driver.controllers.search.result.rows}
    assert rows["title"].title.spans == ((0, 4, 0),)
    text, ((launch, end, _),) = rows["french"].context
    assert (text, text[launch:end]) == ("Summary: Peasants, soil and greed.", "soil")


def test_results_scroll_to_the_last_record(driver):
    driver.search("pamphlet")
    driver.select_option(driver.window.results.sort, "Title, Z to A")
    for _ in range(2):
        driver.press_keys("End", driver.window.results.view)
    assert driver.window.results.view.currentIndex().row() == 599
    assert driver.get_record_text().startswith("Pamphlet 000")


def test_back_undoes_consecutive_keystrokes_as_one_step(driver):
    driver.search("soil")
    driver.search("rivers")
    driver.click(driver.window.top_bar.back_button)
    assert (driver.window.top_bar.search_box.text(), set(driver.get_result_ids())) == ("soil", SOIL)
    driver.click(driver.window.top_bar.forward_button)
    assert set(driver.get_result_ids()) == {"rivers", "german"}


def test_the_form_and_the_box_follow_each_other(driver):
    driver.search("author:marsh")
    driver.click(driver.window.top_bar.form_button)
    first, second = driver.window.form.editors
    assert (first.field.currentText(), first.text_edit.text()) == ("Author", "marsh")
    driver.select_option(second.operator, "not")
    driver.select_option(second.field, "Title")
    driver.type_text(second.text_edit, "soil")
    assert (driver.window.top_bar.search_box.text(), driver.get_result_ids()) == (
        "author:marsh NOT title:soil",
        ["rivers"],
    )
    driver.click(second.remove_button)
    assert set(driver.get_result_ids()) == {"title", "rivers"}


def test_no_results_offers_a_spelling_with_its_count(driver):
    driver.search("title:pamphlot")
    suggestions = driver.get_buttons(driver.window.results.suggestions)
    driver.click(next(chip for text, chip in suggestions.items() if "pamphlet" in text))
    assert driver.get_count_text() == "600 records"
    assert not driver.window.results.suggestions.isVisible()


def test_invalid_query_shows_its_error_instead_of_results(driver):
    driver.search("soil")
    driver.search("#1 AND #7")
    assert "no set #7" in driver.window.results.suggestions.headline.text()
    assert not driver.get_result_ids() and not driver.get_dialogs()


def test_typing_works_while_the_worker_is_blocked_and_only_the_latest_search_runs(driver):
    gate = threading.Event()
    driver.controllers.catalogue.submit("stuck", lambda _: gate.wait(), lambda _: None)
    QTest.keyClicks(driver.window.top_bar.search_box, "soil rivers")
    assert driver.window.top_bar.search_box.text() == "soil rivers"
    results = []
    driver.controllers.search.result_ready.connect(results.append)
    gate.set()
    driver.wait_until_idle()
    assert [result.search.text for result in results] == ["soil rivers"]


def test_a_new_generation_is_picked_up(driver, catalogue, tmp_path):
    driver.search("soil")
    (update := tmp_path / "update.jsonl").write_text(json.dumps({"id": "new", "title": "Soil anew"}))
    pressmark.import_files(catalogue, [update])
    driver.qtbot.waitUntil(lambda: driver.get_count_text() == "5 records", timeout=10_000)
    assert "608 records" in driver.window.status_bar.catalogue_label.text()


def test_failed_open_is_reported_and_keeps_the_current_catalogue(driver, tmp_path):
    (empty := tmp_path / "empty").mkdir()
    driver.press_keys("Ctrl+O")
    driver.answer_prompt(empty)
    assert "empty" in driver.get_dialog().text()
    driver.click_button("OK")
    driver.search("soil")
    assert set(driver.get_result_ids()) == SOIL


def test_the_catalogue_and_layout_are_remembered(driver, launch):
    driver.click(driver.window.weights_section.button)
    driver.close_window()
    reopened = launch()
    assert reopened.controllers.catalogue.info.name == "library"
    assert not reopened.window.weights.isVisible()


@pytest.mark.parametrize("widget_type", [QAbstractButton, QAbstractItemView, QComboBox, QLineEdit, QSlider])
def test_every_control_has_a_name_for_screen_readers(driver, widget_type):
    driver.click(driver.window.top_bar.form_button)
    controls = [
        control
        for control in driver.window.findChildren(widget_type)
        if control.isVisible() and control.focusPolicy() & Qt.FocusPolicy.TabFocus
    ]
    names = [
        control.accessibleName()
        or (control.text() if widget_type is QAbstractButton else control.parent().accessibleName())
        for control in controls
        if not isinstance(control, QHeaderView)
    ]
    assert names and all(names)


def test_tab_goes_from_the_box_through_every_pane_and_round_again(driver):
    driver.search("soil")
    window, visited = driver.window, []
    for _ in range(80):
        QTest.keyClick(window.focusWidget(), Qt.Key.Key_Tab)
        visited.append(window.focusWidget())
    stops = [
        window.top_bar.ranker,
        window.facets.lists["language"].tree,
        window.weights.fields["title"].slider,
        window.results.view,
        window.details.record,
        window.top_bar.search_box,
    ]
    assert sorted(stops, key=visited.index) == stops


def test_when_no_catalogue_opens_the_window_says_what_to_do(launch, tmp_path):
    driver = launch(tmp_path / "nowhere")
    driver.click_button("OK")
    assert driver.window.placeholder.isVisible() and "File menu" in driver.window.placeholder.advice.text()


def test_every_fixed_text_can_be_translated(launch, catalogue, qapp):
    class MarkingTranslator(QTranslator):
        def translate(self, _context, text, *_):
            return f"¶{text}"

    qapp.installTranslator(translator := MarkingTranslator())
    try:
        window = launch(catalogue).window
    finally:
        qapp.removeTranslator(translator)
    controls = [
        control
        for widget_type in (QAbstractButton, QAction, QLabel)
        for control in window.findChildren(widget_type)
    ]
    untranslated = {
        *EXAMPLES,
        "k1",
        "b",
        "every record",
        window.details.explanation.sentence.text(),
        window.details.explanation.title.text(),
    }
    assert {
        control.text()
        for control in controls
        if "¶" not in control.text() and any(map(str.isalpha, control.text()))
    } <= untranslated


def test_the_window_fits_a_full_hd_screen_at_200_percent(driver):
    driver.click(driver.window.weights_section.button)  # On such a screen they start collapsed.
    driver.click(driver.window.top_bar.form_button)
    driver.search("soil")
    assert QSize(960, 460).expandedTo(driver.window.minimumSizeHint()) == QSize(960, 460)


def test_scrolling_prefetches_adjacent_rows(driver):
    driver.search("pamphlet")
    view, model = driver.window.results.view, driver.window.results.model
    view.scrollTo(model.index(260), view.ScrollHint.PositionAtTop)
    driver.wait_until_idle()
    assert [model.get_row(number).hit.rank for number in (210, 310)] == [211, 311]


@pytest.mark.parametrize("keys", ["Ctrl+5", "Ctrl+6"])
def test_a_scan_reaches_the_box_from_the_results_or_the_record(driver, keys):
    driver.search("rivers")
    driver.press_keys(keys)
    for digit in "9780306406157":
        QTest.keyClicks(driver.window.focusWidget(), digit)
    driver.press_keys("Return")
    assert driver.get_result_ids() == ["subject"]


def test_shortcuts_work_while_completions_are_offered(driver):
    driver.activate_window()
    driver.type_text(driver.window.top_bar.search_box, "marsh")
    assert driver.window.top_bar.search_box.completions.isVisible()
    driver.press_keys("Ctrl+Y")
    assert driver.window.details.explanation.isVisible()


@pytest.mark.parametrize("text", ["pa", "pamphlet", "the ground beneath"])
def test_completions_do_not_cover_the_query_description(driver, text):
    window, completions = driver.window, driver.window.top_bar.search_box.completions
    driver.activate_window()
    driver.type_text(window.top_bar.search_box, text)
    description = window.summary.description
    description_rect = description.rect().translated(description.mapTo(window, QPoint()))
    assert completions.isVisible() and not completions.geometry().intersects(description_rect)
    assert window.rect().contains(completions.geometry())


def match_any_term(driver):
    """Search for two terms that no record has together, and accept the suggestion to match either."""
    driver.search("terre boden")
    driver.click_button("Match any of the words", driver.window.results.suggestions)
    assert set(driver.get_result_ids()) == {"french", "german"}


def test_suggested_match_any_has_a_chip_that_removes_it(driver):
    match_any_term(driver)
    driver.click_button("Match any of the words", driver.window.summary)
    assert driver.controllers.search.state.match is None
    assert not driver.get_buttons(driver.window.summary)


def test_suggested_match_any_does_not_apply_to_the_next_search(driver):
    match_any_term(driver)
    driver.search("soil rivers")
    assert driver.get_result_ids() == ["german"]


def test_match_any_set_by_hand_has_a_chip_and_lasts_until_a_new_search(driver):
    driver.click(driver.window.weights.more_section.button)
    driver.press_keys("Space", driver.window.weights.match_all_box)
    driver.search("soil rivers")
    assert set(driver.get_result_ids()) == SOIL | {"rivers"}
    assert list(driver.get_buttons(driver.window.summary)) == ["Match any of the words"]
    driver.press_keys("Ctrl+N")
    driver.search("soil rivers")
    assert driver.get_result_ids() == ["german"]


def test_enter_right_after_down_activates_the_spelling_suggestion(driver):
    driver.activate_window()
    driver.type_text(driver.window.top_bar.search_box, "title:pamphlot")
    for key in (Qt.Key.Key_Down, Qt.Key.Key_Return):
        QTest.keyClick(driver.window.focusWidget(), key)
    driver.wait_until_idle()
    assert driver.get_count_text() == "600 records"


def test_suggestion_keeps_its_focus_when_the_same_search_runs_again(driver):
    driver.search("title:pamphlot")
    (chip := driver.window.results.suggestions.first_chip).setFocus()
    driver.controllers.search.submit()
    driver.wait_until_idle()
    assert chip.hasFocus()
