"""The Record tab, browsing, citations, appearance and the manual."""

import re
from types import SimpleNamespace

import pytest
from PySide6.QtWidgets import QApplication

import pressmark
from pressmark_desktop.text import labels
from pressmark_desktop.text.highlights import HighlightedText, extract_snippet
from pressmark_desktop.widgets import theme
from tests.desktop.driver import get_cells


def test_a_heading_in_a_record_is_a_link(driver):
    driver.search("north")
    driver.click_text(driver.window.details.record, "Marsh, Ada")
    assert set(driver.get_result_ids()) == {"title", "rivers"}


def test_record_text_is_never_markup_and_only_web_addresses_are_links(driver):
    driver.search("claims")
    page = driver.window.details.record
    for text in ("<b>Bold</b> & <img src=x> claims", "<i>Tag</i>, A & B", "<h1>R&D</h1>"):
        assert text in page.toPlainText()
    assert "file:" not in page.toHtml().partition("href")[2].partition(">")[0]
    assert not page.document().find("notes.txt").charFormat().isAnchor()
    driver.click_row(driver.window.facets.lists["collection"].tree, "<h1>R&D</h1>")
    (chip,) = driver.get_buttons(driver.window.summary).values()
    assert chip.accessibleName() == "Remove Collection: <h1>R&D</h1>"


def test_a_call_number_opens_its_shelf(driver):
    driver.search("title:soil")
    driver.click_text(driver.window.details.record, "S591")
    browse = driver.window.browse
    assert [row[0] for row in get_cells(browse.tree)] == [
        "S59 .O4\n    The ground beneath",
        "S591 .M3\n    Soil",
    ]
    driver.click_row(browse.tree, "S59 .O4\n    The ground beneath")
    assert driver.get_result_ids() == ["subject"]


def test_browsing_starts_anywhere_and_scrolls_on_to_the_end(driver):
    driver.press_keys("Ctrl+2")
    browse = driver.window.browse
    driver.select_option(browse.field, "Title")
    driver.type_text(browse.start_edit, "pamphlet 450")
    assert browse.tree.currentItem().text(0) == "Pamphlet 450"
    for _ in range(4):
        driver.press_keys("End", browse.tree)
    assert browse.tree.currentItem().text(0) == "La terre"  # Filed under T.


def test_a_citation_is_copied(driver):
    driver.search("north")
    driver.press_keys("Ctrl+C", driver.window.results.view)
    assert all(part in QApplication.clipboard().text() for part in ("Marsh", "1990", "Rivers of the north"))


def test_switching_to_the_public_view_clears_staff_records(driver):
    driver.search("confidential")
    assert not driver.get_result_ids()
    driver.select_option(driver.window.top_bar.view, "Staff view")
    assert driver.get_result_ids() == ["secret"] and driver.window.banners.staff.isVisible()
    assert driver.controllers.search.result.rows[0].context.text == "Staff only"
    driver.click_result(0)
    assert "Staff only" in driver.get_record_text()
    driver.select_option(driver.window.top_bar.view, "Public view")
    assert not (
        driver.get_result_ids() or driver.get_record_text() or driver.window.banners.staff.isVisible()
    )
    assert not driver.window.details.tabs.isVisible()


def test_result_highlights_matches_without_repeating_text(launch, catalogue_of):
    records = [
        {"id": "whale", "title": "Moby-Dick", "year": 1851, "call_number": "PS2384"},
        {"id": "years", "title": "Twelve years at sea", "year": 1900},
        {"id": "war", "title": "Voina i mir", "parallel_title": "Война и мир", "year": 1869},
    ]
    driver = launch(catalogue_of(records).path)
    driver.search("moby-dick")
    assert (
        driver.get_row_lines(0)[2] == "PS2384" and not driver.controllers.search.result.rows[0].context.text
    )
    driver.search("12 years")
    title = driver.controllers.search.result.rows[0].title
    assert [title.text[launch:end] for launch, end, _ in title.spans] == ["Twelve", "years"]
    driver.search("voina")
    assert "Война и мир" in driver.controllers.search.result.rows[0].context.text


def test_dark_appearance_reaches_the_record(driver):
    driver.search("soil")
    light = driver.window.details.record.toHtml()
    driver.click_menu("View", "Appearance", "Dark")
    assert theme.is_dark() and driver.window.details.record.toHtml() != light
    driver.click_menu("View", "Appearance", "Light")
    assert not theme.is_dark()


def test_f1_opens_the_manual_at_the_window_page(driver):
    driver.press_keys("F1")
    assert driver.get_dialog().page.toPlainText().startswith("The window")


def test_the_manual_is_searched_across_its_pages(driver):
    driver.press_keys("F1")
    manual = driver.get_dialog()
    driver.type_text(manual.find_edit, "lambdamart")
    driver.press_keys("Return", manual.find_edit)
    assert manual.page.textCursor().selectedText() == "LambdaMART"


@pytest.mark.parametrize(
    ("written", "shown"), [("19uu-", "19??-"), ("199u-2uuu", "199?-2???"), ("Aug. 1990",) * 2]
)
def test_unknown_digits_of_a_year_are_shown_as_unknown(written, shown):
    assert labels.format_year(SimpleNamespace(year=written)) == shown


def test_a_passage_of_the_full_text_comes_after_its_page():
    record = pressmark.Record("t", fulltext=("Preface.", "Of salt."))
    assert extract_snippet(record, "fulltext", {"salt": 2}, 70) == HighlightedText(
        "[p. 2] Of salt.", ((10, 14, 2),)
    )


def test_citation_is_copied_with_italics_in_any_style_which_is_then_the_default(driver):
    driver.search("north")
    driver.click_menu("Record", "Copy a citation", "Another style…")
    driver.answer_prompt("nature")
    copied = QApplication.clipboard().mimeData()
    assert copied.text().startswith("1.") and re.search(
        'font-style:italic;">Rivers of the North<', copied.html()
    )
    expected_text = copied.text()
    QApplication.clipboard().clear()
    driver.activate_window()
    driver.press_keys("Ctrl+C", driver.window.results.view)
    assert QApplication.clipboard().text() == expected_text


def test_citations_are_exported_as_html_with_italics(driver, tmp_path):
    driver.search("north")
    driver.press_keys("Ctrl+E")
    driver.answer_prompt(tmp_path / "references.html")
    assert "<i>Rivers of the north</i>" in (tmp_path / "references.html").read_text(encoding="utf-8")
