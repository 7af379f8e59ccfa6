"""Refuses the changes that look like accidents."""

from collections.abc import Sequence
from dataclasses import dataclass
from string.templatelib import Template

from pressmark.i18n import tr
from pressmark.ingest.report import Conflict, ImportRefusedError, ImportReport
from pressmark.records.parse_results import PartialExport, ResponsePage


@dataclass(frozen=True, slots=True)
class SafetyChecks:
    """Each check raises ImportRefusedError, or in a dry run adds a warning to `report` and goes on."""

    report: ImportReport
    force: bool
    dry_run: bool

    def refuse(self, reason: str, conflicts: Sequence[Conflict] = ()) -> None:
        if not self.dry_run:
            raise ImportRefusedError(t"Nothing was changed: {reason}", conflicts)
        self.report.refusals.append(reason)
        self.report.add_problem("", "", tr(t"the real run would stop: {reason}"))

    def check_conflicts(self) -> None:
        """Refuse to go on if any record has the id of a different work."""
        if conflicts := self.report.conflicts:
            first, count = conflicts[0], len(conflicts)
            records = t"{count:,} records" if count > 1 else t"1 record"
            self.refuse(
                tr(
                    t"{records} would be replaced by unrelated ones with the same"
                    t" ids, such as {first.id}, “{first.existing_title}”, by “{first.new_title}”."
                    t" --dry-run lists them. To keep both, import under a new source (--source NAME) or"
                    t" use --on-conflict keep-both. To replace them, use --on-conflict replace."
                ),
                conflicts,
            )

    def check_full_export(self, markers: Sequence[tuple[str, ResponsePage | PartialExport]]) -> None:
        """Refuse, even with `force`, files whose `markers` show that they are not a complete export."""
        pages = [marker for _, marker in markers if isinstance(marker, ResponsePage)]
        tokens, next_tokens = {page.token for page in pages}, {page.next_token for page in pages}
        for file, marker in markers:
            if isinstance(marker, PartialExport):
                cause = marker.cause
            elif marker.next_token and marker.next_token not in tokens:
                cause = tr(t"the next page of its response is missing")
            elif marker.token and marker.token not in next_tokens:
                cause = tr(t"the previous page of its response is missing")
            else:
                continue
            self.refuse(tr(t"{file} is not a full export: {cause}. Import it without --replace."))
            return

    def check_absent(self, absent_count: int, source_count: int, noun: Template = t"records") -> None:
        """Refuse a full export that lacks too many of the `source_count` records of its sources."""
        rejected_count = self.report.rejected
        if absent_count and not self.force and (rejected_count or absent_count > max(10, source_count / 10)):
            reason = (
                tr(t"{rejected_count:,} of its records were rejected")
                if rejected_count
                else tr(t"it may be cut off")
            )
            self.refuse(
                tr(
                    t"replacing would delete {absent_count:,} of {source_count:,} {noun}, and {reason}."
                    t" If the export is whole, use --force."
                )
            )

    def check_removed_copies(self, removed_count: int, copy_count: int) -> None:
        """Refuse to remove too many of the `copy_count` copies of the records that an import mentions."""
        if not self.force and removed_count > max(20, copy_count / 4):
            self.refuse(
                tr(
                    t"this would remove {removed_count:,} of about {copy_count:,} copies, as if the"
                    t" export were of one branch or cut off. If they have been withdrawn, use --force."
                )
            )

    def check_deletions(self, record_count: int) -> None:
        """Refuse to delete most of the catalogue's `record_count` records."""
        if not self.force and self.report.deleted > max(100, record_count / 2):
            self.refuse(
                tr(
                    t"this would delete {self.report.deleted:,} of {record_count:,} records."
                    t" If that is meant, use --force."
                )
            )
