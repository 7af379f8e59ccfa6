"""From the sample to one's own catalogue, updated and published every night."""

from PySide6.QtWidgets import QLabel

import pressmark
from pressmark import admin
from pressmark_desktop.models.library_systems import read_library_systems
from tests.desktop.accessibility import find_unnamed_widgets
from tests.desktop.driver import get_cells
from tests.harvest.conftest import provider, read_titles, scheduler
from tests.harvest.messages import Response, create_marc

__all__ = ["provider", "scheduler"]


def get_named_dialog(driver):
    """Return the current dialog, in which every control must have an accessible name."""
    dialog = driver.get_dialog()
    assert not find_unnamed_widgets(dialog)
    return dialog


def test_the_guide_covers_each_system():
    systems = read_library_systems()
    assert systems.keys() >= {"koha", "evergreen", "folio", "sierra", "alma", "sirsi", "spreadsheet"}
    assert all(
        system.export and bool(system.harvest) == bool(system.url_example) for system in systems.values()
    )


def test_a_library_system_is_connected_scheduled_published_and_turned_off(launch, provider, scheduler):
    provider.put_record(create_marc("1", "Kelp", ("942", {"n": "1"})), ["coast"])
    provider.put_record(create_marc("2", "Tides", ("541", {"a": "Gift of E. Lind"})), ["coast"])
    driver = launch()
    driver.click_button("Use my own catalogue…", driver.window.results.welcome)
    get_named_dialog(driver)
    driver.click_button("Connect…")
    dialog = driver.get_dialog()
    driver.type_text(dialog.url, provider.url)
    assert not provider.requests
    provider.intercept = lambda arguments, response: Response(b"", 403)
    driver.click_button("Connect")
    assert "refused access" in dialog.problem.label.text()
    provider.intercept = lambda arguments, response: None
    driver.click_button("Connect")
    driver.select_option(get_named_dialog(driver).sets, "Coast")
    driver.click_button("Preview…")
    panel = get_named_dialog(driver).visibility
    assert panel.isVisible() and get_cells(panel.public_table) == [("Title", "2", "Tides")]
    # The public view quotes nothing that is hidden.
    assert get_cells(panel.staff_table) == [("Whole records", "1", ""), ("MARC 541", "1", "")]
    driver.click_button("Import")
    assert driver.get_dialog().counts["Added"] == 7
    provider.delete_record("3")
    driver.click_button("Keep this up to date every night…")
    get_named_dialog(driver)
    assert not scheduler.commands
    driver.click_button("Turn on and update now")
    catalogue = driver.controllers.catalogue.info.path
    assert catalogue.name == "Estuary Library" and "/Create" in scheduler.commands[-1]
    assert read_titles(catalogue.with_name("Estuary Library (public)")).keys() == set("25678")
    driver.click_menu("Catalogue", "Keep this up to date every night…")
    assert "Up to date" in driver.get_dialog().status.text()
    driver.click_button("Disconnect…")
    driver.click_button("Disconnect")
    driver.click_button("Turn off")
    assert "/Delete" in scheduler.commands[-1]
    assert (admin.find_schedule(catalogue), admin.list_connections(catalogue)) == (None, [])


def test_a_spreadsheet_is_scheduled_after_the_scheduler_has_refused_once(launch, scheduler, tmp_path):
    (path := tmp_path / "gifts.csv").write_text("Title,Given by\nKelp,Eva Lind\n", encoding="utf-8")
    driver = launch()
    driver.click_menu("File", "Use my own catalogue…")
    guide = driver.get_dialog()
    for _ in range(6):
        driver.press_keys("Down", guide.system_list)
    assert any("each column" in label.text() for label in guide.findChildren(QLabel))
    assert "Connect…" not in driver.get_buttons(guide)
    driver.click_button("Choose the file…")
    driver.answer_prompt(path)
    assert get_cells(driver.get_dialog().visibility.staff_table) == [("Given by", "1", "")]
    driver.click_button("Show examples in the staff view")
    assert get_cells(driver.get_dialog().visibility.staff_table) == [("Given by", "1", "Eva Lind")]
    driver.click_button("Import")
    driver.click_button("Keep this up to date every night…")
    scheduler.error = b"Access is denied."
    driver.click_button("Turn on and update now")
    assert "Access is denied" in driver.get_dialog().problem.label.text()
    scheduler.error = None
    driver.click(driver.get_dialog().publishes)
    driver.click_button("Turn on and update now")
    schedule = admin.find_schedule(catalogue := driver.controllers.catalogue.info.path)
    assert (schedule.path, schedule.replace, schedule.publish_to) == (str(path), True, "")
    assert pressmark.update_status(catalogue).state == "ok"
