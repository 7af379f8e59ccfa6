"""Lists, saved searches, history and exports."""

import csv
import json

from PySide6.QtWidgets import QApplication

import pressmark
from tests.desktop.driver import CONTROL, get_cells


def open_saved_pane(driver):
    """Switch to the Lists tab and return its table."""
    driver.press_keys("Ctrl+3")
    return driver.window.saved.tree


def create_list(driver, name):
    """Create the list `name` with two records."""
    driver.search("soil year:1900..2000")
    driver.click_result(1, CONTROL)
    driver.click_menu("Record", "Add to a list", "New list…")
    driver.answer_prompt(name)


def test_list_persists_and_a_record_can_be_removed(driver, launch, catalogue):
    create_list(driver, "R&D <b>")
    driver.close_window()
    driver = launch(catalogue)
    driver.click_row(open_saved_pane(driver), "R&D <b>")
    assert set(driver.get_result_ids()) == {"title", "subject"}
    remaining_id = driver.get_result_ids()[1]
    driver.click_menu("Record", "Remove from this list")
    assert driver.get_result_ids() == [remaining_id]
    assert ("R&D <b>", "1") in get_cells(open_saved_pane(driver))


def test_list_distinguishes_records_with_the_same_id(launch, catalogue, tmp_path):
    (other := tmp_path / "other.jsonl").write_text(json.dumps({"id": "title", "title": "A namesake"}))
    pressmark.import_files(catalogue, [other], source="branch")
    driver = launch(catalogue)
    create_list(driver, "Desk")
    driver.click_row(open_saved_pane(driver), "Desk")
    assert driver.get_count_text() == "2 records"


def test_two_windows_do_not_overwrite_each_others_lists(driver, launch, catalogue):
    other = launch(catalogue)
    create_list(driver, "Mine")
    create_list(other, "Theirs")
    assert {"Mine", "Theirs"} <= {row[0] for row in get_cells(open_saved_pane(other))}


def test_corrupt_user_data_is_reported_and_not_overwritten(launch, catalogue):
    (catalogue / "librarian").mkdir(exist_ok=True)
    (file := catalogue / "librarian" / "notebook.json").write_text('{"lists": {"Old"')
    driver = launch(catalogue)
    driver.click_button("OK")
    create_list(driver, "New")
    assert "cannot be read" in driver.get_dialog().text()
    assert file.read_text() == '{"lists": {"Old"'


def test_a_renamed_list_stays_on_display_and_cannot_take_another_list_s_name(driver):
    create_list(driver, "Taken")
    driver.click_menu("Record", "Add to a list", "New list…")
    driver.answer_prompt("Desk")
    driver.click_row(open_saved_pane(driver), "Desk")
    for name in ("Shelf", "Taken"):
        driver.activate_window()
        driver.press_keys("F2", driver.window.saved.tree)
        driver.answer_prompt(name)
    assert "already a list" in driver.get_dialog().text()
    assert list(driver.controllers.user_data.data.lists) == ["Taken", "Shelf"]
    assert driver.controllers.search.state.list_name == "Shelf"


def test_a_saved_search_keeps_its_year_range_and_can_be_deleted(driver, launch, catalogue):
    driver.search("soil")
    years = driver.window.facets.years
    for line_edit, year in ((years.first_edit, "1980"), (years.last_edit, "2000")):
        driver.type_text(line_edit, year)
        driver.press_keys("Return", line_edit)
    driver.press_keys("Ctrl+S")
    driver.answer_prompt("Recent soil")
    driver.close_window()
    driver = launch(catalogue)
    driver.click_row(open_saved_pane(driver), "Recent soil")
    assert set(driver.get_result_ids()) == {"title", "subject"}
    driver.press_keys("Del", open_saved_pane(driver))
    driver.click_button("Delete")
    assert not json.loads((catalogue / "librarian" / "notebook.json").read_text())["searches"]


def test_numbered_sets_combine_with_their_filters(driver):
    driver.search("soil")
    driver.click_row(driver.window.facets.lists["language"].tree, "English")
    driver.press_keys("Ctrl+N")
    assert {("#1  soil", "4"), ("#2  soil (filtered)", "2")} <= set(get_cells(open_saved_pane(driver)))
    driver.search("#1 NOT #2")
    assert set(driver.get_result_ids()) == {"french", "german"}


def test_history_is_persisted_only_on_request_and_can_be_cleared(driver, launch, catalogue, tmp_path):
    def is_on_disk():
        return any(b"zymurgy" in file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())

    driver.search("zymurgy")
    driver.close_window()
    assert not is_on_disk()
    driver = launch(catalogue)
    driver.click_menu("Search", "Keep the history after closing")
    driver.search("zymurgy")
    driver.close_window()
    driver = launch(catalogue)
    assert ("#1  zymurgy", "0") in get_cells(open_saved_pane(driver))
    driver.click_menu("Search", "Clear the history")
    assert not is_on_disk()


def test_the_results_are_exported_in_the_format_that_the_name_asks_for(driver, tmp_path):
    driver.search("marsh")
    driver.press_keys("Ctrl+E")
    driver.answer_prompt(tmp_path / "marsh.csv")
    with (tmp_path / "marsh.csv").open(encoding="utf-8-sig", newline="") as file:
        assert {row["Title"] for row in csv.DictReader(file)} == {"Soil", "Rivers of the north"}
    assert driver.window.status_bar.message_label.text() == "Exported 2 records to marsh.csv."


def test_select_all_includes_unloaded_rows(driver):
    driver.search("title:pamphlet AND title:1*")
    driver.press_keys("Ctrl+A", driver.window.results.view)
    assert {record.id for record in driver.controllers.selection.records} == {
        f"p{number}" for number in range(100, 200)
    }


def test_the_history_is_copied_as_a_strategy_with_its_filters_and_counts(driver):
    driver.search("soil")
    driver.click_row(driver.window.facets.lists["language"].tree, "French")
    driver.click_menu("Search", "Copy the history")
    heading, *_, first_line, second_line = QApplication.clipboard().text().splitlines()
    assert heading == "Catalogue: library, public view, 607 records"
    assert first_line.split() == ["#1", "4", "soil"]
    number, count, second = second_line.split(maxsplit=2)
    assert (number, count) == ("#2", "1")
    driver.press_keys("Ctrl+N")
    driver.search(second)
    assert driver.get_result_ids() == ["french"]


def test_stored_user_data_loads_by_its_original_keys(launch, catalogue):
    search = {
        "text": "soil", "profile": "catalogue", "ranker": None, "match": "any", "stemming": None,
        "weights": {"title": 2.0}, "params": {}, "filters": {"year": [1980, 2000]}, "sort": "year",
        "relevant": [], "added_terms": None, "feedback": None, "narrower": None, "meaning": None,
        "within": None, "list_name": "",
    }  # fmt: skip
    stored = {
        "lists": {"Desk": [["local", "french"]]},
        "searches": {"Recent": search},
        "history": [{"search": search, "total": 2}],
    }
    (catalogue / "librarian").mkdir(exist_ok=True)
    (catalogue / "librarian" / "notebook.json").write_text(json.dumps(stored))
    driver = launch(catalogue)
    assert ("#1  soil (filtered)", "2") in get_cells(open_saved_pane(driver))
    driver.click_row(open_saved_pane(driver), "Recent")
    assert driver.get_result_ids() == ["title", "subject"]
    driver.click_row(open_saved_pane(driver), "Desk")
    assert driver.get_result_ids() == ["french"]
