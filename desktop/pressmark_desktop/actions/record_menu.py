"""The Record menu, which is also the context menu of the results."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QCoreApplication
from PySide6.QtWidgets import QMenu, QWidget

import pressmark
from pressmark_desktop.actions.menu import Menu
from pressmark_desktop.controllers.container import Controllers
from pressmark_desktop.models.search_state import get_record_key
from pressmark_desktop.models.settings import Settings
from pressmark_desktop.text import labels
from pressmark_desktop.widgets.clipboard import copy_rich_text
from pressmark_desktop.widgets.events import add_shortcut
from pressmark_desktop.widgets.message_boxes import ask_confirmation, ask_name
from pressmark_desktop.widgets.text_labels import escape_mnemonics
from pressmark_desktop.workers import tasks
lazy from pressmark.formats import format_citations, list_citation_styles
lazy from pressmark_desktop.dialogs.citation_style import CitationStyleDialog
lazy from pressmark_desktop.dialogs.weeding import describe_undo


class RecordMenu(Menu):
    """Actions on the selected records."""

    def __init__(
        self,
        parent: QWidget,
        controllers: Controllers,
        settings: Settings,
        result_view: QWidget,
        show_shelf: Callable[[str], object],
    ) -> None:
        super().__init__(parent, controllers, QCoreApplication.translate("RecordMenu", "&Record"))
        self._settings = settings
        self.add_submenu(self.tr("&Add to a list"), self._populate_lists, self.has_selection)
        self.add_action(
            self.tr("&Remove from this list"),
            lambda: self._user_data.remove_from_list(self._search.state.list_name, self._selection.records),
            enabled_if=lambda: self._selection.records and self._search.state.list_name,
        )
        self.add_submenu(self.tr("Copy a &citation"), self._populate_styles, self.has_selection)
        self.addSeparator()
        self.add_action(
            self.tr("&More like this"),
            self._search_similar,
            "Ctrl+M",
            enabled_if=lambda: len(self._selection.records) == 1,
        )
        self.add_action(
            self.tr("Mark as re&levant"),
            lambda: self._search.navigate(self._search.state.with_relevance_toggled(self._selection.records)),
            "Ctrl+R",
            enabled_if=lambda: self._selection.records and self._search.state.text.strip(),
            checked_if=lambda: (
                self._selection.records and all(map(self._search.state.is_relevant, self._selection.records))
            ),
        )
        self.add_action(
            self.tr("Show its &shelf"),
            lambda: show_shelf(self._selection.records[0].shelf_mark),
            enabled_if=lambda: len(self._selection.records) == 1 and self._selection.records[0].shelf_mark,
        )
        self._add_work_actions(self.add_submenu(self.tr("&Editions"), enabled_if=self.has_selection))
        result_view.addActions(self.actions())
        self.addSeparator()
        self.add_action(
            self.tr("&Delete from the catalogue…"),
            self._delete_selection,
            enabled_if=lambda: self._selection.records and self.is_writable(),
        )
        add_shortcut(result_view, "Ctrl+C", lambda: self._copy_citations(settings.get_citation_style()))

    def _add_work_actions(self, menu: QMenu) -> None:
        """Add to `menu` the actions that list a work's records and change which records form a work."""
        self.add_action(
            self.tr("Show &all editions of this work"),
            self._show_editions,
            enabled_if=lambda: len(self._selection.records) == 1,
            menu=menu,
        )
        menu.addSeparator()
        for text, task, message, min_count in (
            (self.tr("&Join into one work"), tasks.join_works, self.tr("Joined {0} into one work."), 2),
            (self.tr("&Split off from the work"), tasks.split_work, self.tr("Split off {0}."), 1),
            (self.tr("&Group automatically again"), tasks.reset_works, self.tr("Regrouped {0}."), 1),
        ):
            self.add_action(
                text,
                partial(self._change_works, task, message),
                enabled_if=partial(self._can_change_works, min_count),
                menu=menu,
            )

    def _can_change_works(self, min_count: int) -> bool:
        """Return whether at least `min_count` records are selected in a catalogue that can be modified."""
        return len(self._selection.records) >= min_count and self.is_writable()

    def _change_works(self, task: tasks.WorkTask, message: str) -> None:
        """Run `task` on the records of the selected rows, and then show `message` with their count."""
        assert self._catalogue.info
        record_keys = list(map(get_record_key, self._selection.editions))
        job = self._jobs.start(
            self.tr("Grouping"), partial(task, self._catalogue.info.path, record_keys), can_cancel=False
        )
        status_message = message.format(labels.format_record_count(len(record_keys)))
        job.succeeded.connect(lambda _: self._messages.status.emit(status_message))

    def _show_editions(self) -> None:
        """List every record of the selected record's work, including those that the search excludes."""
        record, state = self._selection.records[0], self._search.state.without_filters().with_text("")
        self._catalogue.submit(
            "link",
            lambda catalogue: tuple(map(get_record_key, catalogue.get_editions(record))),
            lambda record_keys: self._search.navigate(replace(state, within=record_keys)),
        )

    def _populate_lists(self, menu: QMenu) -> None:
        """Add an action to `menu` for each list, and one for a new list."""
        add_selection = partial(self._user_data.add_to_list, records=self._selection.records)
        for name in self._user_data.data.lists:
            self.add_action(escape_mnemonics(name), partial(add_selection, name), menu=menu)
        self.add_action(
            self.tr("&New list…"),
            partial(ask_name, self._parent, self.tr("New list"), "", add_selection),
            menu=menu,
        )

    def _populate_styles(self, menu: QMenu) -> None:
        """Add an action to `menu` for each common citation style, the last one used, and any other."""
        for style in dict.fromkeys([*pressmark.CITATION_STYLES, self._settings.get_citation_style()]):
            self.add_action(
                escape_mnemonics(Path(style).name), partial(self._copy_citations, style), menu=menu
            )
        self.add_action(self.tr("&Another style…"), self._choose_style, menu=menu)

    def _choose_style(self) -> None:
        """Let the user choose any CSL style, and copy the citations in it."""
        self._catalogue.submit(
            "dialog",
            lambda _: list_citation_styles(),
            lambda styles: CitationStyleDialog(self._parent, styles, self._copy_citations).open(),
        )

    def _copy_citations(self, style: str) -> None:
        """Put the selection's citations in `style` on the clipboard, as text and as HTML with italics."""
        records = self._selection.records

        def format_html(_: object) -> str:
            return "".join(
                f"<p>{fragment}</p>" for fragment in format_citations(records, style, markup="html")
            )

        def set_clipboard(html: str) -> None:
            copy_rich_text(html)
            self._settings.set_citation_style(style)
            self._messages.status.emit(
                self.tr("Copied the citation of {0}.").format(labels.format_record_count(len(records)))
            )

        if records:
            self._catalogue.submit("citation", format_html, set_clipboard)

    def _delete_selection(self) -> None:
        """Delete the selected records after confirmation."""
        assert self._catalogue.info
        location, records = self._catalogue.info.path, self._selection.records
        subject = (
            f"“{labels.format_title(records[0])}”"
            if len(records) == 1
            else labels.format_record_count(len(records))
        )
        sentences = (
            self.tr("Delete {0} from the catalogue?").format(subject),
            self.tr("The other editions stay.") * (len(self._selection.editions) > len(records)),
            describe_undo(location),
        )
        question = " ".join(filter(None, sentences))
        task = partial(tasks.delete_records, location, list(map(get_record_key, records)))
        start_job = partial(self._jobs.start, self.tr("Deleting"), task, can_cancel=False)
        ask_confirmation(self._parent, question, self.tr("Delete"), start_job)

    def _search_similar(self) -> None:
        """Search for the selected record's most distinctive terms."""
        record = self._selection.records[0]

        def build_query(catalogue: pressmark.Catalogue) -> str:
            terms = catalogue.similar(record, limit=0).added_terms
            if not terms:
                raise pressmark.InputError(self.tr("This record shares no distinctive words with any other."))
            max_weight = max(terms.values())
            return " OR ".join(
                f"{term}^{max(weight / max_weight, 0.1):.1f}".removesuffix("^1.0")
                for term, weight in terms.items()
            )

        self._catalogue.submit("link", build_query, self._search.search_text)
