"""Harvests from a repository on loopback. Section numbers are those of OAI-PMH 2.0."""

import json

import pytest

import pressmark
from pressmark import admin, harvest_records
from pressmark.harvest import describe_repository
from tests.harvest.conftest import EXPECTED, omit_ids, read_titles
from tests.harvest.messages import DAYS, Response, create_marc

pytestmark = pytest.mark.usefixtures("delays")


def test_a_harvest_and_its_next_night_equal_the_imported_files(provider, catalogue, tmp_path):
    def read_originals(directory):
        with pressmark.open(directory, "staff") as opened:
            hits = opened.search("", limit=100).hits
            return {hit.record.id: opened.original(hit.record.id) for hit in hits}

    def import_export():
        (tmp_path / "export.mrc").write_bytes(b"".join(item.marc or b"" for item in provider.items.values()))
        pressmark.import_files(tmp_path / "imported", tmp_path / "export.mrc", replace=True)
        return read_originals(tmp_path / "imported")

    assert harvest_records(catalogue, provider.url).added == 8
    assert read_originals(catalogue) == import_export()
    provider.advance_clock(hours=3)
    provider.put_record(create_marc("2", "Tides", ("650", {"a": "Currents"}), version="20200308130000.0"))
    provider.put_record(create_marc("9", "Ørsted & <sons>"))
    provider.delete_record("5")
    provider.advance_clock(days=1)
    report = harvest_records(catalogue)
    assert (report.read, report.added, report.updated, report.deleted) == (3, 1, 1, 1)
    assert read_originals(catalogue) == import_export()
    assert pressmark.update_status(catalogue).state == "ok"
    assert not provider.get_requests("ListIdentifiers")
    assert not list((pressmark.home() / "harvests").glob("*/"))


def test_the_oai_identifier_proves_that_a_retitled_record_is_the_same(provider, catalogue):
    harvest_records(catalogue, provider.url)
    provider.put_record(create_marc("2", "Ocean currents"))
    assert harvest_records(catalogue).updated == 1
    assert read_titles(catalogue) == EXPECTED | {"2": "Ocean currents"}


def test_a_token_is_the_only_argument_of_its_request(provider, catalogue):
    harvest_records(catalogue, provider.url, set_spec="coast")
    first, *others = provider.get_requests("ListRecords")
    assert first == {"verb": "ListRecords", "metadataPrefix": "marc21", "set": "coast"}
    assert [set(arguments) for arguments in others] == [{"verb", "resumptionToken"}] * 2  # 3.5
    assert read_titles(catalogue) == omit_ids("4")


@pytest.mark.parametrize(("granularity", "expected"), [(None, "2020-03-07T22:00:00Z"), (DAYS, "2020-03-07")])
def test_the_from_date_has_the_repositorys_clock_and_granularity(provider, catalogue, granularity, expected):
    provider.granularity = granularity or provider.granularity
    # Each response takes an hour, so only the first one's date precedes every change that the list missed.
    provider.intercept = lambda arguments, response: provider.advance_clock(hours=1)
    generation = harvest_records(catalogue, provider.url).generation
    report = harvest_records(catalogue)
    assert provider.get_requests("ListRecords")[-1]["from"] == expected  # 3.3.1
    # noRecordsMatch is a success that writes nothing.
    assert (report.read, report.generation, len(pressmark.catalogue.list_imports(catalogue))) == (
        0,
        generation,
        1,
    )
    assert pressmark.update_status(catalogue).state == "ok"


def test_the_repository_is_described_with_its_richest_readable_format_first(provider, catalogue):
    repository = describe_repository(provider.url)
    assert (repository.name, repository.metadata_prefixes) == ("Estuary Library", ["marc21", "oai_dc"])
    assert repository.sets == {"birds:waders": "Birds:Waders", "coast": "Coast"}
    provider.items.clear()
    assert describe_repository(provider.url).sets == {}  # noSetHierarchy
    with pytest.raises(pressmark.InputError, match="has no records"):
        harvest_records(catalogue, provider.url)
    assert not catalogue.exists()


def test_a_pasted_request_gives_the_set_and_format_and_they_are_remembered(provider, catalogue):
    harvest_records(
        catalogue, f" {provider.url}?verb=ListRecords&metadataPrefix=oai_dc&set=birds ", source="eco"
    )
    provider.put_record(create_marc("9", "Terns"), ["birds"])
    provider.delete_record("4")
    harvest_records(catalogue, provider.url)
    assert read_titles(catalogue) == {"oai:library.example:9": "Terns"}
    [connection] = admin.list_connections(catalogue)
    assert (connection.url, connection.set_spec, connection.source) == (provider.url, "birds", "eco")
    harvest_records(catalogue, metadata_prefix="marc21")
    assert "from" not in provider.get_requests("ListRecords")[-1]
    assert list(read_titles(catalogue).values()) == ["Terns"]


def test_a_redirect_is_followed(provider, catalogue):
    redirects = [Response(b"", 302, (("Location", "/moved?verb=Identify"),))]
    provider.intercept = lambda arguments, response: redirects.pop() if redirects else None
    assert harvest_records(catalogue, provider.url).added == 8


def test_a_rollback_makes_the_next_harvest_a_full_one(provider, catalogue):
    generation = harvest_records(catalogue, provider.url).generation
    provider.delete_record("1")
    provider.advance_clock(days=2)
    harvest_records(catalogue)
    pressmark.roll_back(catalogue, generation)
    harvest_records(catalogue)
    assert read_titles(catalogue) == omit_ids("1")


def test_the_command_harvests_lists_and_forgets(provider, catalogue, run_cli):
    assert "Set coast: Coast" in run_cli("harvest", catalogue, provider.url, "--list").stdout
    assert json.loads(run_cli("harvest", catalogue, provider.url, "--dry-run", "--json").stdout)["added"] == 8
    assert not catalogue.exists()
    assert "7 added" in run_cli("harvest", catalogue, provider.url, "--set", "coast").stdout
    assert "(coast)  marc21" in run_cli("harvest", catalogue, "--list").stdout
    assert "0 added" in run_cli("harvest", catalogue).stdout
    assert "Forgot" in run_cli("harvest", catalogue, "--forget").stdout
    assert "Give the repository's URL" in run_cli("harvest", catalogue).stderr
