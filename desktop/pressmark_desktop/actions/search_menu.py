"""The Search menu: starting, navigating and saving searches."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QCoreApplication
from PySide6.QtGui import QGuiApplication, QKeySequence
from PySide6.QtWidgets import QWidget

import pressmark
from pressmark_desktop.actions.menu import Menu
from pressmark_desktop.controllers.container import Controllers
from pressmark_desktop.models.numbered_sets import to_query_text
from pressmark_desktop.views.search.form import SearchForm
from pressmark_desktop.views.search.top_bar import TopBar
from pressmark_desktop.widgets.message_boxes import ask_confirmation, ask_name
lazy from pressmark.admin import format_strategy_report, run_search_strategy
lazy from pressmark_desktop.dialogs.dense.ask import open_ask_dialog
lazy from pressmark_desktop.dialogs.dense.encoding import open_encoding_dialog
lazy from pressmark_desktop.dialogs.dense.stages import open_stages_dialog

Keys = QKeySequence.StandardKey


class SearchMenu(Menu):
    """Actions on the current search and the history."""

    def __init__(self, parent: QWidget, controllers: Controllers, top_bar: TopBar, form: SearchForm) -> None:
        super().__init__(parent, controllers, QCoreApplication.translate("SearchMenu", "&Search"))
        self._top_bar, self._form = top_bar, form
        user_data = self._user_data
        self.add_action(self.tr("&Find"), self._focus_search_box, Keys.Find)
        self.add_action(self.tr("&New search"), self._start_new_search, Keys.New)
        self.add_action(self.tr("Search by f&orm"), self._show_form, "Ctrl+Shift+F")
        self.add_action(
            self.tr("Clear the fi&lters"), self._clear_filters, "Ctrl+Shift+L", enabled_if=self._is_filtered
        )
        self.add_action(
            self.tr("Include narro&wer terms"),
            lambda: self._search.update(narrower=None if self._search.state.narrower else True),
            checked_if=lambda: self._search.state.narrower,
        )
        self.addSeparator()
        self.add_action(
            self.tr("&Back"),
            partial(self._search.move_in_history, -1),
            Keys.Back,
            enabled_if=lambda: self._search.history.can_move(-1),
        )
        self.add_action(
            self.tr("Fo&rward"),
            partial(self._search.move_in_history, 1),
            Keys.Forward,
            enabled_if=lambda: self._search.history.can_move(1),
        )
        self.addSeparator()
        self.add_action(
            self.tr("&Save this search…"),
            self._save_search,
            Keys.Save,
            enabled_if=lambda: self._search.result,
        )
        self.add_action(
            self.tr("&Keep the history after closing"),
            lambda: user_data.set_history_persistent(not user_data.is_history_persistent),
            enabled_if=self.is_open,
            checked_if=lambda: user_data.is_history_persistent,
        )
        self.add_action(
            self.tr("Co&py the history"), self._copy_history, enabled_if=lambda: user_data.history
        )
        self.add_action(self.tr("Clear the &history"), self._clear_history, enabled_if=self.is_open)
        self.addSeparator()
        self.add_action(
            self.tr("&Ask a question…"),
            lambda: open_ask_dialog(parent, controllers),
            "Ctrl+Shift+A",
            enabled_if=self.is_open,
        )
        self.add_action(
            self.tr("&Encode for search by meaning…"),
            lambda: open_encoding_dialog(parent, controllers),
            cluster_limit="meaning",
        )
        self.add_action(
            self.tr("Stages of search by &meaning…"),
            lambda: open_stages_dialog(parent, controllers),
            cluster_limit="meaning",
        )

    def _focus_search_box(self) -> None:
        """Focus the search box and select its text."""
        self._top_bar.search_box.setFocus()
        self._top_bar.search_box.selectAll()

    def _start_new_search(self) -> None:
        """Clear the query, its filters and its matching overrides."""
        self._search.navigate(
            replace(self._search.state.without_filters().with_text(""), match=None, stemming=None)
        )
        self._focus_search_box()

    def _show_form(self) -> None:
        """Show the search form and focus its first row."""
        self._top_bar.form_button.setChecked(True)
        self._form.editors[0].text_edit.setFocus()

    def _is_filtered(self) -> bool:
        """Return whether the search has a filter or a list."""
        return self._search.state != self._search.state.without_filters()

    def _clear_filters(self) -> None:
        """Remove all filters and the list."""
        self._search.navigate(self._search.state.without_filters())

    def _copy_history(self) -> None:
        """Count each search of the history again, and copy the strategy report to the clipboard."""
        history, match = self._user_data.history, self._search.get_option("match")
        options = self._search.state.ranking_options | {"match": match}

        def create_report(catalogue: pressmark.Catalogue) -> str:
            searches = [to_query_text(entry.search, match) for entry in history]
            return "\n".join(format_strategy_report(run_search_strategy(catalogue, searches, **options)))

        def set_clipboard(text: str) -> None:
            QGuiApplication.clipboard().setText(text)
            self._messages.status.emit(self.tr("Copied the history, with its counts."))

        self._catalogue.submit("copy", create_report, set_clipboard)

    def _clear_history(self) -> None:
        """Clear the history, the Back stack and the current search."""
        self._search.reset(self._search.state.without_filters().with_text(""))
        self._user_data.clear_history()

    def _save_search(self) -> None:
        """Ask for a name and save the current search, confirming any replacement."""
        assert self._search.result
        search = self._search.result.storable_search

        def save(name: str) -> None:
            status_message = self.tr("Saved “{0}” in the Lists tab.").format(name)
            write = partial(
                self._user_data.update,
                lambda user_data: user_data.searches.update({name: search}),
                status_message,
            )
            if name in self._user_data.data.searches:
                ask_confirmation(
                    self._parent,
                    self.tr("Replace the saved search “{0}”?").format(name),
                    self.tr("Replace"),
                    write,
                )
            else:
                write()

        ask_name(self._parent, self.tr("Save this search"), search.text.strip()[:60], save)
