"""A record whose only private parts are fields of its original is stored once for both views."""

import pressmark
from pressmark.index.segment_reader import StoredSegment
from pressmark.store.manifest import read_manifest
from tests.formats.builders import make_marc

PUBLIC_FIELDS = ("001 m1", "245 10 $aTide tables")


def make_record(private_text):
    return make_marc(*PUBLIC_FIELDS, f"970 ## $a{private_text}")


def test_each_view_reads_its_own_original_through_merges_and_rules(library):
    library.import_content(make_record("invoice"), ".mrc")
    library.import_content(make_marc("001 m2", "245 10 $aCharts"), ".mrc")
    pressmark.set_access_rules(library.path, [pressmark.AccessRule("970a", "invoice")])
    assert library.read_ids() == {"m2"}
    pressmark.set_access_rules(library.path, [])
    pressmark.rebuild(library.path)
    assert [(entry.audience, entry.stored) for entry in read_manifest(library.path).segments] == [
        ("everyone", 2)
    ]
    public, staff = library.read_records()["m1"], library.read_records("staff")["m1"]
    assert (public.original, public.record.partial) == (make_marc(*PUBLIC_FIELDS), True)
    assert (staff.original, staff.record.partial) == (make_record("invoice"), False)


def test_change_of_a_private_field_alone_is_an_update_that_can_be_undone(library):
    library.import_content(make_record("invoice"), ".mrc")
    assert library.import_content(make_record("invoice"), ".mrc").skipped == 1
    report = library.import_content(make_record("receipt"), ".mrc")
    assert (report.updated, library.read_records("staff")["m1"].original) == (1, make_record("receipt"))
    pressmark.undo_import(library.path, report.number)
    assert library.read_records("staff")["m1"].original == make_record("invoice")
    assert library.read_records()["m1"].original == make_marc(*PUBLIC_FIELDS)


def test_published_copy_stores_only_the_public_original(library, tmp_path):
    library.import_content(make_record("invoice"), ".mrc")
    pressmark.publish(library.path, copy := tmp_path / "copy")
    (entry,) = read_manifest(copy).segments
    assert StoredSegment(copy, entry).stored_fields.read_originals(0) == (make_marc(*PUBLIC_FIELDS), None)
