"""The exceptions of the public API. Their messages are written for end users."""

from pathlib import Path
from string.templatelib import Template

from pressmark.i18n import tr

FOLDER_MODEL = "folder:"
"""The prefix of the name that a published copy stores for a model from a local directory."""


class PressmarkError(Exception):
    """The base class of errors that the user can act on. The message gives the cause and the remedy."""

    def __init__(self, message: Template | str = "") -> None:
        """A template string as `message` is translated."""
        super().__init__(tr(message))


class InputError(PressmarkError, ValueError):
    """A file, query, option or setting cannot be used as given."""


class ModelNeededError(PressmarkError):
    """The neural `model` is not on this computer, and downloading it was not allowed.

    `option` names a model of its kind to `pressmark embed`, or if `is_for_answers` to `pressmark ask`.
    """

    def __init__(self, model: str, option: str = "--model", is_for_answers: bool = False) -> None:
        super().__init__(model)
        self.model, self.option, self._is_for_answers = model, option, is_for_answers
        self.is_on_hub = not (Path(model).is_absolute() or model.startswith(FOLDER_MODEL))

    def __str__(self) -> str:
        model, option = self.model, self.option
        if self._is_for_answers:
            return tr(
                t"The model {model} is not on this computer. `pressmark ask CATALOGUE QUESTION --download`"
                t" fetches a model from Hugging Face, and `pressmark ask {option}` takes a folder."
            )
        if model.startswith(FOLDER_MODEL):
            return tr(
                t"The records were encoded by a model in a folder, {model.removeprefix(FOLDER_MODEL)}."
                t" Copy it to this computer, and give its place to `pressmark embed CATALOGUE {option}`."
            )
        if not self.is_on_hub:
            return tr(
                t"The model's folder {model} is gone. Give its new place to `pressmark embed {option}`."
            )
        return tr(
            t"The model {model} is not on this computer. `pressmark embed CATALOGUE {option} {model}"
            t" --download` fetches it from Hugging Face, and takes a folder too."
        )


class RecordNotFoundError(PressmarkError, LookupError):
    """The view holds no record with that id."""


class CatalogueError(PressmarkError):
    """A catalogue cannot be opened or written."""


class DamagedCatalogueError(CatalogueError):
    """A file of the catalogue is missing or differs from what was written."""


class OutdatedIndexError(CatalogueError):
    """Another version of Pressmark made the index. Rebuilding it loses nothing."""


class CancelledError(PressmarkError):
    """Raise this from a progress callback to stop a job and leave the catalogue as it was."""
