"""The planner's changes as chips, and the closest others below the divider."""

import pytest

from pressmark_desktop.models.result_page import BLOCK_SIZE, PAGE_SIZE

RECORDS = [
    {"id": "exact", "title": "Harbour pilots of Brittany", "author": "Varley, Nora", "year": 1980},
    {"id": "pilots", "title": "Pilots of Brittany", "author": "Quayle, Edmund", "year": 1990},
    {"id": "life", "title": "A life at sea", "author": "Okafor, Ben", "subject": "Varley, Nora"},
    *({"id": f"other{number}", "title": f"Orchard survey {number}"} for number in range(30)),
]


@pytest.fixture
def driver(launch, catalogue_of):
    return launch(catalogue_of(RECORDS).path)


def get_chips(driver):
    return list(driver.get_buttons(driver.window.summary))


def test_closest_others_follow_the_divider_and_name_what_they_lack(driver):
    driver.search("harbour pilots brittany")
    results = driver.window.results
    assert driver.get_count_text() == "1 record" and driver.get_row_ids()[:2] == ["exact", "pilots"]
    assert results.model.divider_row == 1 and results.view.rowHeight(1) > results.view.rowHeight(0)
    lines = driver.get_row_lines(1)
    assert lines[0] == "Closest others, without every word" and "Lacks “harbour”" in lines
    driver.press_keys("Ctrl+A", results.view)
    assert [record.id for record in driver.controllers.selection.records] == ["exact"]
    driver.click_result(1)
    explanation = driver.window.details.explanation
    assert explanation.rank_label.text().startswith("Among the closest others")
    assert driver.window.details.details.explanation.value == pytest.approx(
        results.model.get_row(1).hit.score
    )
    driver.search("harbour AND pilots AND brittany")
    assert driver.get_row_ids() == ["exact"] and results.model.divider_row is None
    driver.search("harbour pilots brittany")
    driver.search("orchard")
    assert len({results.view.rowHeight(row_index) for row_index in range(20)}) == 1


@pytest.mark.parametrize("text", ["harbour pilots brittany", "harbour pilots brittany "])
def test_typing_lists_the_matches_first_and_then_the_same_closest_others(driver, text):
    results, model = [], driver.window.results.model
    driver.controllers.search.result_ready.connect(results.append)
    driver.type_text(driver.window.top_bar.search_box, text)
    assert [row.hit.record.id for row in results[-1].rows] == ["exact"]
    typed_rows = driver.get_row_ids(), driver.get_row_lines(1), model.divider_row, model.rowCount()
    driver.press_keys("Return")
    assert typed_rows == (driver.get_row_ids(), driver.get_row_lines(1), 1, model.rowCount())


@pytest.mark.parametrize("match_count", [PAGE_SIZE, PAGE_SIZE + 5, BLOCK_SIZE])
def test_closest_others_are_reached_by_scrolling(launch, catalogue_of, match_count):
    records = [{"id": f"m{n}", "title": f"Harbour pilots Brittany {n}"} for n in range(match_count)]
    driver = launch(catalogue_of([*records, *RECORDS[1:]]).path)
    driver.search("harbour pilots brittany")
    for _ in range(2):
        driver.press_keys("End", driver.window.results.view)
    assert driver.window.results.model.divider_row == match_count
    assert driver.window.results.model.get_row(match_count).hit.record.id == "pilots"
    assert driver.window.results.view.currentIndex().row() >= match_count


def test_chip_undoes_a_change_for_this_search_only(driver):
    driver.search("harbour pilots of britany")
    chip = "Searching for “brittany” in place of “britany”"
    assert chip in get_chips(driver) and driver.get_count_text() == "1 record"
    driver.click_button(chip, driver.window.summary)
    assert get_chips(driver) == ["As typed: britany"] and driver.get_count_text() != "1 record"
    driver.search("pilots of britany")
    assert chip in get_chips(driver) and driver.get_count_text() == "2 records"


def test_unfinished_last_word_is_a_prefix_and_not_a_typo(driver):
    driver.type_text(driver.window.top_bar.search_box, "pilots britt")
    assert driver.get_count_text() == "2 records" and not get_chips(driver)


@pytest.mark.parametrize(("prefix", "expected_id"), [("works by", "exact"), ("works about", "life")])
def test_name_offers_works_by_and_about(driver, prefix, expected_id):
    driver.search("nora varley")
    (chip,) = (text for text in get_chips(driver) if text.lower().startswith(prefix))
    driver.click_button(chip, driver.window.summary)
    assert driver.get_result_ids() == [expected_id]


def test_numbered_set_stands_for_the_search_as_it_was_run(driver):
    driver.search("books about pilots of britany")
    assert driver.get_count_text() == "2 records"
    driver.search("#1")
    assert sorted(driver.get_result_ids()) == ["exact", "pilots"]
