"""The welcome banner of the sample catalogue."""

from functools import partial

from PySide6.QtCore import Signal

from pressmark_desktop.controllers.container import Controllers
from pressmark_desktop.widgets import theme
from pressmark_desktop.widgets.banner import Banner
from pressmark_desktop.widgets.buttons import Chip, create_button
from pressmark_desktop.widgets.flow import FlowContainer
from pressmark_desktop.widgets.layouts import create_column, create_row
from pressmark_desktop.widgets.text_labels import Label

EXAMPLES = (
    "natural selection",
    "austen pride",
    '"natural history"',
    "whale -fiction",
    "scien* year:1900..1999",
    "9780141439518",
)


class WelcomeBanner(Banner):
    """Offers example searches, and the way to the user's own catalogue."""

    guide_requested = Signal()

    def __init__(self, controllers: Controllers) -> None:
        super().__init__(lambda: theme.get_color(theme.Role.Highlight))
        self._catalogue = controllers.catalogue
        self._search = controllers.search
        self.examples = FlowContainer()
        heading = Label(self.tr("This is a sample catalogue"), bold=True, scale=1.15)
        description = self.tr(
            "Its works are real, but its records are model-written. Try one of these searches:"
        )
        invitation = self.tr("If you have a MARC, CSV or other export already, drop it on this window.")
        guide_button = create_button(self.tr("Use my own catalogue…"), self.guide_requested.emit)
        last_line = create_row(Label(invitation, wrap=True), guide_button)
        last_line.setStretch(0, 1)
        self.setLayout(
            create_column(heading, Label(description, wrap=True), self.examples, last_line, margin=4)
        )
        self.examples.set_widgets(
            [Chip(text, partial(controllers.search.search_text, text)) for text in EXAMPLES]
        )
        controllers.search.result_ready.connect(self._update_visibility)
        controllers.search.failed.connect(self.hide)

    def _update_visibility(self) -> None:
        """Show the banner only for a blank search of the sample."""
        is_sample = self._catalogue.info is not None and self._catalogue.info.is_sample
        self.setVisible(is_sample and self._search.state.is_blank)
