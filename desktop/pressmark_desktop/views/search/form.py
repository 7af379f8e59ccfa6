"""The search form: rows of operator, field, match type, text and weight, synchronized with the search box."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QRegularExpression, QSignalBlocker, Signal
from PySide6.QtGui import QRegularExpressionValidator, QShowEvent
from PySide6.QtWidgets import QDoubleSpinBox, QLineEdit, QWidget

import pressmark
from pressmark_desktop.controllers.container import Controllers
from pressmark_desktop.controllers.search_controller import TYPING
from pressmark_desktop.text import labels
from pressmark_desktop.widgets.buttons import create_flat_button
from pressmark_desktop.widgets.combo_boxes import create_combo_box, select_value
from pressmark_desktop.widgets.layouts import create_column, create_row
from pressmark_desktop.widgets.scroll_area import VerticalScrollArea
from pressmark_desktop.widgets.text_size import set_width_in_digits
lazy from pressmark.query import FORM_FIELDS

_MARC_PREFIX = "marc."
_IS_PRESENT, _IS_MISSING = "is present", "is missing"


class FormRowEditor(QWidget):
    """The controls of one form row."""

    edited = Signal()
    removed = Signal()

    def __init__(self) -> None:
        super().__init__()
        operators = {"AND": self.tr("and"), "OR": self.tr("or"), "NOT": self.tr("not")}
        match_types = {
            "all words": self.tr("has all the words"),
            "any word": self.tr("has any of the words"),
            "phrase": self.tr("has the phrase"),
            "starts with": self.tr("starts with"),
            "exact heading": self.tr("is exactly"),
            _IS_PRESENT: self.tr("is present"),
            _IS_MISSING: self.tr("is missing"),
        }
        self._hints = {
            "call_number": self.tr("A call number, or a range such as ML3506..ML3561"),
            "year": self.tr("A year, or a range such as 1980..1999"),
            "added": self.tr("A date, or a range such as 2026-12.. or 2026-01..2026-06"),
            "status": self.tr("available, on loan, on hold, in transit, on order, lost or withdrawn"),
        }
        self.operator = create_combo_box(self.tr("Operator"), operators.items())
        self.field = create_combo_box(
            self.tr("Field"), [(name, labels.format_field(name)) for name in FORM_FIELDS]
        )
        self.field.addItem(self.tr("MARC tag"), _MARC_PREFIX)
        self.tag_edit = QLineEdit(placeholderText="650a")
        self.tag_edit.setAccessibleName(self.tr("MARC tag, with any subfield codes"))
        self.tag_edit.setToolTip(self.tag_edit.accessibleName())
        self.tag_edit.setValidator(QRegularExpressionValidator(QRegularExpression("[0-9A-Za-z]{3,39}"), self))
        set_width_in_digits(self.tag_edit, 7)
        self.match = create_combo_box(self.tr("Match"), match_types.items())
        self.text_edit = QLineEdit()
        self.text_edit.setAccessibleName(self.tr("Words"))
        self.weight = QDoubleSpinBox(prefix="× ", minimum=0.01, maximum=1000, singleStep=0.5, value=1)
        self.weight.setAccessibleName(self.tr("Weight"))
        self.weight.setToolTip(self.tr("How much this row counts in the score"))
        self.remove_button = create_flat_button("×", self.removed.emit, self.tr("Remove this row"))
        selectors = (self.operator, self.field, self.tag_edit, self.match)
        self.setLayout(create_row(*selectors, self.text_edit, self.weight, self.remove_button))
        self.edited.connect(self._update_controls)
        self._update_controls()
        for combo_box in (self.operator, self.field, self.match):
            combo_box.activated.connect(self.edited)
        for line_edit in (self.tag_edit, self.text_edit):
            line_edit.textEdited.connect(self.edited)
        self.weight.valueChanged.connect(self.edited)

    def get_row(self) -> pressmark.FormRow:
        """Return the row that the controls describe; a blank one while its MARC tag is incomplete."""
        operator, field, match = (
            combo_box.currentData() for combo_box in (self.operator, self.field, self.match)
        )
        if field == _MARC_PREFIX:
            if not self.tag_edit.hasAcceptableInput():
                return pressmark.FormRow()
            field += self.tag_edit.text().lower()
        return pressmark.FormRow(operator, field, match, self.text_edit.text(), self.weight.value())

    def set_row(self, row: pressmark.FormRow) -> None:
        """Display `row` without emitting `edited`."""
        is_marc = row.field.startswith(_MARC_PREFIX)
        with QSignalBlocker(self):
            select_value(self.operator, row.operator)
            select_value(self.field, _MARC_PREFIX if is_marc else row.field)
            select_value(self.match, row.match)
            self.tag_edit.setText(row.field.removeprefix(_MARC_PREFIX) * is_marc)
            self.text_edit.setText(row.text)
            self.weight.setValue(row.weight)
        self._update_controls()

    def _update_controls(self) -> None:
        """Show and enable the controls that the selected field and match type use."""
        field, takes_text = (
            self.field.currentData(),
            self.match.currentData() not in (_IS_PRESENT, _IS_MISSING),
        )
        self.tag_edit.setVisible(field == _MARC_PREFIX)
        self.text_edit.setPlaceholderText(self._hints.get(field, "") * takes_text)
        self.text_edit.setEnabled(takes_text)
        self.weight.setEnabled(takes_text)


class SearchForm(QWidget):
    """A list of row editors, equivalent to the query text."""

    def __init__(self, controllers: Controllers) -> None:
        super().__init__()
        self._catalogue = controllers.catalogue
        self._search = controllers.search
        self._displayed_query: tuple[str, str] | None = None
        self.editors: list[FormRowEditor] = []
        self._rows_layout = create_column(spacing=3)
        self._scroll_area = VerticalScrollArea(fit_content=True)
        self._scroll_area.set_content(self._rows_layout)
        self.add_button = create_flat_button(
            self.tr("+ Add a row"), lambda: self._add_editor().text_edit.setFocus()
        )
        self.setLayout(create_column(self._scroll_area, create_row(self.add_button, None), spacing=2))
        self.hide()
        controllers.search.changed.connect(self._sync_from_query)

    def clear(self) -> None:
        """Reset to blank rows."""
        self._set_rows(None, [pressmark.FormRow()])

    def showEvent(self, _event: QShowEvent) -> None:
        """Create the rows on first use, and synchronize them."""
        if not self.editors:  # Deferred: a row imports the query parser, which would delay the launch.
            self.clear()
        self._sync_from_query()

    def _sync_from_query(self) -> None:
        """Parse the query text into rows, if the form is visible and out of date."""
        text, match = query = (self._search.state.text, self._search.get_option("match"))
        if self.isVisible() and query != self._displayed_query:
            self._catalogue.submit(
                "form",
                lambda _: pressmark.text_to_form(text, match),
                partial(self._set_rows, query),
                lambda _: self._set_rows(query, [pressmark.FormRow(text=text)]),
            )

    def _set_rows(self, query: tuple[str, str] | None, rows: Sequence[pressmark.FormRow]) -> None:
        """Display `rows` and one blank row; `query` is the (text, match) that they represent."""
        self._displayed_query = query
        rows = [*rows, pressmark.FormRow()]
        while len(self.editors) > len(rows):
            self._delete_editor(self.editors[-1])
        while len(self.editors) < len(rows):
            self._add_editor()
        for editor, row in zip(self.editors, rows, strict=True):
            editor.set_row(row)

    def _add_editor(self) -> FormRowEditor:
        """Append and return a blank row editor."""
        editor = FormRowEditor()
        editor.edited.connect(self._sync_to_query)
        editor.removed.connect(lambda: self._remove_row(editor))
        editor.text_edit.returnPressed.connect(self._search.submit)
        self.editors.append(editor)
        self._rows_layout.addWidget(editor)
        return editor

    def _delete_editor(self, editor: FormRowEditor) -> None:
        """Delete `editor` without searching."""
        self.editors.remove(editor)
        editor.hide()
        editor.deleteLater()

    def _remove_row(self, editor: FormRowEditor) -> None:
        """Delete `editor`, keeping at least one, and search again."""
        if len(self.editors) == 1:
            self._add_editor()
        self._delete_editor(editor)
        self._sync_to_query()

    def _sync_to_query(self) -> None:
        """Convert the rows to query text and search for it."""
        rows = [editor.get_row() for editor in self.editors]
        match = self._search.get_option("match")

        def search_text(text: str) -> None:
            self._displayed_query = text, match
            self._search.navigate(self._search.state.with_text(text), TYPING)

        self._catalogue.submit(
            "form", lambda _: pressmark.form_to_text(rows, match), search_text, self._search.fail
        )
