"""The banner that counts the records that dense retrieval cannot find."""

from PySide6.QtCore import Signal

from pressmark_desktop.controllers.container import Controllers
from pressmark_desktop.models.result_page import ResultPage
from pressmark_desktop.text import labels
from pressmark_desktop.views.status.banners import MessageBanner
from pressmark_desktop.widgets.buttons import create_button


class UnencodedBanner(MessageBanner):
    """Emits `encoding_requested` when its button is pressed."""

    encoding_requested = Signal()

    def __init__(self, controllers: Controllers) -> None:
        button = create_button("", lambda: self.encoding_requested.emit())
        super().__init__(button)
        button.setText(self.tr("Encode…"))
        self.hide()
        controllers.search.result_ready.connect(self._set_result)

    def _set_result(self, result: ResultPage) -> None:
        """Show the number of records without vectors in `result`, or hide if there are none."""
        if not result.is_provisional:
            text, count = self.tr("Not yet encoded, and found only by words: {0}."), result.page.unencoded
            self.set_message(text.format(labels.format_record_count(count)) if count else "")
