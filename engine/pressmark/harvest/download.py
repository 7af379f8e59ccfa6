"""The pages of one harvest on disk, from which an interrupted harvest resumes."""

import gzip
import re
import shutil
import time
import zlib
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path
from xml.sax.saxutils import escape, quoteattr

import msgspec

from pressmark.formats.io.xml_elements import PREFIX
from pressmark.formats.xml.responses import scan_oai_page
from pressmark.harvest.paging import ListState
from pressmark.util.files import write_atomic

_MAX_AGE = timedelta(days=3)
_PAGE_DIRECTORY = "OAI-PMH harvest"
"""The import log and the audit log quote this name."""
_REQUEST_FILE = "request.json"
_REQUEST_WITHOUT_FORMAT = re.compile(rf"<{PREFIX}request\b(?![^<>]*metadataPrefix)".encode())


class _Request(msgspec.Struct, frozen=True):
    """The ListRecords arguments, and when the download began by the repository's clock and by ours."""

    arguments: dict[str, str]
    repository_time: datetime
    local_time: datetime


def delete_expired_downloads(parent: Path) -> None:
    """Delete each download under `parent` that has gained no page for too long to be resumed."""
    for page_directory in parent.glob(f"*/{_PAGE_DIRECTORY}"):
        with suppress(OSError):
            if time.time() - page_directory.stat().st_mtime > _MAX_AGE.total_seconds():
                shutil.rmtree(page_directory.parent)


class Download:
    """The response to ListRecords with `arguments`, as files in `directory` that `import_files` reads.

    Recent pages of the same request are kept, and `state` continues after them. `start_time` is the
    repository's time before the first of them, and is `repository_time` if none are kept.
    """

    def __init__(self, directory: Path, arguments: dict[str, str], repository_time: datetime) -> None:
        self._directory, self.state = directory, ListState()
        self.page_directory, self._page_count = directory / _PAGE_DIRECTORY, 0
        self._metadata_prefix = arguments["metadataPrefix"]
        request = self._read_request()
        if request and request.arguments == arguments and datetime.now(UTC) - request.local_time < _MAX_AGE:
            self._replay_pages()
        else:
            request = _Request(arguments, repository_time, datetime.now(UTC))
            self.clear_pages()
            write_atomic(directory / _REQUEST_FILE, msgspec.json.encode(request))
        self.start_time = request.repository_time

    def _read_request(self) -> _Request | None:
        try:
            return msgspec.json.decode((self._directory / _REQUEST_FILE).read_bytes(), type=_Request)
        except FileNotFoundError, msgspec.DecodeError:
            return None

    def _get_page_path(self, index: int) -> Path:
        return self.page_directory / f"page-{index + 1:07}.xml.gz"

    def _replay_pages(self) -> None:
        """Add the intact pages of the list to `state`, and delete every other file."""
        for index in count():
            try:
                content = gzip.decompress(self._get_page_path(index).read_bytes())
            except OSError, EOFError, zlib.error:
                break
            if self.state.is_complete or not content:
                break
            self.state.add_page(scan_oai_page(content.decode(errors="replace")))
            self._page_count += 1
        self.page_directory.mkdir(exist_ok=True)
        for path in set(self.page_directory.iterdir()) - set(map(self._get_page_path, range(index))):
            path.unlink()

    def _write_page(self, path: Path, content: bytes) -> None:
        """No sync is needed: after a crash, the gzip checksum shows which pages to fetch again."""
        path.write_bytes(gzip.compress(content, 1))

    def _add_format(self, content: bytes) -> bytes:
        """Name the format in `content`, as only a first page does: the ids of its deletions depend on it."""
        attribute = f" metadataPrefix={quoteattr(self._metadata_prefix)}".encode()
        head, separator, tail = content.partition(b"ListRecords>")
        return _REQUEST_WITHOUT_FORMAT.sub(lambda match: match[0] + attribute, head, 1) + separator + tail

    def add_page(self, content: bytes) -> None:
        """Store the next page of the list."""
        self._write_page(self._get_page_path(self._page_count), self._add_format(content))
        self._page_count += 1

    def add_supplement(self, content: bytes) -> None:
        """Store a response that follows the list. It is not kept for a resumed harvest."""
        self._page_count += 1
        self._write_page(self.page_directory / f"supplement-{self._page_count:07}.xml.gz", content)

    def add_deletions(self, identifiers: list[str]) -> None:
        """Store a supplement that reports the records with `identifiers` as deleted, which may be none."""
        datestamp = f"<datestamp>{self.start_time.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}</datestamp>"
        records = "".join(
            f'<record><header status="deleted"><identifier>{escape(identifier)}</identifier>{datestamp}'
            "</header></record>\n"
            for identifier in identifiers
        )
        self.add_supplement(f"<OAI-PMH><ListRecords>\n{records}</ListRecords></OAI-PMH>".encode())

    def clear_pages(self) -> None:
        """Delete every page."""
        if self.page_directory.exists():
            shutil.rmtree(self.page_directory)
        self.page_directory.mkdir(parents=True)
        self._page_count = 0

    def delete(self) -> None:
        """Delete the download, so that the next harvest starts afresh."""
        (self._directory / _REQUEST_FILE).unlink(missing_ok=True)
        shutil.rmtree(self._directory, ignore_errors=True)
