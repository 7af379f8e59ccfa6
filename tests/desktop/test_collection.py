"""The tools of the Collection menu."""

import csv
import os
import shutil
import zipfile

import docx
import pypdfium2
import pytest
from PySide6.QtCore import QDate, QPoint, QPointF, QThreadPool
from PySide6.QtPrintSupport import QPrintDialog, QPrinterInfo
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from pressmark import collection
from pressmark_desktop.dialogs.collection import tool_dialog
from pressmark_desktop.workers.process_job import ProcessJob
from tests.desktop.accessibility import find_unnamed_widgets
from tests.desktop.driver import get_cells
from tests.desktop.holdings import MARKUP_TITLE, SERIAL_COPY_COUNT, create_holdings_catalogue


@pytest.fixture(scope="module")
def built_holdings(tmp_path_factory, private_home):
    return create_holdings_catalogue(tmp_path_factory.mktemp("collection"))


@pytest.fixture
def catalogue(built_holdings, tmp_path):
    return shutil.copytree(built_holdings, tmp_path / "library")


def open_tool(driver, *path):
    """Open a tool from the Collection menu, check its accessible names, and return its dialog."""
    driver.activate_window()
    driver.click_menu("Collection", *path)
    dialog = driver.get_dialog()
    activate_dialog(driver, dialog)
    assert not find_unnamed_widgets(dialog)
    return dialog


def activate_dialog(driver, dialog):
    dialog.activateWindow()
    driver.qtbot.waitUntil(dialog.isActiveWindow)


def get_column(view, heading):
    model, column = view.model(), view.table.headings.index(heading)
    return [model.index(row, column).data() for row in range(model.rowCount())]


def click_cell(driver, view, row, column=0):
    driver.click(view.viewport(), view.visualRect(view.model().index(row, column)).center())


def get_found_ids(driver):
    """Return the ids of all the records of the main window's search."""
    with driver.controllers.catalogue.info.reference.open() as catalogue:
        return {
            stored.record.id for stored in catalogue.records(driver.controllers.search.state.create_request())
        }


def save_file(driver, button_text, path):
    driver.click_button(button_text)
    driver.answer_prompt(path)
    return path


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def read_pdf_text(path):
    with pypdfium2.PdfDocument(path) as document:
        return " ".join(word for page in document for word in page.get_textpage().get_text_range().split())


def test_duplicates_are_compared_opened_and_dismissed_for_good(driver):
    dialog = open_tool(driver, "Duplicates…")
    assert (get_column(dialog.table_view, "Id"), get_column(dialog.table_view, "Other id")) == (
        ["walden1"],
        ["walden2"],
    )
    comparison = dialog.comparison.toPlainText()
    assert "Location differs" in comparison and "Author differs" not in comparison
    driver.press_keys("Return", dialog.table_view)
    assert get_found_ids(driver) == {"walden1", "walden2"}
    for button_text, row_count in (("Not a duplicate", 0), ("Undo", 1), ("Not a duplicate", 0)):
        driver.click_button(button_text)
        assert dialog.table_view.model().rowCount() == row_count
    driver.click_button("Close")
    assert not open_tool(driver, "Duplicates…").table_view.table.rows


def test_a_quality_count_is_limited_to_the_results_opens_them_and_exports_ids(driver, tmp_path):
    driver.search("call:ML1..ML9999")
    dialog = open_tool(driver, "Record quality…")
    counts = dict(zip(*(get_column(dialog.table_view, name) for name in ("Problem", "Records")), strict=True))
    assert (counts["No subject"], counts["No call number"]) == ("1", "0")
    assert get_column(dialog.findings_view, "Title") == ["Folk songs"]
    driver.click_button("Show the records")
    assert get_found_ids(driver) == {"folk"}
    rows = read_csv(save_file(driver, "Export…", tmp_path / "quality.csv"))
    assert [(row["Problem"], row["Id"]) for row in rows] == [("No subject", "folk")]


def test_quality_opens_on_the_first_problem_that_has_records(launch, catalogue_of):
    driver = launch(catalogue_of([{"title": "Tides", "subject": "Oceans", "call_number": "GC301"}]).path)
    assert get_column(open_tool(driver, "Record quality…").findings_view, "Problem") == ["No date"]


def test_a_report_sorts_and_opens_the_records_of_a_cell_or_a_bar(driver):
    dialog = open_tool(driver, "Reports…")
    view = dialog.table_view
    driver.select_option(dialog.column_selector, "Status")
    assert get_column(view, "LC class")[:3] == ["ML", "PR", "PS"]
    click_cell(driver, view, 0, view.table.headings.index("lost"))
    assert get_found_ids(driver) == {"bebop"}
    activate_dialog(driver, dialog)
    driver.press_keys("End", view)
    driver.press_keys("Alt+Down", view)
    assert get_column(view, "All")[:2] == ["25", "5"] and get_column(view, "LC class")[-1] == "All"
    plot = dialog.chart.plot
    position = plot.mapFromScene(plot.getViewBox().mapViewToScene(QPointF(1, 1)))
    driver.click(plot.viewport(), position)
    assert get_found_ids(driver) == {"jazz", "blues", "swing", "bebop", "folk"}


def test_a_report_is_saved_as_a_workbook_and_as_a_pdf_with_its_chart(driver, tmp_path):
    dialog = open_tool(driver, "Reports…")
    driver.select_option(dialog.row_selector, "Location")
    driver.select_option(dialog.measure_selector, "Copies")
    copy_counts = dict(
        zip(*(get_column(dialog.table_view, name) for name in ("Location", "Copies")), strict=True)
    )
    assert copy_counts["Annex"] == str(SERIAL_COPY_COUNT + 1)
    assert zipfile.is_zipfile(save_file(driver, "Export…", tmp_path / "report.xlsx"))
    path = save_file(driver, "Export…", tmp_path / "report.pdf")
    assert read_pdf_text(path).count("<h1>R&D</h1>") == 2  # A bar's label, and a row's.


def test_acquisitions_follow_the_date_and_export_in_the_displayed_order(driver, tmp_path):
    dialog = open_tool(driver, "New acquisitions…")
    dialog.date_edit.setDate(QDate(2020, 1, 1))
    driver.wait_until_idle()
    assert get_column(dialog.table_view, "Title") == [MARKUP_TITLE, "Emma"]
    header = dialog.table_view.horizontalHeader()
    driver.click(header.viewport(), QPoint(20, 5))
    rows = read_csv(save_file(driver, "Export…", tmp_path / "new.csv"))
    assert [row["Id"] for row in rows] == ["emma2", "markup"]


def scan_barcode(driver, dialog, barcode):
    """Type `barcode` and Enter as a scanner does, wherever the focus is, and return the verdict."""
    for character in barcode:
        QTest.keyClick(dialog.focusWidget(), character)
    driver.press_keys("Return", dialog.focusWidget())
    return dialog.banner.verdict_label.text()


def test_an_inventory_signals_each_scan_resumes_and_reports(driver, launch, catalogue, monkeypatch):
    beeps = []
    monkeypatch.setattr(QApplication, "beep", lambda: beeps.append(None))
    dialog = open_tool(driver, "Inventory…")
    assert scan_barcode(driver, dialog, "30001") == "In order"
    ok_color_index = dialog.banner.color_index
    dialog.scans_view.setFocus()
    assert scan_barcode(driver, dialog, "99999") == "Unknown barcode"
    assert dialog.banner.color_index != ok_color_index
    driver.qtbot.waitUntil(lambda: len(beeps) == 1 + 3)
    driver.close_window()
    driver = launch(catalogue)
    dialog = open_tool(driver, "Inventory…")
    assert get_column(dialog.scans_view, "Barcode") == ["99999", "30001"]
    verdicts = [scan_barcode(driver, dialog, barcode) for barcode in ("30004", "30005", "30002", "30003")]
    assert verdicts[:3] == ["Unexpected status", "In order", "Misshelved"]
    driver.click_button("Undo the last scan")
    driver.click_button("Find the problems")
    assert set(
        zip(*(get_column(dialog.table_view, name) for name in ("Problem", "Barcode")), strict=True)
    ) == {
        ("Missing", "30003"),
        ("Misshelved", "30002"),
        ("Unknown barcode", "99999"),
        ("Unexpected status", "30004"),
    }


def test_an_inventory_takes_a_file_refuses_a_bad_one_and_can_be_cleared(driver, tmp_path):
    (good := tmp_path / "scans.txt").write_text("30001\n30003\n")
    (bad := tmp_path / "scans.bin").write_bytes(bytes(range(256)))
    dialog = open_tool(driver, "Inventory…")
    save_file(driver, "Add a file…", bad)
    assert "scans.bin" in dialog.status_label.text() and not dialog.scans_view.table.rows
    save_file(driver, "Add a file…", good)
    assert get_column(dialog.table_view, "Barcode") == ["30002"]
    assert get_column(dialog.scans_view, "Barcode") == ["30003", "30001"]
    driver.click_button("Start a new inventory…")
    driver.click_button("Delete")
    assert not dialog.scans_view.table.rows and dialog.table_view.table is None


def test_pasted_isbns_and_citations_are_matched_against_the_whole_catalogue(driver):
    driver.search("emma")
    dialog = open_tool(driver, "Match a list or ISBNs…")
    dialog.text_edit.insertPlainText(
        "0-306-40615-2\n9780141439518\nJones, L. (1963). Blues people. Morrow.\n"
        "Board, T. (2000). Jazz minutes."
    )
    driver.press_keys("Ctrl+Return", dialog.text_edit)
    assert get_column(dialog.table_view, "Result") == ["Held", "Not held", "Held", "Not held"]
    driver.click_button("Copy those not held")
    assert QApplication.clipboard().text().splitlines()[0] == "9780141439518"
    save_file(driver, "List those held…", "Held")
    assert [record_id for _, record_id in driver.controllers.user_data.data.lists["Held"]] == [
        "jazz",
        "blues",
    ]
    driver.press_keys("Down", dialog.table_view)
    assert not dialog.open_button.isEnabled()
    driver.press_keys("Up", dialog.table_view)
    assert dialog.open_button.isEnabled()
    driver.press_keys("Return", dialog.table_view)
    assert get_found_ids(driver) == {"jazz"}


def test_a_file_is_matched(driver, tmp_path):
    (path := tmp_path / "donor.csv").write_text('Title,Author,Year\nThe swing era,"Schuller, Gunther",2005\n')
    dialog = open_tool(driver, "Match a list or ISBNs…")
    save_file(driver, "Match a file…", path)
    assert get_column(dialog.table_view, "Result") == ["Held in another edition"]


@pytest.mark.spawned_jobs
@pytest.mark.parametrize("button_text", ["Cancel", "Close"])
def test_a_running_tool_can_be_stopped(driver, block_jobs, button_text):
    dialog = open_tool(driver, "Match a list or ISBNs…")
    dialog.text_edit.insertPlainText("Blues people\n" * 20_000)
    block_jobs()
    driver.click_button("Match the text", jobs=False)
    driver.click_button(button_text, jobs=False)
    assert not any(job.is_running for job in driver.window.findChildren(ProcessJob))
    if button_text == "Cancel":
        assert dialog.status_label.text() == "Cancelled." and dialog.table_view.table is None


def test_a_tool_closes_when_the_view_changes(driver):
    driver.click_menu("View", "Staff view")
    open_tool(driver, "Inventory…")
    driver.activate_window()
    driver.click_menu("View", "Staff view")
    assert not driver.get_dialogs()


def test_the_pull_list_has_every_copy_by_location_with_its_status(driver, tmp_path, monkeypatch):
    driver.search("annals OR walden OR claims")
    dialog = open_tool(driver, "Pull list…")
    locations = get_column(dialog.table_view, "Location")
    assert locations == ["<h1>R&D</h1>", *["Annex"] * (SERIAL_COPY_COUNT + 1), "Main"]
    text = read_pdf_text(save_file(driver, "Export…", tmp_path / "pull.pdf"))
    assert all(str(40000 + number) in text for number in range(SERIAL_COPY_COUNT))
    assert "Lost" in text and "Checked out" in text and "<b>Bold</b>" in text
    monkeypatch.setattr(tool_dialog, "MAX_PRINTED_ROWS", 10)
    driver.click_button("Print…")
    assert "At most 10 rows print directly, and this has 17" in dialog.status_label.text()


@pytest.fixture
def reading_list(catalogue):
    """Store the list "Reading", whose second record is for staff only."""
    with collection.edit_notebook(catalogue) as notebook:
        notebook.add_records("Reading", [("local", name) for name in ("jazz", "secret", "blues", "markup")])


def test_a_list_is_reordered_annotated_and_renamed(reading_list, driver, catalogue):
    dialog = open_tool(driver, "Edit a list", "Reading")
    assert "1 more" in dialog.status_label.text()
    driver.press_keys("Ctrl+Down", dialog.table_view)
    assert get_column(dialog.table_view, "Title") == ["Blues people", "Jazz styles", MARKUP_TITLE]
    driver.type_text(dialog.note_edit, "Read <i>first</i>")
    click_cell(driver, dialog.table_view, 2)
    driver.click_button("Move up")
    assert get_column(dialog.table_view, "Note") == ["", "", "Read <i>first</i>"]
    save_file(driver, "Rename…", "Week 1")
    driver.type_text(dialog.note_edit, "Saved on closing")
    driver.press_keys("Esc", dialog.note_edit)
    notebook = collection.read_notebook(catalogue)
    assert [record_id for _, record_id in notebook.lists["Week 1"]] == ["secret", "blues", "markup", "jazz"]
    assert set(notebook.get_notes("Week 1").values()) == {"Read <i>first</i>", "Saved on closing"}
    assert ("Week 1", "4") in get_cells(driver.window.saved.tree)


def test_the_results_follow_a_list_s_order_and_show_its_notes(reading_list, driver):
    driver.press_keys("Ctrl+3")
    driver.click_row(driver.window.saved.tree, "Reading")
    assert driver.get_result_ids() == ["jazz", "blues", "markup"]
    assert driver.window.results.sort.currentText() == "List order"
    dialog = open_tool(driver, "Edit a list", "Reading")
    driver.press_keys("Ctrl+Down", dialog.table_view)
    driver.type_text(dialog.note_edit, "Read <i>first</i>")
    driver.press_keys("Esc", dialog.note_edit)
    assert driver.get_result_ids() == ["blues", "jazz", "markup"]
    assert driver.window.results.model.get_row(1).context.text == "Note: Read <i>first</i>"


def test_a_list_becomes_a_bibliography_in_its_order_with_notes(
    reading_list, driver, catalogue, tmp_path, monkeypatch
):
    with collection.edit_notebook(catalogue) as notebook:
        notebook.set_note("Reading", ("local", "blues"), "Chapter <b>2</b>")
    driver.press_keys("Ctrl+3")
    driver.click_row(driver.window.saved.tree, "Reading")
    dialog = open_tool(driver, "Bibliography…")
    expected = "Jones, L. (1963). Blues people.\nCall number: ML3521 .J6\nChapter <b>2</b>"
    assert expected in dialog.preview.toPlainText()
    driver.click_button("Copy")
    assert "italic" in QApplication.clipboard().mimeData().html()
    paragraphs = docx.Document(save_file(driver, "Save…", tmp_path / "list.docx")).paragraphs
    assert len(paragraphs) == 4 and paragraphs[2].text == expected
    driver.click_button("Another style…")
    driver.answer_prompt("nature")
    assert "Jones, L. Blues People. (1963)." in read_pdf_text(
        save_file(driver, "Save…", tmp_path / "list.pdf")
    )

    def accept_print_dialog(print_dialog):
        print_dialog.printer().setOutputFileName(str(tmp_path / "printed.pdf"))
        return True

    monkeypatch.setattr(QPrintDialog, "exec", accept_print_dialog)
    driver.click_button("Print…")
    if os.name == "nt" and not QPrinterInfo.availablePrinterNames():
        assert "No printer" in dialog.status_label.text()
        pytest.skip("Windows prints nothing without a printer, and Wine has none")
    QThreadPool.globalInstance().waitForDone()
    assert "ML3521 .J6" in read_pdf_text(tmp_path / "printed.pdf")


def test_a_bibliography_of_results_is_in_order_of_author(driver):
    driver.search("subject:jazz")
    lines = open_tool(driver, "Bibliography…").preview.toPlainText().splitlines()
    assert [line.partition(",")[0] for line in lines[1::2]] == ["DeVeaux", "Gridley", "Schuller"]


def test_each_menu_has_its_own_mnemonic(driver):
    mnemonics = [action.text().partition("&")[2][0].lower() for action in driver.window.menuBar().actions()]
    assert len(set(mnemonics)) == len(mnemonics)


def test_a_marc_search_offers_cancel_while_it_runs(driver):
    driver.search("marc.650a:bees")
    button = driver.window.status_bar.cancel_scan_button
    assert not button.isVisible()
    driver.controllers.catalogue.worker.scan_progressed.emit(0.5)
    driver.wait_until_idle()
    driver.click(button)
    assert not button.isVisible() and driver.controllers.search.state.text == ""
