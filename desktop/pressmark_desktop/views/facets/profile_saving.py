"""Saves a ranking profile and switches to it."""

from PySide6.QtCore import QCoreApplication
from PySide6.QtWidgets import QWidget

import pressmark
from pressmark_desktop.controllers.container import Controllers
from pressmark_desktop.widgets.message_boxes import ask_confirmation


def save_profile_as(parent: QWidget, controllers: Controllers, profile: pressmark.Profile, name: str) -> None:
    """Save `profile` as `name` and search with it. Replacing a profile is confirmed over `parent`."""
    catalogue, search = controllers.catalogue, controllers.search

    def save() -> None:
        catalogue.submit_write(lambda _: pressmark.save_profile(profile, name), on_saved)

    def on_saved(_: object) -> None:
        catalogue.reopen()  # Reloads the profiles.
        search.navigate(search.state.with_profile(name))

    if catalogue.info and name in catalogue.info.profiles:
        question = QCoreApplication.translate("profile_saving", "Replace the profile “{0}”?").format(name)
        ask_confirmation(parent, question, QCoreApplication.translate("profile_saving", "Replace"), save)
    else:
        save()
