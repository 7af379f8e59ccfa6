"""An end-to-end session by mouse: the keyboard only enters text."""

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QLabel

from tests.desktop.driver import get_cells
from tests.desktop.first_hour import EXPORT, KNOWN_ITEMS, UPDATE, get_pull_list_order


def search_by_typing(driver, text):
    """Click the search box, type `text` and return the result ids."""
    driver.activate_window()
    driver.click(driver.window.top_bar.search_box)
    driver.type_text(driver.window.top_bar.search_box, text)
    return driver.get_result_ids()


def import_file(driver, file, content):
    """Write `content` to `file`, import it and return the report dialog."""
    file.write_bytes(content)
    driver.click_menu("File", "Import…")
    driver.answer_prompt(file)
    driver.click_button("Import")
    return driver.get_dialog()


@pytest.mark.spawned_jobs
def test_the_first_hour(launch, tmp_path):
    driver = launch()
    driver.window.resize(1280, 720)
    check_import(driver, import_file(driver, tmp_path / "export.mrc", EXPORT))
    check_known_items(driver)
    check_filters(driver)
    check_form(driver)
    check_ranking_tools(driver)

    driver.click_menu("Collection", "Pull list…")
    assert get_pull_list_order(driver.get_dialog()) == ["S59 .R5", "S599 .N4", "S591 .G7"]  # East, then Main.
    driver.click_button("Close")
    driver.click_menu("File", "Export the results…")
    driver.answer_prompt(tmp_path / "reader.ris")
    assert (tmp_path / "reader.ris").read_text(encoding="utf-8-sig").count("TY  - ") == 3

    counts = import_file(driver, tmp_path / "update.mrc", UPDATE).counts
    assert (counts["Added"], counts["Updated"], counts["Deleted"]) == (0, 1, 1)
    driver.click_button("Close")
    driver.click_menu("File", "Quit")
    driver = launch()
    assert driver.get_count_text() == "10 records"
    driver.click_tab(driver.window.side_tabs, "Lists")
    driver.click_row(driver.window.saved.tree, "By subject")
    assert driver.controllers.search.state.weights == {"subject": 10} and "survey" in driver.get_result_ids()


def check_import(driver, report):
    """Check `report`, and that the imported records are searchable."""
    assert [report.counts[name] for name in ("Read", "Added", "Rejected")] == [14, 12, 1]
    notes = " ".join(label.text() for label in report.findChildren(QLabel))
    assert "never added: 1 record" in notes and "1 record can be seen only in the staff view" in notes
    driver.click_row(report.problems.tree, "Rejected")
    assert "cut off" in report.problems.excerpt.toPlainText()
    driver.click_button("Open the staff view")
    assert "The last record of the night" in driver.get_dialog().problems.excerpt.toPlainText()
    driver.click_button("Close")
    assert "suppressed" in search_by_typing(driver, "soil")
    driver.select_option(driver.window.top_bar.view, "Public view")
    assert set(driver.get_result_ids()) == {"survey", "rivers", "ground"}
    assert search_by_typing(driver, "miserables") and driver.get_record_text().startswith("Les misérables")
    assert search_by_typing(driver, "voina") and "Война и мир" in driver.get_record_text()


def check_known_items(driver):
    """Check known-item searches, completions and the shelf browser."""
    assert {text: search_by_typing(driver, text)[0] for text in KNOWN_ITEMS} == KNOWN_ITEMS
    search_by_typing(driver, "the ground")
    driver.click_row(driver.window.top_bar.search_box.completions, "The ground beneath")
    driver.click_text(driver.window.details.record, "S591 .G7")
    shelf = [row[0] for row in get_cells(driver.window.browse.tree)[-3:]]
    assert [line.split()[0] for line in shelf] == ["S59", "S591", "S599"]
    driver.click_row(driver.window.browse.tree, shelf[-1])
    assert driver.get_result_ids() == ["survey"]


def check_filters(driver):
    """Check the year histogram, the facet filters and their chips."""
    filters = driver.window.facets
    driver.click_menu("Search", "New search")
    driver.click_tab(driver.window.side_tabs, "Filters")
    histogram = filters.years.histogram
    driver.drag(histogram, QPoint(histogram.width() // 2, 9), QPoint(histogram.width() - 1, 9))
    driver.click_row(filters.lists["type"].tree, "Book")
    driver.click_row(filters.lists["language"].tree, "English")
    driver.click(filters.sections["location"].button)
    driver.click_row(filters.lists["location"].tree, "Main")
    assert driver.controllers.search.state.year_range[0] > 1984 and set(driver.get_result_ids()) == {
        "it",
        "with-it",
        "ground",
    }
    driver.click_button("Format: Book", driver.window.summary)
    assert set(driver.get_result_ids()) == {"it", "with-it", "ground", "nature"}
    driver.click_button("Clear all filters", driver.window.summary)


def check_form(driver):
    """Check Boolean queries built in the form."""
    driver.click(driver.window.top_bar.form_button)
    counts = []
    for editor, text in zip(driver.window.form.editors, ("soil nature", "rivers ground"), strict=True):
        driver.select_option(editor.match, "has any of the words")
        driver.type_text(editor.text_edit, text)
        counts.append(len(driver.get_result_ids()))
    assert driver.window.top_bar.search_box.text() == "(soil OR nature) AND (rivers OR ground)"
    driver.select_option(driver.window.form.editors[1].operator, "not")
    assert [*counts, len(driver.get_result_ids())] == [5, 2, 3]
    driver.click(driver.window.top_bar.form_button)


def check_ranking_tools(driver):
    """Check comparison, weights, rankers and saving a search."""
    details, before = driver.window.details, search_by_typing(driver, "soil")
    driver.click_result(1)
    driver.click_result(2, Qt.KeyboardModifier.ShiftModifier)
    assert (
        details.explanation.comparison.isVisible() and details.details.comparison.ahead.record.id == before[1]
    )
    driver.click_tab(details.tabs, "MARC")
    text = details.marc.toPlainText()
    assert 0 < text.index("Soil and rivers") < text.index("B: Result 3") < text.index("The ground beneath")

    slider = driver.window.weights.fields["subject"].slider
    handle = QPoint(slider.width() * slider.value() // slider.maximum(), slider.height() // 2)
    driver.drag(slider, handle, QPoint(slider.width(), handle.y()))
    assert driver.get_result_ids().index("ground") < before.index("ground")
    driver.select_option(driver.window.top_bar.ranker, "Language model (Dirichlet)")
    driver.click_menu("Relevance", "Compare rankers…")
    assert [combo_box.currentData() for combo_box in driver.get_dialog().rankers] == ["lm-dirichlet", "bm25"]
    driver.click_button("Close")
    driver.click_result(0)
    driver.click_menu("Search", "Save this search…")
    driver.answer_prompt("By subject")
