"""What rows, filters and the Record tab say of contributors, series, formats and copies."""

from datetime import date, timedelta

import pymarc
import pytest

import pressmark
from pressmark_desktop.text.availability import summarize_copies
from pressmark_desktop.text.highlights import highlight_terms
from tests.desktop.driver import get_cells

RECENT_DATE = (date.today() - timedelta(days=3)).isoformat()


def create_record(record_id, *fields):
    """Return binary MARC with `fields`, each a tag and subfields such as "aTitle|cName"."""
    record = pymarc.Record(force_utf8=True, leader="00000nam a2200000 a 4500")
    record.add_field(pymarc.Field("001", data=record_id))
    for tag, text in fields:
        subfields = [pymarc.Subfield(part[0], part[1:]) for part in text.split("|")]
        record.add_field(pymarc.Field(tag, pymarc.Indicators("1" if tag < "500" else "0", "0"), subfields))
    return record.as_marc()


RECORDS = (
    create_record(
        "tides",
        ("020", "a9780306406157|z9780141439518"),
        ("082", "a551.46"),
        ("100", "aVarley, Nora,|d1901-1980"),
        ("245", "aTides of the estuary /|cNora Varley ; translated by Edmund Quayle."),
        ("250", "a2nd ed."),
        ("260", "aWhitby :|bHarbour Press,|c1984."),
        ("490", "aEstuary papers ;|vno. 10|x0317-8471"),
        ("505", "tSlack water /|rBen Okafor."),
        ("650", "aOceanography."),
        ("700", "aQuayle, Edmund,|etranslator."),
        ("952", "aMAIN|bMAIN|oGC301 .V3|p30007004961951|d2001-05-01"),
        ("952", "aEAST|bEAST|oGC301 .V3 c.2|p30007004961952|q2027-02-03|d2001-05-01"),
    ),
    create_record(
        "mud",
        ("100", "aNora Varley"),
        ("245", "aMud and sand"),
        ("490", "aEstuary papers ;|vno. 2"),
        ("952", f"aMAIN|bMAIN|oQE471 .V3|p30007004961953|11|d{RECENT_DATE}"),
        ("952", f"aMAIN|bMAIN|oQE471 .V3|p30007004961954|q2027-03-01|d{RECENT_DATE}"),
    ),
    create_record("eels", ("245", "aEels"), ("773", "tMarsh journal|gVol. 12, no. 3 (2001), p. 45-67")),
)


@pytest.fixture(scope="module")
def holdings_catalogue(tmp_path_factory):
    directory = tmp_path_factory.mktemp("holdings")
    (directory / "koha.mrc").write_bytes(b"".join(RECORDS))
    pressmark.import_files(directory / "library", [directory / "koha.mrc"], preset="koha")
    return directory / "library"


@pytest.fixture
def driver(launch, holdings_catalogue):
    return launch(holdings_catalogue)


def test_record_shows_roles_series_edition_contents_and_identifiers(driver):
    driver.search("tides")
    text = " ".join(driver.get_record_text().split())
    for expected in (
        "Quayle, Edmund (translator)",
        "Credited as Nora Varley ; translated by Edmund Quayle",
        "Edition 2nd ed",
        "Published Whitby · Harbour Press · 1984",
        "Series Estuary papers ; no. 10",
        "Contents Slack water",
        "ISBN 9780306406157 Cancelled ISBN 9780141439518",
        "Linked ISSN 0317-8471",
        "Class number 551.46",
        "On loan, due 3 Feb 2027",
        "As exported on",
    ):
        assert expected in text
    assert "551.46" not in text.partition("Class number")[0]
    driver.search("eels")
    assert "Marsh journal · vol. 12 · no. 3 · p. 45-67" in driver.get_record_text()


def test_title_with_no_copy_on_the_shelf_does_not_look_available(driver):
    driver.search("mud")
    assert driver.get_row_lines(0)[2] == "1 on loan, 1 lost; first due 1 Mar 2027 · QE471 .V3 · MAIN"
    assert driver.window.results.model.get_row(0).availability.state == "on loan"


def test_scanned_barcode_shows_and_marks_its_own_copy(driver):
    driver.search("30007004961952")
    assert driver.get_row_lines(0)[2] == "Scanned copy · On loan, due 3 Feb 2027 · GC301 .V3 c.2 · EAST"
    copies = driver.get_record_text().partition("Copies")[2]
    assert copies.index("Scanned copy") < copies.index("30007004961952") < copies.index("30007004961951")


def test_snippet_does_not_replace_the_call_number(driver):
    driver.search("oceanography")
    lines = driver.get_row_lines(0)
    assert lines[2] == "1 of 2 on the shelf · GC301 .V3 · MAIN" and "Subject: Oceanography" in lines
    assert driver.controllers.search.result.line_count == 4


def test_author_link_finds_every_form_of_the_name(driver):
    driver.search("mud")
    driver.click_text(driver.window.details.record, "Nora Varley")
    assert sorted(driver.get_result_ids()) == ["mud", "tides"]


def test_series_link_lists_by_number_for_that_search_only(driver):
    driver.search("tides")
    driver.click_text(driver.window.details.record, "Estuary papers")
    assert driver.get_result_ids() == ["mud", "tides"]
    assert driver.window.results.sort.currentText() == "Series order"
    driver.search("eels")
    assert driver.window.results.sort.currentText() == "Relevance"


def test_availability_and_date_added_filter_and_sort(driver):
    facets, results = driver.window.facets, driver.window.results
    assert sorted(get_cells(facets.lists["status"].tree)) == [
        ("Lost", "1"),
        ("On loan", "2"),
        ("On the shelf", "1"),
    ]
    driver.click_row(facets.lists["status"].tree, "On the shelf")
    assert driver.get_result_ids() == ["tides"]
    driver.click_button("Availability: On the shelf", driver.window.summary)
    for label, expected_ids in (("Available first", ["tides", "mud"]), ("Recently added", ["mud", "tides"])):
        driver.select_option(results.sort, label)
        assert driver.get_result_ids()[:2] == expected_ids
    driver.click(facets.sections["added"].button)
    driver.select_option(facets.added.period, "In the last week")
    assert driver.get_result_ids() == ["mud"]
    (chip,) = driver.get_buttons(driver.window.summary).values()
    driver.click(chip)
    assert len(driver.get_result_ids()) == 3 and facets.added.period.currentText() == "At any time"


@pytest.mark.parametrize(
    ("field", "match", "text", "expected_ids"),
    [
        ("MARC tag", "has all the words", "oceanography", ["tides"]),
        ("MARC tag", "is present", "", ["tides"]),
        ("Author", "is missing", "", ["eels"]),
        ("Subject", "is missing", "", ["eels", "mud"]),
        ("Call number", "has all the words", "QA1..QZ9", ["mud"]),
        ("Date added", "has all the words", "2001..2002", ["tides"]),
        ("Availability", "has all the words", "lost", ["mud"]),
    ],
)
def test_form_offers_each_kind_of_query(driver, field, match, text, expected_ids):
    driver.press_keys("Ctrl+Shift+F")
    editor = driver.window.form.editors[0]
    driver.select_option(editor.field, field)
    if match != editor.match.currentText():
        driver.select_option(editor.match, match)
    if field == "MARC tag":
        driver.type_text(editor.tag_edit, "650a")
    if text:
        driver.type_text(editor.text_edit, text)
    assert sorted(driver.get_result_ids()) == expected_ids
    row, query_text = editor.get_row(), driver.window.top_bar.search_box.text()
    driver.search("eels")
    driver.search(query_text)
    assert driver.window.form.editors[0].get_row().field == row.field


@pytest.mark.parametrize(
    ("statuses", "is_online", "expected_text", "expected_state"),
    [
        ([], False, "", ""),
        ([], True, "Online", "available"),
        (["", "Shelf 9"], False, "", ""),
        (["Available"], False, "On the shelf", "available"),
        (["Missing"], True, "Lost · Online", "lost"),
        (["Lost", "Available", ""], False, "1 of 3 on the shelf", "available"),
        (["Checked out", ""], False, "1 of unknown status, 1 on loan", ""),
        (["Withdrawn", "Lost", "Lost"], False, "2 lost, 1 withdrawn", "lost"),
    ],
)
def test_summary_of_copies(statuses, is_online, expected_text, expected_state):
    summary = summarize_copies([pressmark.Copy(status=status) for status in statuses], is_online=is_online)
    assert (summary.text, summary.state) == (expected_text, expected_state)


@pytest.mark.parametrize(
    ("text", "terms", "expected_words"),
    [
        ("The art of war in the age of sail", ["the", "art", "of", "war"], ["The", "art", "of", "war"]),
        ("A tale of the sea", ["the", "art", "of", "war"], []),
        ("The Who on tour", ["the", "who"], ["The", "Who"]),
    ],
)
def test_stop_words_are_highlighted_only_beside_other_matches(text, terms, expected_words):
    spans = highlight_terms(text, {term: index for index, term in enumerate(terms)}).spans
    assert [text[start:end] for start, end, _ in spans] == expected_words
