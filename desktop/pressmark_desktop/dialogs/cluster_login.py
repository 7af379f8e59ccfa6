"""Asks for the name and password of a cluster, and keeps them in the system's keyring."""

from functools import partial

from PySide6.QtWidgets import QFormLayout, QLineEdit, QWidget

import pressmark
from pressmark_desktop.controllers.container import Controllers
from pressmark_desktop.widgets.dialog import Dialog
from pressmark_desktop.widgets.text_labels import Label


class ClusterLoginDialog(Dialog):
    """Accepting it stores the credentials, and then opens the catalogue at the URL."""

    def __init__(self, parent: QWidget, controllers: Controllers) -> None:
        super().__init__(parent, self.tr("Log in to a cluster"))
        self._catalogue, self._messages = controllers.catalogue, controllers.messages
        self.url = QLineEdit(placeholderText="https://host:9200/union")
        self.user, self.password = QLineEdit(), QLineEdit(echoMode=QLineEdit.EchoMode.Password)
        if (info := self._catalogue.info) and isinstance(info.path, pressmark.Address):
            self.url.setText(str(info.path))
        form = QFormLayout()
        for label, line_edit in (
            (self.tr("The catalogue's URL"), self.url),
            (self.tr("Name"), self.user),
            (self.tr("Password"), self.password),
        ):
            line_edit.setAccessibleName(label)
            line_edit.setMinimumWidth(320)
            form.addRow(label, line_edit)
        note = Label(self.tr("The system's keyring keeps them for this user."), wrap=True, secondary=True)
        self.set_content(form, note, accept_text=self.tr("Log in"))
        self.accepted.connect(self._log_in)

    def _log_in(self) -> None:
        """Write to the keyring on the worker, since it may wait for the user to unlock it."""
        catalogue, url = self._catalogue, self.url.text().strip()
        catalogue.worker.submit(
            "dialog",
            partial(pressmark.log_in, url, self.user.text().strip(), self.password.text()),
            lambda _: catalogue.open(pressmark.locate(url)),
            self._messages.error.emit,
        )
