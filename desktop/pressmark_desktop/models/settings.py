"""Window settings that persist between runs."""

from typing import cast

from PySide6.QtCore import QByteArray, QSettings

import pressmark
from pressmark.util import Location

_MAX_RECENT_CATALOGUES = 8


class Settings:
    """Typed access to `window.ini` in Pressmark's home directory."""

    def __init__(self) -> None:
        self._store = QSettings(str(pressmark.home() / "window.ini"), QSettings.Format.IniFormat)

    def get_text(self, key: str, default: str = "") -> str:
        """Return the string stored under `key`, or `default`."""
        return str(self._store.value(key, default))

    def get_flag(self, key: str, default: bool) -> bool:
        """Return the boolean stored under `key`, or `default`."""
        return bool(self._store.value(key, default, type=bool))

    def get_bytes(self, key: str) -> QByteArray:
        """Return the bytes stored under `key`; empty if there are none."""
        value = self._store.value(key)
        return value if isinstance(value, QByteArray) else QByteArray()

    def set_value(self, key: str, value: object) -> None:
        """Store `value` under `key`."""
        self._store.setValue(key, value)

    def save(self) -> None:
        """Flush pending changes to disk."""
        self._store.sync()

    def get_recent_catalogues(self) -> list[Location]:
        """Return the recently opened locations, most recent first."""
        return [
            pressmark.locate(text)
            for text in cast(list[str], self._store.value("recent", [], type=list))
            if text
        ]

    def add_recent_catalogue(self, path: Location) -> None:
        """Move `path` to the front of the recent catalogues."""
        others = [location for location in self.get_recent_catalogues() if location != path]
        self.set_value("recent", [str(location) for location in [path, *others][:_MAX_RECENT_CATALOGUES]])

    def get_text_scale(self) -> float:
        """Return the chosen multiple of the system's font size."""
        return cast(float, self._store.value("text_scale", 1.0, type=float))

    def get_citation_style(self) -> str:
        """Return the name or file of the citation style that was used last."""
        return self.get_text("citation_style", "APA")

    def set_citation_style(self, style: str) -> None:
        """Make `style` the one that Ctrl+C and HTML exports use."""
        self.set_value("citation_style", style)
