"""Banners across the top of the window: staff view, old version and update failures."""

from PySide6.QtWidgets import QWidget

from pressmark_desktop.controllers.container import Controllers
from pressmark_desktop.text import labels
from pressmark_desktop.widgets.banner import Banner
from pressmark_desktop.widgets.buttons import create_button
from pressmark_desktop.widgets.layouts import create_column, create_row
from pressmark_desktop.widgets.text_labels import Label


class MessageBanner(Banner):
    """A banner with a message and optional `controls`."""

    def __init__(self, *controls: QWidget) -> None:
        super().__init__()
        self.label = Label(wrap=True, bold=True)
        layout = create_row(self.label, *controls)
        layout.setStretch(0, 1)
        self.setLayout(layout)

    def set_message(self, text: str) -> None:
        """Show `text`, or hide the banner if it is empty."""
        self.label.setText(text)
        self.setVisible(bool(text))


class BannerStack(QWidget):
    """The banners that describe the open catalogue."""

    def __init__(self, controllers: Controllers) -> None:
        super().__init__()
        self._catalogue = controllers.catalogue
        self.staff, self.warning = MessageBanner(), MessageBanner()
        self.old_version = MessageBanner(
            create_button(
                self.tr("Return to the current version"), lambda: controllers.catalogue.reopen(generation=0)
            )
        )
        self._layout = create_column(self.warning, self.old_version, self.staff, spacing=0)
        self.setLayout(self._layout)
        controllers.catalogue.changed.connect(self._update_banners)
        controllers.catalogue.warning_changed.connect(self.warning.set_message)

    def add_banner(self, banner: QWidget) -> None:
        """Append `banner` below the others."""
        self._layout.addWidget(banner)

    def _update_banners(self) -> None:
        """Show or hide the staff-view and old-version banners."""
        if info := self._catalogue.info:
            staff_message = self.tr(
                "Staff view: this includes records and notes that the public must not see."
            )
            self.staff.set_message(staff_message if info.view == "staff" else "")
            version_message = self.tr("You are searching version {0}, of {1}.")
            self.old_version.set_message(
                version_message.format(info.generation, labels.format_timestamp(info.updated))
                if info.generation
                else ""
            )
