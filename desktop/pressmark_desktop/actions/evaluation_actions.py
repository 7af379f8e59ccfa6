"""The Relevance menu's actions for judging, checking, comparing and training."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

import pressmark
from pressmark_desktop.actions.menu import Menu
from pressmark_desktop.controllers.container import Controllers
from pressmark_desktop.dialogs.evaluation.checks import CheckMonitor
from pressmark_desktop.models.catalogue_info import CatalogueReference
from pressmark_desktop.models.search_state import SearchState
from pressmark_desktop.text import labels
from pressmark_desktop.widgets.dialog import Dialog
from pressmark_desktop.widgets.file_dialogs import PathEdit, ask_file, ask_save_path
from pressmark_desktop.widgets.message_boxes import show_message
from pressmark_desktop.widgets.plots import preload_plotting
from pressmark_desktop.widgets.text_labels import Label
from pressmark_desktop.workers import evaluation_tasks
from pressmark_desktop.workers.task_runner import ProgressCallback
lazy from pressmark_desktop.dialogs.evaluation.judging import JudgingDialog
lazy from pressmark_desktop.dialogs.evaluation.results import (
    ProfileComparisonDialog,
    RunMeasuresDialog,
    TrainingResultDialog,
)


class EvaluationActions(QObject):
    """Appends its actions to `menu`."""

    def __init__(self, menu: Menu, parent: QWidget, controllers: Controllers, monitor: CheckMonitor) -> None:
        super().__init__(menu)
        self._parent, self._monitor = parent, monitor
        self._controllers = controllers
        self._catalogue = controllers.catalogue
        self._search = controllers.search
        self._selection = controllers.selection
        self._jobs = controllers.jobs
        self._messages = controllers.messages

        def can_judge() -> bool:
            return menu.is_writable() and bool(self._search.result and self._search.state.text.strip())

        menu.addSeparator()
        menu.add_action(self.tr("&Judge the results…"), self._judge_results, "Ctrl+J", enabled_if=can_judge)
        menu.add_action(
            self.tr("This record should come &first"),
            self._pin_check,
            enabled_if=lambda: can_judge() and menu.has_selection(),
        )
        menu.add_action(self.tr("&Checks…"), self._monitor.show_dialog, enabled_if=menu.is_open)
        menu.addSeparator()
        menu.add_action(self.tr("C&ompare profiles…"), self._compare_profiles, enabled_if=menu.is_open)
        tune = partial(self._train_profile, evaluation_tasks.tune_profile, self.tr("Tuning"))
        menu.add_action(self.tr("T&une the weights…"), tune, enabled_if=menu.is_open)
        learn = partial(self._train_profile, evaluation_tasks.learn_profile, self.tr("Learning"))
        menu.add_action(self.tr("&Learn a ranking…"), learn, enabled_if=menu.is_open)
        menu.addSeparator()
        menu.add_action(
            self.tr("&Import judgments…"), self._choose_judgment_files, enabled_if=menu.is_writable
        )
        menu.add_action(self.tr("&Export judgments…"), self._export_judgments, enabled_if=menu.is_open)
        menu.add_action(self.tr("Export a TREC run…"), self._export_run, enabled_if=menu.is_open)
        menu.add_action(self.tr("Measure a TREC run…"), self._measure_run, enabled_if=menu.is_open)

    @property
    def _query(self) -> str:
        """The current query text, with set references expanded."""
        assert self._search.result
        return self._search.result.search.text.strip()

    def _judge_results(self) -> None:
        """Pool the rankers' results for the query, and open them for judging."""
        query = self._query

        def open_dialog(pooled: list[pressmark.PooledRecord]) -> None:
            if pooled:
                JudgingDialog(self._parent, self._controllers, query, pooled).open()
            else:
                show_message(self._parent, self.tr("No ranking finds anything to judge."), warning=False)

        self._catalogue.submit("dialog", lambda catalogue: pressmark.pool(catalogue, query), open_dialog)

    def _pin_check(self) -> None:
        """Add a check that the selected record ranks first for the query."""
        query, record = self._query, self._selection.records[0]

        def on_pinned(_: object) -> None:
            self._messages.status.emit(
                self.tr("Pinned “{0}” for “{1}”.").format(labels.format_title(record), query)
            )
            self._monitor.run_checks()

        self._catalogue.submit_write(
            lambda catalogue: pressmark.pin_check(catalogue, query, record), on_pinned
        )

    def _start_job[T](
        self,
        title: str,
        task: Callable[[CatalogueReference, SearchState, ProgressCallback], T],
        on_result: Callable[[T], object],
    ) -> None:
        """Run `task` on the open catalogue under the current ranking, and pass its result to `on_result`.

        The result is dropped if another catalogue or view has been opened meanwhile.
        """
        info = self._catalogue.info
        assert info
        ranking = SearchState(**self._search.state.ranking_options)

        def on_succeeded(result: T) -> None:
            current = self._catalogue.info
            if current and (current.path, current.view) == (info.path, info.view):
                on_result(result)

        self._jobs.start(title, partial(task, info.reference, ranking), writes=False).succeeded.connect(
            on_succeeded
        )

    def _compare_profiles(self) -> None:
        """Evaluate every profile against the judgments, and show the comparison."""

        def show_comparison(comparison: evaluation_tasks.ProfileComparison) -> None:
            self._catalogue.submit(
                "comparison",
                lambda _: preload_plotting(),
                lambda _: ProfileComparisonDialog(self._parent, self._controllers, comparison).show(),
            )

        self._start_job(
            self.tr("Comparing profiles"),
            partial(evaluation_tasks.compare_profiles, self.tr("(your changes)")),
            show_comparison,
        )

    def _train_profile(
        self,
        task: Callable[[CatalogueReference, SearchState, ProgressCallback], pressmark.TrainingResult],
        title: str,
    ) -> None:
        """Run the training `task` under `title`, and show its result."""
        self._start_job(
            title,
            task,
            lambda training: TrainingResultDialog(self._parent, self._controllers, title, training).show(),
        )

    def _export_run(self) -> None:
        """Ask for a file and write the judged queries' results there as a TREC run."""

        def start_export(file: Path, _file_type: int) -> None:
            status_message = self.tr("Wrote the results of the judged queries to {0}.").format(file.name)
            self._start_job(
                self.tr("Ranking"),
                partial(evaluation_tasks.export_run, file),
                lambda _: self._messages.status.emit(status_message),
            )

        ask_save_path(self._parent, self.tr("Export a run"), "pressmark", [("TREC", ".run")], start_export)

    def _measure_run(self) -> None:
        """Ask for a TREC run and show its measures."""

        def start_measuring(file: Path) -> None:
            self._start_job(
                self.tr("Measuring"),
                partial(evaluation_tasks.measure_run, file),
                lambda means: RunMeasuresDialog(self._parent, file.name, means).show(),
            )

        ask_file(self._parent, self.tr("Measure a run against the library's judgments"), start_measuring)

    def _choose_judgment_files(self) -> None:
        """Ask for a queries file and a qrels file to import."""
        dialog = Dialog(self._parent, self.tr("Import judgments"))
        queries = PathEdit(self.tr("Queries, as TREC topics or BEIR JSON Lines"), ask_file)
        qrels = PathEdit(self.tr("Judgments, as TREC or BEIR qrels"), ask_file)
        items = (
            item for path_edit in (queries, qrels) for item in (Label(path_edit.accessibleName()), path_edit)
        )
        button = dialog.set_content(*items, accept_text=self.tr("Import"))
        button.setEnabled(False)
        for path_edit in (queries, qrels):
            path_edit.line_edit.textChanged.connect(
                lambda: button.setEnabled(bool(queries.get_path() and qrels.get_path()))
            )
        dialog.accepted.connect(
            lambda: self._import_judgments(queries.get_path() or Path(), qrels.get_path() or Path())
        )
        dialog.resize(520, 0)
        dialog.open()

    def _import_judgments(self, queries: Path, qrels: Path) -> None:
        """Add the judgments in the files `queries` and `qrels`."""
        self._catalogue.submit_write(
            lambda catalogue: pressmark.add_judgments(
                catalogue.path, pressmark.read_judgments(queries, qrels)
            ),
            lambda added: self._messages.status.emit(
                self.tr("Judgments added: {0}.").format(labels.format_count(added))
            ),
        )

    def _export_judgments(self) -> None:
        """Ask for two files, and write the queries and their judgments there."""

        def write_files(queries: Path, qrels: Path, _file_type: int) -> None:
            self._catalogue.submit_write(
                lambda catalogue: pressmark.write_judgments(pressmark.judgments(catalogue), queries, qrels),
                lambda _: self._messages.status.emit(
                    self.tr("Wrote {0} and {1}.").format(queries.name, qrels.name)
                ),
            )

        def choose_qrels(queries: Path, format_index: int) -> None:
            file_types = [[("BEIR", ".tsv")], [("TREC", ".qrels")]][format_index]
            title = self.tr("Save their judgments")
            ask_save_path(
                self._parent,
                title,
                str(queries.with_name("qrels")),
                file_types,
                partial(write_files, queries),
            )

        file_types = [("BEIR", ".jsonl"), ("TREC", ".topics")]
        ask_save_path(self._parent, self.tr("Save the queries"), "queries", file_types, choose_qrels)
