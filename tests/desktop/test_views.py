"""The displayed view is always the view that is searched."""

import threading

import pytest


def assert_view_is_consistent(driver, expected_view):
    """Check that the selector, the banner, the metadata and the results all belong to `expected_view`."""
    window, is_staff = driver.window, expected_view == "staff"
    assert (window.top_bar.view.currentData(), driver.controllers.catalogue.info.view) == (expected_view,) * 2
    assert window.banners.staff.isVisible() == is_staff
    driver.search("confidential")
    assert driver.get_result_ids() == ["secret"] * is_staff


@pytest.mark.parametrize(("initial_view", "requested_view"), [("public", "staff"), ("staff", "public")])
def test_failed_open_during_a_view_switch_keeps_the_displayed_view(
    driver, tmp_path, initial_view, requested_view
):
    catalogue = driver.controllers.catalogue
    catalogue.reopen(initial_view)
    driver.wait_until_idle()
    catalogue.reopen(requested_view)
    # The event loop does not run, so the worker opens the other view but its result is not delivered.
    opened = threading.Event()
    catalogue.worker.submit("barrier", opened.set, lambda _: None, pytest.fail)
    assert opened.wait(60)
    catalogue.open(tmp_path / "nowhere")
    driver.wait_until_idle()
    driver.click_button("OK")
    assert_view_is_consistent(driver, initial_view)


def test_selector_names_the_staff_view_until_the_public_view_is_open(driver):
    catalogue, selector = driver.controllers.catalogue, driver.window.top_bar.view
    driver.select_option(selector, "Staff view")
    gate = threading.Event()
    catalogue.submit_write(lambda _: gate.wait(60), lambda _: None)
    selector.setCurrentIndex(selector.findData("public"))
    selector.activated.emit(selector.currentIndex())
    displayed_view = selector.currentData()
    gate.set()
    assert displayed_view == "staff"
    driver.wait_until_idle()
    assert_view_is_consistent(driver, "public")


def test_write_queued_during_a_switch_uses_the_view_that_was_displayed(driver):
    catalogue, results = driver.controllers.catalogue, []
    catalogue.reopen("staff")
    catalogue.submit_write(lambda opened: (opened.view, opened.search("confidential").total), results.append)
    driver.wait_until_idle()
    assert results == [("public", 0)]
    assert_view_is_consistent(driver, "staff")
