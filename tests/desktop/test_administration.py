"""Versions, access rules, backups, publishing and repair."""

import os

from msgspec.structs import replace

import pressmark
from pressmark.store import manifest
from tests.desktop.driver import get_cells


def test_rollback_restores_a_deleted_record(driver, catalogue):
    driver.search("north")
    driver.click_menu("Record", "Delete from the catalogue…")
    driver.click_button("Delete")
    driver.qtbot.waitUntil(lambda: driver.get_count_text() == "0 records")

    def choose_first_version(text):
        driver.click_menu("Catalogue", "Versions…")
        driver.click_row(driver.get_dialog().tree, text)

    choose_first_version("1")
    driver.click_button("Pin")
    driver.click_button("Search this version")
    assert driver.get_result_ids() == ["rivers"] and driver.window.banners.old_version.isVisible()
    driver.click_button("Return to the current version", driver.window.banners)
    assert not driver.get_result_ids()
    choose_first_version("1 · pinned")
    driver.click_button("Go back to it…")
    driver.click_button("Go back")
    assert driver.get_result_ids() == ["rivers"] and not driver.window.banners.old_version.isVisible()
    driver.click_menu("Catalogue", "Audit log…")
    assert [row[2] for row in get_cells(driver.get_dialog().tree)] == [
        "Rollback",
        "Pin",
        "Deletion",
        "Import",
    ]


def test_an_access_rule_is_counted_and_then_hides_its_records(driver):
    driver.search("claims")
    driver.click_menu("Catalogue", "Access rules…")
    driver.select_option(driver.get_dialog().field, "Collection")
    driver.type_text(driver.get_dialog().value, "*r&d*")
    driver.click_button("Apply…")
    assert "hide 1 record" in driver.get_dialog().text()
    driver.click_button("Apply")
    driver.qtbot.waitUntil(lambda: driver.get_count_text() == "0 records")


def test_a_backup_is_restored_with_its_saved_searches(driver, tmp_path):
    driver.search("soil")
    driver.press_keys("Ctrl+S")
    driver.answer_prompt("Soil")
    driver.click_menu("Catalogue", "Back up…")
    driver.answer_prompt(tmp_path / "kept.zip")
    (directory := tmp_path / "restored").mkdir()
    driver.click_menu("Catalogue", "Restore a backup…")
    driver.answer_prompt(tmp_path / "kept.zip")
    driver.answer_prompt(directory)
    assert (
        driver.controllers.catalogue.info.name,
        list(driver.window.controllers.user_data.data.searches),
    ) == ("restored", ["Soil"])


def test_restoring_over_a_catalogue_asks_first_and_keeps_it(driver, catalogue, catalogue_of, tmp_path):
    with catalogue_of([{"id": "1", "title": "Kelp"}]) as other:
        directory = other.path
    driver.click_menu("Catalogue", "Restore a backup…")
    driver.answer_prompt(pressmark.backup(catalogue, tmp_path / "kept.zip"))
    driver.answer_prompt(directory)
    assert "has a catalogue" in driver.get_dialog().text()
    driver.click_button("Restore")
    assert (driver.controllers.catalogue.info.path, driver.get_count_text()) == (directory, "607 records")
    [renamed] = tmp_path.glob("* before restore *")
    with pressmark.open(renamed) as previous:
        assert len(previous) == 1


def test_logging_in_to_a_cluster_stores_the_credentials_and_opens_it(driver, monkeypatch):
    calls, url = [], "https://127.0.0.1:9200/union"
    monkeypatch.setattr(pressmark, "log_in", lambda *arguments: calls.append(arguments))
    monkeypatch.setattr(driver.controllers.catalogue, "open", calls.append)
    driver.click_menu("File", "Log in to a cluster…")
    dialog = driver.get_dialog()
    for line_edit, text in ((dialog.url, url), (dialog.user, "ann"), (dialog.password, " sesame")):
        driver.type_text(line_edit, text)
    assert "sesame" not in dialog.password.displayText()
    driver.click_button("Log in")
    assert calls == [(url, "ann", " sesame"), pressmark.locate(url)]


def test_the_published_copy_lacks_the_hidden_record(driver, tmp_path):
    (directory := tmp_path / "hall").mkdir()
    driver.click_menu("Catalogue", "Publish a public copy…")
    driver.answer_prompt(directory)
    assert driver.window.status_bar.message_label.text().startswith("Published 607 records")
    assert len(pressmark.open(directory, view="staff")) == 607


def test_a_catalogue_that_will_not_open_is_rebuilt_on_request(launch, catalogue):
    (catalogue / "catalogue.json").write_text("{")
    driver = launch(catalogue)
    assert "damaged" in driver.get_dialog().text()
    driver.click_button("Rebuild")
    assert driver.get_count_text() == "607 records"
    driver.click_menu("Catalogue", "Check for damage")
    assert driver.get_dialog().text() == "The catalogue is sound."


def test_a_catalogue_from_another_release_is_rebuilt_without_a_terminal(launch, catalogue):
    older = replace(manifest.read_manifest(catalogue), index_version=0)
    (catalogue / manifest.CURRENT).write_bytes(manifest.encode_manifest(older))
    driver = launch(catalogue)
    assert "Another version" in driver.get_dialog().text()
    driver.click_button("Rebuild")
    assert driver.get_count_text() == "607 records"


def test_failed_update_shows_a_banner_with_its_cause_for_staff_only(driver, catalogue, tmp_path):
    pressmark.update_from_folder(catalogue, tmp_path / "unplugged")
    banner = driver.window.banners.warning
    driver.qtbot.waitUntil(banner.isVisible)
    assert "failed" in banner.label.text() and "unplugged" not in banner.label.text()
    driver.click_menu("View", "Staff view")
    driver.qtbot.waitUntil(lambda: "unplugged" in banner.label.text())


def test_deleting_by_ids_counts_before_confirming(driver):
    driver.click_menu("Catalogue", "Delete records by id…")
    driver.get_dialog().ids.setPlainText("french\n german \n\nunknown")
    driver.click_button("Count them…")
    assert all(text in driver.get_dialog().text() for text in ("Not found: 1.", "Delete 2 records?"))
    driver.click_button("Delete")
    driver.qtbot.waitUntil(lambda: driver.get_count_text() == "605 records")


def test_drop_directory_update_reaches_a_replica(driver, catalogue, tmp_path):
    pressmark.publish(catalogue, tmp_path / "hall")
    pressmark.refresh(tmp_path / "hall", tmp_path / "desk")
    (tmp_path / "drop").mkdir()
    (file := tmp_path / "drop" / "night.jsonl").write_text('{"id": "new", "title": "Kelp"}')
    os.utime(file, (0, 0))  # A file that may still be growing would wait.
    driver.click_menu("Catalogue", "Update from a drop folder…")
    driver.answer_prompt(file.parent)
    driver.click_button("Update")
    driver.qtbot.waitUntil(lambda: driver.get_count_text() == "608 records")

    pressmark.publish(catalogue, tmp_path / "hall")
    driver.drop_files(tmp_path / "desk")
    assert driver.get_count_text() == "607 records"
    driver.click_menu("Catalogue", "Refresh from a public copy…")
    driver.answer_prompt(tmp_path / "hall")
    driver.qtbot.waitUntil(lambda: driver.get_count_text() == "608 records")
