"""The state of the kiosk: its catalogue and the pages that the current reader has visited."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, Signal, SignalInstance

import pressmark
from pressmark.util import Location
from pressmark_desktop.controllers.catalogue_controller import CatalogueController
from pressmark_desktop.controllers.messages import MessageBus
from pressmark_desktop.kiosk.content import (
    KioskSearch,
    create_heading_search,
    fetch_results,
    fetch_welcome,
    fetch_work,
)
from pressmark_desktop.widgets.events import create_timer

_RETRY_INTERVAL_MS = 10_000

type _FetchPage = Callable[[pressmark.Catalogue], object]


class KioskController(QObject):
    """Opens the public view of `location`, retrying until it is reachable, and fetches pages from it."""

    page_ready = Signal(object)
    """The `Welcome`, `Results` or `Work` to display."""
    failed = Signal(str)

    def __init__(self, parent: QObject, location: Location) -> None:
        super().__init__(parent)
        self.catalogue = CatalogueController(self, MessageBus(self), is_kiosk=True)
        self._location = location
        self._history: list[KioskSearch | _FetchPage] = [fetch_welcome]
        self.is_loading = False
        # An unattended terminal may start before the network share with its catalogue is mounted.
        self.retry_timer = create_timer(self, _RETRY_INTERVAL_MS, self.open_catalogue)
        self.catalogue.changed.connect(self._on_catalogue_changed)

    @property
    def is_idle(self) -> bool:
        """Whether no request is pending."""
        return self.catalogue.worker.is_idle

    @property
    def history_depth(self) -> int:
        """The number of pages that precede the current one."""
        return len(self._history) - 1

    @property
    def is_typing(self) -> bool:
        """Whether the current page has the results of unfinished text."""
        return isinstance(page := self._history[-1], KioskSearch) and page.is_typing

    def open_catalogue(self) -> None:
        """Start opening the catalogue."""
        self.catalogue.open(self._location, "public")

    def show_results(self, search: KioskSearch) -> None:
        """Go to the results of `search`, which replace those of unfinished text."""
        if self.is_typing and not search.offset:
            self._history.pop()
        if search != self._history[-1]:
            self._history.append(search)
        self.reload_page()

    def show_heading(self, heading: pressmark.Heading) -> None:
        """Go to the records that have `heading`."""
        self.catalogue.submit(
            "page", lambda _: create_heading_search(heading.field, heading.text), self.show_results
        )

    def show_work(self, record: pressmark.Record) -> None:
        """Go to the work of `record`."""
        self._history.append(partial(fetch_work, record))
        self.reload_page()

    def go_back(self) -> None:
        """Go to the previous page, if there is one."""
        if self.history_depth:
            self._history.pop()
        self.reload_page()

    def clear_history(self) -> None:
        """Discard the visited pages and go to the welcome page."""
        self._history = [fetch_welcome]
        self.reload_page()

    def reload_page(self) -> None:
        """Fetch the current page, superseding any earlier request."""
        page, self.is_loading = self._history[-1], True
        fetch = partial(fetch_results, page) if isinstance(page, KioskSearch) else page
        self.catalogue.submit(
            "page",
            fetch,
            partial(self._end_loading, self.page_ready),
            partial(self._end_loading, self.failed),
        )

    def _end_loading(self, signal: SignalInstance, value: object) -> None:
        """Emit `signal` with `value`, the outcome of the request."""
        self.is_loading = False
        signal.emit(value)

    def _on_catalogue_changed(self) -> None:
        """Reload the page from the newly opened catalogue, or schedule another attempt to open it."""
        if self.catalogue.info:
            self.reload_page()
        else:
            self.retry_timer.start()
