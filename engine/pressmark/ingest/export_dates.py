"""Dates the files of an import, and decides whether one is later than what its source gave before."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from pressmark.store.manifest import SourceExport

_MAX_CLOCK_OFFSET = timedelta(days=2)
"""A version that is further ahead is a typing error, and would make every later export look older."""


@dataclass(slots=True)
class SourceSummary:
    """What one file, or one batch of it, holds from one source."""

    version: str = ""
    """The greatest of its records', holdings' and deletions'."""
    has_public_records: bool = False
    has_copies: bool = False
    omits_access: bool = False


def get_max_version() -> str:
    """Return the greatest version that is plausible now."""
    return (datetime.now() + _MAX_CLOCK_OFFSET).isoformat()


class ExportDates:
    """The evidence of when the files of an import were exported.

    `paths` are the files as they were named, and `previous` is each source's latest export until now.
    """

    def __init__(self, paths: Sequence[Path], previous: Mapping[str, SourceExport]) -> None:
        self._paths, self._previous = sorted(map(str, paths), key=len, reverse=True), previous
        self._summaries: dict[tuple[str, str], SourceSummary] = {}
        self._times: dict[str, datetime] = {}

    def add_summaries(self, file: str, summaries: Mapping[str, SourceSummary]) -> None:
        """Add the `summaries`, by source, of one batch of `file`."""
        if file not in self._times:
            self._times[file] = self._read_modification_time(file)
        for source, summary in summaries.items():
            total = self._summaries.setdefault((file, source), SourceSummary())
            total.version = max(total.version, summary.version)
            total.has_public_records |= summary.has_public_records
            total.has_copies |= summary.has_copies
            total.omits_access |= summary.omits_access

    def _read_modification_time(self, file: str) -> datetime:
        """A member of an archive has a name that begins with the archive's, and takes its time."""
        candidates = (file, *filter(file.startswith, self._paths), *map(str, Path(file).parents))
        path = next(path for path in map(Path, candidates) if path.exists())
        return min(datetime.fromtimestamp(path.stat().st_mtime, UTC), datetime.now(UTC))

    def has_copies(self, file: str, source: str) -> bool:
        """Return whether `file` lists any copy from `source`. One exported without items does not."""
        return self._summaries.get((file, source), SourceSummary()).has_copies

    def omits_access(self, file: str, source: str) -> bool:
        """Return whether `file` has records from `source` that it has no means of hiding."""
        return self._summaries.get((file, source), SourceSummary()).omits_access

    def is_later(self, file: str, source: str, versions: tuple[str, str], *, trusts_file_time: bool) -> bool:
        """Return whether there is evidence that a record of `file` is later than the catalogue's state of it.

        `versions` are the record's and the catalogue's. If they do not tell, the greatest versions in `file`
        and in the last export of `source` may. The last resort is the time of `file`, which copying resets.
        """
        previous = self._previous.get(source)
        file_version = self._summaries.get((file, source), SourceSummary()).version
        for new, old in (versions, (file_version, previous.version if previous else "")):
            if new and old and new != old:
                return new > old
        return trusts_file_time and (not previous or self._times[file] >= previous.written)

    def get_exports(self) -> dict[str, SourceExport]:
        """Return the latest export of each source, with those of this import."""
        exports = dict(self._previous)
        for (file, source), summary in self._summaries.items():
            known = exports.get(source) or SourceExport(self._times[file])
            # An export that its versions show to be older says nothing of today, however recent its file.
            is_older = "" < summary.version < known.version
            exports[source] = SourceExport(
                known.written if is_older else max(known.written, self._times[file]),
                max(known.version, summary.version),
                known.is_public or summary.has_public_records,
            )
        return exports
