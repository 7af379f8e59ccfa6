"""Grades a query's pooled results, with one keystroke each."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QHeaderView, QTreeWidgetItem, QWidget
from shiboken6 import isValid

import pressmark
from pressmark_desktop.controllers.container import Controllers
from pressmark_desktop.text import labels
from pressmark_desktop.widgets import theme
from pressmark_desktop.widgets.buttons import create_button
from pressmark_desktop.widgets.dialog import Dialog
from pressmark_desktop.widgets.layouts import create_column, create_row
from pressmark_desktop.widgets.scroll_area import VerticalScrollArea
from pressmark_desktop.widgets.tables import create_table
from pressmark_desktop.widgets.text_labels import Label, to_tooltip

_MAX_SUMMARY_LENGTH = 1_500


class JudgingDialog(Dialog):
    """Lists the `pooled` records of `query`, and saves each grade as it is given."""

    def __init__(
        self, parent: QWidget, controllers: Controllers, query: str, pooled: Sequence[pressmark.PooledRecord]
    ) -> None:
        super().__init__(parent, self.tr("Judge the results"))
        self._catalogue = controllers.catalogue
        self._query = query
        self._records, self._grades = [entry.record for entry in pooled], [entry.grade for entry in pooled]
        self._grade_names = (
            self.tr("Not relevant"),
            self.tr("Slightly relevant"),
            self.tr("Relevant"),
            self.tr("Just what was wanted"),
        )
        self.tree = create_table(self.tr("Records to judge"), self.tr("Grade"), self.tr("Record"))
        self.tree.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Fixed)
        self.tree.setColumnWidth(0, max(map(self.fontMetrics().horizontalAdvance, self._grade_names)) + 48)
        self.title, self.byline = Label(wrap=True, bold=True, scale=1.1), Label(wrap=True, secondary=True)
        self.summary, self.progress_label = Label(wrap=True), Label(secondary=True)
        preview = VerticalScrollArea(document_background=True)
        preview.set_content(create_column(self.title, self.byline, self.summary, None, margin=12))
        panes = create_row(self.tree, preview, spacing=10)
        panes.setStretch(0, 3)
        panes.setStretch(1, 2)
        keys = {str(grade): (name, grade) for grade, name in enumerate(self._grade_names)}
        buttons = []
        for key, (name, grade) in {**keys, "Del": (self.tr("No grade"), None)}.items():
            buttons.append(create_button(f"{key}  {name}", partial(self._save_grade, grade)))
            QShortcut(QKeySequence(key), self, partial(self._save_grade, grade), autoRepeat=False)
        prompt = Label(self.tr("How well does each record answer “{0}”?").format(query), wrap=True, bold=True)
        self.set_content(prompt, panes, create_row(*buttons, None, self.progress_label))
        self.resize(980, 560)
        for row, record in enumerate(self._records):
            item = QTreeWidgetItem(self.tree, ["", labels.format_short_record(record)])
            item.setToolTip(1, to_tooltip(item.text(1)))
            self._show_grade(row, self._grades[row])
        self.tree.currentItemChanged.connect(self._show_current_record)
        self._select_row(0)
        controllers.catalogue.switched.connect(self.reject)

    def _select_row(self, row: int) -> None:
        """Select `row`, or the last row if it is beyond the end."""
        self.tree.setCurrentIndex(self.tree.model().index(min(row, len(self._records) - 1), 0))
        self.tree.setFocus()

    def _show_current_record(self) -> None:
        """Display the selected record's description."""
        record = self._records[self.tree.currentIndex().row()]
        self.title.setText(labels.format_title(record))
        languages = map(pressmark.language_name, record.language)
        self.byline.setText(
            labels.join_parts(*record.author[:3], labels.format_year(record), *record.type, *languages)
        )
        parts = "\n".join(record.subject), " ".join(record.abstract or record.notes)[:_MAX_SUMMARY_LENGTH]
        self.summary.setText("\n\n".join(filter(None, parts)))

    def _show_grade(self, row: int, grade: int | None) -> None:
        """Display `grade` in `row`, and update the progress count."""
        self._grades[row] = grade
        if item := self.tree.topLevelItem(row):
            item.setText(
                0, "" if grade is None else f"{grade}  {''.join(self._grade_names[grade : grade + 1])}"
            )
            item.setBackground(0, theme.blend(theme.get_series_color(2), 0.12 * min(grade or 0, 3)))
        judged_count = sum(other is not None for other in self._grades)
        self.progress_label.setText(self.tr("{0} of {1} judged").format(judged_count, len(self._grades)))

    def _save_grade(self, grade: int | None) -> None:
        """Save `grade` for the selected record, and display it once saved. None removes the grade."""
        row, query = self.tree.currentIndex().row(), self._query
        record = self._records[row]
        self._catalogue.submit_write(
            lambda catalogue: pressmark.judge(catalogue, query, record, grade),
            lambda _: self._show_grade(row, grade) if isValid(self) else None,
        )
        self._select_row(row + (grade is not None))
