"""The current search, its navigation history and its result."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal

import pressmark
from pressmark_desktop.controllers.catalogue_controller import CatalogueController
from pressmark_desktop.controllers.selection import Selection
from pressmark_desktop.models.catalogue_info import CatalogueInfo
from pressmark_desktop.models.navigation_history import NavigationHistory
from pressmark_desktop.models.numbered_sets import expand_set_references
from pressmark_desktop.models.result_page import ResultPage, add_closest_rows, fetch_first_page
from pressmark_desktop.models.search_state import SearchState
from pressmark_desktop.workers.query_worker import QueryWorker

PAINT_DELAY_MS = 30
"""How long follow-up work waits, so that it does not delay painting a result."""
TYPING = "typing"
"""The merge key of keystrokes."""


def _warm_up(catalogue: pressmark.Catalogue) -> None:
    """Load what the first keystrokes in `catalogue` would otherwise wait for."""
    catalogue.search("zebra cross*", facets=(), shares=True)
    catalogue.complete("zebra")


class SearchController(QObject):
    """Runs a search whenever its state changes. A stale result never replaces a newer one."""

    changed = Signal()
    options_changed = Signal()
    """Follows `changed` unless only the text has changed, as it does on every keystroke."""
    result_ready = Signal(object)
    closest_ready = Signal(object)
    """The result again, now with the closest others that it lacked while the text was being typed."""
    submitted = Signal(object)
    """Follows `result_ready` for a search that was submitted, as by Enter or a link, and not merely typed."""
    failed = Signal(str)
    """The search is invalid or could not run."""

    def __init__(self, parent: QObject, catalogue: CatalogueController, selection: Selection) -> None:
        super().__init__(parent)
        self._catalogue, self._selection = catalogue, selection
        self.dense_worker = QueryWorker(self)
        """Runs dense retrieval, so that no keystroke waits for a model."""
        self.history = NavigationHistory(SearchState())
        self.result: ResultPage | None = None
        self.facets: Sequence[str] = ()
        self.is_grouping_enabled = True
        self.numbered_sets: Sequence[SearchState] = ()
        """The searches that #1, #2 and so on refer to."""
        self._last_options: tuple[CatalogueInfo | None, SearchState] | None = None
        self._state_before_open = self.state
        self._is_warm = False
        self._warm_up_timer = QTimer(self, singleShot=True, interval=PAINT_DELAY_MS)
        self._warm_up_timer.timeout.connect(lambda: catalogue.submit("warm-up", _warm_up, lambda _: None))
        self._closest_timer = QTimer(self, singleShot=True, interval=PAINT_DELAY_MS)
        self._closest_timer.timeout.connect(self._request_closest)
        catalogue.open_started.connect(self._on_open_started)
        catalogue.replaced.connect(self._on_catalogue_replaced)
        catalogue.open_finished.connect(self._on_open_finished)

    @property
    def state(self) -> SearchState:
        """The current search."""
        return self.history.current

    @property
    def profile(self) -> pressmark.Profile | None:
        """The profile of the current search, or None if it is unknown or no catalogue is open."""
        info = self._catalogue.info
        return info.profiles.get(self.state.profile) if info else None

    @property
    def can_group(self) -> bool:
        """Whether the current search may be grouped by work. A list and the shelf order show each record."""
        return self.state.within is None and not self.state.sort.endswith("call_number")

    def set_grouping_enabled(self, is_enabled: bool) -> None:
        """Show one row per work or, without `is_enabled`, one per record."""
        self.is_grouping_enabled, self._last_options = is_enabled, None
        self._run_and_notify()

    def get_option(self, name: str) -> Any:
        """Return the search's option `name`, or the profile's if the search leaves it unset."""
        value = getattr(self.state, name)
        return getattr(self.profile, name, None) if value is None else value

    def navigate(self, state: SearchState, merge_key: str = "") -> None:
        """Make `state` current and run it. Consecutive calls with one `merge_key` are one history step."""
        if state != self.state:
            self._selection.is_pinned &= state.has_same_query(self.state)
            self.history.push(state, merge_key)
            self._run_and_notify(is_submitted=not merge_key)

    def update(self, merge_key: str = "", **changes: Any) -> None:
        """Navigate to the current search with the fields in `changes` replaced."""
        self.navigate(replace(self.state, **changes), merge_key)

    def submit(self) -> None:
        """End the current run of edits and run the search as submitted."""
        self.history.end_merge()
        self.run(is_submitted=True)

    def search_text(self, text: str, sort: str | None = None) -> None:
        """Search for `text` without the current filters, which would hide part of what a link promises.

        A `sort` holds for this text only.
        """
        state = self.state.without_filters().with_text(text)
        self.navigate(state.with_sort(sort, is_temporary=True) if sort else state)

    def search_heading(self, field: str, heading: str) -> None:
        """Search for the records that have `heading` in `field`. A series is listed in its own order."""
        search_text = partial(self.search_text, sort="series" if field == "series" else None)
        self._catalogue.submit("link", lambda _: pressmark.heading_query(field, heading), search_text)

    def search_related(self, related: pressmark.Related) -> None:
        """Search for the `related` title: by identifier if the catalogue has it, or else as a phrase."""

        def build_query(catalogue: pressmark.Catalogue) -> str:
            if related.identifier and catalogue.search(related.identifier, facets=(), limit=1).identified:
                return related.identifier
            return pressmark.form_to_text(
                [pressmark.FormRow(field="title", match="phrase", text=related.title)]
            )

        self._catalogue.submit("link", build_query, self.search_text)

    def apply_suggestion(self, suggestion: pressmark.Cure) -> None:
        """Navigate to the current search with the changes of `suggestion`."""
        self.navigate(self.state.with_suggestion(suggestion))

    def move_in_history(self, offset: int) -> None:
        """Go back (negative `offset`) or forward, if there is such a step."""
        if self.history.can_move(offset):
            self.history.move(offset)
            self._selection.is_pinned = False
            self._run_and_notify()

    def reset(self, state: SearchState | None = None) -> None:
        """Clear the navigation history, and run `state` or a blank search."""
        self.history = NavigationHistory(state or SearchState())
        self._selection.is_pinned = False
        self._run_and_notify()

    def run(self, *, is_submitted: bool = False) -> None:
        """Run the current search. With dense retrieval, its lexical results are shown first."""
        state, facets, sets, match = self.state, self.facets, self.numbered_sets, self.get_option("match")
        previous, is_typing = self.result, self.history.merge_key == TYPING
        is_dragging = self.history.merge_key not in ("", TYPING)
        is_grouped = self.is_grouping_enabled and self.can_group
        is_dense = bool(self.profile and self.profile.meaning.weight)
        self._closest_timer.stop()
        self._catalogue.worker.cancel("pages", "suggestions", "closest")
        self.dense_worker.cancel()

        def fetch(requested: SearchState, catalogue: pressmark.Catalogue) -> ResultPage:
            expanded = expand_set_references(requested, sets, match)
            return fetch_first_page(
                catalogue,
                expanded,
                facets,
                previous,
                is_typing=is_typing,
                is_grouped=is_grouped,
                defer_closest=is_typing and not is_dense,
            )

        def on_result(result: ResultPage) -> None:
            self._set_result(result, is_submitted)

        def fetch_lexical(catalogue: pressmark.Catalogue) -> tuple[ResultPage, pressmark.Catalogue]:
            return fetch(state.without_dense_retrieval(), catalogue), catalogue

        def on_lexical_result(outcome: tuple[ResultPage, pressmark.Catalogue]) -> None:
            result, catalogue = outcome
            # While a weight is dragged, the list would flicker between the lexical and the dense order.
            is_reranking = (
                previous
                and not previous.is_provisional
                and previous.search.without_tuning() == state.without_tuning()
            )
            if not is_reranking:
                self._set_result(result, is_submitted=False)
            if state == self.state:
                self.dense_worker.submit("search", partial(fetch, state, catalogue), on_result, self.fail)

        if is_dense:
            self._catalogue.submit(
                "search", fetch_lexical, on_lexical_result, self.fail, deliver_superseded=is_dragging
            )
        else:
            self._catalogue.submit(
                "search", partial(fetch, state), on_result, self.fail, deliver_superseded=is_dragging
            )

    def fail(self, message: str) -> None:
        """Clear the result and the selection, and emit `failed` with `message`."""
        self.result = None
        self._selection.select(())
        self.failed.emit(message)

    def _run_and_notify(self, *, is_submitted: bool = False) -> None:
        """Run the current search, and emit `changed` and, if they differ, `options_changed`."""
        self.run(is_submitted=is_submitted)
        self.changed.emit()
        if (options := (self._catalogue.info, replace(self.state, text=""))) != self._last_options:
            self._last_options = options
            self.options_changed.emit()

    def _set_result(self, result: ResultPage, is_submitted: bool) -> None:
        """Publish `result`. The first one also schedules the warm-up."""
        self.result = result
        self.result_ready.emit(result)
        if result.is_closest_pending:
            self._closest_timer.start()
        if not self._is_warm:
            self._is_warm = True
            self._warm_up_timer.start()
        if is_submitted:
            self.submitted.emit(result)

    def _request_closest(self) -> None:
        """Complete the current result with its closest others, if it still lacks them."""

        def on_result(completed: ResultPage) -> None:
            if self.result is result:
                self.result = completed
                self.closest_ready.emit(completed)

        if (result := self.result) and result.is_closest_pending:
            self._catalogue.submit("closest", partial(add_closest_rows, result=result), on_result, self.fail)

    def _on_open_started(self) -> None:
        """Cancel any dense search of the catalogue that is being replaced."""
        self.dense_worker.cancel()
        self._state_before_open = self.state

    def _on_catalogue_replaced(self, previous: CatalogueInfo | None) -> None:
        """Discard the result. If the catalogue or view differs from `previous`, discard its history too."""
        info = self._catalogue.info
        assert info
        self.result = None
        self._selection.is_pinned = False
        if previous is None or (previous.path, previous.view) != (info.path, info.view):
            state = replace(self.state, relevant=(), added_terms=None)
            if previous and previous.path != info.path:
                state = state.without_filters().with_text("")
            self.history = NavigationHistory(state)
            self._selection.select(())

    def _on_open_finished(self, has_succeeded: bool) -> None:
        """Search the new catalogue, or the old one if the search changed while the open was failing."""
        if has_succeeded:
            self._run_and_notify()
        elif self.state != self._state_before_open:
            self.run()
        else:
            self._request_closest()  # The attempt has cancelled every request.
