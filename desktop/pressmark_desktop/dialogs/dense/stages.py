"""Edits the stage weights of dense retrieval and saves them as a profile."""

from functools import partial

from PySide6.QtCore import QCoreApplication
from PySide6.QtWidgets import QDoubleSpinBox, QFormLayout, QLineEdit, QWidget

import pressmark
from pressmark.i18n import tr
from pressmark_desktop.controllers.container import Controllers
from pressmark_desktop.dialogs.dense.model_chooser import ModelChooser
from pressmark_desktop.views.facets.profile_saving import save_profile_as
from pressmark_desktop.widgets.combo_boxes import create_combo_box, select_value
from pressmark_desktop.widgets.dialog import Dialog
from pressmark_desktop.widgets.layouts import create_row, wrap_layout
from pressmark_desktop.widgets.message_boxes import ask_confirmation, show_message
from pressmark_desktop.widgets.text_labels import Label
from pressmark_desktop.workers import tasks
lazy from pressmark.util import HOW_TO_ADD_MEANING, has_model


def open_stages_dialog(parent: QWidget, controllers: Controllers) -> None:
    """Open the dialog on the current profile if it uses dense retrieval, or else on the built-in one."""
    assert controllers.catalogue.info
    current_profile = (
        controllers.search.profile
        if controllers.search.profile and controllers.search.profile.meaning.weight
        else None
    )
    if base_profile := current_profile or controllers.catalogue.info.profiles.get("meaning"):
        models = base_profile.meaning.cross_encoder_model, base_profile.meaning.language_model
        controllers.catalogue.submit(
            "dialog",
            lambda _: {model for model in models if not has_model(model)},
            lambda missing: StagesDialog(parent, controllers, base_profile, missing).open(),
        )
    else:
        show_message(parent, tr(HOW_TO_ADD_MEANING))


class StagesDialog(Dialog):
    """Edits the fusion method and stage weights of `base_profile`."""

    def __init__(
        self,
        parent: QWidget,
        controllers: Controllers,
        base_profile: pressmark.Profile,
        missing_models: set[str],
    ) -> None:
        super().__init__(parent, QCoreApplication.translate("Stages", "Stages of search by meaning"))
        self._parent = parent
        self._controllers = controllers
        self._jobs = controllers.jobs
        self._base_profile = base_profile
        methods = [("weighted", self.tr("Their scores")), ("rrf", self.tr("Their places (RRF)"))]
        self.fusion = create_combo_box(self.tr("Combine the stages by"), methods)
        select_value(self.fusion, base_profile.meaning.fusion)
        form = QFormLayout()
        form.addRow(self.tr("Combine the stages by"), self.fusion)
        self.weights: dict[str, QDoubleSpinBox] = {}
        for name, label, description in (
            ("weight", self.tr("Nearness in meaning"), self.tr("How near the record is to your question")),
            ("sparse", self.tr("Learned terms"), self.tr("The terms that a model weights and adds (SPLADE)")),
            (
                "hyde",
                self.tr("Generated passage"),
                self.tr("How near it is to a text made up from your question (HyDE); slow"),
            ),
            (
                "feedback",
                self.tr("Likeness to the best matches"),
                self.tr("How near it is to the first five"),
            ),
            ("neighbours", self.tr("Support from near records"), self.tr("How well records like it score")),
            (
                "cross_encoder",
                self.tr("Cross-encoder"),
                self.tr("A model reads question and record together; slow"),
            ),
            (
                "late_interaction",
                self.tr("Late interaction"),
                self.tr("Each word is paired with its nearest (ColBERT)"),
            ),
            (
                "query_likelihood",
                self.tr("Language model"),
                self.tr("How likely your question is after the record; very slow"),
            ),
        ):
            self.weights[name] = spin_box = QDoubleSpinBox(minimum=0.01 * (name == "weight"), singleStep=0.25)
            spin_box.setValue(getattr(base_profile.meaning, name))
            spin_box.setAccessibleName(label)
            spin_box.setAccessibleDescription(description)
            form.addRow(label, create_row(spin_box, Label(description, secondary=True), None))
        self.models: dict[str, ModelChooser] = {}
        for name, label in (
            ("cross_encoder_model", self.tr("Cross-encoder to use")),
            ("language_model", self.tr("Language model to use")),
        ):
            self.models[name] = ModelChooser(label, {}, getattr(base_profile.meaning, name), missing_models)
            form.addRow(label, self.models[name])
        self.name = QLineEdit(self.tr("My meaning") if base_profile.name == "meaning" else base_profile.name)
        self.name.setAccessibleName(self.tr("Profile"))
        form.addRow(self.tr("Profile"), self.name)
        note = Label(self.tr("The words have a weight of 1. A stage is off at 0."), secondary=True)
        self.set_content(note, wrap_layout(form), accept_text=self.tr("Save"))
        self.accepted.connect(self._save_profile)

    def _save_profile(self) -> None:
        """Save the profile, first downloading the models that it needs, if the user agrees."""
        settings: dict[str, object] = {name: spin_box.value() for name, spin_box in self.weights.items()}
        settings |= {name: model for name, chooser in self.models.items() if (model := chooser.get_model())}
        profile = self._base_profile.changed(meaning=settings | {"fusion": self.fusion.currentData()})
        required_models, title = profile.meaning.get_required_models(), self.tr("Downloading")
        downloads = {name: model for name in required_models for model in self.models[name].list_downloads()}
        save_profile = partial(
            save_profile_as, self._parent, self._controllers, profile, self.name.text().strip()
        )

        def download() -> None:
            task = partial(tasks.download_stage_models, downloads)
            self._jobs.start(title, task, can_cancel=False).succeeded.connect(lambda _: save_profile())

        if downloads:
            names = ", ".join(downloads.values())
            question = self.tr("Download {0} from Hugging Face? It is needed only once.").format(names)
            ask_confirmation(self._parent, question, self.tr("Download"), download)
        else:
            save_profile()
