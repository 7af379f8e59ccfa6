"""Fixtures that build a small catalogue and open windows on it."""

import json
import multiprocessing
import shutil
import sys
import threading
from functools import partial

import pymarc
import pytest
from PySide6.QtCore import QEvent, Qt, QThread, QtMsgType
from PySide6.QtWidgets import QApplication

import pressmark
from pressmark_desktop.application import open_window
from pressmark_desktop.workers import process_job
from tests.desktop.driver import WindowDriver
from tests.desktop.job_processes import create_forked_process, run_once_cancelled

# The offscreen platform logs this for calls that every real platform supports.
OFFSCREEN_NOTICE = "This plugin does not support"

WORKS = [
    {
        "id": "title",
        "title": "Soil",
        "author": "Marsh, Ada",
        "year": 1984,
        "language": "eng",
        "call_number": "S591 .M3",
    },
    {
        "id": "subject",
        "title": "The ground beneath",
        "author": "Okafor, Ben",
        "subject": ["Soil", "Soil -- Analysis"],
        "year": 1999,
        "language": "eng",
        "call_number": "S59 .O4",
        "isbn": "0306406152",
    },
    {
        "id": "french",
        "title": "La terre",
        "abstract": "Peasants, soil and greed.",
        "year": 1887,
        "language": "fre",
    },
    {"id": "german", "title": "Boden", "notes": "On soil and rivers.", "year": 2005, "language": "ger"},
    {"id": "rivers", "title": "Rivers of the north", "author": "Marsh, Ada", "year": 1990, "language": "eng"},
    {
        "id": "markup",
        "title": "<b>Bold</b> & <img src=x> claims",
        "author": "<i>Tag</i>, A & B",
        "collection": "<h1>R&D</h1>",
        "url": "file:///notes.txt",
    },
    {"id": "secret", "title": "Soil minutes, confidential", "access": "staff"},
    *({"id": f"p{n:03}", "title": f"Pamphlet {n:03}", "year": 1950, "language": "eng"} for n in range(600)),
]


def create_marc_record():
    """Return one binary MARC record with a title and a subject."""
    record = pymarc.Record(force_utf8=True, leader="00000nam a2200000 a 4500")
    record.add_field(pymarc.Field("001", data="marc"))
    for tag, indicators, subfields in (
        ("245", "10", {"a": "Survey of Sullivan County /", "c": "by Roy Shook."}),
        ("650", " 0", {"a": "Maps", "z": "Sullivan County."}),
    ):
        parts = [pymarc.Subfield(*subfield) for subfield in subfields.items()]
        record.add_field(pymarc.Field(tag, pymarc.Indicators(*indicators), parts))
    return record.as_marc()


@pytest.fixture(scope="session")
def built_catalogue(tmp_path_factory, private_home):
    """Build the test catalogue once, and return its directory."""
    directory = tmp_path_factory.mktemp("built")
    (directory / "works.jsonl").write_text("\n".join(map(json.dumps, WORKS)), encoding="utf-8")
    (directory / "survey.mrc").write_bytes(create_marc_record())
    pressmark.import_files(directory / "library", [directory / "works.jsonl", directory / "survey.mrc"])
    return directory / "library"


@pytest.fixture
def catalogue(built_catalogue, tmp_path):
    """Return a private copy of the test catalogue."""
    return shutil.copytree(built_catalogue, tmp_path / "library")


@pytest.fixture
def launch(request, qtbot, qtlog, tmp_path, monkeypatch):
    """Return a function that opens a window and returns its driver.

    The test fails on a Qt warning, or on a thread or process that outlives the windows.
    """
    monkeypatch.setenv("PRESSMARK_HOME", str(tmp_path / "home"))
    if sys.platform == "linux" and not request.node.get_closest_marker("spawned_jobs"):
        monkeypatch.setattr("multiprocessing.context.SpawnContext.Process", create_forked_process)
    QApplication.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)
    initial_threads, drivers = set(threading.enumerate()), []

    def launch(*arguments, first_run=False, open_function=open_window, **options):
        monkeypatch.setattr("pressmark_desktop.application.is_warmed_up", lambda: not first_run)
        drivers.append(WindowDriver(qtbot, open_function(*arguments, **options)))
        drivers[-1].wait_until_idle()
        return drivers[-1]

    yield launch
    for driver in drivers:
        driver.close_window()
        assert not any(thread.isRunning() for thread in driver.window.findChildren(QThread))
        driver.window.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    # Python keeps a dummy Thread object for each Qt thread that has called current_thread().
    assert not [
        thread
        for thread in set(threading.enumerate()) - initial_threads
        if not thread.name.startswith("Dummy")
    ]
    assert not multiprocessing.active_children()
    warnings = [record.message for record in qtlog.records if record.type != QtMsgType.QtDebugMsg]
    assert not [message for message in warnings if OFFSCREEN_NOTICE not in message]


@pytest.fixture
def driver(launch, catalogue):
    """Return the driver of a window on the test catalogue."""
    return launch(catalogue)


@pytest.fixture
def block_jobs(monkeypatch):
    """Return a function after which each new job waits for its cancellation, so that none can end first."""
    return lambda: monkeypatch.setattr(
        process_job, "run_task", partial(run_once_cancelled, process_job.run_task)
    )
