"""Shows what the public will and will not see of a file."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from pressmark_desktop.text import labels
from pressmark_desktop.widgets.buttons import create_button
from pressmark_desktop.widgets.layouts import create_column, create_row
from pressmark_desktop.widgets.tables import create_table, populate_table
from pressmark_desktop.widgets.text_labels import Label
lazy from pressmark.catalogue import VisibilityPreview


class VisibilityPanel(QWidget):
    """Two tables: the parts of the records that are public, and those that are for staff."""

    def __init__(self, open_staff_view: Callable[[], object]) -> None:
        super().__init__()
        self._staff_button = create_button(self.tr("Show examples in the staff view"), open_staff_view)
        self._staff_button.hide()
        self.summary = Label(wrap=True)
        public_title, staff_title = self.tr("The public will see"), self.tr("Only staff will see")
        other_headings = self.tr("Records"), self.tr("For example")
        self.public_table = create_table(public_title, public_title, *other_headings)
        self.staff_table = create_table(
            staff_title,
            staff_title,
            *other_headings,
            placeholder=self.tr("Nothing in these records is hidden."),
        )
        for table in (self.public_table, self.staff_table):
            table.setMinimumHeight(44)
        header = create_row(self.summary, self._staff_button)
        header.setStretch(0, 1)
        self.setLayout(create_column(header, create_row(self.public_table, self.staff_table), margin=8))

    def set_preview(self, preview: VisibilityPreview, *, is_staff_view: bool) -> None:
        """Display `preview`. Examples of hidden values are shown only if `is_staff_view`."""
        summary = self.tr(
            "The first {0}: {1} public, and {2} hidden. What is not listed for staff is public."
        ).format(
            labels.format_record_count(preview.record_count),
            labels.format_count(preview.record_count - preview.hidden_record_count),
            labels.format_count(preview.hidden_record_count),
        )
        self.summary.setText(summary if preview.record_count else "")
        populate_table(
            self.public_table,
            [
                (labels.format_field(name), labels.format_count(part.record_count), part.example)
                for name, part in preview.public_parts.items()
            ],
        )
        self._staff_button.setVisible(bool(preview.staff_parts) and not is_staff_view)
        self.staff_table.setColumnHidden(2, not is_staff_view)
        staff_parts = sorted(
            preview.staff_parts.items(), key=lambda item: item[0] * item[0].startswith("MARC")
        )
        populate_table(
            self.staff_table,
            [
                (label, labels.format_count(part.record_count), part.example if is_staff_view else "")
                for label, part in staff_parts
            ],
        )
