"""Read the audit log, and export with an entry in it."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from pressmark.catalogue.backend import get_backend
from pressmark.formats.io.options import PathLike
from pressmark.i18n import tr
from pressmark.store.audit_log import AuditEntry
from pressmark.util.location import LocationLike
lazy from pressmark.catalogue.catalogue import Catalogue
lazy from pressmark.formats.exporter import export
lazy from pressmark.records.parse_results import StoredRecord


def audit_log(catalogue: LocationLike) -> list[AuditEntry]:
    """Return the entries of the audit log of `catalogue`, oldest first."""
    return get_backend(catalogue).read_audit_log()


def export_from(
    catalogue: Catalogue, records: Iterable[StoredRecord], path: PathLike, format: str | None = None
) -> int:
    """Like `export`, but log an export from the staff view. If that fails, `path` is not written."""
    if catalogue.view == "public" or catalogue.is_published:
        return export(records, path, format, export_dates=catalogue.export_dates)

    def log_when_exhausted() -> Iterator[StoredRecord]:
        record_count = 0
        for stored in records:
            record_count += 1
            yield stored
        # The temporary file is renamed to `path` only after this.
        detail = tr(t"{record_count:,} records to {Path(path).absolute()}")
        get_backend(catalogue.path).append_audit_entry("Staff export", detail)

    return export(log_when_exhausted(), path, format, export_dates=catalogue.export_dates)
