import os
import subprocess
import sys

import pytest

from pressmark_desktop import linux
from tests.desktop.driver import get_cells


def run_launcher(*arguments, **variables):
    environment = {
        k: v for k, v in os.environ.items() if k not in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    }
    command = [sys.executable, "-m", "pressmark_desktop", *arguments]
    return subprocess.run(command, env=environment | variables, capture_output=True, text=True, timeout=60)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_without_a_display_the_launcher_says_so():
    result = run_launcher()
    assert (result.returncode, result.stderr.strip()) == (1, linux.NO_DISPLAY_MESSAGE)


def test_a_platform_that_qt_cannot_load_gives_a_message_and_no_abort():
    result = run_launcher(QT_QPA_PLATFORM="absent")
    assert result.returncode == 1
    assert result.stderr.startswith("Pressmark cannot open its window")


@pytest.mark.skipif(sys.platform != "linux", reason="the libraries are Linux's")
def test_a_missing_library_is_named_by_its_packages(monkeypatch):
    monkeypatch.setattr(
        linux, "BASE_LIBRARIES", (linux.SharedLibrary("libabsent.so.9", "libabsent9", "absent-libs"),)
    )
    advice = linux.format_installation_advice(linux.find_missing_libraries())
    assert "libabsent9" in advice.partition("apt install")[2].splitlines()[0]
    assert "absent-libs" in advice.partition("dnf install")[2]


def test_a_kiosk_must_be_told_its_catalogue():
    result = run_launcher("--kiosk")
    assert result.returncode == 2 and "needs a CATALOGUE" in result.stderr


def test_the_window_is_built_without_loading_the_engine():
    code = (
        "import sys; from pressmark_desktop.launcher import create_application; app = create_application();"
        "from pressmark_desktop.application import MainWindow, _add_menus; _add_menus(MainWindow());"
        "print(sorted({'numpy', 'numba', 'whoosh', 'lxml'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


def test_the_process_of_a_job_does_not_import_qt():
    code = (
        "import sys, pressmark_desktop.__main__;"
        "from pressmark_desktop.workers import collection_tasks, evaluation_tasks, import_tasks, tasks;"
        "print('PySide6' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


def test_open_with_previews_the_import_of_the_file(launch, tmp_path, qtbot):
    (path := tmp_path / "gifts.mrk").write_text("=LDR  00000nam a2200000 a 4500\n=245  00$aKelp forests\n")
    driver = launch(path)
    qtbot.waitUntil(lambda: bool(driver.get_dialogs()))
    driver.wait_until_idle()
    assert [row[0] for row in get_cells(driver.get_dialog().records)] == ["Kelp forests"]
    assert driver.controllers.catalogue.info.is_sample
