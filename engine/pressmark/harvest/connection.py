"""What a catalogue remembers of an OAI-PMH repository."""

from datetime import datetime
from urllib.parse import urlsplit

import msgspec
from xxhash import xxh3_64_hexdigest

from pressmark.errors import PressmarkError


class HarvestError(PressmarkError):
    """A repository cannot be reached, or its responses cannot be used."""


class Connection(msgspec.Struct, frozen=True):
    """One list of a repository's records, and how far it has been harvested."""

    url: str
    """The base URL, without credentials."""
    set_spec: str = ""
    """Empty for the whole repository."""
    source: str = ""
    """Empty if each record names its own source, as in an import without one."""
    metadata_prefix: str = ""
    checkpoint: datetime | None = None
    """The repository's time at the start of the last successful harvest."""
    generation: int = 0
    """The catalogue's generation after that harvest."""

    @property
    def key(self) -> str:
        """An opaque identifier that is valid as a file name."""
        return xxh3_64_hexdigest(msgspec.json.encode((self.url, self.set_spec, self.source)))

    @property
    def label(self) -> str:
        """The host and the set. The path is omitted, since some systems put an API key in it."""
        return urlsplit(self.url).netloc + f" ({self.set_spec})" * bool(self.set_spec)


class StoredConnections(msgspec.Struct):
    """The content of a catalogue's file of connections."""

    connections: list[Connection] = []
