"""A Whoosh codec whose stored fields are plain bytes.

Whoosh's own codec pickles each record, and unpickling a catalogue from elsewhere would run its code.
"""

import warnings
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

from pressmark.store.stored_fields.column import COLUMN
from pressmark.util.files import replace_path

with warnings.catch_warnings():
    warnings.simplefilter("ignore")
    from whoosh import fields, index
    from whoosh.codec.whoosh3 import W3Codec, W3PerDocReader, W3Segment
    from whoosh.filedb.filestore import FileStorage
    from whoosh.filedb.structfile import StructFile

STORED_FIELDS = ("record", "original")


class _StoredBytesReader(W3PerDocReader):  # type: ignore[misc]
    def stored_fields(self, docnum: int) -> dict[str, bytes]:
        return {name: self._cached_reader(name, COLUMN)[docnum] for name in STORED_FIELDS}


class StoredBytesCodec(W3Codec):  # type: ignore[misc]
    """Named in the table of contents, so that `whoosh.index.open_dir` can read a segment's directory."""

    def per_document_reader(self, storage: Any, segment: Any) -> _StoredBytesReader:
        return _StoredBytesReader(storage, segment)


class _RetryingStorage(FileStorage):  # type: ignore[misc]
    """Waits for a virus scanner to close the new table of contents, which Whoosh renames at once."""

    def rename_file(self, oldname: str, newname: str, safe: bool = False) -> None:
        replace_path(Path(self.folder, oldname), Path(self.folder, newname))


class StoredFieldWriter:
    """Writes a Whoosh index of one segment that has stored fields and no terms."""

    def __init__(self, directory: Path) -> None:
        self._storage = _RetryingStorage(str(directory))
        self._segment = W3Segment(StoredBytesCodec(), "MAIN", segid="store")
        self._files = ExitStack()
        paths = (directory / W3Codec.column_filename(self._segment, name) for name in STORED_FIELDS)
        self._columns = [
            COLUMN.writer(StructFile(self._files.enter_context(path.open("wb")))) for path in paths
        ]
        self._count = 0

    def __enter__(self) -> Self:
        return self

    def add(self, record: bytes, original: bytes) -> None:
        """Append one document with the compressed `record` and `original`."""
        self._columns[0].add(self._count, record)
        self._columns[1].add(self._count, original)
        self._count += 1

    def __exit__(self, exception_type: object, *_: object) -> None:
        with self._files:
            if exception_type:
                return
            for column in self._columns:
                column.finish(self._count)
        self._segment.set_doc_count(self._count)
        self._segment.codec().field_writer(self._storage, self._segment).close()
        schema = fields.Schema(**dict.fromkeys(STORED_FIELDS, fields.STORED))
        index.TOC(schema, [self._segment], 0).write(self._storage, self._segment.indexname)
