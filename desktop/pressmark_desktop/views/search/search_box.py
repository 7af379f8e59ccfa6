"""The search box, which searches on each keystroke and offers completions."""

from PySide6.QtCore import QEvent
from PySide6.QtGui import QAction, QKeyEvent, QKeySequence

from pressmark_desktop.controllers.container import Controllers
from pressmark_desktop.controllers.search_controller import TYPING
from pressmark_desktop.models.result_page import ResultPage
from pressmark_desktop.views.search.completions import CompletingLineEdit
from pressmark_desktop.widgets import theme
from pressmark_desktop.widgets.buttons import add_clear_button


class SearchBox(CompletingLineEdit):
    """A line edit bound to the query text."""

    def __init__(self, controllers: Controllers) -> None:
        super().__init__(controllers.catalogue)
        self._search = controllers.search
        self.setAccessibleName(self.tr("Search"))
        self.setPlaceholderText(self.tr("Search by title, author, subject, ISBN or call number"))
        add_clear_button(self)
        self.setAcceptDrops(False)
        self.setFont(theme.derive_font(self.font(), 1.15))
        self.setTextMargins(4, 3, 4, 3)
        self.setMinimumWidth(220)

        self.completions.heading_selected.connect(
            lambda heading: controllers.search.search_heading(heading.field, heading.text)
        )
        self.submitted.connect(controllers.search.submit)
        self.exited_down.connect(controllers.search.submit)
        self.textEdited.connect(self._on_text_edited)
        controllers.search.changed.connect(self._sync_from_query)
        controllers.search.submitted.connect(self._select_identifier)

    def event(self, event: QEvent) -> bool:
        """Give menu shortcuts priority. A line edit would consume Ctrl+E on Linux and Ctrl+Y on Windows."""
        if (
            event.type() == QEvent.Type.ShortcutOverride
            and isinstance(event, QKeyEvent)
            and event.modifiers()
        ):
            keys = QKeySequence(event.keyCombination())
            if any(action.shortcut() == keys for action in self.window().findChildren(QAction)):
                return False
        return super().event(event)

    def _on_text_edited(self, text: str) -> None:
        """Search for `text`."""
        self._search.navigate(self._search.state.with_text(text), TYPING)

    def _sync_from_query(self) -> None:
        """Show the current query text if it changed elsewhere."""
        if self.text() != self._search.state.text:
            self.cancel_completions()
            self.setText(self._search.state.text)

    def _select_identifier(self, result: ResultPage) -> None:
        """Select the text after an identifier lookup, so that the next scan replaces it."""
        if result.is_identifier_lookup and self.hasFocus():
            self.selectAll()
