"""Loads the user's translation, for the window's own text and for the engine's messages."""

from functools import cache, partial
from pathlib import Path

lazy from PySide6.QtCore import QCoreApplication, QLocale, QTranslator

import pressmark
from pressmark.i18n import Localization, set_localization
lazy from pressmark_desktop.text.control_names import get_control_names

ENGINE_CONTEXT = "engine"
"""The context of the engine's messages in a translation file."""


@cache
def _load_translator(path: str) -> QTranslator:
    translator = QTranslator()
    translator.load(path)
    return translator


def _translate_message(path: str, source_text: str) -> str:
    """Return the engine's `source_text` as the file `path` translates it. Worker processes call this too."""
    return _load_translator(path).translate(ENGINE_CONTEXT, source_text) or source_text


def install_translation(application: QCoreApplication, directory: Path | None = None) -> None:
    """Use the translation for the system's language in `directory`, by default in Pressmark's home."""
    translator = QTranslator(application)
    if translator.load(QLocale(), "pressmark", "_", str(directory or pressmark.home() / "translations")):
        application.installTranslator(translator)
        set_localization(
            Localization(partial(_translate_message, translator.filePath()), get_control_names())
        )
    else:
        set_localization(Localization(control_names=get_control_names()))
