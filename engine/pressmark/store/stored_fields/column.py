"""The Whoosh column of one stored field. Reading it needs little of Whoosh, which is slow to import."""

import warnings
from typing import Any

from pressmark.util.files import RandomAccessFile

with warnings.catch_warnings():
    warnings.simplefilter("ignore")
    from whoosh.columns import VarBytesColumn
    from whoosh.filedb.structfile import BufferFile

COLUMN = VarBytesColumn(write_offsets_cutoff=0)


class _ColumnFile(BufferFile):  # type: ignore[misc]
    """Reads ranges of `file` on demand, where Whoosh's `BufferFile` would load the whole column."""

    def __init__(self, file: RandomAccessFile) -> None:
        self.get = file.read


def open_column_reader(file: RandomAccessFile, doc_count: int) -> Any:
    """Return Whoosh's reader of the column of `doc_count` values in `file`."""
    return COLUMN.reader(_ColumnFile(file), 0, file.size, doc_count)
