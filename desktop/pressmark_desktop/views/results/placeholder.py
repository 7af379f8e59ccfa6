"""The placeholder shown until the first search has returned."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from pressmark_desktop.widgets import theme
from pressmark_desktop.widgets.layouts import create_column
from pressmark_desktop.widgets.text_labels import Label


class PlaceholderView(QWidget):
    """A centered headline with advice."""

    def __init__(self) -> None:
        super().__init__()
        self.setBackgroundRole(theme.Role.Base)
        self.setAutoFillBackground(True)
        self.headline, self.advice = Label(bold=True, scale=1.3), Label(wrap=True, secondary=True)
        for label in (self.headline, self.advice):
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setLayout(create_column(None, self.headline, self.advice, None, None, margin=24))
        self.set_message(self.tr("Opening the catalogue…"))

    def set_message(self, headline: str, advice: str = "") -> None:
        """Show `headline` and `advice`."""
        self.headline.setText(headline)
        self.advice.setText(advice)
