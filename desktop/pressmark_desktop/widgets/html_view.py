"""A lazily rendered HTML view."""

from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QFrame, QTextBrowser

from pressmark_desktop.widgets.text_size import follow_text_size


class HtmlView(QTextBrowser):
    """A read-only HTML page, rendered only while visible and again when the palette changes."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self._is_stale, self._markup = False, ""
        self.setAccessibleName(name)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setOpenLinks(False)
        self.document().setDocumentMargin(12)
        follow_text_size(self, self.refresh)

    def render_html(self) -> str:
        """Return the page's HTML. Subclasses implement it."""
        raise NotImplementedError

    def refresh(self) -> None:
        """Re-render now if visible, or else when next shown."""
        self._is_stale = not self.isVisible()
        if (markup := "" if self._is_stale else self.render_html()) != self._markup:
            self._markup = markup
            self.setHtml(markup)
            self.scrollToAnchor("selected")

    def event(self, event: QEvent) -> bool:
        """Refresh on a palette change, or when shown while stale."""
        handled = super().event(event)
        event_type = event.type()
        if event_type == QEvent.Type.PaletteChange or (event_type == QEvent.Type.Show and self._is_stale):
            self.refresh()
        return handled
