"""The records that were added since a date."""

from functools import partial

from PySide6.QtCore import QDate, Qt
from PySide6.QtWidgets import QDateEdit, QWidget

from pressmark_desktop.controllers.container import Controllers
from pressmark_desktop.dialogs.collection.tool_dialog import TableDialog, create_labelled
from pressmark_desktop.widgets.events import create_timer
from pressmark_desktop.widgets.text_labels import Label
from pressmark_desktop.workers import collection_tasks

_DEBOUNCE_MS = 600


class AcquisitionsDialog(TableDialog):
    """Lists the acquisitions again whenever the date or the scope changes."""

    def __init__(self, parent: QWidget, controllers: Controllers) -> None:
        super().__init__(parent, controllers, self.tr("New acquisitions"))
        self.table_view.leading_headings = ("Added", "Title", "Author", "Call number")
        self.date_edit = QDateEdit(QDate.currentDate().addMonths(-1))
        self.date_edit.setAccessibleName(self.tr("Added since"))
        self.date_edit.setDisplayFormat("yyyy-MM-dd")
        self.date_edit.setCalendarPopup(True)
        hint = self.tr(
            "A record's date is that of its first copy, or else the day on which it was catalogued."
        )
        self.set_body(
            self.create_scope_row(create_labelled(self.tr("&Added since:"), self.date_edit)),
            self.table_view,
            Label(hint, wrap=True, secondary=True),
            stretched=self.table_view,
        )
        debounce_timer = create_timer(self, _DEBOUNCE_MS, self._find_acquisitions)
        self.date_edit.dateChanged.connect(lambda _: debounce_timer.start())
        self.scope_selector.activated.connect(self._find_acquisitions)
        self.date_edit.setFocus()
        self._find_acquisitions()

    def _find_acquisitions(self) -> None:
        """Start listing the acquisitions since the chosen date."""
        since = self.date_edit.date().toString(Qt.DateFormat.ISODate)
        self.start_tool(partial(collection_tasks.find_acquisitions, since), self.show_table)
