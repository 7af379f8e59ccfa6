"""The most detailed level of an explanation: a term's scoring curve and the full calculation tree."""

from __future__ import annotations

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QTreeWidgetItem, QWidget
lazy import pyqtgraph

import pressmark
from pressmark_desktop.controllers.catalogue_controller import CatalogueController
from pressmark_desktop.text import labels
from pressmark_desktop.widgets import theme
from pressmark_desktop.widgets.layouts import create_column
from pressmark_desktop.widgets.plots import create_plot, preload_plotting, set_axis_labels
from pressmark_desktop.widgets.tables import create_count_item, create_table
from pressmark_desktop.widgets.text_labels import Label, to_tooltip
from pressmark_desktop.widgets.text_size import follow_text_size


class CurvePlot(QWidget):
    """Plots a term's score as a function of its frequency, with the selected record's point.

    The plot is created when first visible, after the worker of `catalogue` has imported pyqtgraph.
    """

    def __init__(self, catalogue: CatalogueController) -> None:
        self.plot: pyqtgraph.PlotWidget | None = None
        super().__init__()
        self._catalogue = catalogue
        self.contribution: pressmark.Share | None = None
        self.caption = Label(wrap=True, secondary=True)
        self._layout = create_column(self.caption)
        self.setLayout(self._layout)
        follow_text_size(self, self._draw_curve)

    def set_contribution(self, contribution: pressmark.Share | None) -> None:
        """Plot the curve of `contribution`, or hide if it has none."""
        self.contribution = contribution
        self.setVisible(bool(contribution and contribution.curve))
        self._request_curve()

    def showEvent(self, _event: QShowEvent) -> None:
        """Draw the curve, which is deferred while hidden."""
        self._request_curve()

    def changeEvent(self, event: QEvent) -> None:
        """Follow palette changes."""
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange:
            self._draw_curve()

    def _request_curve(self) -> None:
        """Draw the curve if visible, creating the plot if necessary."""
        if self.isVisible() and not self.plot:
            self._catalogue.submit("curve", lambda _: preload_plotting(), lambda _: self._create_plot())
        self._draw_curve()

    def _create_plot(self) -> None:
        """Add the plot below the caption, and draw the curve."""
        self.plot = create_plot(self.tr("How a word's score grows"))
        self._layout.addWidget(self.plot)
        self._draw_curve()

    def _draw_curve(self) -> None:
        """Draw the curve and the record's point, if the plot exists and is visible."""
        if not (self.plot and self.isVisible() and self.contribution and (curve := self.contribution.curve)):
            return
        x, y = curve.record
        caption = self.tr("{0}: {1}. The dot is this record ({2}, {3}).").format(
            self.contribution.label, curve.y_label, labels.format_score(x), labels.format_score(y)
        )
        self.caption.setText(caption)
        self.plot.setAccessibleDescription(caption)
        self.plot.setFixedHeight(self.fontMetrics().height() * 9)
        set_axis_labels(self.plot, curve.x_label)
        self.plot.clear()
        pen = pyqtgraph.mkPen(theme.get_series_color(self.contribution.place), width=2)
        self.plot.plot([point[0] for point in curve.points], [point[1] for point in curve.points], pen=pen)
        self.plot.plot([x], [y], symbolSize=7, symbolPen=None, symbolBrush=theme.get_color(theme.Role.Text))


class ScoreTreeView(QWidget):
    """The curve and the calculation tree. The tree is built only while visible."""

    def __init__(self, catalogue: CatalogueController) -> None:
        super().__init__()
        self._explanation: pressmark.Explanation | None = None
        self.curve = CurvePlot(catalogue)
        self.exact_form_note = Label(wrap=True, secondary=True)
        self.tree = create_table(self.tr("Each step of the score"))
        self.tree.setIndentation(12)
        self.tree.setAlternatingRowColors(True)
        self.step_label = Label(wrap=True)
        self.step_label.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.step_label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.tree.currentItemChanged.connect(self._show_step)
        self.setLayout(create_column(self.curve, self.exact_form_note, self.tree, self.step_label))
        self.setContentsMargins(0, 6, 0, 0)
        self._fit_to_font()
        follow_text_size(self, self._fit_to_font)

    def set_explanation(self, explanation: pressmark.Explanation) -> None:
        """Display the calculation of `explanation`."""
        self._explanation = explanation
        self.tree.clear()
        if self.isVisible():
            self._build_tree()

    def set_contribution(self, contribution: pressmark.Share | None) -> None:
        """Plot `contribution`, and note any exact-form boost that the curve omits."""
        self.curve.set_contribution(contribution)
        self.exact_form_note.setVisible(bool(contribution and contribution.curve and contribution.as_typed))
        if contribution:
            note = self.tr("Besides this, the word's bar has {0} for being written as you typed it.")
            self.exact_form_note.setText(note.format(labels.format_score(contribution.as_typed)))

    def showEvent(self, _event: QShowEvent) -> None:
        """Build the tree if that was deferred."""
        if not self.tree.topLevelItemCount():
            self._build_tree()

    def _fit_to_font(self) -> None:
        """Give the tree and the formula a fixed number of lines."""
        self.tree.setFixedHeight(self.fontMetrics().height() * 16)
        self.step_label.setMinimumHeight(self.fontMetrics().lineSpacing() * 3)

    def _build_tree(self) -> None:
        """Fill the tree from the explanation."""
        if self._explanation:
            root = self._create_item(self._explanation)
            self.tree.addTopLevelItem(root)
            self.tree.expandToDepth(1)
            self.tree.setCurrentItem(root)

    def _create_item(self, node: pressmark.Explanation) -> QTreeWidgetItem:
        """Return a tree item for `node` and its descendants."""
        item = create_count_item(node.label, labels.format_number(node.value))
        step = " = ".join(filter(None, (node.label, node.working, labels.format_number(node.value))))
        item.setToolTip(0, to_tooltip(step))
        item.setData(0, Qt.ItemDataRole.AccessibleDescriptionRole, step)
        item.addChildren([self._create_item(child) for child in node.parts])
        return item

    def _show_step(self, item: QTreeWidgetItem | None) -> None:
        """Show the formula of `item` below the tree."""
        self.step_label.setText(item.data(0, Qt.ItemDataRole.AccessibleDescriptionRole) if item else "")
