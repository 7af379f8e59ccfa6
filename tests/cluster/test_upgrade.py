"""The upgrade of a cluster's index from stored format 1."""

import msgspec
import pytest

import pressmark
from pressmark.backends.opensearch.backend import open_commit_store
from pressmark.catalogue import needs_upgrade
from pressmark.formats.marc.mapper import Mapper
from pressmark.records.parse_results import ParsedRecord, StoredRecord
from pressmark.records.record import Record
from tests.formats.builders import make_marc

ORIGINAL = make_marc("001 m1", "245 10 $aTides", "490 0# $aPapers ;$v12", "591 ## $aInvoice")
OLD_RECORD = Record("m1", "Tides", "local", series=("Papers",), notes=("Invoice",), format="marc")


@pytest.fixture
def old_remote(remote, monkeypatch):
    """An index with one record as format 1 mapped it, and with the commit of that format."""
    with monkeypatch.context() as patch:
        patch.setattr(
            Mapper, "map_pending", lambda *_: [ParsedRecord("", StoredRecord(OLD_RECORD, ORIGINAL))]
        )
        remote.import_content(ORIGINAL, ".mrc")
    with open_commit_store(pressmark.locate(remote.path)) as commits:
        commit = commits.require_current()
        staff = msgspec.to_builtins(commits.read_staff_commit(commit))
        del staff["manifest"]["format"]
        commits.publish_commit(msgspec.structs.replace(commit, version=(2, 1)), staff, commit)
    return remote


@pytest.mark.parametrize(
    "entry_point", [pressmark.open, pressmark.rebuild, lambda url: pressmark.delete_records(url, ["x"])]
)
def test_old_index_is_upgraded_with_the_allowlist(old_remote, entry_point):
    assert needs_upgrade(old_remote.path)
    entry_point(old_remote.path)
    assert not needs_upgrade(old_remote.path)
    public, staff = (old_remote.read_records(view)["m1"] for view in ("public", "staff"))
    assert public.record.series_numbers == (("Papers", "12"),)
    assert "Invoice" not in repr(public)
    assert (staff.original, staff.record.staff_notes) == (ORIGINAL, (("591", "Invoice"),))
    assert pressmark.check(old_remote.path) == []
