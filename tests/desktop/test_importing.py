"""The import preview, progress and report."""

import json
import os
from itertools import product

import pytest
from PySide6.QtWidgets import QComboBox, QLabel, QPlainTextEdit, QTableView, QTreeView

import pressmark
from pressmark_desktop.views.status.status_bar import JobProgress
from tests.desktop.driver import get_cells


def write_lines(path, records):
    """Write `records` (text, or dictionaries as JSON) to `path`, one per line, and return `path`."""
    path.write_text(
        "\n".join(record if isinstance(record, str) else json.dumps(record) for record in records),
        encoding="utf-8",
    )
    return path


def write_large_file(directory):
    """Write 60,000 records in `directory` and return the file."""
    return write_lines(
        directory / "many.jsonl",
        ({"id": f"m{number}", "title": f"Kelp {number}"} for number in range(60_000)),
    )


def test_a_spreadsheet_dropped_on_the_sample_becomes_a_new_catalogue_with_the_chosen_columns(
    launch, tmp_path
):
    driver = launch()
    size = driver.controllers.catalogue.info.record_count
    driver.drop_files(write_lines(tmp_path / "gifts.csv", ["Title,Who", 'Kelp forests,"Lind, Eva"']))
    dialog = driver.get_dialog()
    assert get_cells(dialog.records) == [("Kelp forests", "", "", "")]
    driver.select_option(dialog.columns.findChildren(QComboBox)[1], "Author")
    assert get_cells(dialog.records) == [("Kelp forests", "Lind, Eva", "", "")]
    driver.click_button("Import")
    assert driver.get_dialog().counts["Added"] == 1
    driver.click_button("Close")
    driver.search("author:lind")
    assert (driver.controllers.catalogue.info.name, driver.get_count_text()) == ("gifts", "1 record")
    assert len(pressmark.open(pressmark.sample_catalogue())) == size


def test_the_report_opens_a_rejected_record_and_leads_to_the_hidden_ones(driver, tmp_path):
    records = [
        {"id": "a", "title": "Kelp"},
        '{"id": "b", "title": "Cut o',
        {"id": "c", "title": "Kelp survey", "access": "staff"},
    ]
    driver.click_menu("File", "Import…")
    driver.answer_prompt(write_lines(tmp_path / "update.jsonl", records))
    driver.click_button("Import")
    report = driver.get_dialog()
    assert [report.counts[name] for name in ("Read", "Added", "Rejected")] == [3, 2, 1]
    assert "Cut o" not in report.problems.excerpt.toPlainText()
    driver.click_button("Open the staff view")
    report = driver.get_dialog()
    assert (
        "line 2" in get_cells(report.problems.tree)[0][2] and "Cut o" in report.problems.excerpt.toPlainText()
    )
    driver.click_button("Close")
    driver.search("kelp")
    assert driver.get_result_ids() == ["a", "c"]


def test_search_works_during_an_import_and_cancel_changes_nothing(driver, catalogue, tmp_path, block_jobs):
    driver.drop_files(write_large_file(tmp_path))
    block_jobs()
    driver.click_button("Import", jobs=False)
    progress = driver.window.status_bar.findChild(JobProgress)
    driver.click(driver.window.facets.sections["author"].button, jobs=False)
    assert "author" in driver.controllers.search.result.facets
    driver.click(progress.cancel_button)
    assert "Cancelled" in driver.window.status_bar.message_label.text() and not driver.get_dialogs()
    assert len(pressmark.open(catalogue)) == 607


def test_rejected_replacement_reopens_the_preview_and_a_dry_run_counts_it(driver, catalogue, tmp_path):
    driver.drop_files(write_lines(tmp_path / "short.jsonl", [{"id": "a", "title": "Kelp"}]))
    dialog = driver.get_dialog()
    driver.click(dialog.more_section.button)
    driver.press_keys("Space", dialog.options.replace)
    driver.click_button("Import")
    assert dialog.isVisible() and "would delete" in dialog.problem.text()
    driver.click_button("Dry run")
    assert driver.get_dialog().counts["Deleted"] == 608
    assert len(pressmark.open(catalogue)) == 607


def test_a_file_that_is_no_catalogue_export_is_named_in_the_preview(driver, tmp_path):
    (picture := tmp_path / "cover.png").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(200))
    driver.drop_files(picture)
    assert "cover.png" in driver.get_dialog().problem.text()


def test_a_dropped_catalogue_is_opened_and_not_imported(launch, catalogue):
    driver = launch()
    driver.drop_files(catalogue)
    assert (driver.get_count_text(), driver.get_dialogs()) == ("607 records", [])


@pytest.mark.spawned_jobs
def test_closing_during_an_import_asks_first_and_changes_nothing(driver, catalogue, tmp_path, block_jobs):
    driver.drop_files(write_large_file(tmp_path))
    block_jobs()
    driver.click_button("Import", jobs=False)
    assert not driver.window.close()
    driver.click_button("Stop and quit", jobs=False)
    assert not driver.window.isVisible()
    assert len(pressmark.open(catalogue)) == 607 and not pressmark.check(catalogue)


def test_chosen_columns_are_saved_for_the_next_import(driver, tmp_path):
    file = write_lines(tmp_path / "gifts.csv", ["Title,Who", 'Kelp forests,"Lind, Eva"'])
    driver.drop_files(file)
    driver.select_option(driver.get_dialog().columns.findChildren(QComboBox)[1], "Author")
    driver.click(driver.get_dialog().more_section.button)
    driver.click_button("Save these columns…")
    driver.answer_prompt(tmp_path / "ours.toml")
    driver.click_button("Cancel")
    driver.drop_files(file)
    driver.click(driver.get_dialog().more_section.button)
    driver.click_button("Use saved columns…")
    driver.answer_prompt(tmp_path / "ours.toml")
    assert get_cells(driver.get_dialog().records) == [("Kelp forests", "Lind, Eva", "", "")]


def test_an_imported_vocabulary_widens_the_search(driver, tmp_path):
    driver.click_menu("File", "Import a vocabulary…")
    driver.answer_prompt(write_lines(tmp_path / "synonyms.txt", ["streams => rivers"]))
    driver.click_button("Import")
    driver.click_button("Close")
    driver.search("streams")
    assert set(driver.get_result_ids()) == {"rivers", "german"}


def test_each_of_several_files_can_be_previewed(launch, tmp_path):
    driver = launch()
    driver.drop_files(
        *(
            write_lines(tmp_path / f"{word}.jsonl", [{"id": word, "title": word}])
            for word in ("Kelp", "Coral")
        )
    )
    dialog = driver.get_dialog()
    assert (dialog.heading.text(), dialog.destination.directory.get_path().name) == ("2 files", tmp_path.name)
    driver.select_option(dialog.file_selector, "Coral.jsonl")
    assert get_cells(dialog.records) == [("Coral", "", "", "")]


def test_enter_presses_the_button_that_has_the_focus(driver, catalogue, tmp_path):
    driver.drop_files(write_lines(tmp_path / "kelp.jsonl", [{"id": "a", "title": "Kelp"}]))
    driver.press_keys("Return", driver.get_buttons(driver.get_dialog())["Cancel"])
    assert not driver.get_dialogs() and len(pressmark.open(catalogue)) == 607


def get_table_rows(table):
    """Return the cells of each row of the table view `table`."""
    model = table.model()
    return [
        tuple(model.index(row, column).data() for column in range(model.columnCount()))
        for row in range(model.rowCount())
    ]


def get_titles(catalogue, query):
    """Return the titles that match `query` in the staff view of `catalogue`."""
    with pressmark.open(catalogue, view="staff") as opened:
        return {hit.record.title for hit in opened.search(query).hits}


@pytest.mark.parametrize(
    ("decision", "expected_titles"),
    [
        ("Keep both", {"Rivers of the north", "Kelp forests"}),
        ("Replace those in the catalogue", {"Kelp forests"}),
    ],
)
def test_preview_shows_conflicts_and_applies_the_decision(
    driver, catalogue, tmp_path, decision, expected_titles
):
    record = {"id": "rivers", "title": "Kelp forests", "author": "Lind, Eva"}
    driver.drop_files(write_lines(tmp_path / "other.jsonl", [record]))
    dialog = driver.get_dialog()
    driver.click(dialog.more_section.button)
    # It allows a mass change, and must not decide a conflict.
    driver.press_keys("Space", dialog.options.force)
    driver.click_button("Import")
    assert "1 record" in dialog.conflicts.message.text() and not get_table_rows(dialog.conflicts.table)
    driver.click_button("Show them in the staff view")
    assert get_table_rows(dialog.conflicts.table) == [
        ("rivers", "Rivers of the north · Marsh, Ada", "Kelp forests · Lind, Eva")
    ]
    assert dialog.conflicts.keep_both_radio.isChecked()
    assert get_titles(catalogue, "north OR kelp") == {"Rivers of the north"}
    driver.press_keys("Space", driver.get_buttons(dialog)[decision])
    driver.click_button("Import")
    assert get_titles(catalogue, "north OR kelp") == expected_titles


def test_preview_names_the_encoding_and_imports_with_the_selected_one(driver, catalogue, tmp_path):
    (file := tmp_path / "gifts.csv").write_bytes("Title\nCafé society\n".encode())
    driver.drop_files(file)
    dialog = driver.get_dialog()
    assert dialog.encoding.currentText() == "Automatic (utf-8)"
    driver.select_option(dialog.encoding, "Western, Windows (cp1252)")
    assert get_cells(dialog.records)[0][0] == "CafÃ© society"
    driver.click_button("Import")
    assert get_titles(catalogue, "society") == {"CafÃ© society"}


def test_preview_applies_the_stored_settings_until_they_are_reset(driver, catalogue, tmp_path):
    header = "Title,Who"
    pressmark.import_files(
        catalogue,
        write_lines(tmp_path / "first.csv", [header, 'Coral,"Ode, Kim"']),
        columns={"Who": "author"},
    )
    driver.drop_files(write_lines(tmp_path / "gifts.csv", [header, 'Kelp forests,"Lind, Eva"']))
    dialog = driver.get_dialog()
    assert dialog.stored_settings.isVisible()
    assert "“Who” as Author" in dialog.stored_settings.description.text()
    assert get_cells(dialog.records) == [("Kelp forests", "Lind, Eva", "", "")]
    driver.press_keys("Space", dialog.stored_settings.reset_box)
    assert get_cells(dialog.records) == [("Kelp forests", "", "", "")]


def test_report_groups_problems_by_cause(driver, tmp_path):
    invalid_lines = [
        {"id": f"k{number}", "title": f"Kelp {number}", "isbn": f"12{number}"} for number in range(30)
    ]
    driver.drop_files(write_lines(tmp_path / "kelp.jsonl", [*invalid_lines, '{"id": "b", "title": "Cut o']))
    driver.click_button("Import")
    assert [row[3] for row in get_cells(driver.get_dialog().problems.tree)] == ["1", "30"]
    driver.click_button("Open the staff view")
    problems = driver.get_dialog().problems
    assert [(row[0], row[3]) for row in get_cells(problems.tree)] == [("Rejected", "1"), ("Warning", "30")]
    (group := problems.tree.topLevelItem(1)).setExpanded(True)
    problems.tree.setCurrentItem(group.child(29))
    assert group.childCount() == 30 and "line 30" in problems.excerpt.toPlainText()


def get_dialog_text(dialog):
    """Return the text of every label, table cell and text box in `dialog`."""
    texts = [label.text() for label in dialog.findChildren(QLabel)]
    texts += [box.toPlainText() for box in dialog.findChildren(QPlainTextEdit)]
    for view in dialog.findChildren(QTreeView) + dialog.findChildren(QTableView):
        model = view.model()
        cells = product(range(model.rowCount()), range(model.columnCount()))
        texts += [str(model.index(row, column).data()) for row, column in cells]
    return "\n".join(texts)


@pytest.mark.parametrize(
    "lines",
    [
        ["id,title,access,isbn", "gift,Confidential bequest,staff,123", "kelp,Kelp,public,"],
        ["id,title,access,notes", 'secret,"Soil minutes, confidential",staff,Revised'],
        ["id,title,author", "secret,Kelp forests,Eva Lind"],
    ],
    ids=["added", "replaced", "conflict"],
)
def test_import_dialogs_name_no_hidden_record_in_the_public_view(driver, tmp_path, lines):
    driver.drop_files(write_lines(tmp_path / "update.csv", lines))
    assert "confidential" not in get_dialog_text(driver.get_dialog()).lower()
    driver.click_button("Dry run")
    assert "confidential" not in get_dialog_text(driver.get_dialog()).lower()
    driver.click_button("Close")
    driver.click_button("Import")
    assert "confidential" not in get_dialog_text(driver.get_dialog()).lower()
    driver.click_button("Open the staff view")
    assert "123" in get_dialog_text(driver.get_dialog()) or "confidential" in get_dialog_text(
        driver.get_dialog()
    )
    driver.click_button("Close")
    driver.select_option(driver.window.top_bar.view, "Public view")
    driver.click_menu("File", "Report of the last import…")
    assert "confidential" not in get_dialog_text(driver.get_dialog()).lower()


def test_report_names_records_in_the_public_view_if_none_is_hidden(launch, catalogue_of, tmp_path):
    driver = launch(catalogue_of([{"id": "a", "title": "Kelp"}]).path)
    driver.drop_files(write_lines(tmp_path / "update.jsonl", [{"id": "a", "title": "Kelp", "year": 1990}]))
    driver.click_button("Import")
    assert get_table_rows(driver.get_dialog().tabs.widget(0))[0][2] == "Kelp"


@pytest.mark.parametrize("unhide", [False, True])
def test_unattended_import_can_be_read_and_undone(driver, catalogue, tmp_path, unhide):
    update = [
        {"id": "new", "title": "Kelp"},
        {"id": "french", "title": "La terre", "notes": "Rebound."},
        {"id": "german", "title": "Boden", "access": "staff"},
    ]
    (tmp_path / "drop").mkdir()
    os.utime(write_lines(tmp_path / "drop" / "night.jsonl", update), (0, 0))
    pressmark.update_from_folder(catalogue, tmp_path / "drop")
    driver.click_menu("Catalogue", "Past imports…")
    driver.click_button("Open the staff view")
    history = driver.get_dialog()
    assert driver.window.banners.staff.isVisible() and get_cells(history.tree)[0][4].startswith("night.jsonl")
    driver.click_button("Read the report")
    tabs = driver.get_dialog().tabs
    ids_by_tab = {
        tabs.tabText(index): {row[0] for row in get_table_rows(tabs.widget(index))}
        for index in range(tabs.count())
    }
    assert ids_by_tab == {"Replaced (2)": {"french", "german"}, "Hidden (1)": {"german"}}
    driver.click_button("Close")
    driver.click_button("Undo…", history)
    assert "delete 1 record, restore 2 records" in driver.get_dialog().text()
    if unhide:
        driver.press_keys("Space", driver.get_dialog().checkBox())
    driver.click_button("Undo")
    assert not get_titles(catalogue, "kelp OR rebound") and get_titles(catalogue, "peasants") == {"La terre"}
    with pressmark.open(catalogue) as public_view:
        assert public_view.search("boden").total == unhide


def test_a_repeated_problem_leaves_room_for_the_others_in_the_preview(launch, tmp_path):
    rows = [f"Café society {number},9.7803{number}E+12" for number in range(5)]
    (path := tmp_path / "gifts.csv").write_text("\n".join(["Title,ISBN", *rows]), encoding="cp1252")
    (driver := launch()).drop_files(path)
    lines = driver.get_dialog().problem.text().splitlines()
    assert len(lines) == 2 and "encoding" in "".join(lines)
    assert any("rounded" in line and line.endswith("and 4 like it") for line in lines)
