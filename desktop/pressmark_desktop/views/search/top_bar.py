"""The top bar: Back and Forward, the search box, and the profile, ranker and view selectors."""

from functools import partial
from typing import cast

from PySide6.QtCore import Qt
from PySide6.QtGui import QStandardItemModel
from PySide6.QtWidgets import QComboBox, QPushButton, QWidget

from pressmark.i18n import tr, translate_text
from pressmark_desktop.controllers.container import Controllers
from pressmark_desktop.text import labels
from pressmark_desktop.views.search.search_box import SearchBox
from pressmark_desktop.widgets import theme
from pressmark_desktop.widgets.buttons import create_flat_button
from pressmark_desktop.widgets.combo_boxes import add_option, create_combo_box, select_value
from pressmark_desktop.widgets.layouts import create_row, wrap_layout
from pressmark_desktop.widgets.text_labels import Label
from pressmark_desktop.widgets.text_size import follow_text_size
lazy from pressmark.util import CLUSTER_LIMITS

_MORE_RANKERS = "…"


class TopBar(QWidget):
    """The search controls. The selectors are hidden until a catalogue is open."""

    def __init__(self, controllers: Controllers) -> None:
        super().__init__()
        self._catalogue = controllers.catalogue
        self._search = controllers.search
        self._messages = controllers.messages
        self._show_all_rankers = False
        self.back_button = create_flat_button(
            "←", lambda: controllers.search.move_in_history(-1), self.tr("Back")
        )
        self.forward_button = create_flat_button(
            "→", lambda: controllers.search.move_in_history(1), self.tr("Forward")
        )
        for arrow in (self.back_button, self.forward_button):
            arrow.setFont(theme.derive_font(self.font(), 1.3))
            arrow.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.search_box = SearchBox(controllers)
        self.form_button = QPushButton(self.tr("Form"))
        self.form_button.setCheckable(True)
        self.form_button.setToolTip(self.tr("Build the search row by row"))
        self.profile = create_combo_box(self.tr("Profile"))
        self.ranker = create_combo_box(self.tr("Ranker"))
        views = [("public", self.tr("Public view")), ("staff", self.tr("Staff view"))]
        self.view = create_combo_box(self.tr("View"), views)
        self.profile.activated.connect(
            lambda: controllers.search.navigate(
                controllers.search.state.with_profile(self.profile.currentData())
            )
        )
        self.ranker.activated.connect(self._on_ranker_activated)
        for combo_box in (self.profile, self.ranker):
            combo_box.highlighted.connect(partial(self._describe_option, combo_box))
        self.view.activated.connect(self._on_view_activated)

        self._selectors = wrap_layout(
            create_row(
                Label(self.tr("Profile"), secondary=True),
                self.profile,
                Label(self.tr("Ranker"), secondary=True),
                self.ranker,
                self.view,
            )
        )
        layout = create_row(
            create_row(self.back_button, self.forward_button, spacing=0),
            self.search_box,
            self.form_button,
            spacing=8,
        )
        layout.addWidget(self._selectors)
        layout.setStretchFactor(self.search_box, 1)
        self.setLayout(layout)
        self._selectors.hide()
        controllers.catalogue.changed.connect(self._populate_selectors)
        controllers.search.changed.connect(self._update_navigation_buttons)
        controllers.search.options_changed.connect(self._on_options_changed)
        self._update_navigation_buttons()
        follow_text_size(self, self._select_current_options)

    def _populate_selectors(self) -> None:
        """List the profiles and rankers of the open catalogue, and show its view."""
        if not (info := self._catalogue.info):
            return
        self._selectors.show()
        self.profile.clear()
        self.ranker.clear()
        for name, profile in info.profiles.items():
            is_unsupported = profile.meaning.weight and "meaning" not in info.capabilities
            tooltip = tr(CLUSTER_LIMITS["meaning"]) if is_unsupported else translate_text(profile.description)
            add_option(self.profile, name, labels.format_profile(name), tooltip)
            if is_unsupported:
                cast(QStandardItemModel, self.profile.model()).item(self.profile.count() - 1).setEnabled(
                    False
                )
        current_ranker = self._search.get_option("ranker")
        for name, ranker in info.rankers.items():
            if ranker.common or self._show_all_rankers or name == current_ranker:
                add_option(self.ranker, name, ranker.label, ranker.description)
        if self.ranker.count() < len(info.rankers):
            self.ranker.addItem(self.tr("More rankers…"), _MORE_RANKERS)
        self.ranker.view().setMinimumWidth(self.ranker.view().sizeHintForColumn(0) + 24)
        select_value(self.view, info.view)
        self._select_current_options()

    def _update_navigation_buttons(self) -> None:
        """Enable Back and Forward according to the history."""
        self.back_button.setEnabled(self._search.history.can_move(-1))
        self.forward_button.setEnabled(self._search.history.can_move(1))

    def _on_options_changed(self) -> None:
        """Show the current profile and ranker, listing the ranker if it was hidden."""
        if self.ranker.findData(self._search.get_option("ranker")) < 0:
            self._populate_selectors()
        self._select_current_options()

    def _select_current_options(self) -> None:
        """Select the current profile and ranker."""
        for combo_box, name in ((self.profile, "profile"), (self.ranker, "ranker")):
            select_value(combo_box, self._search.get_option(name))
            combo_box.setToolTip(combo_box.currentData(Qt.ItemDataRole.ToolTipRole) or "")
        # Fit the current option; the longest would take too much width from the search box.
        self.ranker.setFixedWidth(self.fontMetrics().horizontalAdvance(self.ranker.currentText()) + 44)

    def _describe_option(self, combo_box: QComboBox, index: int) -> None:
        """Show the description of option `index` of `combo_box` in the status bar."""
        if combo_box.view().isVisible():  # Qt also highlights while the box is being filled.
            self._messages.status.emit(
                combo_box.itemData(index, Qt.ItemDataRole.AccessibleDescriptionRole) or ""
            )

    def _on_ranker_activated(self) -> None:
        """Switch to the selected ranker, or reveal the full list."""
        name, profile = self.ranker.currentData(), self._search.profile
        if name == _MORE_RANKERS:
            self._show_all_rankers = True
            self._populate_selectors()
            self.ranker.showPopup()
        elif profile and name != self._search.get_option("ranker"):
            self._search.update(ranker=None if name == profile.ranker else name, params={})

    def _on_view_activated(self) -> None:
        """Request the selected view. The selector names the open view until the other has opened."""
        requested_view = self.view.currentData()
        if info := self._catalogue.info:
            select_value(self.view, info.view)
        self._catalogue.reopen(requested_view)
