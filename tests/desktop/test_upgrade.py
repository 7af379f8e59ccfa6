"""Opening a catalogue in an older stored format."""

import shutil

import pytest

from pressmark.catalogue import needs_upgrade
from pressmark.store.write_lock import hold_write_lock
from tests.ingest.test_upgrade import ARCHIVE, PUBLIC_IDS


@pytest.fixture
def old_catalogue(tmp_path):
    shutil.unpack_archive(ARCHIVE, tmp_path / "old")
    return tmp_path / "old" / "library"


def test_old_catalogue_is_upgraded_and_then_opens(launch, old_catalogue):
    driver = launch(old_catalogue)
    assert driver.get_count_text() and not needs_upgrade(old_catalogue)
    assert {
        record.id for row in driver.controllers.search.result.rows for record in row.records
    } == PUBLIC_IDS


def test_window_searches_during_an_upgrade_and_cancel_changes_nothing(driver, catalogue, old_catalogue):
    with hold_write_lock(old_catalogue):  # The job waits for it, so it cannot finish before the click.
        driver.controllers.catalogue.open(old_catalogue)
        driver.wait_until_idle(jobs=False)
        driver.controllers.search.search_text("rivers north")
        driver.wait_until_idle(jobs=False)
        assert driver.get_result_ids()[0] == "rivers"
        driver.click_button("Cancel", driver.window.status_bar, jobs=False)
    driver.wait_until_idle()
    assert "cancelled" in driver.get_dialog().text() and needs_upgrade(old_catalogue)
    assert driver.controllers.catalogue.info.path == catalogue.resolve()
