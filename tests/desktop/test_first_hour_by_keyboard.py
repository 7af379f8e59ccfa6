"""An end-to-end session by keyboard only: every key goes to the focused widget."""

import pytest
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from tests.desktop.driver import get_cells
from tests.desktop.first_hour import EXPORT, KNOWN_ITEMS, UPDATE, get_pull_list_order


class KeyboardDriver:
    """Sends keys to the focused widget of the window behind `driver`."""

    def __init__(self, driver):
        self.driver = driver
        driver.activate_window()

    @property
    def focused_widget(self):
        """The open popup, or else the widget with the focus."""
        if not (self.driver.get_dialogs() or self.driver.window.isActiveWindow()):
            self.driver.activate_window()  # As a window manager does when a dialog closes.
        return QApplication.activePopupWidget() or QApplication.focusWidget()

    def press_keys(self, *keys):
        """Press each of `keys` in turn."""
        for combination in (QKeySequence(sequence)[0] for sequence in keys):
            QTest.keyClick(self.focused_widget, combination.key(), combination.keyboardModifiers())
            self.driver.wait_until_idle()

    def enter_text(self, text):
        """Type `text` and press Enter."""
        QTest.keyClicks(self.focused_widget, str(text))
        self.press_keys("Return")

    def search(self, text):
        """Search for `text` and return the result ids."""
        self.press_keys("Ctrl+F")
        self.enter_text(text)
        return self.driver.get_result_ids()

    def tab_to(self, control):
        """Press Tab until `control` has the focus; fails after 14 presses."""
        for _ in range(14):
            if self.focused_widget is control:
                return
            self.press_keys("Tab")
        raise AssertionError(f"Tab does not soon reach {control.accessibleName()}")

    def import_file(self, file):
        """Import `file` with the defaults and return the report dialog."""
        self.press_keys("Ctrl+I")
        self.enter_text(file)
        self.press_keys("Return")
        return self.driver.get_dialog()


@pytest.fixture
def keyboard(launch, tmp_path):
    """Return a keyboard driver for a window that has just imported the export."""
    (export := tmp_path / "export.mrc").write_bytes(EXPORT)
    keyboard = KeyboardDriver(launch())
    keyboard.report = keyboard.import_file(export)
    return keyboard


def test_the_first_hour(keyboard, launch, tmp_path):
    driver, window = keyboard.driver, keyboard.driver.window
    check_import(keyboard)
    check_known_items(keyboard)
    check_filters_and_operators(keyboard)
    check_ranking_tools(keyboard)

    keyboard.search("soil")
    keyboard.press_keys("Ctrl+P")
    assert get_pull_list_order(driver.get_dialog()) == ["S59 .R5", "S599 .N4", "S591 .G7"]  # East, then Main.
    keyboard.press_keys("Esc", "Ctrl+E")
    keyboard.enter_text(tmp_path / "reader.ris")
    assert (tmp_path / "reader.ris").read_text(encoding="utf-8-sig").count("TY  - ") == 3

    (update := tmp_path / "update.mrc").write_bytes(UPDATE)
    counts = keyboard.import_file(update).counts
    assert (counts["Added"], counts["Updated"], counts["Deleted"]) == (0, 1, 1)
    keyboard.press_keys("Esc", "Ctrl+Q")
    assert not window.isVisible()
    keyboard = KeyboardDriver(launch())
    assert keyboard.driver.get_count_text() == "10 records" and keyboard.search("census") == ["survey"]
    keyboard.press_keys("Ctrl+3", "Home", "Down", "Down", "Down", "Return")
    assert keyboard.driver.controllers.search.state.weights == {"subject": 10}


def check_import(keyboard):
    """Check the report, and that the imported records are searchable."""
    report, driver = keyboard.report, keyboard.driver
    assert [report.counts[name] for name in ("Read", "Added", "Rejected")] == [14, 12, 1]
    keyboard.tab_to(driver.get_buttons(report)["Open the staff view"])
    keyboard.press_keys("Return")
    excerpt = driver.get_dialog().problems.excerpt.toPlainText()
    assert all(text in excerpt for text in ("cut off", "The last record of the night"))
    keyboard.press_keys("Esc", "Alt+V", "S", "Alt+F", "L")
    assert driver.get_dialog().counts["Read"] == 14
    keyboard.press_keys("Esc")
    assert keyboard.search("miserables") and driver.get_record_text().startswith("Les misérables")
    assert keyboard.search("voina") and "Война и мир" in driver.get_record_text()
    assert set(keyboard.search("soil")) == {"survey", "rivers", "ground"}


def check_known_items(keyboard):
    """Check known-item searches, the shelf browser and a spelling suggestion."""
    assert {text: keyboard.search(text)[0] for text in KNOWN_ITEMS} == KNOWN_ITEMS
    assert keyboard.search("call:S591*") == ["ground"]
    keyboard.press_keys("Alt+R", "S")
    assert [row[0].split()[0] for row in get_cells(keyboard.driver.window.browse.tree)[-3:]] == [
        "S59",
        "S591",
        "S599",
    ]
    keyboard.press_keys("Down", "Return")
    assert keyboard.driver.get_result_ids() == ["survey"]

    assert keyboard.search("grouhd") == ["ground"]
    assert not keyboard.search("title:grouhd")
    keyboard.press_keys("Down", "Return")
    assert keyboard.driver.get_result_ids() == ["ground"]


def check_filters_and_operators(keyboard):
    """Check the facet filters and Boolean queries."""
    driver, filters = keyboard.driver, keyboard.driver.window.facets
    keyboard.press_keys("Ctrl+N", "Ctrl+1", "Tab")
    keyboard.enter_text(1990)
    keyboard.press_keys("Tab")
    keyboard.enter_text(1999)
    keyboard.tab_to(filters.lists["type"].tree)
    keyboard.press_keys("Home", "Space")
    keyboard.tab_to(filters.lists["language"].tree)
    keyboard.press_keys("Home", "Space")
    keyboard.tab_to(filters.sections["location"].button)
    keyboard.press_keys("Space", "Tab", "End", "Space")
    assert driver.controllers.search.state.filters["location"] == ["Main"] and set(
        driver.get_result_ids()
    ) == {"it", "with-it", "ground"}
    keyboard.press_keys("Ctrl+F")
    keyboard.tab_to(driver.get_buttons(driver.window.summary)["Format: Book"])
    keyboard.press_keys("Return")
    assert set(driver.get_result_ids()) == {"it", "with-it", "ground", "nature"}

    keyboard.press_keys("Ctrl+N")
    queries = (
        "soil OR nature",
        "(soil OR nature) AND (rivers OR ground)",
        "(soil OR nature) NOT (rivers OR ground)",
    )
    assert [len(keyboard.search(query)) for query in queries] == [5, 2, 3]


def check_ranking_tools(keyboard):
    """Check comparison, weights, rankers and saving a search."""
    driver, details = keyboard.driver, keyboard.driver.window.details
    before = keyboard.search("soil")
    keyboard.press_keys("Down", "Down", "Shift+Down")
    assert (
        details.explanation.comparison.isVisible() and details.details.comparison.ahead.record.id == before[1]
    )
    keyboard.press_keys("Ctrl+8")
    text = details.marc.toPlainText()
    assert 0 < text.index("Soil and rivers") < text.index("B: Result 3") < text.index("The ground beneath")

    keyboard.press_keys("Ctrl+4")
    keyboard.tab_to(driver.window.weights.fields["subject"].slider)
    keyboard.press_keys("End")
    assert driver.get_result_ids().index("ground") < before.index("ground")
    keyboard.press_keys("Ctrl+F")
    keyboard.tab_to(driver.window.top_bar.ranker)
    keyboard.press_keys("Down", "Ctrl+K")
    assert [combo_box.currentData() for combo_box in driver.get_dialog().rankers] == ["lm-dirichlet", "bm25"]
    keyboard.press_keys("Esc", "Ctrl+S")
    keyboard.enter_text("By subject")
    assert driver.window.controllers.user_data.data.searches["By subject"].ranker == "lm-dirichlet"
