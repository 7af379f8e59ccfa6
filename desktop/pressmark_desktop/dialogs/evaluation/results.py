"""Dialogs for the results of comparing, measuring and training."""

from functools import partial

from PySide6.QtCore import QCoreApplication, Qt
from PySide6.QtWidgets import QTabWidget, QTreeWidget, QTreeWidgetItem, QWidget

import pressmark
from pressmark_desktop.controllers.container import Controllers
from pressmark_desktop.dialogs.evaluation.plots import PrecisionRecallPlot, QueryDifferencePlot
from pressmark_desktop.text import labels
from pressmark_desktop.views.facets.profile_saving import save_profile_as
from pressmark_desktop.widgets import theme
from pressmark_desktop.widgets.dialog import Dialog
from pressmark_desktop.widgets.layouts import create_row, wrap_layout
from pressmark_desktop.widgets.message_boxes import ask_name
from pressmark_desktop.widgets.tables import create_table
from pressmark_desktop.widgets.text_labels import Label
from pressmark_desktop.workers.evaluation_tasks import ProfileComparison

translate = QCoreApplication.translate


def _create_measure_table(name: str, headings: list[str], rows: list[list[str]]) -> QTreeWidget:
    """Return a table of `rows` with text in the first column and right-aligned numbers in the rest."""
    tree = create_table(name, *headings)
    for item in (tree.headerItem(), *(QTreeWidgetItem(tree, cells) for cells in rows)):
        for column in range(1, len(headings)):
            item.setTextAlignment(column, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
    for column, heading in enumerate(headings):
        tree.headerItem().setToolTip(column, labels.describe_measure(heading))
    tree.header().setStretchLastSection(False)
    tree.header().setMinimumSectionSize(tree.fontMetrics().horizontalAdvance("0" * 9))
    for column in range(len(headings)):
        tree.resizeColumnToContents(column)
        tree.setColumnWidth(column, tree.columnWidth(column) + 10)  # Padding between the headings.
    return tree


def _format_significance(significance: pressmark.SignificanceTest) -> str:
    """Return the wins, losses, ties and p-value of `significance`."""
    text = translate("outcomes", "{0} won, {1} lost, {2} tied; chance of so large a gap by luck, p = {3:.2g}")
    return text.format(
        *map(labels.format_count, (significance.wins, significance.losses, significance.ties)),
        significance.p_value,
    )


class ProfileComparisonDialog(Dialog):
    """Shows measures, plots and per-query results. The first profile is the baseline."""

    def __init__(self, parent: QWidget, controllers: Controllers, comparison: ProfileComparison) -> None:
        super().__init__(parent, self.tr("Compare profiles"))
        self._systems, self._queries = systems, _ = comparison
        self._names = names = [labels.format_profile(system.name) for system in systems]
        baseline = systems[0]
        rows = [
            [name, *(f"{mean:.3f}" for mean in system.means.values()), f"{system.milliseconds:.1f}"]
            for name, system in zip(names, (system.evaluation for system in systems), strict=True)
        ]
        headings = [self.tr("Profile"), *baseline.evaluation.means, self.tr("ms a query")]
        self.table = _create_measure_table(self.tr("Measures"), headings, rows)
        for row in range(len(rows)):
            index = self.table.model().index(row, 0)
            self.table.model().setData(index, theme.get_series_color(row), Qt.ItemDataRole.DecorationRole)
        splits = [
            [
                f"{labels.format_field(facet)}: {labels.format_facet_value(facet, value)}",
                labels.format_count(queries),
                *(f"{system.splits[facet][value][1]:.3f}" for system in systems),
            ]
            for facet, values in baseline.splits.items()
            for value, (queries, _) in values.items()
        ]
        self.splits = _create_measure_table(
            self.tr("By language and type"), ["nDCG@10", self.tr("Queries"), *names], splits
        )
        by_query = [
            [self._queries[name].text[:80], *(f"{system.evaluation.ndcg[name]:.3f}" for system in systems)]
            for name in baseline.evaluation.ndcg
        ]
        self.by_query = _create_measure_table(self.tr("By query"), ["nDCG@10", *names], by_query)
        self.curves = PrecisionRecallPlot([system.evaluation.curve for system in systems])
        self.changes = QueryDifferencePlot()
        self.verdict, tabs = Label(wrap=True, bold=True), QTabWidget()
        tabs.addTab(wrap_layout(create_row(self.curves, self.changes, margin=6)), self.tr("Plots"))
        for table in (self.by_query, self.splits):
            tabs.addTab(table, table.accessibleName())
        note = self.tr(
            "Judged queries: {0}. The measures run from 0 to 1, and more is better; point at one for its "
            "meaning. nDCG@10, the main one, is how near the first ten results come to the best possible "
            "order. Unjudged records count as not relevant, so judge more if “Judged” is low."
        )
        self.table.setMaximumHeight((min(len(rows), 6) + 2) * (self.fontMetrics().height() + 6))
        self.set_content(
            Label(note.format(labels.format_count(len(by_query))), wrap=True), self.table, self.verdict, tabs
        )
        self.resize(940, 620)
        self.table.currentItemChanged.connect(self._show_selected_profile)
        self.table.setCurrentIndex(self.table.model().index(min(1, len(rows) - 1), 0))
        self.changes.query_clicked.connect(controllers.search.search_text)
        controllers.catalogue.switched.connect(self.reject)

    def _show_selected_profile(self) -> None:
        """Compare the selected profile with the baseline."""
        row = max(self.table.currentIndex().row(), 0)
        selected, baseline = self._systems[row], self._systems[0].evaluation.ndcg
        self.curves.select_curve(row)
        if not selected.significance:
            self.verdict.setText(self.tr("The others are tested against {0}.").format(self._names[0]))
            self.changes.set_changes((), "")
            return
        sentence = self.tr("{0} against {1}. {2}")
        self.verdict.setText(sentence.format(self._names[row], self._names[0], selected.significance.verdict))
        changes = [
            (self._queries[name].text, ndcg - baseline[name])
            for name, ndcg in selected.evaluation.ndcg.items()
        ]
        self.changes.set_changes(changes, _format_significance(selected.significance))


class RunMeasuresDialog(Dialog):
    """Shows the `means` of the run file `name`."""

    def __init__(self, parent: QWidget, name: str, means: dict[str, float]) -> None:
        super().__init__(parent, name)
        self.table = create_table(name, self.tr("Measure"), self.tr("Mean"), self.tr("Meaning"))
        for measure, mean in means.items():
            QTreeWidgetItem(self.table, [measure, f"{mean:.3f}", labels.describe_measure(measure)])
        self.set_content(self.table)
        self.resize(720, 320)


class TrainingResultDialog(Dialog):
    """Shows the held-out result of `training`, and offers to save its profile."""

    def __init__(
        self, parent: QWidget, controllers: Controllers, title: str, training: pressmark.TrainingResult
    ) -> None:
        super().__init__(parent, title)
        profile, significance = training.profile, training.held_out
        figures = self.tr(
            "On queries that it had not seen, nDCG@10 went from {0:.3f} to {1:.3f}, where 1 means that the "
            "first ten results are in the best possible order. Queries: {2}."
        )
        self.verdict = Label(significance.verdict, wrap=True, bold=True)
        self.figures = Label(
            figures.format(significance.baseline, significance.mean, _format_significance(significance)),
            wrap=True,
        )
        settings = {labels.format_field(name): weight for name, weight in profile.weights.items()}
        settings |= {labels.format_parameter(name): value for name, value in profile.params.items()}
        rows = [[name, labels.format_number(value)] for name, value in settings.items()]
        tables = (
            []
            if profile.model
            else [_create_measure_table(title, [self.tr("Setting"), self.tr("Best found")], rows)]
        )
        self.set_content(self.verdict, self.figures, *tables, accept_text=self.tr("Save as profile…"))
        self.resize(460, 440 if tables else 190)
        save_profile = partial(save_profile_as, parent, controllers, profile)
        self.accepted.connect(
            lambda: ask_name(parent, translate("outcomes", "Save as profile"), "", save_profile)
        )
