"""The main window: lays out the views and persists that layout."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QKeyEvent
from PySide6.QtWidgets import QMainWindow, QSplitter, QStackedWidget, QTabWidget, QWidget

from pressmark_desktop.controllers.container import Controllers
from pressmark_desktop.models.settings import Settings
from pressmark_desktop.views.facets.browse import BrowseView
from pressmark_desktop.views.facets.facet_pane import FacetPane
from pressmark_desktop.views.facets.saved_pane import SavedPane
from pressmark_desktop.views.facets.weights_pane import WeightsPane
from pressmark_desktop.views.record.details_pane import DetailsPane
from pressmark_desktop.views.results.placeholder import PlaceholderView
from pressmark_desktop.views.results.results_pane import ResultsPane
from pressmark_desktop.views.search.form import SearchForm
from pressmark_desktop.views.search.summary import QuerySummary
from pressmark_desktop.views.search.top_bar import TopBar
from pressmark_desktop.views.status.banners import BannerStack
from pressmark_desktop.views.status.status_bar import StatusBar
from pressmark_desktop.views.status.unencoded_banner import UnencodedBanner
from pressmark_desktop.widgets import theme
from pressmark_desktop.widgets.collapsible_section import CollapsibleSection
from pressmark_desktop.widgets.events import is_search_keystroke
from pressmark_desktop.widgets.layouts import Separator, add_padding, create_column, wrap_layout
from pressmark_desktop.widgets.message_boxes import ask_confirmation, show_message
from pressmark_desktop.widgets.text_size import TEXT_SCALES, follow_text_size, get_text_scale, set_text_scale
from pressmark_desktop.workers.process_job import ProcessJob

DEFAULT_SIZE = QSize(1360, 840)
_MAX_SHORT_SCREEN_HEIGHT = 600
_MIN_SIDE_WIDTH = 190


class MainWindow(QMainWindow):
    """Owns the controllers and the views. `application.open_window` adds the menus."""

    files_dropped = Signal(list)

    def __init__(self) -> None:
        super().__init__()
        self.settings = Settings()
        theme.set_appearance(self.settings.get_text("appearance", "system"))
        set_text_scale(min(max(self.settings.get_text_scale(), TEXT_SCALES[0]), TEXT_SCALES[-1]))
        self.controllers = controllers = Controllers(self)
        controllers.search.is_grouping_enabled = self.settings.get_flag("group_editions", True)
        self.top_bar = TopBar(controllers)
        self.form = SearchForm(controllers)
        self.summary = QuerySummary(controllers)
        self.facets = FacetPane(controllers)
        self.browse = BrowseView(controllers)
        self.saved = SavedPane(controllers)
        self.weights = WeightsPane(controllers)
        self.results = ResultsPane(controllers)
        self.details = DetailsPane(controllers)
        self.status_bar = StatusBar(controllers)
        self.side_tabs = QTabWidget(documentMode=True)
        self._is_tall_screen = self.screen().availableSize().height() > _MAX_SHORT_SCREEN_HEIGHT
        self.weights_section = CollapsibleSection(
            "weights", self.tr("Weights"), self.weights, is_expanded=self._is_tall_screen
        )
        self.banners, self.unencoded_banner = BannerStack(controllers), UnencodedBanner(controllers)
        self.placeholder, self._body = PlaceholderView(), QStackedWidget()
        self._splitter = QSplitter(childrenCollapsible=False)
        self._build_layout()
        self._fit_side_tabs()
        follow_text_size(self, self._fit_side_tabs)
        self.setWindowTitle("Pressmark")
        self.setWindowIcon(theme.load_icon())
        self.setAcceptDrops(True)
        self.resize(DEFAULT_SIZE.boundedTo(self.screen().availableSize() - QSize(0, 32)))
        self._restore_layout()

        self.top_bar.search_box.completions.keep_uncovered(self.summary.description)
        self.top_bar.form_button.toggled.connect(self.form.setVisible)
        self.top_bar.search_box.exited_down.connect(self.results.focus_first_item)
        self.details.record.shelf_requested.connect(self.show_shelf)
        controllers.catalogue.changed.connect(self._on_catalogue_changed)
        controllers.catalogue.upgrade_started.connect(self._on_upgrade_started)
        for signal in (controllers.search.result_ready, controllers.search.failed):
            signal.connect(lambda: self._body.setCurrentWidget(self._splitter))
        controllers.messages.error.connect(lambda message: show_message(self, message))
        self.top_bar.search_box.setFocus()

    def show_shelf(self, call_number: str) -> None:
        """Open the shelf browser at `call_number`."""
        self.side_tabs.setCurrentWidget(self.browse)
        self.browse.browse_from("call_number", call_number)
        self.browse.tree.setFocus()

    def get_focus_targets(self) -> list[tuple[str, Callable[[], object]]]:
        """Return a menu label for each pane, with a function that shows and focuses it."""
        side_tabs, details = self.side_tabs, self.details
        return [
            (self.tr("&Filters"), lambda: _focus_tab(side_tabs, 0, self.facets.first_control)),
            (self.tr("&Browse"), partial(_focus_tab, side_tabs, 1, self.browse.start_edit)),
            (self.tr("&Lists"), partial(_focus_tab, side_tabs, 2, self.saved.tree)),
            (self.tr("&Weights"), self._focus_weights),
            (self.tr("R&esults"), self.results.view.setFocus),
            (self.tr("&Record"), partial(_focus_tab, details.tabs, 0, details.record)),
            (self.tr("Wh&y this score"), partial(_focus_tab, details.tabs, 1, details.explanation.bars)),
            (self.tr("&MARC"), partial(_focus_tab, details.tabs, 2, details.marc)),
        ]

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Send an unhandled letter or digit to the search box, so that a scanner works at any time."""
        if is_search_keystroke(event) and not self.top_bar.search_box.hasFocus():
            self.top_bar.search_box.setFocus()
            self.top_bar.search_box.selectAll()
            self.top_bar.search_box.keyPressEvent(event)
        else:
            super().keyPressEvent(event)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        """Accept a drag that carries local files."""
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        """Emit `files_dropped` with the dropped local paths."""
        event.setDropAction(Qt.DropAction.CopyAction)  # After a move, a file manager deletes the original.
        event.accept()
        self.files_dropped.emit(
            [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        )

    def closeEvent(self, event: QCloseEvent) -> None:
        """Ask for confirmation if a job is writing; otherwise stop all work and save the layout."""
        if any(job.is_running and job.writes for job in self.findChildren(ProcessJob)):
            event.ignore()
            question = self.tr("Work is still going on. If you stop it, the catalogue stays as it was.")
            ask_confirmation(self, question, self.tr("Stop and quit"), self._stop_and_close)
            return
        self._abort_jobs()
        self.controllers.close()
        self._save_layout()

    def _focus_weights(self) -> None:
        """Expand the weights and focus their first slider."""
        self.weights_section.button.setChecked(True)
        _focus_tab(self.side_tabs, 0, self.weights.fields["title"].slider)
        if not self._is_tall_screen:  # Deferred until the expanded section has been laid out.
            QTimer.singleShot(0, self, lambda: self.facets.ensureWidgetVisible(self.weights_section, 0, 0))

    def _abort_jobs(self) -> None:
        """Abort every running job."""
        for job in self.findChildren(ProcessJob):
            job.abort()

    def _stop_and_close(self) -> None:
        """Abort all jobs and close the window."""
        self._abort_jobs()
        self.close()

    def _build_layout(self) -> None:
        """Arrange the views in the central widget."""
        self.side_tabs.setAccessibleName(self.tr("Filters, browse and lists"))
        filters_layout = create_column(self.facets, spacing=0)
        filters_layout.setStretch(0, 1)
        if self._is_tall_screen:
            weights = wrap_layout(
                create_column(Separator(), create_column(self.weights_section, margin=6), spacing=0)
            )
            filters_layout.addWidget(weights)
        else:  # A pane of their own would leave the facets about one row.
            self.facets.append_widget(self.weights_section)
        self.side_tabs.addTab(wrap_layout(filters_layout), self.tr("Filters"))
        self.side_tabs.addTab(self.browse, self.tr("Browse"))
        self.side_tabs.addTab(self.saved, self.tr("Lists"))
        for stretch, pane in ((0, self.side_tabs), (3, self.results), (2, self.details)):
            self._splitter.addWidget(pane)
            self._splitter.setStretchFactor(self._splitter.count() - 1, stretch)
        self._splitter.setSizes([262, 578, 440])
        self._body.addWidget(self.placeholder)
        self._body.addWidget(self._splitter)
        header = add_padding(create_column(self.top_bar, self.form, self.summary), 10, 5)
        layout = create_column(
            self.banners, self.unencoded_banner, header, Separator(), self._body, Separator(), spacing=0
        )
        layout.setStretchFactor(self._body, 1)
        self.setCentralWidget(wrap_layout(layout))
        self.setStatusBar(self.status_bar)

    def _fit_side_tabs(self) -> None:
        """Keep the filters' counts in sight at a larger text size, since they cannot scroll sideways."""
        scale = get_text_scale()
        self.side_tabs.setMinimumWidth(round(_MIN_SIDE_WIDTH * scale) if scale > 1 else 0)

    def _restore_layout(self) -> None:
        """Restore geometry, splitter sizes, expanded sections and the current tab from the settings."""
        self.restoreGeometry(self.settings.get_bytes("geometry"))
        self._splitter.restoreState(self.settings.get_bytes("panes"))
        for section in self.findChildren(CollapsibleSection):
            section.button.setChecked(self.settings.get_flag(f"open/{section.key}", section.isExpanded()))
        self.details.tabs.setCurrentIndex(int(self.settings.get_text("tab", "0")))

    def _save_layout(self) -> None:
        """Write what `_restore_layout` reads."""
        self.settings.set_value("geometry", self.saveGeometry())
        self.settings.set_value("panes", self._splitter.saveState())
        for section in self.findChildren(CollapsibleSection):
            self.settings.set_value(f"open/{section.key}", section.isExpanded())
        self.settings.set_value("tab", self.details.tabs.currentIndex())
        self.settings.set_value("group_editions", self.controllers.search.is_grouping_enabled)
        self.settings.save()

    def _on_upgrade_started(self, title: str, job: ProcessJob) -> None:
        """Show the progress of the format upgrade `job` under `title`, and explain the wait."""
        self.status_bar.add_job(title, job, True)
        advice = self.tr(
            "An earlier version of Pressmark made it. This happens once, and Cancel loses nothing."
        )
        self.placeholder.set_message(title, advice)

    def _on_catalogue_changed(self) -> None:
        """Update the title and the recent catalogues, or show the placeholder if none is open."""
        info = self.controllers.catalogue.info
        if info is None:
            advice = self.tr("Open one from the File menu, or drop a file of records on this window.")
            self.placeholder.set_message(self.tr("No catalogue is open"), advice)
            return
        self.setWindowTitle(f"{info.name} — Pressmark")
        if not info.is_sample:
            self.settings.add_recent_catalogue(info.path)


def _focus_tab(tabs: QTabWidget, index: int, control: QWidget) -> None:
    """Show page `index` of `tabs` and focus `control`."""
    tabs.setCurrentIndex(index)
    control.setFocus(Qt.FocusReason.ShortcutFocusReason)
