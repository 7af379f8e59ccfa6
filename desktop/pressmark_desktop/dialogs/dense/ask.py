"""Asks the catalogue a question, and opens the answer's quotations in their records."""

from functools import partial
from html import escape

from PySide6.QtCore import QCoreApplication, QUrl
from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

import pressmark
from pressmark.i18n import tr
from pressmark_desktop.controllers.container import Controllers
from pressmark_desktop.text import labels
from pressmark_desktop.widgets import theme
from pressmark_desktop.widgets.buttons import create_button
from pressmark_desktop.widgets.dialog import Dialog
from pressmark_desktop.widgets.html_view import HtmlView
from pressmark_desktop.widgets.layouts import create_row
from pressmark_desktop.widgets.message_boxes import ask_confirmation, show_message
from pressmark_desktop.widgets.text_labels import Label
from pressmark_desktop.workers import tasks
lazy from pressmark.util import HOW_TO_ADD_MEANING, has_model


def open_ask_dialog(parent: QWidget, controllers: Controllers) -> None:
    """Open the dialog beside the window, or say how to install what it needs."""
    if pressmark.meaning_is_installed():
        AskDialog(parent, controllers).show()
    else:
        show_message(parent, tr(HOW_TO_ADD_MEANING))


class AnswerView(HtmlView):
    """Shows an answer and its quotations. Each link's path is the index of a citation."""

    def __init__(self) -> None:
        super().__init__(QCoreApplication.translate("AnswerView", "Answer"))
        self._answer: pressmark.Answer | None = None

    def set_answer(self, answer: pressmark.Answer | None) -> None:
        """Display `answer`, or nothing for None."""
        self._answer = answer
        self.refresh()

    def render_html(self) -> str:
        """Return the answer, any generated sentence, and each quotation with a link to its record."""
        if not (answer := self._answer):
            return ""
        if not answer.answer:
            return escape(self.tr("The catalogue's summaries and full text do not tell."))
        parts = [f"<p style='font-size:{self.font().pointSizeF() * 1.35:.1f}pt'>{escape(answer.answer)}</p>"]
        if sentence := answer.generated_sentence:
            parts.append(f"<p><i>{escape(self.tr('Generated: {0}').format(sentence))}</i></p>")
        for index, citation in enumerate(answer.citations):
            source = escape(
                labels.join_parts(citation.title or citation.id, labels.format_page(citation.page))
            )
            link = f"<a href='{index}' style='color:{theme.get_link_color().name()}'>{source}</a>"
            parts.append(f"<p>“{escape(citation.quote)}”<br>{link}</p>")
        return "".join(parts)


class AskDialog(Dialog):
    """Answers from the open view, within the filters of the current search."""

    def __init__(self, parent: QWidget, controllers: Controllers) -> None:
        super().__init__(parent, QCoreApplication.translate("AskDialog", "Ask the catalogue"))
        self._controllers, self._worker = controllers, controllers.answer_worker
        self._citations: tuple[pressmark.Citation, ...] = ()
        self.question_edit = QLineEdit(placeholderText=self.tr("A question, in English"))
        self.question_edit.setAccessibleName(self.tr("Question"))
        ask_button = create_button(self.tr("&Ask"), self._check_models)
        ask_button.setDefault(True)
        self.generate_box = QCheckBox(self.tr("Add a &generated sentence, if the quotation supports it"))
        self.answer_view, self.status_label = AnswerView(), Label(wrap=True, secondary=True)
        self.status_label.setText(self.tr("The answer is copied from a record's summary or full text."))
        question_row = create_row(self.question_edit, ask_button)
        self.set_content(question_row, self.generate_box, self.status_label, self.answer_view)
        self.resize(560, 380)
        self.answer_view.anchorClicked.connect(self._open_citation)
        self.finished.connect(self._cancel_requests)
        controllers.catalogue.switched.connect(self.reject)

    def _cancel_requests(self) -> None:
        self._controllers.catalogue.worker.cancel("ask")
        self._worker.cancel()

    def _check_models(self) -> None:
        """Ask the question, after offering to download any model that is missing."""
        if not self.question_edit.text().strip():
            return
        generate = self.generate_box.isChecked()

        def find_missing(catalogue: pressmark.Catalogue) -> tuple[pressmark.Catalogue, list[str]]:
            models = pressmark.AnswerModels().list_required(generate=generate)
            return catalogue, [model for model in models if not has_model(model)]

        def on_result(outcome: tuple[pressmark.Catalogue, list[str]]) -> None:
            catalogue, missing_models = outcome
            if not missing_models:
                self._submit_question(catalogue, generate)
                return
            question = self.tr("Download {0} from Hugging Face? It is needed only once.")
            download = partial(self._download_models, generate)
            ask_confirmation(self, question.format(", ".join(missing_models)), self.tr("Download"), download)

        self._controllers.catalogue.submit("ask", find_missing, on_result, self.status_label.setText)

    def _download_models(self, generate: bool) -> None:
        task = partial(tasks.download_answer_models, generate)
        job = self._controllers.jobs.start(self.tr("Downloading"), task, can_cancel=False)
        job.succeeded.connect(self._check_models)

    def _submit_question(self, catalogue: pressmark.Catalogue, generate: bool) -> None:
        """Run `ask` on its own thread, so that searching goes on while the models load."""
        filters = self._controllers.search.state.filters
        note = self.tr("Only records that pass the current filters were read.") * bool(filters)

        def show_answer(answer: pressmark.Answer) -> None:
            self._citations = answer.citations
            self.answer_view.set_answer(answer)
            self.status_label.setText(note)

        self.answer_view.set_answer(None)
        self.status_label.setText(self.tr("Reading…"))
        question = self.question_edit.text()
        self._worker.submit(
            "ask",
            lambda: pressmark.ask(catalogue, question, filters=filters, generate=generate),
            show_answer,
            self.status_label.setText,
        )

    def _open_citation(self, url: QUrl) -> None:
        """Select the cited record, whose tab then shows the page with the quotation marked."""
        citation = self._citations[int(url.path())]
        self._controllers.catalogue.submit(
            "ask",
            lambda catalogue: catalogue.record(citation.id, citation.source),
            lambda record: self._controllers.selection.select([record], citation=citation),
            self.status_label.setText,
        )
