"""Facet filters and the year histogram."""

from hypothesis import given
from hypothesis import strategies as st
from PySide6.QtCore import QPoint

from pressmark_desktop.views.facets.year_filter import build_year_bins
from tests.desktop.driver import get_cells


def get_language_list(driver):
    """Return the table of the language facet."""
    return driver.window.facets.lists["language"].tree


def test_selecting_a_language_keeps_the_other_counts_visible(driver):
    driver.search("soil")
    driver.click_row(get_language_list(driver), "French")
    assert driver.get_result_ids() == ["french"]
    assert sorted(get_cells(get_language_list(driver))) == [
        ("English", "2"),
        ("French", "1"),
        ("German", "1"),
    ]
    driver.click_row(get_language_list(driver), "German")
    assert set(driver.get_result_ids()) == {"french", "german"}
    driver.click_button("Language: French", driver.window.summary)
    assert driver.get_result_ids() == ["german"]


def test_a_value_is_excluded_from_the_keyboard(driver):
    driver.search("soil")
    driver.press_keys("Home", get_language_list(driver))
    driver.press_keys("-", get_language_list(driver))
    assert set(driver.get_result_ids()) == {"french", "german"}
    assert get_cells(get_language_list(driver))[0] == ("not English", "2")
    driver.press_keys("Space", get_language_list(driver))
    assert driver.get_count_text() == "4 records"


def test_collapsed_facet_is_counted_when_expanded(driver):
    driver.search("marsh")
    assert "author" not in driver.controllers.search.result.facets
    driver.press_keys("Space", driver.window.facets.sections["author"].button)
    assert get_cells(driver.window.facets.lists["author"].tree) == [("Marsh, Ada", "2")]


def test_years_are_typed_or_dragged(driver):
    driver.search("soil")
    years = driver.window.facets.years
    driver.type_text(years.first_edit, "1990")
    driver.press_keys("Return", years.first_edit)
    assert set(driver.get_result_ids()) == {"subject", "german"}
    driver.click_button("From 1990", driver.window.summary)
    assert years.first_edit.text() == ""
    assert max(years.histogram.plot.bars.opts["y1"]) == 1
    driver.drag(years.histogram, QPoint(1, 10), QPoint(years.histogram.width() // 2, 10))
    assert (years.first_edit.text(), driver.get_result_ids()) == ("1887", ["french"])
    assert (
        driver.window.controllers.user_data.history[-1].search.year_range
        == driver.controllers.search.state.year_range
    )


def test_chips_are_removed_one_after_another_from_the_keyboard(driver):
    driver.search("soil")
    for language in ("French", "German"):
        driver.click_row(get_language_list(driver), language)
    driver.press_keys("Return", driver.get_buttons(driver.window.summary)["Language: French"])
    driver.press_keys("Return")
    assert driver.get_count_text() == "4 records"


def test_lower_bound_counts_have_a_plus_sign(driver, monkeypatch):
    monkeypatch.setattr("pressmark.catalogue.pages._are_counts_lower_bounds", lambda _: True)
    driver.search("soil")
    assert get_cells(get_language_list(driver))[0] == ("English", "2+")


def test_a_filter_that_leaves_nothing_can_still_be_removed(driver):
    driver.click_row(get_language_list(driver), "French")
    driver.search("pamphlet")
    assert ("French", "0") in get_cells(get_language_list(driver))
    (suggestion,) = driver.get_buttons(driver.window.results.suggestions).values()
    driver.click(suggestion)
    assert driver.get_count_text() == "600 records"


def count_by_decade(years):
    """Return the counts of `years` summed by decade."""
    return {
        decade: sum(count for year, count in years.items() if year // 10 * 10 == decade)
        for decade in {year // 10 * 10 for year in years}
    }


def test_early_outliers_merge_into_the_first_bin():
    years = {1500: 1, 1991: 60, 2012: 40}
    assert [year_bin[:3] for year_bin in build_year_bins(years, count_by_decade(years))] == [
        (1500, 1999, 61),
        (2000, 2009, 0),
        (2010, 2012, 40),
    ]


def test_serial_counts_once_per_decade(launch, catalogue_of):
    records = [
        {"id": "serial", "title": "Annual", "year": "1900-1959"},
        {"id": "book", "title": "Once", "year": 1925},
    ]
    driver = launch(catalogue_of(records).path)
    assert [year_bin.record_count for year_bin in driver.window.facets.years.histogram.bins] == [
        1,
        1,
        2,
        1,
        1,
        1,
    ]


def test_unused_facet_is_hidden(driver):
    sections = driver.window.facets.sections
    assert (sections["collection"].isVisible(), sections["location"].isVisible()) == (True, False)


@given(st.dictionaries(st.integers(0, 2100), st.integers(1, 10_000), min_size=1))
def test_each_bin_counts_exactly_its_years(counts):
    bins = build_year_bins(counts, count_by_decade(counts))
    assert len(bins) <= 40
    assert sum(year_bin.record_count for year_bin in bins) == sum(counts.values())
    for year_bin in bins:
        assert year_bin.record_count == sum(
            count for year, count in counts.items() if year_bin.first <= year <= year_bin.last
        )


def test_on_a_short_screen_the_weights_take_no_height_from_the_filters(launch, catalogue, monkeypatch):
    monkeypatch.setattr("pressmark_desktop.main_window._MAX_SHORT_SCREEN_HEIGHT", 10_000)
    driver = launch(catalogue)
    window = driver.window
    window.resize(910, 480)
    driver.wait_until_idle()
    facets_height = window.facets.height()
    driver.press_keys("Ctrl+4")
    driver.qtbot.waitUntil(lambda: not window.weights.fields["title"].slider.visibleRegion().isEmpty())
    assert window.facets.height() == facets_height


def test_row_starts_with_the_call_number_so_that_it_is_elided_last(launch, catalogue_of):
    record = {
        "id": "a",
        "title": "Kelp",
        "year": 1990,
        "location": "Marine station",
        "call_number": "QK569 .L2",
    }
    driver = launch(catalogue_of([record]).path)
    assert driver.controllers.search.result.rows[0].holdings == "QK569 .L2 · Marine station"
