"""The "Why this score" tab, at three levels: a sentence, bars by term and field, and the calculation."""

from PySide6.QtCore import QEvent, QSize, Qt, Signal
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QWidget

import pressmark
from pressmark_desktop.controllers.container import Controllers
from pressmark_desktop.models.record_details import RecordDetails, ScorePart
from pressmark_desktop.text import labels
from pressmark_desktop.views.explain.contribution_bars import ContributionBars, DifferenceBars
from pressmark_desktop.views.explain.score_tree import ScoreTreeView
from pressmark_desktop.views.results.suggestions import create_suggestion_chips
from pressmark_desktop.widgets.buttons import create_button
from pressmark_desktop.widgets.collapsible_section import CollapsibleSection
from pressmark_desktop.widgets.flow import FlowContainer
from pressmark_desktop.widgets.highlighted_text import to_html
from pressmark_desktop.widgets.layouts import create_column, create_row, wrap_layout
from pressmark_desktop.widgets.scroll_area import VerticalScrollArea
from pressmark_desktop.widgets.text_labels import ElidedLabel, Label
lazy from pressmark.records import get_searched_text


class ComparisonView(QWidget):
    """Explains why one record outranks another."""

    def __init__(self, controllers: Controllers) -> None:
        super().__init__()
        self._search = controllers.search
        self._swap: pressmark.Swap | None = None
        self.names = (ElidedLabel(bold=True), ElidedLabel(bold=True))
        self._rank_labels = (ElidedLabel(secondary=True), ElidedLabel(secondary=True))
        self.sentence = Label(wrap=True, scale=1.1)
        self.bars = DifferenceBars()
        self.swap_button = create_button("", self._apply_swap)
        pairs = [create_column(*pair, spacing=0) for pair in zip(self.names, self._rank_labels, strict=True)]
        self.setLayout(
            create_column(*pairs, self.sentence, self.bars, create_row(self.swap_button, None), spacing=10)
        )

    def set_comparison(self, comparison: pressmark.Comparison) -> None:
        """Display `comparison`, and its rank-swapping weight if it has one."""
        sides = zip((self.tr("A"), self.tr("B")), (comparison.ahead, comparison.behind), strict=True)
        for (letter, explanation), name, rank_label in zip(sides, self.names, self._rank_labels, strict=True):
            name.setText(f"{letter}: {labels.format_title(explanation.record)}")
            rank_label.setText(
                labels.join_parts(
                    labels.format_rank_and_score(explanation), labels.format_year(explanation.record)
                )
            )
        self.sentence.setText(comparison.sentence)
        self.bars.set_comparison(comparison)
        self._swap = swap = comparison.swap
        self.swap_button.setVisible(swap is not None)
        if swap:
            text = self.tr("Swap them: set {0} to {1:g}")
            self.swap_button.setText(text.format(labels.format_field(swap.field), swap.new_weight))

    def _apply_swap(self) -> None:
        """Apply the field weight that swaps the two records."""
        if swap := self._swap:
            self._search.update(weights={**self._search.state.weights, swap.field: swap.new_weight})


class ExplanationPane(VerticalScrollArea):
    """Explains one record's score, or compares two records."""

    part_selected = Signal(object)
    comparison_requested = Signal()

    def __init__(self, controllers: Controllers) -> None:
        super().__init__(document_background=True)
        self._search = controllers.search
        self._selection = controllers.selection
        self._messages = controllers.messages
        self._details: RecordDetails | None = None
        self._query_key: tuple[str, bool] | None = None
        self.title, self.rank_label = ElidedLabel(bold=True), ElidedLabel(secondary=True)
        self.sentence = Label(wrap=True, scale=1.1)
        self.suggestions = FlowContainer()
        self.bars = ContributionBars()
        self.bars.part_selected.connect(self._show_part)
        self.bars.part_selected.connect(self.part_selected)
        self.note, self.snippet = Label(wrap=True, secondary=True), Label(wrap=True)
        self.snippet.setTextFormat(Qt.TextFormat.RichText)
        self.score_tree = ScoreTreeView(controllers.catalogue)
        self.score_tree_section = CollapsibleSection("arithmetic", self.tr("The arithmetic"), self.score_tree)
        self.comparison = ComparisonView(controllers)
        self.compare_button = create_button(self.tr("Compare with…"), self.comparison_requested.emit)
        self.copy_button = create_button(self.tr("Copy as text"), self._copy_explanation)
        heading = create_column(self.title, self.rank_label, spacing=0)
        parts = (
            heading,
            self.sentence,
            self.suggestions,
            self.bars,
            self.note,
            self.snippet,
            self.score_tree_section,
        )
        self._single_record = wrap_layout(create_column(*parts, spacing=10))
        buttons = create_row(self.compare_button, self.copy_button, None)
        self.set_content(
            create_column(self._single_record, self.comparison, buttons, None, spacing=10, margin=12)
        )

    def set_details(self, details: RecordDetails) -> None:
        """Display the explanation or comparison in `details`."""
        # Keep the scroll position between records, but return to the top for a new query.
        query_key = (self._search.state.text, details.comparison is None)
        if query_key != self._query_key:
            self._query_key = query_key
            self.verticalScrollBar().setValue(0)
        self._details, explanation = details, details.explanation
        self._single_record.setVisible(details.comparison is None)
        self.comparison.setVisible(details.comparison is not None)
        if details.comparison:
            self.comparison.set_comparison(details.comparison)
        self.title.setText(labels.format_title(explanation.record))
        self.rank_label.setText(labels.format_rank_and_score(explanation))
        self.sentence.setText(explanation.sentence)
        self.suggestions.set_widgets(create_suggestion_chips(explanation.cures, self._apply_suggestion))
        self.bars.set_contributions(explanation.shares)
        self.bars.setVisible(bool(explanation.shares))
        self.score_tree_section.setVisible(bool(explanation.parts))
        self.score_tree.set_explanation(explanation)
        self._show_part(None)

    def minimumSizeHint(self) -> QSize:
        """Be wide enough for the content, which cannot scroll sideways."""
        content = self.widget()
        width = content.minimumSizeHint().width() if content else 0
        return QSize(width + self.verticalScrollBar().sizeHint().width(), super().minimumSizeHint().height())

    def changeEvent(self, event: QEvent) -> None:
        """Re-render the snippet when the palette changes."""
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange and getattr(self, "_details", None):
            self._show_part(self.bars.selected_part)

    def _show_part(self, part: ScorePart | None) -> None:
        """Show the curve, snippet and note for `part`, or the defaults for None."""
        assert self._details
        explanation = self._details.explanation
        with_curves = [contribution for contribution in explanation.shares if contribution.curve]
        self.score_tree.set_contribution(
            part.contribution
            if part
            else max(with_curves, key=lambda contribution: contribution.value, default=None)
        )
        field = part.field if part else None
        snippet = (
            self._details.snippets.get((part.contribution.place, field.field)) if part and field else None
        )
        self.snippet.setText(to_html(snippet) if snippet else "")
        self.snippet.setVisible(snippet is not None)
        self.note.setText(
            self._describe_field(explanation.record, part.contribution, field)
            if part and field
            else self._describe_bars(explanation)
        )
        self.note.setVisible(bool(self.note.text()))

    def _describe_bars(self, explanation: pressmark.Account) -> str:
        """Return notes on reading the bars of `explanation`."""
        notes = []
        if explanation.value < 0 and explanation.shares:
            notes.append(self.tr("This ranker's scores are below zero, and higher is still better."))
        if explanation.baseline and explanation.shares:
            note = self.tr("The bars show the gain over {0}, the score with none of the words.")
            notes.append(note.format(labels.format_score(explanation.baseline)))
        if any(contribution.fields for contribution in explanation.shares):
            notes.append(self.tr("Choose part of a bar to see where the word is."))
        return " ".join(notes)

    def _describe_field(
        self, record: pressmark.Record, contribution: pressmark.Share, field: pressmark.FieldShare
    ) -> str:
        """Return a sentence on what `field` adds to `contribution` in `record`."""
        field_label = labels.format_field(field.field) + (
            f" ({', '.join(field.sources)})" if field.sources else ""
        )
        note = self.tr("{0}: “{1}” makes up {2} of its {3} words, and adds {4}.")
        if field.field == "title" and len(get_searched_text(record, "title")) > 1:
            note += " " + self.tr("Its other titles count too.")
        return note.format(
            field_label,
            contribution.label,
            field.occurrences,
            labels.format_count(field.length),
            labels.format_score(field.value),
        )

    def _apply_suggestion(self, suggestion: pressmark.Cure) -> None:
        """Apply `suggestion`, keeping the records selected."""
        records = self._selection.records
        self._search.apply_suggestion(suggestion)
        self._selection.select(records)

    def _copy_explanation(self) -> None:
        """Copy the explanation or comparison to the clipboard as text."""
        if details := self._details:
            comparison = details.comparison
            explanations = (comparison.ahead, comparison.behind) if comparison else (details.explanation,)
            texts = [
                f"{labels.format_short_record(explanation.record)}\n{explanation.sentence}\n\n{explanation.to_text()}"
                for explanation in explanations
            ]
            QGuiApplication.clipboard().setText(
                "\n\n".join([comparison.sentence, *texts] if comparison else texts)
            )
            self._messages.status.emit(self.tr("Copied the explanation."))
