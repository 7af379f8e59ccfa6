"""Edits the rules that restrict records to staff. A change is counted before it is applied."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtWidgets import QLineEdit, QTreeWidgetItem, QWidget

import pressmark
from pressmark.util import Location
from pressmark_desktop.controllers.container import Controllers
from pressmark_desktop.text import labels
from pressmark_desktop.widgets.buttons import create_button
from pressmark_desktop.widgets.combo_boxes import create_combo_box
from pressmark_desktop.widgets.dialog import Dialog
from pressmark_desktop.widgets.layouts import create_row
from pressmark_desktop.widgets.message_boxes import ask_confirmation
from pressmark_desktop.widgets.tables import create_table
from pressmark_desktop.widgets.text_labels import Label
from pressmark_desktop.workers import tasks
lazy from pressmark.ingest import RULE_FIELDS


class AccessRulesDialog(Dialog):
    """Edits `rules` for the catalogue at `location`."""

    def __init__(
        self,
        parent: QWidget,
        controllers: Controllers,
        location: Location,
        rules: Sequence[pressmark.AccessRule],
    ) -> None:
        super().__init__(parent, self.tr("Access rules"))
        self._parent, self._location, self._rules = parent, location, list(rules)
        self._jobs = controllers.jobs
        note = self.tr(
            "A record with any of these values is for staff only. Capitals do not matter, and * is any text. "
            "Records that the export itself marks as suppressed are hidden without a rule."
        )
        advice = self.tr("There are no rules. Choose a field below, type a value and press Add.")
        self.tree = create_table(self.windowTitle(), self.tr("Field"), self.tr("Value"), placeholder=advice)
        self.tree.setColumnWidth(0, 160)
        self.field = create_combo_box(
            self.tr("Field"), [(name, labels.format_field(name)) for name in RULE_FIELDS]
        )
        self.field.addItem(self.tr("MARC field or column"), "")
        self.custom_field = QLineEdit(placeholderText=self.tr("Such as 590a"))
        self.custom_field.setAccessibleName(self.tr("MARC field or column"))
        self.value = QLineEdit(placeholderText=self.tr("Value"))
        self.value.setAccessibleName(self.tr("Value"))
        self._add_button = create_button(self.tr("Add"), self._add_rule)
        self._remove_button = create_button(self.tr("Remove"), self._remove_rule)
        editor = create_row(self.field, self.custom_field, self.value, self._add_button, self._remove_button)
        self.set_content(Label(note, wrap=True), self.tree, editor, accept_text=self.tr("Apply…"))
        self.resize(680, 400)
        self.field.activated.connect(self._update_controls)
        self.value.textChanged.connect(self._update_controls)
        self.tree.currentItemChanged.connect(self._update_controls)
        self.accepted.connect(self._preview_change)
        self._populate()

    def _populate(self) -> None:
        """List the rules."""
        self.tree.clear()
        self.tree.addTopLevelItems(
            [QTreeWidgetItem([labels.format_field(rule.field), rule.value]) for rule in self._rules]
        )
        self._update_controls()

    def _update_controls(self) -> None:
        """Enable the controls that apply to the current input."""
        self.custom_field.setVisible(not self.field.currentData())
        self._add_button.setEnabled(bool(self.value.text().strip()))
        self._remove_button.setEnabled(self.tree.currentIndex().isValid())

    def _add_rule(self) -> None:
        """Add the entered rule, unless its value is blank."""
        if value := self.value.text().strip():
            self._rules.append(
                pressmark.AccessRule(self.field.currentData() or self.custom_field.text(), value)
            )
            self.value.clear()
            self._populate()

    def _remove_rule(self) -> None:
        """Remove the selected rule."""
        del self._rules[self.tree.currentIndex().row()]
        self._populate()

    def _preview_change(self) -> None:
        """Count the effect of the rules in a dry run, and apply them after confirmation."""
        self._add_rule()  # Include a rule that was typed but not added.
        task = partial(tasks.set_access_rules, self._location, self._rules)
        question = self.tr("These rules would hide {0} from the public, and show {1} now hidden.")
        apply = partial(self._jobs.start, self.tr("Applying the rules"), task)
        accept_text = self.tr("Apply")

        def confirm_change(change: pressmark.RuleChange) -> None:
            ask_confirmation(
                self._parent,
                question.format(*map(labels.format_record_count, (change.hidden, change.shown))),
                accept_text,
                apply,
            )

        self._jobs.start(self.tr("Trying the rules"), partial(task, dry_run=True)).succeeded.connect(
            confirm_change
        )
