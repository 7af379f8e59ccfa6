"""Turns paths into batches: lists directories, unpacks archives and hands each file to its format."""

import zipfile
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import batched, islice
from pathlib import Path

from pressmark.errors import InputError
from pressmark.formats.fulltext.attachment import (
    DOCUMENTS_PER_BATCH,
    StandaloneDocument,
    attach_fulltext,
    batch_documents,
)
from pressmark.formats.fulltext.extraction import is_document
from pressmark.formats.fulltext.link_resolver import open_link_resolver
from pressmark.formats.io.archives import READ_ERRORS, list_directory_files, unpack_file
from pressmark.formats.io.batches import Batch, UnknownFormatError, create_batch
from pressmark.formats.io.encoding import UTF8, normalize_encoding
from pressmark.formats.io.input_file import InputFile, create_input_file, open_input_file
from pressmark.formats.io.limits import MEGABYTE
from pressmark.formats.io.options import PathLike, ReadOptions
from pressmark.formats.mapping.column_mapping import get_column_overrides
from pressmark.formats.mapping.record_builder import NO_DESCRIPTION
from pressmark.formats.marc.mapper import Mapper
from pressmark.formats.registry import detect_format, has_record_suffix
from pressmark.formats.tabular.delimited import is_regular_table
from pressmark.i18n import tr
from pressmark.records.parse_results import Notice, Rejected

_BULKY_BYTES = 20 * MEGABYTE
_PROBED_RECORDS = 1_000


class _UnreadableFileError(InputError):
    """An error whose message already names the file."""


@contextmanager
def attribute_errors_to(file_name: object) -> Iterator[None]:
    """Raise any read error in the block as an InputError that names `file_name`."""
    try:
        yield
    except _UnreadableFileError:
        raise
    except InputError as error:
        raise _UnreadableFileError(t"{file_name} cannot be read: {str(error).rstrip('.')}.") from error
    except READ_ERRORS as error:
        cause = getattr(error, "strerror", None) or tr(t"it is damaged or cut off ({error})")
        raise _UnreadableFileError(t"{file_name} cannot be read: {cause}.") from error


def _report_encoding(file: InputFile) -> Iterator[Notice]:
    """Yield what the report says about the encoding of `file`, whose text has been read."""
    encoding, advice = file.decoder.encoding or UTF8, tr(t"name its encoding with --encoding")
    if line := file.decoder.invalid_line:
        cause = tr(t"line {line} is not valid in the encoding {encoding}")
        if file.encoding:
            raise InputError(cause)
        yield Notice(tr(t"encoding"), tr(t"{cause}, and such bytes became \ufffd; correct them, or {advice}"))
    elif encoding != UTF8:
        doubt = "" if file.encoding or file.legacy_encoding else tr(t"; if its letters look wrong, {advice}")
        yield Notice(tr(t"encoding"), tr(t"the file was read in the encoding {encoding}{doubt}"))


def _check_understood(batch: Batch) -> None:
    """Raise UnknownFormatError if no record at the start of a file's first `batch` has any known field."""
    entry = None
    for entry in islice(batch.entries(), _PROBED_RECORDS):
        if not isinstance(entry, Rejected) or entry.cause != tr(NO_DESCRIPTION):
            return
    if isinstance(entry, Rejected):
        raise UnknownFormatError(
            t"it is in no format that Pressmark reads: {entry.excerpt[:80]!r} has no known field"
        )


def _split_file(file: InputFile, options: ReadOptions, is_one_of_many: bool) -> Iterator[Batch]:
    """Yield the batches of `file`. Raise UnknownFormatError if it is in no format."""
    file_format = detect_format(file, is_one_of_many)
    has_batches = False
    for batch in file_format.reader.split_batches(file, options):
        if not has_batches and not batch.is_understood:
            _check_understood(batch)
        has_batches = True
        if not options.fulltext:
            yield batch
            continue
        # The records are parsed in this process, so that each batch reads only a few documents.
        for entries in batched(batch.entries(), DOCUMENTS_PER_BATCH, strict=False):
            parsed = create_batch(*entries)
            yield Batch(
                parsed.count, partial(attach_fulltext, Path(options.fulltext).resolve(), parsed.entries)
            )
    if not has_batches:
        yield create_batch(Notice(tr(t"file"), tr(t"the file holds no records")))
    yield from map(create_batch, _report_encoding(file))


def _list_documents(
    directory: Path, files: list[Path], names: Container[str]
) -> Iterator[StandaloneDocument]:
    """Yield the documents in `names`. One in an archive is named as if that were a directory."""
    for path in files:
        relative_name = path.relative_to(directory).as_posix()
        if str(path) in names:
            yield StandaloneDocument(relative_name, partial(open_input_file, path))
            continue
        with attribute_errors_to(path), (archive := open_input_file(path)).stream:
            for member in (file for file in unpack_file(archive) if file.name in names):
                member_name, content = member.name.removeprefix(f"{path}/"), member.read_bytes()
                name = f"{relative_name}/{member_name}" if directory != path else member_name
                yield StandaloneDocument(name, partial(create_input_file, member_name, content), len(content))


class _BatchReader:
    """Reads the paths of one import in turn, and tracks how many of their bytes have been read."""

    def __init__(self, options: ReadOptions, total_bytes: int) -> None:
        self._options = options
        self._total_bytes, self._finished_bytes = max(total_bytes, 1), 0
        self._skipped: dict[str, str] = {}
        """Why each file of the current path is not a file of records."""
        self._documents: set[str] = set()
        """Those of them that are documents."""

    def _label_batch(self, batch: Batch, file_name: object, offset: int = 0) -> Batch:
        fraction = min((self._finished_bytes + offset) / self._total_bytes, 1.0)
        is_bulky = self._total_bytes > _BULKY_BYTES or bool(self._options.fulltext)
        return replace(batch, file=str(file_name), fraction=fraction, is_bulky=is_bulky)

    def _split_or_skip(self, file: InputFile, is_one_of_many: bool) -> Iterator[Batch]:
        with attribute_errors_to(file.name):
            try:
                yield from _split_file(file, self._options, is_one_of_many)
            except UnknownFormatError as error:
                if not is_one_of_many or (file.head and has_record_suffix(file.name)):
                    raise
                self._skipped[file.name] = str(error)
                if not is_document(file.name):
                    return
                if is_regular_table(file):
                    self._skipped[file.name] = tr(t"it is a table with no title column")
                else:
                    self._documents.add(file.name)

    def _read_records(self, path: Path, is_one_of_many: bool) -> Iterator[Batch]:
        with attribute_errors_to(path):
            outer = open_input_file(path, self._options.encoding, self._options.legacy_encoding)
            with outer.stream as stream:
                size, offset = outer.budget.compressed_size, 0
                for file in unpack_file(outer):
                    for batch in self._split_or_skip(file, is_one_of_many or file.in_archive):
                        offset = max(
                            offset, stream.tell() if not stream.closed and stream.seekable() else size
                        )
                        yield self._label_batch(batch, file.name, offset)
        self._finished_bytes += size

    def _read_documents(self, path: Path, files: list[Path], start_offset: int) -> Iterator[Batch]:
        size, remaining_count = self._finished_bytes - start_offset, len(self._documents)
        directory = path.parent if str(path) in self._documents else path
        documents = _list_documents(directory, files, self._documents)
        for batch in batch_documents(documents, self._options.source or ""):
            remaining_count -= batch.count
            yield self._label_batch(batch, directory, -size * remaining_count // len(self._documents))

    def read_path(self, path: Path, files: list[Path]) -> Iterator[Batch]:
        """Yield the batches of `path`, whose `files` are itself or those under it.

        Documents become records of their own only where no file of records lies beside them.
        """
        is_directory, start_offset, has_records = path.is_dir(), self._finished_bytes, False
        self._skipped, self._documents = {}, set()
        for file in files:
            for batch in self._read_records(file, is_directory or file.suffix.lower() in (".pdf", ".epub")):
                has_records = True
                yield batch
        if not has_records and self._documents and self._options.documents_as_records:
            yield from self._read_documents(path, files, start_offset)
        elif not has_records and (self._skipped or (is_directory and not files)):
            causes = "".join(f" {name}: {cause}." for name, cause in islice(self._skipped.items(), 1))
            raise InputError(t"{path} holds no file of records.{causes}")
        for name, cause in self._skipped.items():
            if name in self._documents and (self._options.fulltext or not has_records):
                continue
            advice = tr(t"; --fulltext reads it for a record that links to it") * (name in self._documents)
            yield self._label_batch(
                create_batch(Notice(tr(t"file"), tr(t"the file was passed over: {cause}{advice}"))), name
            )


def validate_read_options(options: ReadOptions) -> None:
    """Raise InputError if any of `options` is invalid. No file of records is read."""
    if options.mapping or options.preset:
        Mapper.from_options(options)
    if options.encoding:
        normalize_encoding(options.encoding)
    get_column_overrides(options)
    if options.fulltext:
        location = Path(options.fulltext)
        if not location.exists():
            raise InputError(t"The full-text folder {location} does not exist.")
        if not (location.is_dir() or zipfile.is_zipfile(location)):
            raise InputError(t"The full text has to be in a folder or a zip file, and {location} is neither.")
        # Opening a zip file checks it against the limits.
        with attribute_errors_to(location), open_link_resolver(location):
            pass


def read_batches(paths: Iterable[PathLike], options: ReadOptions | None = None) -> Iterator[Batch]:
    """Yield the records of the files, directories and archives in `paths` as batches, in order.

    Raises InputError for a file that cannot be read at all, which may show only when it is reached.
    """
    options = options or ReadOptions()
    validate_read_options(options)
    listings, total_bytes = [], 0
    for path in map(Path, paths):
        with attribute_errors_to(path):
            files = list_directory_files(path) if path.is_dir() else [path]
            total_bytes += sum(file.stat().st_size for file in files)
        listings.append((path, files))
    reader = _BatchReader(options, total_bytes)
    for path, files in listings:
        yield from reader.read_path(path, files)
