"""The kiosk's window."""

import shutil

import pytest
from PySide6.QtWidgets import QApplication, QComboBox, QLabel

from pressmark_desktop.application import open_kiosk
from pressmark_desktop.kiosk.cards import Card
from pressmark_desktop.kiosk.wording import format_location_name
from pressmark_desktop.widgets import theme
from tests.desktop.accessibility import find_unnamed_widgets
from tests.desktop.holdings import MARKUP_TITLE, create_holdings_catalogue


@pytest.fixture(scope="module")
def holdings(tmp_path_factory, private_home):
    return create_holdings_catalogue(tmp_path_factory.mktemp("kiosk"))


@pytest.fixture
def kiosk(launch, holdings):
    driver = launch(holdings, "Estuary Library", open_function=open_kiosk)
    driver.activate_window()
    return driver


def submit_search(kiosk, text):
    kiosk.type_text(kiosk.window.search_box, text)
    kiosk.press_keys("Return")


def get_page_text(kiosk):
    return "\n".join(label.text() for label in kiosk.window.page.widget().findChildren(QLabel))


def get_cards(kiosk):
    return {card.accessibleName(): card for card in kiosk.window.page.widget().findChildren(Card)}


def test_the_welcome_page_names_the_library_and_lists_public_arrivals_latest_first(kiosk):
    assert kiosk.window.name_label.text() == "Estuary Library"
    assert "New arrivals" in get_page_text(kiosk)
    assert list(get_cards(kiosk))[:2] == [MARKUP_TITLE, "Emma"]
    assert "Jazz minutes" not in get_page_text(kiosk)


def test_a_work_has_one_row_with_its_available_copy_and_no_codes(kiosk):
    submit_search(kiosk, "emma")
    assert (
        get_cards(kiosk)["Emma"]
        .accessibleDescription()
        .endswith("2 editions. 1 of 2 on the shelf · Huntington · Call number PR4034 .E5 2003")
    )
    assert get_page_text(kiosk).startswith("1 title found")
    kiosk.click(get_cards(kiosk)["Emma"])
    text = get_page_text(kiosk)
    assert "On loan · Main, Stacks · Call number PR4034 .E5" in text
    assert "HUNT-" not in text and "CHECKEDOUT" not in text and "3000" not in text


def test_typing_shows_results_as_one_step_of_the_history(kiosk):
    for text, title in (("wald", "Walden"), ("birth of beb", "The birth of bebop")):
        kiosk.type_text(kiosk.window.search_box, text)
        kiosk.qtbot.waitUntil(lambda title=title: list(get_cards(kiosk))[:1] == [title])
        assert (kiosk.window.search_box.text(), kiosk.window.search_box.selectedText()) == (text, "")
    kiosk.press_keys("Return")
    assert kiosk.window.controllers.history_depth == 1
    assert "Searching for “bebop” in place of “beb”" in get_page_text(kiosk)
    card = get_cards(kiosk)["The birth of bebop"]
    assert not any("Without" in label.text() for label in card.findChildren(QLabel))


def test_a_completion_is_chosen_by_keyboard_and_a_reset_hides_completions(kiosk):
    completions = kiosk.window.search_box.completions
    kiosk.type_text(kiosk.window.search_box, "auste")
    kiosk.qtbot.waitUntil(completions.isVisible)
    kiosk.press_keys("Down")
    kiosk.press_keys("Return")
    assert "Emma" in get_cards(kiosk) and kiosk.window.search_box.text().startswith("Austen")
    kiosk.type_text(kiosk.window.search_box, "auste")
    kiosk.qtbot.waitUntil(completions.isVisible)
    kiosk.window.reset()
    assert not completions.isVisible()


def test_the_kiosk_follows_a_change_to_dark_colors(kiosk):
    label = kiosk.window.name_label
    theme.set_appearance("dark")
    try:
        kiosk.qtbot.waitUntil(lambda: label.palette().windowText().color().lightness() > 128)
    finally:
        theme.set_appearance("system")


def test_a_work_with_no_copy_in_does_not_look_available(kiosk):
    submit_search(kiosk, "walden")
    assert "1 on loan, 1 lost" in get_page_text(kiosk)
    submit_search(kiosk, "subject:jazz")
    assert "The birth of bebop" in get_cards(kiosk)
    kiosk.select_option(kiosk.window.page.widget().findChild(QComboBox, "is_available_only"), "On the shelf")
    assert set(get_cards(kiosk)) == {"Jazz styles", "The swing era"}


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("HUNT-FACUL", ""),
        ("CPL", ""),
        ("mnst", ""),
        ("b2", ""),
        ("104", ""),
        ("STACKS", "Stacks"),
        ("Main", "Main"),
        ("MAP ROOM", "MAP ROOM"),
        ("本館", "本館"),
    ],
)
def test_location_codes_are_omitted(name, expected):
    assert format_location_name(name) == expected


def test_a_corrected_word_is_explained_and_can_be_searched_as_typed(kiosk):
    submit_search(kiosk, "thoreu walden")
    assert "Searching for “thoreau” in place of “thoreu”." in get_page_text(kiosk)
    kiosk.click(get_cards(kiosk)["Search for “thoreu” as typed"])
    assert "in place of" not in get_page_text(kiosk)


def test_invalid_query_syntax_is_searched_as_words(kiosk):
    submit_search(kiosk, 'blues AND (people"')
    assert "Blues people" in get_cards(kiosk)


def test_the_keyboard_reaches_works_headings_help_and_previous_pages(kiosk):
    submit_search(kiosk, "schuller swing")
    for keys in ("Down", "Return"):
        kiosk.press_keys(keys)
    assert "More about" in get_page_text(kiosk)
    for keys in ("Down", "Down", "Return"):
        kiosk.press_keys(keys)
    assert get_page_text(kiosk).startswith("3 titles found") and kiosk.window.search_box.text() == "Jazz"
    kiosk.press_keys("F1")
    assert get_page_text(kiosk).startswith("How to use")
    for expected in ("3 titles found", "The swing era", "1 title found", "Welcome"):
        kiosk.press_keys("Esc")
        assert get_page_text(kiosk).startswith(expected)
        assert isinstance(QApplication.focusWidget(), Card) == (expected == "1 title found")


def test_pages_cover_every_work_once_and_sorting_keeps_the_focus(kiosk):
    submit_search(kiosk, "pamphlet")
    kiosk.press_keys("Down", kiosk.window.page.widget().findChild(QComboBox, "sort"))
    assert QApplication.focusWidget() is kiosk.window.page.widget().findChild(QComboBox, "sort")
    titles = list(get_cards(kiosk))
    for _ in range(2):
        kiosk.click_button("Next page", kiosk.window)
        titles += get_cards(kiosk)
    assert sorted(titles) == sorted(f"Pamphlet {number}" for number in range(25))
    assert "Next page" not in kiosk.get_buttons(kiosk.window)


def test_every_control_has_an_accessible_name(kiosk):
    submit_search(kiosk, "jazz")
    assert not find_unnamed_widgets(kiosk.window)


def test_a_kiosk_offers_no_way_to_files_or_the_staff_view_and_writes_nothing(kiosk, holdings):
    modified_times = {file: file.stat().st_mtime_ns for file in holdings.rglob("*")}
    for text in ("minutes", "access:staff", "30011"):
        submit_search(kiosk, text)
        assert "Jazz minutes" not in get_cards(kiosk)
    for keys in ("Ctrl+O", "Ctrl+I", "Ctrl+E", "Ctrl+P", "Ctrl+S", "F1"):
        kiosk.press_keys(keys)
    kiosk.drop_files(holdings)
    assert not kiosk.get_dialogs() and not kiosk.window.menuBar().actions()
    kiosk.close_window()
    assert {file: file.stat().st_mtime_ns for file in holdings.rglob("*")} == modified_times


def test_the_idle_timeout_clears_searches_text_size_and_clipboard(kiosk):
    window = kiosk.window

    def get_text_size():
        return window.page.widget().findChild(Card).findChild(QLabel).font().pointSizeF()

    initial_size = get_text_size()
    submit_search(kiosk, "walden")
    kiosk.press_keys("Ctrl+C")
    kiosk.click(window.larger_button)
    assert get_text_size() > initial_size >= 14
    assert window.idle_timer.isActive() and QApplication.clipboard().text() == "walden"
    window.idle_timer.start(0)
    kiosk.wait_until_idle()
    window.idle_timer.setInterval(60_000)
    for keys in ("Ctrl+Z", "Esc"):
        kiosk.press_keys(keys, window.search_box)
    assert (window.search_box.text(), QApplication.clipboard().text()) == ("", "")
    assert get_page_text(kiosk).startswith("Welcome") and not window.back_button.isEnabled()
    assert get_text_size() == initial_size


def test_a_missing_catalogue_is_retried(launch, holdings, tmp_path):
    kiosk = launch(tmp_path / "later", open_function=open_kiosk)
    retry_timer = kiosk.controllers.retry_timer
    assert "cannot be reached" in get_page_text(kiosk) and retry_timer.isActive()
    shutil.copytree(holdings, tmp_path / "later")
    retry_timer.start(0)
    kiosk.wait_until_idle()
    assert get_page_text(kiosk).startswith("Welcome") and kiosk.window.name_label.text() == "later"
