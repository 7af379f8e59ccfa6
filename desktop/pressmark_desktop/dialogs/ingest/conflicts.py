"""Lists imported records that have the id of a different work, and asks what to do with them."""

from collections.abc import Callable, Sequence

from PySide6.QtWidgets import QRadioButton, QWidget

from pressmark_desktop.text import labels
from pressmark_desktop.widgets.buttons import create_button
from pressmark_desktop.widgets.layouts import create_column, create_row
from pressmark_desktop.widgets.row_table import RowTable
from pressmark_desktop.widgets.text_labels import Label
lazy from pressmark.ingest import Conflict, ConflictPolicy


class ConflictTable(RowTable):
    """Each pair of works that share an id."""

    def __init__(self) -> None:
        columns = {self.tr("Id"): 110, self.tr("In the catalogue"): 330, self.tr("In the file"): 330}
        super().__init__(self.tr("Different works with the same id"), columns)

    def set_conflicts(self, conflicts: Sequence[Conflict]) -> None:
        """Display `conflicts`."""
        self.set_rows(conflicts, format_conflict)


class ConflictPanel(QWidget):
    """The conflicts and the choice between keeping both works and replacing. Hidden while there are none."""

    def __init__(self, show_staff_view: Callable[[], object]) -> None:
        super().__init__()
        self.staff_view_button = create_button(self.tr("Show them in the staff view"), show_staff_view)
        self.message = Label(wrap=True, bold=True)
        self.table = ConflictTable()
        self.keep_both_radio = QRadioButton(self.tr("Keep both"))
        self.replace_radio = QRadioButton(self.tr("Replace those in the catalogue"))
        self.keep_both_radio.setChecked(True)
        self.setLayout(
            create_column(
                self.message,
                self.table,
                create_row(
                    self.keep_both_radio, self.replace_radio, None, self.staff_view_button, spacing=16
                ),
            )
        )
        self.hide()

    @property
    def policy(self) -> ConflictPolicy:
        """The selected policy, or "refuse" while the user has not been shown any conflicts."""
        if self.isHidden():
            return "refuse"
        return "replace" if self.replace_radio.isChecked() else "keep-both"

    def set_conflicts(self, conflicts: Sequence[Conflict], *, is_redacted: bool = False) -> None:
        """Display `conflicts`, or with `is_redacted` only their count. Hide the panel if there are none."""
        message = self.tr("Nothing was changed. These have the id of a different work in the catalogue: {0}.")
        self.message.setText(message.format(labels.format_record_count(len(conflicts))))
        self.table.set_conflicts(() if is_redacted else conflicts)
        self.table.setVisible(not is_redacted)
        self.staff_view_button.setVisible(is_redacted)
        self.setVisible(bool(conflicts))


def format_conflict(conflict: Conflict) -> list[str]:
    """Return the id of `conflict`, its existing work and its new work."""
    return [
        conflict.id,
        labels.join_parts(conflict.existing_title, conflict.existing_author),
        labels.join_parts(conflict.new_title, conflict.new_author),
    ]
