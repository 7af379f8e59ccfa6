"""Which records a harvest deletes or hides. Section numbers are those of OAI-PMH 2.0."""

import re

import pytest

import pressmark
from pressmark import harvest_records
from pressmark.ingest import ImportRefusedError
from tests.harvest.conftest import EXPECTED, omit_ids, read_titles
from tests.harvest.messages import Response, create_marc

pytestmark = pytest.mark.usefixtures("delays")

SUPPRESSED = ("942", {"n": "1"})


def test_a_deletion_and_a_return_apply_whatever_the_time_zone_of_005(provider, catalogue):
    # Saved at 09:00 UTC in Sydney, and deleted an hour later.
    provider.put_record(create_marc("9", "Terns", version="20200308200000.0"))
    provider.put_record(create_marc("10", "Gulls", SUPPRESSED))
    harvest_records(catalogue, provider.url)
    provider.delete_record("9")
    provider.delete_record("1")
    harvest_records(catalogue)
    assert read_titles(catalogue) == omit_ids("1")
    provider.advance_clock(days=1)
    provider.put_record(create_marc("1", "Kelp"))
    provider.put_record(create_marc("10", "Gulls"))
    assert harvest_records(catalogue).outdated == 0
    assert read_titles(catalogue) == EXPECTED | {"10": "Gulls"}


def test_the_import_rules_still_guard_later_versions_and_suppression(provider, catalogue, tmp_path):
    records = [
        create_marc("1", "Kelp", ("250", {"a": "Revised"}), version="20250101000000.0"),
        create_marc("3", "Dunes"),
    ]
    records += [create_marc(number, "Gone") for number in ("20", "21", "22", "23")]
    (tmp_path / "export.mrc").write_bytes(b"".join(record.as_marc() for record in records))
    pressmark.import_files(catalogue, tmp_path / "export.mrc")
    provider.put_record(create_marc("3", "Dunes", SUPPRESSED, version="20200101000000.0"))
    # The last page has only deletions, and like any later page names no format.
    for record in records[2:]:
        provider.put_record(record)
        provider.delete_record(record["001"].data)
    assert harvest_records(catalogue, provider.url).outdated == 1
    assert read_titles(catalogue) == omit_ids("3")
    with pressmark.open(catalogue) as opened:
        assert opened.record("1").edition == "Revised"
    harvest_records(catalogue, metadata_prefix="oai_dc")
    assert "Dunes" not in read_titles(catalogue).values()


@pytest.mark.parametrize("policy", ["no", "transient"])
def test_unreported_deletions_remove_only_what_the_connection_supplied(provider, catalogue, tmp_path, policy):
    provider.deleted_record = policy  # 2.5.1
    harvest_records(catalogue, provider.url)
    (tmp_path / "gift.mrc").write_bytes(create_marc("gift", "Gift").as_marc())
    pressmark.import_files(catalogue, tmp_path / "gift.mrc")
    provider.delete_record("2", leaves_header=False)
    assert harvest_records(catalogue).deleted == 1
    assert read_titles(catalogue) == omit_ids("2") | {"gift": "Gift"}
    assert harvest_records(catalogue, replace=True).deleted == 1
    assert read_titles(catalogue) == omit_ids("2")


def test_a_record_that_a_list_skips_is_neither_deleted_nor_lost(provider, catalogue):
    def skip_record(verb, record_id):
        pattern = rf"<header>\s*<identifier>oai:library.example:{record_id}<.*?</header>"
        if verb == "ListRecords":
            pattern = rf"<record>\s*{pattern}.*?</metadata>\s*</record>"

        def intercept(arguments, response):
            body = re.sub(pattern.encode(), b"", response.body, flags=re.DOTALL)
            return Response(body) if arguments["verb"] == verb else None

        provider.intercept = intercept

    provider.deleted_record = "no"
    skip_record("ListRecords", 6)
    harvest_records(catalogue, provider.url)
    assert read_titles(catalogue) == omit_ids("6")
    skip_record("ListIdentifiers", 2)
    harvest_records(catalogue)
    assert read_titles(catalogue) == EXPECTED


def test_a_record_that_leaves_its_set_goes_unless_another_connection_has_it(provider, catalogue):
    harvest_records(catalogue, provider.url, set_spec="coast")
    provider.put_record(create_marc("1", "Kelp"), ["birds"])
    provider.put_record(create_marc("2", "Tides"), ["coastguard"])
    harvest_records(catalogue, provider.url, set_spec="birds")
    with pytest.raises(pressmark.InputError, match="several connections"):
        harvest_records(catalogue)
    harvest_records(catalogue, set_spec="coast")
    assert read_titles(catalogue) == omit_ids("2")


def test_a_repository_that_loses_its_records_needs_force(provider, catalogue):
    provider.deleted_record, provider.limit = "no", 20
    for number in range(100, 111):
        provider.put_record(create_marc(str(number), f"Pamphlet {number}"))
    harvest_records(catalogue, provider.url)
    for number in range(100, 111):
        provider.delete_record(number, leaves_header=False)
    assert "delete 11 of 19" in harvest_records(catalogue, dry_run=True).refusals[0]
    assert pressmark.update_status(catalogue).state == "ok"
    with pytest.raises(ImportRefusedError, match="delete 11 of 19"):
        harvest_records(catalogue)
    assert (len(read_titles(catalogue)), pressmark.update_status(catalogue).state) == (19, "failed")
    assert harvest_records(catalogue, force=True).deleted == 11
