"""The manifest: one generation of a catalogue, as the list of files that make it up."""

from contextlib import suppress
from datetime import date, datetime
from pathlib import Path
from typing import Annotated, Literal

import msgspec
import xxhash

from pressmark.errors import CatalogueError, DamagedCatalogueError
from pressmark.i18n import tr
from pressmark.util.checksums import FileChecksum
from pressmark.util.files import retry_while_in_use

FORMAT = 2
"""Of the manifest, the stored records and the deletions: all that cannot be made again."""
INDEX_VERSION = 4
"""Of the index files and the text analysis behind them. An index of another version is rebuilt."""

CURRENT = "catalogue.json"
GENERATIONS = "generations"
SEGMENTS = "segments"
VOCABULARIES = "vocabularies"
IMPORTS = "import-logs"

Audience = Literal["everyone", "public", "staff"]
"""A record with private searchable text is stored twice: redacted for the public, and whole for staff."""
AUDIENCES: tuple[Audience, ...] = ("everyone", "public", "staff")
VIEWS: dict[str, tuple[Audience, ...]] = {"public": ("everyone", "public"), "staff": ("everyone", "staff")}

# No separator and no leading dot, so a manifest from elsewhere cannot name a file outside its folder.
FileName = Annotated[str, msgspec.Meta(pattern=r"^\w[\w.-]*$")]


class SegmentEntry(msgspec.Struct, frozen=True):
    name: FileName
    audience: Audience
    stored: int
    live: int
    files: dict[FileName, FileChecksum]
    deletions: FileName | None = None


class AccessRule(msgspec.Struct, frozen=True):
    """A record that has this value in this field is for staff only. Case is ignored, and * is any text."""

    field: str
    value: str


class SourceSettings(msgspec.Struct, frozen=True, omit_defaults=True):
    """How a source's files are read. An empty value is detected, or is the built-in one."""

    preset: str = ""
    mapping: str = ""
    """The text of a TOML file of changes to the MARC mapping."""
    columns: dict[str, str] = {}
    """Fields by column heading."""
    encoding: str = ""


class SourceExport(msgspec.Struct, frozen=True):
    """The latest that has been imported from one source."""

    written: datetime
    """The modification time of its newest file."""
    version: str = ""
    """The greatest `Record.version` among its records and deletions."""
    is_public: bool = False
    """Whether it has had a public record, so that the public may know its name."""


class Manifest(msgspec.Struct, frozen=True):
    generation: int
    written: datetime
    change: str
    segments: tuple[SegmentEntry, ...] = ()
    vocabulary: tuple[FileName, FileChecksum] | None = None
    index_version: int = INDEX_VERSION
    who: str = ""
    detail: str = ""
    rules: tuple[AccessRule, ...] = ()
    published: bool = False
    """A copy for the public, which holds nothing else and keeps no history."""
    sources: dict[str, SourceSettings] = {}
    next_embargo_end: str = ""
    """No record's `embargo_end` is earlier. Empty if no record has one."""
    format: int = FORMAT
    exports: dict[str, SourceExport] = {}
    ledgers: dict[str, FileName] = {}
    """By kind, the names of the ledgers in `IMPORTS`. Only those of the current generation are kept."""
    last_import: int = 0
    """The number of the last import log whose change was committed."""

    def get_exports(self, view: str) -> dict[str, SourceExport]:
        """Return the latest export of each source that `view` may know of."""
        return {name: export for name, export in self.exports.items() if export.is_public or view == "staff"}

    def get_export_dates(self, view: str) -> dict[str, date]:
        """Return the local date of each of `get_exports(view)`."""
        return {name: export.written.astimezone().date() for name, export in self.get_exports(view).items()}

    def count(self, view: str) -> int:
        """Return the number of records in `view`."""
        return sum(entry.live for entry in self.segments if entry.audience in VIEWS[view])

    def files(self) -> dict[Path, FileChecksum]:
        """Every file of the generation, by its path within the catalogue."""
        files = {
            Path(SEGMENTS, entry.name, name): checksum
            for entry in self.segments
            for name, checksum in entry.files.items()
        }
        if self.vocabulary:
            files[Path(VOCABULARIES, self.vocabulary[0])] = self.vocabulary[1]
        return files


class _Envelope(msgspec.Struct):
    format: int
    checksum: str = ""
    manifest: msgspec.Raw = msgspec.Raw(b"null")


def _compute_checksum(version: int, body: bytes) -> str:
    return xxhash.xxh3_64_hexdigest(b"%d %s" % (version, body))


def encode_manifest(manifest: Manifest) -> bytes:
    """Return the JSON of `manifest`, in an envelope with its format and checksum."""
    version, body = manifest.format, msgspec.json.encode(manifest)
    return msgspec.json.encode(_Envelope(version, _compute_checksum(version, body), msgspec.Raw(body)))


def get_generation_path(catalogue: Path, generation: int) -> Path:
    return catalogue / GENERATIONS / f"{generation:06}.json"


def list_generations(catalogue: Path) -> list[int]:
    """Return the numbers of the manifests in the history, in ascending order."""
    paths = (catalogue / GENERATIONS).glob("*.json")
    return sorted(
        int(path.stem) for path in paths if path.stem.isdecimal() and path.stem == f"{int(path.stem):06}"
    )


def is_catalogue(directory: Path) -> bool:
    """Return whether `directory` holds a catalogue, even a damaged one."""
    return (directory / CURRENT).exists() or bool(list_generations(directory))


def read_manifest(catalogue: Path, generation: int | None = None) -> Manifest:
    """Return the manifest of `generation`, or the current one. Raises CatalogueError if it is unreadable."""
    path = catalogue / CURRENT if generation is None else get_generation_path(catalogue, generation)
    try:
        envelope = msgspec.json.decode(retry_while_in_use(path.read_bytes), type=_Envelope)
        if envelope.format > FORMAT:
            message = tr(
                t"{catalogue} is in format {envelope.format}, and this Pressmark reads up to format {FORMAT}."
                t" Install a newer Pressmark."
            )
            if all(
                envelope.checksum != _compute_checksum(version + 1, bytes(envelope.manifest))
                for version in range(FORMAT)
            ):
                raise CatalogueError(message)
            raise DamagedCatalogueError(
                t"{message} If none wrote it, it is damaged: run `pressmark rebuild`."
            )
        if envelope.checksum == _compute_checksum(envelope.format, bytes(envelope.manifest)):
            manifest = msgspec.json.decode(envelope.manifest, type=Manifest)
            return msgspec.structs.replace(manifest, format=envelope.format)
    except FileNotFoundError, NotADirectoryError:
        if generation is not None:
            # A writer may have been stopped before it copied its manifest into the history.
            if (current := read_manifest(catalogue)).generation == generation:
                return current
            raise CatalogueError(t"{catalogue} does not keep a generation {generation}.") from None
        if not list_generations(catalogue):
            raise CatalogueError(t"There is no catalogue at {catalogue}. An import makes one.") from None
    except OSError as error:
        raise CatalogueError(t"Cannot read {path}: {error.strerror}.") from error
    except msgspec.DecodeError, UnicodeDecodeError:
        pass
    raise DamagedCatalogueError(
        t"The catalogue is damaged: {path} is missing or has changed. `pressmark rebuild` repairs it."
    )


def read_newest_valid_manifest(catalogue: Path) -> Manifest:
    """Return the current manifest, or if that is damaged its copy in the history."""
    with suppress(DamagedCatalogueError):
        return read_manifest(catalogue)
    # The history's newest entry is a copy. An older one would undo imports without a word.
    return read_manifest(catalogue, max(list_generations(catalogue), default=None))


def list_kept_generations(catalogue: Path) -> list[int]:
    """Return the numbers of the current generation and of those in the history, newest first."""
    return sorted({read_manifest(catalogue).generation, *list_generations(catalogue)}, reverse=True)


def get_pin_path(catalogue: Path, generation: int) -> Path:
    return get_generation_path(catalogue, generation).with_suffix(".pin")
