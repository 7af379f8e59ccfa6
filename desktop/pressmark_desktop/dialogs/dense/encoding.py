"""Chooses the embedding models, confirms their download and encodes the records in the background."""

from functools import partial

from PySide6.QtCore import QCoreApplication
from PySide6.QtWidgets import QFormLayout, QWidget

import pressmark
from pressmark_desktop.controllers.container import Controllers
from pressmark_desktop.dialogs.dense.model_chooser import NO_MODEL, ModelChooser
from pressmark_desktop.models.encoder_models import EncoderModels, fetch_encoder_models
from pressmark_desktop.text import labels
from pressmark_desktop.widgets.dialog import Dialog
from pressmark_desktop.widgets.layouts import wrap_layout
from pressmark_desktop.widgets.text_labels import Label
from pressmark_desktop.workers import tasks


def open_encoding_dialog(parent: QWidget, controllers: Controllers) -> None:
    """Open the dialog, or show the engine's installation advice if the extra is missing."""
    controllers.catalogue.submit(
        "dialog", fetch_encoder_models, lambda models: EncodingDialog(parent, controllers, *models).open()
    )


class EncodingDialog(Dialog):
    """Offers for each kind of vectors the built-in models, the current one, or a model directory."""

    def __init__(
        self,
        parent: QWidget,
        controllers: Controllers,
        dense: EncoderModels,
        sparse: EncoderModels,
        tokens: EncoderModels,
    ) -> None:
        super().__init__(parent, QCoreApplication.translate("Encoding", "Encode for search by meaning"))
        assert controllers.catalogue.info
        self._location = controllers.catalogue.info.path
        self._jobs = controllers.jobs
        self._messages = controllers.messages
        description = self.tr(
            "A model reads each record once, so that “heart attack” can find “myocardial infarction”."
            " You can search meanwhile, and stop and go on later. No record leaves this computer."
        )
        stages = (controllers.search.profile or pressmark.Profile()).meaning
        options = dict(zip(dense.built_in, (self.tr("English"), self.tr("About 50 languages")), strict=True))
        self.model = ModelChooser(
            self.tr("Model"), options, dense.current or dense.built_in[0], dense.missing
        )
        self.sparse = self._create_optional_chooser(self.tr("Learned terms (SPLADE)"), sparse, stages.sparse)
        self.tokens = self._create_optional_chooser(
            self.tr("Late interaction (ColBERT)"), tokens, stages.late_interaction
        )
        self._current_models = {
            self.model: dense.current,
            self.sparse: sparse.current,
            self.tokens: tokens.current,
        }
        form = QFormLayout()
        for chooser in self._current_models:
            form.addRow(chooser.label, chooser)
            chooser.changed.connect(self._update_controls)
        self.note = Label(wrap=True, secondary=True)
        self._accept_button = self.set_content(
            Label(description, wrap=True), wrap_layout(form), self.note, None, accept_text="…"
        )
        self.resize(560, 260)
        self.accepted.connect(self._start_encoding)
        self._update_controls()

    def _create_optional_chooser(self, label: str, models: EncoderModels, weight: float) -> ModelChooser:
        """Return the chooser for a stage with `weight` in the profile. Stored vectors are always updated."""
        options = {} if models.current else {NO_MODEL: self.tr("None")}
        options |= {name: name for name in models.built_in}
        selected = models.current or (models.built_in[0] if weight else NO_MODEL)
        return ModelChooser(label, options, selected, models.missing)

    def _list_downloads(self) -> list[str]:
        """Return the selected models that have to be downloaded."""
        return [model for chooser in self._current_models for model in chooser.list_downloads()]

    def _update_controls(self) -> None:
        """Update the note and the accept button for the selected models."""
        downloads, models = self._list_downloads(), [chooser.get_model() for chooser in self._current_models]
        notes = [
            self.tr("{0} will be downloaded from Hugging Face, once.").format(name) for name in downloads
        ]
        if any(self._current_models.values()):
            is_unchanged = [model or None for model in models] == list(self._current_models.values())
            same_model_note = self.tr("Only new and changed records will be encoded.")
            new_model_note = self.tr("With another model, every record is encoded again.")
            notes.append(same_model_note if is_unchanged else new_model_note)
        self.note.setText(" ".join(notes))
        self._accept_button.setText(self.tr("Download and encode") if downloads else self.tr("Encode"))
        self._accept_button.setEnabled(None not in models)

    def _start_encoding(self) -> None:
        """Start the encoding job."""
        status_message = self.tr("Encoded {0}. Choose the meaning profile to use them.")
        cancel_message = self.tr("Stopped. What has been encoded is kept.")
        task = partial(
            tasks.encode_records,
            self._location,
            self.model.get_model(),
            sparse=self.sparse.get_model(),
            late_interaction=self.tokens.get_model(),
            download=self._list_downloads(),
        )

        def on_finished(report: pressmark.EmbedReport) -> None:
            self._messages.status.emit(status_message.format(labels.format_record_count(report.encoded)))

        job = self._jobs.start(self.tr("Encoding"), task)
        job.succeeded.connect(on_finished)
        job.cancelled.connect(lambda: self._messages.status.emit(cancel_message))
