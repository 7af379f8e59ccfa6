"""The base class of the menus."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QCoreApplication
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu, QWidget

from pressmark.i18n import tr
from pressmark_desktop.controllers.container import Controllers
lazy from pressmark.util import CLUSTER_LIMITS

Condition = Callable[[], object]


class Menu(QMenu):
    """Keeps each action's enabled and checked state current, so that shortcuts respect it too."""

    def __init__(self, parent: QWidget, controllers: Controllers, title: str) -> None:
        super().__init__(title, parent)
        self._parent = parent
        self._controllers = controllers
        self._catalogue, self._search, self._selection = (
            controllers.catalogue,
            controllers.search,
            controllers.selection,
        )
        self._user_data, self._jobs, self._messages = (
            controllers.user_data,
            controllers.jobs,
            controllers.messages,
        )
        self._bindings: list[tuple[Callable[[bool], None], Condition]] = []
        self._applied_states: dict[int, bool] = {}
        for signal in (
            controllers.search.changed,
            controllers.selection.changed,
            controllers.catalogue.changed,
            self._user_data.changed,
        ):
            signal.connect(self._update_actions)

    def add_action(
        self,
        text: str,
        callback: Callable[[], object],
        keys: str | QKeySequence.StandardKey = "",
        *,
        enabled_if: Condition | None = None,
        checked_if: Condition | None = None,
        menu: QMenu | None = None,
        cluster_limit: str = "",
    ) -> QAction:
        """Add and return an action that calls `callback`, in `menu` or else in this menu.

        On a cluster, an action with a `cluster_limit` (a key of `CLUSTER_LIMITS`) is disabled and
        shows that reason.
        """
        action = (menu or self).addAction(text)
        action.setShortcut(QKeySequence(keys))
        action.setCheckable(checked_if is not None)
        action.triggered.connect(lambda: callback())
        action.triggered.connect(lambda: self._applied_states.clear())  # Qt has toggled the check mark.
        action.triggered.connect(self._update_actions)
        if cluster_limit:
            self.setToolTipsVisible(True)
            is_limited = partial(self._lacks_capability, cluster_limit)
            self._bindings.append(
                (partial(self._show_cluster_limit, action, text, cluster_limit), is_limited)
            )
            enabled_if = partial(self._is_enabled_with, cluster_limit, enabled_if or self.is_open)
        self._bindings += [
            (setter, condition)
            for setter, condition in ((action.setEnabled, enabled_if), (action.setChecked, checked_if))
            if condition
        ]
        self._update_actions()
        return action

    def add_submenu(
        self,
        title: str,
        populate: Callable[[QMenu], object] | None = None,
        enabled_if: Condition | None = None,
    ) -> QMenu:
        """Add and return a submenu. `populate` rebuilds its actions each time it opens."""
        menu = QMenu(title, self)
        self.addMenu(menu)
        if populate:
            menu.aboutToShow.connect(menu.clear)
            menu.aboutToShow.connect(lambda: populate(menu))
        if enabled_if:
            self._bindings.append((menu.setEnabled, enabled_if))
        return menu

    def _show_cluster_limit(self, action: QAction, text: str, limit: str, is_limited: bool) -> None:
        """Set the text and tips of `action` according to whether `limit` applies."""
        reason = tr(CLUSTER_LIMITS[limit]) if is_limited else ""
        action.setText(
            QCoreApplication.translate("Menu", "{0} (not on a cluster)").format(text) if is_limited else text
        )
        action.setToolTip(reason)
        action.setStatusTip(reason)

    def _is_enabled_with(self, capability: str, condition: Condition) -> object:
        """Return the value of `condition`, or False if the open catalogue lacks `capability`."""
        return not self._lacks_capability(capability) and condition()

    def _lacks_capability(self, capability: str) -> bool:
        """Return whether a catalogue is open whose backend lacks `capability`."""
        return self._catalogue.info is not None and capability not in self._catalogue.info.capabilities

    def is_open(self) -> bool:
        """Return whether a catalogue is open."""
        return self._catalogue.info is not None

    def is_writable(self) -> bool:
        """Return whether the open catalogue can be modified; a published copy cannot."""
        return self._catalogue.info is not None and not self._catalogue.info.is_published

    def has_results(self) -> bool:
        """Return whether the current search has any hits."""
        return self._search.result is not None and self._search.result.page.total > 0

    def has_selection(self) -> bool:
        """Return whether any record is selected."""
        return bool(self._selection.records)

    def _update_actions(self) -> None:
        """Apply the states that changed. Others are skipped, since each Qt call may wait for the GIL."""
        for index, (setter, condition) in enumerate(self._bindings):
            if (state := bool(condition())) != self._applied_states.get(index):
                self._applied_states[index] = state
                setter(state)
