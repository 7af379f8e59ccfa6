"""Unexpected errors in the window."""

import sys
import threading

import pytest
from PySide6.QtCore import QTimer

import pressmark
from pressmark.util import error_log
from pressmark_desktop.error_reporting import install_error_hooks

PRIVATE_TEXT = "a private query"


@pytest.fixture
def hooked_driver(driver, monkeypatch):
    monkeypatch.setattr(error_log, "_log_paths", {})
    for module in (sys, threading):
        monkeypatch.setattr(module, "excepthook", module.excepthook)
    install_error_hooks(driver.window, is_interactive=True)
    return driver


def fail(*_arguments):
    raise KeyError(PRIVATE_TEXT)


def fail_in_slots(driver):
    for _ in range(3):
        QTimer.singleShot(0, fail)
    # In an event loop, as in the program. An older PySide6's processEvents raises a slot's error.
    driver.qtbot.wait(1)


def fail_in_thread(_driver):
    (thread := threading.Thread(target=fail)).start()
    thread.join()


def fail_in_request(driver):
    driver.controllers.catalogue.submit("request", fail, print)


@pytest.mark.qt_no_exception_capture
@pytest.mark.parametrize("cause_error", [fail_in_slots, fail_in_thread, fail_in_request])
def test_an_error_gives_one_message_and_one_log_and_the_window_goes_on(hooked_driver, cause_error):
    cause_error(hooked_driver)
    hooked_driver.wait_until_idle()
    (box,), (path,) = hooked_driver.get_dialogs(), (pressmark.home() / "logs").iterdir()
    assert str(path) in box.text()
    assert "in fail" in path.read_text(encoding="utf-8")
    assert PRIVATE_TEXT not in box.text() + path.read_text(encoding="utf-8")
    box.accept()
    hooked_driver.search("rivers")
    assert hooked_driver.get_result_ids()[0] == "rivers"
