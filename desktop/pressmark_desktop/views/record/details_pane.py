"""The tabs beside the results, which show the selected record."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QStackedWidget, QTabWidget

from pressmark_desktop.controllers.container import Controllers
from pressmark_desktop.controllers.search_controller import PAINT_DELAY_MS, TYPING
from pressmark_desktop.models.record_details import RecordDetails, ScorePart, fetch_details
from pressmark_desktop.models.result_page import ResultPage
from pressmark_desktop.text import labels
from pressmark_desktop.views.explain.explanation_pane import ExplanationPane
from pressmark_desktop.views.record.marc_page import MarcPage
from pressmark_desktop.views.record.record_page import RecordPage
from pressmark_desktop.widgets import theme
from pressmark_desktop.widgets.events import create_timer
from pressmark_desktop.widgets.text_labels import Label

_MIN_DEBOUNCE_MS, _MAX_DEBOUNCE_MS = 220, 800


class DetailsPane(QStackedWidget):
    """The Record, explanation and MARC tabs, or a placeholder when there is nothing to show."""

    def __init__(self, controllers: Controllers) -> None:
        super().__init__()
        self._catalogue = controllers.catalogue
        self._search = controllers.search
        self._selection = controllers.selection
        self.details: RecordDetails | None = None
        self.record = RecordPage(controllers)
        self.explanation = ExplanationPane(controllers)
        self.marc = MarcPage()
        self.tabs = QTabWidget(documentMode=True)
        self.tabs.setUsesScrollButtons(False)  # The pane is never too narrow for all its tabs.
        self.tabs.setAccessibleName(self.tr("The chosen record"))
        self.tabs.addTab(self.record, self.tr("Record"))
        self.tabs.addTab(self.explanation, self.tr("Why this score"))
        self.tabs.addTab(self.marc, self.tr("MARC"))
        self.placeholder = Label(wrap=True, secondary=True)
        self.placeholder.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.placeholder.setMargin(24)
        self.placeholder.setBackgroundRole(theme.Role.Base)
        self.placeholder.setAutoFillBackground(True)
        self.addWidget(self.placeholder)
        self.addWidget(self.tabs)
        self._debounce_timer = create_timer(self, _MIN_DEBOUNCE_MS, self._fetch_details)
        self.explanation.part_selected.connect(self._highlight_part)
        controllers.selection.changed.connect(self._on_selection_changed)
        controllers.search.submitted.connect(self._on_submitted)

    def show_explanation(self) -> None:
        """Switch to the explanation tab."""
        self.tabs.setCurrentWidget(self.explanation)

    def _on_submitted(self, result: ResultPage) -> None:
        """Switch to the Record tab if `result` is an identifier match."""
        if result.page.identified and not self._selection.is_pinned:
            self.tabs.setCurrentWidget(self.record)

    def _on_selection_changed(self) -> None:
        """Schedule fetching the details of one or two selected records; otherwise show a hint."""
        selected_count = len(self._selection.records)
        if self._selection.citation:
            self.tabs.setCurrentWidget(self.record)
        merge_key = self._search.history.merge_key
        if selected_count in (1, 2):
            # An explanation costs two searches: debounce it while typing, throttle it while dragging.
            if merge_key in ("", TYPING) or not self._debounce_timer.isActive():
                result = self._search.result
                search_ms = round(result.page.milliseconds) if result else 0
                self._debounce_timer.start(
                    min(_MIN_DEBOUNCE_MS + 8 * search_ms, _MAX_DEBOUNCE_MS) if merge_key else PAINT_DELAY_MS
                )
        elif selected_count:
            advice = self.tr("{0} selected.\nSelect just two to see why one ranks above the other.")
            self._show_placeholder(advice.format(labels.format_record_count(selected_count)))
        elif self._search.result and self._search.result.page.total:
            self._show_placeholder(
                self.tr("Choose a record to see it here,\nand why it ranks where it does.")
            )
        else:
            self._show_placeholder(
                self.tr("Expected a record?\nRelevance › Why not this record? says what kept it out.")
                * self._can_explain_absence
            )

    @property
    def _can_explain_absence(self) -> bool:
        """Whether "Why not this record?" is available."""
        result = self._search.result
        return bool(result and not result.search.is_blank)

    def _show_placeholder(self, text: str) -> None:
        """Cancel any fetch and show `text` instead of the tabs."""
        self._debounce_timer.stop()
        self._catalogue.worker.cancel("detail")
        self.details = None
        self._highlight_part(None)
        self.placeholder.setText(text)
        self.setCurrentWidget(self.placeholder)

    def _fetch_details(self) -> None:
        """Request the details of the selected records."""
        result, records = self._search.result, self._selection.records
        if result and records:
            self._catalogue.submit(
                "detail",
                lambda catalogue: fetch_details(catalogue, result, records),
                self._set_details,
                self._show_placeholder,
                deliver_superseded=True,
            )

    def _set_details(self, details: RecordDetails) -> None:
        """Display `details`; a new comparison switches to the explanation tab."""
        was_comparing = self.details is not None and self.details.comparison is not None
        self.details = details
        self.explanation.set_details(details)
        self._highlight_part(None)
        self.setCurrentWidget(self.tabs)
        if details.comparison and not was_comparing:
            self.show_explanation()

    def _highlight_part(self, part: ScorePart | None) -> None:
        """Highlight only `part` in the Record and MARC tabs, or every term for None."""
        for page in (self.record, self.marc):
            page.details, page.selected_part = self.details, part
            page.refresh()
