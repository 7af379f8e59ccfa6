"""The options that say how the files of an import are read."""

import os
from collections.abc import Mapping
from dataclasses import dataclass

DEFAULT_SOURCE = "local"

PathLike = str | os.PathLike[str]


@dataclass(frozen=True, slots=True)
class ReadOptions:
    source: str | None = None
    """The source of every record, instead of the one that the record names."""
    mapping: PathLike | None = None
    """A TOML file whose settings replace those of the built-in MARC mapping."""
    preset: str | None = None
    """The library system that wrote the MARC records. Without it, each record is recognised by its fields."""
    columns: Mapping[str, str] | PathLike | None = None
    """The field for each heading that is not to be guessed, or a file that `save_columns` wrote."""
    fulltext: PathLike | None = None
    """The directory or zip file of documents that the records link to."""
    encoding: str | None = None
    """The encoding of text files, such as "windows-1250". Without it, each file's is detected."""
    legacy_encoding: str | None = None
    """The encoding that the source remembers. It applies only to a file that is not in UTF-8, -16 or -32."""
    documents_as_records: bool = True
    """Whether a directory or archive of documents alone gives a record for each. False when unattended."""
