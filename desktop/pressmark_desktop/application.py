"""Assembles the main window, its menus and the initial catalogue."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QCoreApplication, Qt

from pressmark.util import Location, is_warmed_up
from pressmark_desktop.actions.catalogue_menu import CatalogueMenu
from pressmark_desktop.actions.collection_menu import CollectionMenu
from pressmark_desktop.actions.file_menu import FileMenu
from pressmark_desktop.actions.help_menu import HelpMenu
from pressmark_desktop.actions.record_menu import RecordMenu
from pressmark_desktop.actions.relevance_menu import RelevanceMenu
from pressmark_desktop.actions.search_menu import SearchMenu
from pressmark_desktop.actions.view_menu import ViewMenu
from pressmark_desktop.main_window import MainWindow
from pressmark_desktop.widgets.events import create_timer
from pressmark_desktop.workers import tasks
from pressmark_desktop.workers.process_job import ProcessJob
lazy from pressmark_desktop.dialogs.dense.encoding import open_encoding_dialog
lazy from pressmark_desktop.kiosk.window import KioskWindow

translate = QCoreApplication.translate

_GIL_SWITCH_INTERVAL_SECONDS = 0.0005
"""Each Qt callback into Python may wait this long for the query worker to release the GIL."""


def open_window(catalogue: Location | None = None) -> MainWindow:
    """Create and show the main window, and start opening `catalogue`.

    Without a `catalogue`, opens the most recent one that still exists, or else the sample. So does a file,
    as from "Open with", whose import is then previewed.
    """
    sys.setswitchinterval(_GIL_SWITCH_INTERVAL_SECONDS)
    window = MainWindow()
    _add_menus(window)
    window.show()
    if isinstance(catalogue, Path) and catalogue.is_file():
        preview_import = partial(window.files_dropped.emit, [catalogue])
        window.controllers.catalogue.open_finished.connect(
            lambda _: preview_import(), Qt.ConnectionType.SingleShotConnection
        )
        catalogue = None
    recent = (
        location
        for location in window.settings.get_recent_catalogues()
        if not isinstance(location, Path) or location.is_dir()
    )
    open_catalogue = partial(window.controllers.catalogue.open, catalogue or next(recent, None))
    if job := _run_after_warm_up(window, window.placeholder.set_message, open_catalogue):
        window.status_bar.add_job(window.placeholder.headline.text(), job, False)
    return window


def open_kiosk(catalogue: Location, library_name: str = "") -> KioskWindow:
    """Show the kiosk in full screen under the heading `library_name`, and start opening `catalogue`."""
    sys.setswitchinterval(_GIL_SWITCH_INTERVAL_SECONDS)
    window = KioskWindow(catalogue, library_name)
    window.showFullScreen()
    _run_after_warm_up(window, window.show_message, window.controllers.open_catalogue)
    return window


def _run_after_warm_up(
    window: MainWindow | KioskWindow,
    show_message: Callable[[str, str], object],
    callback: Callable[[], object],
) -> ProcessJob | None:
    """Call `callback` once the search kernels are compiled. If they are not, return the job that compiles
    them, after passing a heading and advice to `show_message`.
    """
    if is_warmed_up():
        # The window is painted first, since loading the engine competes with it for the GIL.
        create_timer(window, 40, callback).start()
        return None
    title = translate("application", "Preparing for first use")
    advice = translate(
        "application",
        "Pressmark is fitting its search to this computer. That takes about a minute, once.",
    )
    show_message(title, advice)
    job = ProcessJob(partial(tasks.compile_kernels), window, writes=False)
    job.ended.connect(lambda: window.controllers.catalogue.info or callback())
    return job


def _add_menus(window: MainWindow) -> None:
    """Create the menus of `window`, giving each the controllers and the views that it acts on."""
    controllers = window.controllers
    file_menu = FileMenu(window, controllers, window.settings)
    collection_menu = CollectionMenu(window, controllers, window.settings)
    for menu in (
        file_menu,
        SearchMenu(window, controllers, window.top_bar, window.form),
        RecordMenu(window, controllers, window.settings, window.results.view, window.show_shelf),
        RelevanceMenu(window, controllers, window.results, window.details, window.weights, window.banners),
        collection_menu,
        CatalogueMenu(window, controllers),
        ViewMenu(window, controllers, window.settings, window.get_focus_targets()),
        HelpMenu(window, controllers),
    ):
        window.menuBar().addMenu(menu)
    window.saved.edit_requested.connect(collection_menu.edit_list)
    window.files_dropped.connect(file_menu.open_dropped_files)
    window.results.welcome.guide_requested.connect(file_menu.open_export_guide)
    window.unencoded_banner.encoding_requested.connect(lambda: open_encoding_dialog(window, controllers))
