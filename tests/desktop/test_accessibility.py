"""Text size, and names for screen readers."""

import pytest
from PySide6.QtWidgets import QApplication, QLineEdit, QWidget

from pressmark_desktop.widgets.buttons import create_flat_button
from pressmark_desktop.widgets.text_size import set_text_scale
from tests.desktop.accessibility import find_unnamed_widgets


@pytest.fixture(autouse=True)
def restore_text_scale(qapp):
    yield
    set_text_scale(1)


def test_unnamed_controls_are_found(qtbot):
    qtbot.addWidget(root := QWidget())
    QLineEdit(root)
    create_flat_button("×", print).setParent(root)
    create_flat_button("×", print, "Remove").setParent(root)
    assert find_unnamed_widgets(root) == ["QLineEdit < QWidget", "QToolButton < QWidget"]


def test_every_control_of_the_window_has_a_name(driver):
    driver.search("soil")
    driver.press_keys("Ctrl+Shift+F")
    driver.press_keys("Ctrl+7")
    driver.click(driver.window.details.explanation.score_tree_section.button)
    assert driver.window.details.explanation.score_tree.curve.plot.isVisible()
    for keys in ("Ctrl+2", "Ctrl+3", "Ctrl+4"):
        driver.press_keys(keys)
        assert find_unnamed_widgets(driver.window) == []


def test_every_control_of_the_dialogs_has_a_name(driver, tmp_path):
    driver.search("soil")
    (file := tmp_path / "gifts.csv").write_text("title,author\nKelp,Okafor\n", encoding="utf-8")
    driver.drop_files(file)
    driver.click_button("Dry run")
    unnamed = find_unnamed_widgets(driver.window)
    for path in (
        ("Search", "Save this search…"),
        ("Record", "Copy a citation", "Another style…"),
        ("Relevance", "Why not this record?…"),
        ("Relevance", "Compare rankers…"),
        ("Relevance", "Judge the results…"),
        ("Catalogue", "Versions…"),
        ("Catalogue", "Access rules…"),
        ("Catalogue", "Audit log…"),
        ("Catalogue", "Delete records by id…"),
        ("Help", "Manual"),
    ):
        for dialog in reversed(driver.get_dialogs()):
            dialog.reject()
        driver.click_menu(*path)
        unnamed += find_unnamed_widgets(driver.get_dialog())
    assert unnamed == []


def test_text_size_scales_every_pane_and_is_remembered(driver, launch):
    def measure(window):
        return (
            window.results.view.rowHeight(0),
            window.top_bar.search_box.fontMetrics().height(),
            window.results.count_label.fontMetrics().height(),
            window.facets.lists["language"].tree.height(),
            window.facets.years.first_edit.width(),
            window.details.record.document().defaultFont().pointSizeF(),
        )

    driver.search("soil")
    normal_sizes, normal_point_size = measure(driver.window), QApplication.font().pointSizeF()
    for _ in range(3):
        driver.press_keys("Ctrl+=")
    assert QApplication.font().pointSizeF() == pytest.approx(1.5 * normal_point_size)
    larger_sizes = measure(driver.window)
    assert all(larger > 1.2 * normal for larger, normal in zip(larger_sizes, normal_sizes, strict=True))
    driver.close_window()
    set_text_scale(1)
    reopened = launch()
    reopened.search("soil")
    assert measure(reopened.window) == larger_sizes
    reopened.click_menu("View", "Text size", "Normal")
    assert measure(reopened.window) == normal_sizes
