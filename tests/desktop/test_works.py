"""Result rows that group a work's editions."""

import json

import pytest
from PySide6.QtCore import QRectF, Qt
from PySide6.QtTest import QTest

from tests.desktop.driver import CONTROL, LEFT


def create_edition(record_id, year, material_type, status):
    copy = {"barcode": f"B{year}", "status": status, "call_number": f"PR {year}", "location": "Main"}
    return {
        "id": record_id,
        "title": "The salt marsh",
        "author": "Varley, Nora",
        "language": "eng",
        "year": year,
        "type": material_type,
        **copy,
    }


RECORDS = [
    create_edition("first", 1961, "Book", "Lost"),
    create_edition("second", 1985, "Book", "Available"),
    create_edition("third", 2004, ["Book", "Large print"], "Checked out"),
    {"id": "birds", "title": "Birds of the salt flats", "author": "Quayle, Edmund", "year": 1970},
    {**create_edition("hidden", 2020, "Book", "Available"), "access": "staff"},
]
EDITION_IDS = {"first", "second", "third"}


@pytest.fixture
def driver(launch, catalogue_of):
    driver = launch(catalogue_of(RECORDS).path)
    driver.search("salt")
    return driver


def get_selected_ids(driver):
    return [record.id for record in driver.controllers.selection.records]


def test_editions_are_one_row_with_their_years_formats_and_availability(driver):
    assert driver.get_count_text() == "2 works"
    assert driver.window.results.detail_label.text().startswith("4 records")
    assert driver.get_row_lines(0)[:3] == [
        "1. The salt marsh",
        "Varley, Nora · 1961–2004 · Large print, Book",
        "1 of 3 on the shelf · PR 1985 · Main",
    ]
    assert "3 editions, hidden" in driver.get_row_lines(0)


def test_keyboard_expands_selects_and_collapses_editions(driver):
    view = driver.window.results.view
    driver.press_keys("Right", view)
    ids = driver.get_result_ids()
    assert set(ids[1:4]) == EDITION_IDS and ids[4:] == ["birds"]
    assert driver.get_row_lines(4)[0] == "2. Birds of the salt flats"
    driver.press_keys("Down", view)
    driver.press_keys("Down", view)
    assert get_selected_ids(driver) == [ids[2]] and len(driver.controllers.selection.editions) == 1
    assert driver.window.details.details.explanation.record.id == ids[2]
    driver.press_keys("Left", view)
    assert driver.get_result_ids() == [ids[0], "birds"] and get_selected_ids(driver) == [ids[0]]
    driver.press_keys("Return", view)
    assert driver.get_result_ids() == ids


def test_mouse_expands_and_collapses_editions(driver):
    view = driver.window.results.view
    row_rect = view.visualRect(view.model().index(0))
    expander = view.delegate.get_expander_rect(QRectF(row_rect), 0).center().toPoint()
    driver.click_result(0)
    assert len(driver.get_result_ids()) == 2
    driver.click(view.viewport(), expander)
    assert len(driver.get_result_ids()) == 5
    QTest.mouseDClick(view.viewport(), LEFT, Qt.KeyboardModifier.NoModifier, row_rect.center())
    assert len(driver.get_result_ids()) == 2


def test_explanation_of_a_grouped_row_has_its_rank_and_score(driver):
    driver.click_result(1)
    explanation = driver.window.details.details.explanation
    hit = driver.window.results.model.get_row(1).hit
    assert (explanation.rank, explanation.value) == (2, pytest.approx(hit.score))


def test_grouping_switch_is_remembered(driver, launch):
    driver.click(driver.window.results.group_box)
    assert driver.get_count_text() == "4 records" and len(driver.get_result_ids()) == 4
    driver.close_window()
    reopened = launch()
    reopened.search("salt")
    assert len(reopened.get_result_ids()) == 4
    reopened.press_keys("Ctrl+G")
    assert reopened.get_count_text() == "2 works" and reopened.window.results.group_box.isChecked()


def test_shelf_order_lists_every_record(driver):
    driver.select_option(driver.window.results.sort, "Shelf order")
    assert driver.get_result_ids()[:3] == ["first", "second", "third"]
    assert not driver.window.results.group_box.isEnabled()


@pytest.mark.parametrize(
    ("keys", "expected_ids"), [("Ctrl+E", {*EDITION_IDS, "birds"}), ("Ctrl+Shift+E", EDITION_IDS)]
)
def test_export_has_every_edition(driver, tmp_path, keys, expected_ids):
    driver.press_keys(keys)
    driver.answer_prompt(tmp_path / "export.jsonl")
    lines = (tmp_path / "export.jsonl").read_text(encoding="utf-8").splitlines()
    assert {json.loads(line)["id"] for line in lines} == expected_ids


def test_all_editions_are_listed_whatever_the_search_excluded(driver):
    driver.search("salt year:1985")
    driver.click_menu("Record", "Editions", "Show all editions of this work")
    assert set(driver.get_result_ids()) == EDITION_IDS
    driver.click_button("Chosen: 3 records", driver.window.summary)
    assert driver.controllers.search.state.is_blank


def test_works_are_split_joined_and_reset(driver):
    def get_groups():
        rows = driver.controllers.search.result.rows
        return sorted(sorted(record.id for record in row.records) for row in rows)

    driver.press_keys("Right", driver.window.results.view)
    driver.click_result(driver.get_result_ids().index("first", 1))
    driver.click_menu("Record", "Editions", "Split off from the work")
    assert get_groups() == [["birds"], ["first"], ["second", "third"]]
    driver.click_result(driver.get_result_ids().index("first"))
    driver.click_result(driver.get_result_ids().index("birds"), CONTROL)
    driver.click_menu("Record", "Editions", "Join into one work")
    assert get_groups() == [["birds", "first"], ["second", "third"]]
    driver.press_keys("Ctrl+A", driver.window.results.view)
    driver.click_menu("Record", "Editions", "Group automatically again")
    assert get_groups() == [["birds"], ["first", "second", "third"]]


def test_paging_continues_past_expanded_rows(launch, catalogue_of):
    records = [
        {"id": f"{number}-{year}", "title": f"Tract {number:03}", "author": "Varley, Nora", "year": year}
        for number in range(250)
        for year in (1900, 1950)
    ]
    driver = launch(catalogue_of(records).path)
    driver.select_option(driver.window.results.sort, "Title, A to Z")
    view, model = driver.window.results.view, driver.window.results.model
    driver.press_keys("Right", view)
    driver.press_keys("End", view)
    assert driver.get_row_lines(251)[0] == "250. Tract 249"
    driver.press_keys("Right", view)
    driver.press_keys("End", view)
    assert model.rowCount() == 254 and driver.get_row_lines(253)[0] == "Edition: Tract 249"
