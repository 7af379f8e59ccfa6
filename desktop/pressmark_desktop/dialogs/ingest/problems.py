"""An import's rejections and warnings, grouped by cause."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QPlainTextEdit, QTreeWidgetItem, QWidget

import pressmark
from pressmark_desktop.text import labels
from pressmark_desktop.widgets.layouts import create_column
from pressmark_desktop.widgets.tables import create_table
from pressmark_desktop.widgets.text_labels import Label

_COUNT_COLUMN = 3


class ProblemList(QWidget):
    """One row per cause in `report`, rejections first. Expanding a row lists its records."""

    def __init__(self, report: pressmark.ImportReport) -> None:
        super().__init__()
        self._report = report
        self._groups = sorted(
            report.warning_groups.items(), key=lambda item: (not item[1].example.rejected, -item[1].count)
        )
        self._group_problems: dict[int, list[pressmark.Problem]] = {}
        headings = (self.tr("Outcome"), self.tr("File"), self.tr("Place"), self.tr("Count"), self.tr("Cause"))
        self.tree = create_table(self.tr("Problems"), *headings)
        self.tree.setIndentation(16)
        for column, width in enumerate((110, 160, 170, 60)):
            self.tree.setColumnWidth(column, width)
        for _, group in self._groups:
            item = QTreeWidgetItem(self.tree, self._format_problem(group.example, group.count))
            item.setTextAlignment(_COUNT_COLUMN, Qt.AlignmentFlag.AlignCenter)
            if group.count > 1:
                item.setChildIndicatorPolicy(QTreeWidgetItem.ChildIndicatorPolicy.ShowIndicator)
        self.excerpt = QPlainTextEdit(readOnly=True)
        self.excerpt.setAccessibleName(self.tr("The chosen problem"))
        self.excerpt.setMaximumHeight(120)
        notes = (
            self.tr("A rejected record was left out.") * bool(report.rejected),
            self.tr("A warning deserves a look.") * bool(report.warnings),
            self.tr("Each row is one cause; open it to see its records."),
        )
        self.setLayout(
            create_column(Label(" ".join(filter(None, notes)), wrap=True), self.tree, self.excerpt, margin=6)
        )
        self.tree.itemExpanded.connect(self._populate_group)
        self.tree.currentItemChanged.connect(self._show_current_problem)
        self.tree.setCurrentIndex(self.tree.model().index(0, 0))

    def format_lines(self) -> list[str]:
        """Return a line for each cause with its count, and then one for each listed problem."""
        rows = [
            self._format_problem(group.example, group.count) for _, group in self._groups if group.count > 1
        ]
        return [
            labels.join_parts(*cells) for cells in (*rows, *map(self._format_problem, self._report.problems))
        ]

    def _format_problem(self, problem: pressmark.Problem, count: int = 0) -> list[str]:
        """Return the table cells for `problem`, with `count` if it stands for a group."""
        outcome = self.tr("Rejected") if problem.rejected else self.tr("Warning")
        return [
            outcome,
            Path(problem.file).name,
            problem.place,
            labels.format_count(count) * bool(count),
            problem.cause,
        ]

    def _populate_group(self, item: QTreeWidgetItem) -> None:
        """List the problems of the group `item`, the first time that it is expanded."""
        index = self.tree.indexOfTopLevelItem(item)
        if index < 0 or index in self._group_problems:  # Expanding recursively also reaches the children.
            return
        key, group = self._groups[index]
        self._group_problems[index] = problems = self._report.get_group_problems(key)
        item.addChildren([QTreeWidgetItem(self._format_problem(problem)) for problem in problems])
        if unlisted_count := group.count - len(problems):
            note = self.tr("and {0} more, which are not listed").format(labels.format_count(unlisted_count))
            QTreeWidgetItem(item, ["", "", "", "", note]).setFlags(Qt.ItemFlag.NoItemFlags)

    def _show_current_problem(self) -> None:
        """Show the location, cause and excerpt of the selected problem, or of its group's example."""
        index = self.tree.currentIndex()
        if index.parent().isValid():
            problem = self._group_problems[index.parent().row()][index.row()]
        else:
            problem = self._groups[index.row()][1].example
        location = ", ".join(filter(None, (problem.file, problem.place)))
        self.excerpt.setPlainText(f"{location}\n{problem.cause}\n\n{problem.excerpt}".strip())
