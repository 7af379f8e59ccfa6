"""Translation of the engine's messages, and the names that they give to an application's controls.

Every template string in the engine is a message, and `scripts/update_translations.py` extracts them all. By
default messages are in English and name the command line's options.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from string.templatelib import Template, convert

_PLACEHOLDER = re.compile(r"\{(\d+)\}")


@dataclass(frozen=True, slots=True)
class Localization:
    """How an application words the engine's messages. It is pickled to worker processes."""

    translate: Callable[[str], str] = str
    """Returns the translation of a source text, both with `{0}`, `{1}` and so on for the values."""
    control_names: Mapping[str, str] = field(default_factory=dict)
    """The application's own name for a command ("pressmark check") or an option ("--force")."""

    def localize_text(self, source_text: str) -> str:
        """Return `source_text` translated, with controls in place of its options and `commands`."""
        text = self.translate(source_text)
        if not self.control_names or ("--" not in text and "`" not in text):
            return text
        names = "|".join(map(re.escape, sorted(self.control_names, key=len, reverse=True)))
        pattern = rf"`({names})(?: [^`]*)?`|`[^`]*`|({names})(?![\w-])"
        return re.sub(pattern, lambda match: self.control_names.get(match[1] or match[2], match[0]), text)


_localization = Localization()


def get_localization() -> Localization:
    """Return the localization of this process."""
    return _localization


def set_localization(localization: Localization) -> None:
    """Use `localization` for every message that this process creates from now on."""
    global _localization
    _localization = localization


@lru_cache(1024)
def get_source_text(literals: tuple[str, ...]) -> str:
    """Return the text that translators see for a template with `literals` around its values."""
    return literals[0] + "".join(f"{{{index}}}{literal}" for index, literal in enumerate(literals[1:]))


def tr_noop(message: Template) -> str:
    """Return `message`, which has no values, in English: for a constant that `translate_text` shows later."""
    return get_source_text(message.strings)


def translate_text(source_text: str) -> str:
    """Return the translation of `source_text`, a result of `tr_noop` or a label in a data file."""
    return _localization.localize_text(source_text)


def create_formatter(message: Template) -> Callable[..., str]:
    """Return a function of the values of `message`, such as t"line {0}", that is as fast as `str.format`."""
    pattern = translate_text(get_source_text(message.strings)).replace("{", "{{").replace("}", "}}")
    for index in range(len(message.interpolations)):
        placeholder = f"{{{index}}}"
        pattern = pattern.replace(f"{{{placeholder}}}", placeholder)
    return pattern.format


def tr(message: Template | str) -> str:
    """Return `message` translated, with its values inserted. A plain string is returned as it is."""
    if isinstance(message, str):
        return message
    source_text = get_source_text(message.strings)
    translation = _localization.localize_text(source_text)
    if not message.interpolations:
        return translation
    values = [
        tr(item.value)
        if isinstance(item.value, Template)
        else format(convert(item.value, item.conversion), item.format_spec)
        for item in message.interpolations
    ]
    if translation == source_text:
        return "".join(literal + value for literal, value in zip(message.strings, [*values, ""], strict=True))
    by_index = {str(index): value for index, value in enumerate(values)}
    return _PLACEHOLDER.sub(lambda match: by_index.get(match[1], match[0]), translation)
