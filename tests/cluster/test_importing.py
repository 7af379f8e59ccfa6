"""An import into a cluster decides as one into a folder does, and readers see all of it or none."""

import json

import pytest

import pressmark
from pressmark import CatalogueError
from pressmark.backends.opensearch import client, commits, write_lease
from pressmark.catalogue import list_imports, read_import, undo_import
from pressmark.cli import main
from tests.ingest.library import create_book, create_books, get_counts
from tests.ingest.test_identity import ANIMALS, TRADES, create_bib, create_holdings, create_sheet
from tests.ingest.test_replacement import create_oai_page


@pytest.fixture(autouse=True)
def zero_retry_delays(monkeypatch):
    monkeypatch.setattr(client, "RETRY_DELAYS", (0, 0, 0))


def test_reports_and_contents_are_those_of_a_directory(backend_pair):
    assert backend_pair.import_content(create_books(30), dry_run=True)["added"] == 30
    assert not pressmark.exists(backend_pair.remote.path)
    backend_pair.import_content(create_books(30))
    assert backend_pair.import_content(create_books(30))["generation"] == 1
    changes = [
        create_book(0),
        create_book(1, title="Retitled"),
        {"id": "r2", "deleted": True},
        create_book(3, access="staff"),
    ]
    assert (
        backend_pair.import_content(
            [*changes, create_book(40), create_book(40, title="Plumbing", author="Nobody")]
        )["updated"]
        == 2
    )
    backend_pair.import_content(create_books(3), source="other")
    assert "several sources" in backend_pair.call_on_both(pressmark.delete_records, ["r0"])[1]
    assert (
        backend_pair.call_on_both(pressmark.delete_records, ["r0", "never"], source="other")["deleted"] == 1
    )
    backend_pair.import_content(create_bib(), ".mrc")
    backend_pair.import_content(create_holdings("h1", "111"), ".mrc")
    backend_pair.import_content(create_bib("Soil survey, revised"), ".mrc")
    assert backend_pair.remote.read_record("b1").barcode == ("111",)
    assert "may be cut off" in backend_pair.import_content(create_books(4), replace=True)[1]
    backend_pair.import_content(create_sheet(ANIMALS), ".csv", source="sheet", columns={"No": "id"})
    assert (
        "unrelated"
        in backend_pair.import_content(create_sheet(TRADES), ".csv", source="sheet", columns={"No": "id"})[1]
    )
    backend_pair.assert_alike()
    assert pressmark.check(backend_pair.remote.path) == []


@pytest.mark.parametrize("is_reload", [False, True])
def test_a_reader_sees_the_old_or_the_new_after_every_request(remote, proxy, is_reload):
    remote.import_content([*create_books(20), create_book(20, donor="Miss Pym")])
    remote.import_content(create_books(2), source="other")
    changed = [
        create_book(0, title="soil atlas, revised"),
        create_book(1, access="staff"),
        *create_books(20, 3),
        create_book(21),
    ]
    before, observed_states = remote.get_aliased_index(), []

    def record_state():
        page = reader.search("", limit=100)
        state = page.total, sorted((hit.record.source, hit.record.id, hit.record.title) for hit in page.hits)
        observed_states.extend([state] * (state not in observed_states[-1:]))

    def forward_and_record(request):
        response = proxy.forward(request)
        record_state()
        return response

    with remote.open() as reader:
        record_state()
        proxy.handle = forward_and_record
        pressmark.import_files(proxy.url, remote.write_file(changed), replace=is_reload)
        assert reader.is_stale()
    assert [total for total, _ in observed_states] == [23, 21 if is_reload else 23]
    assert ("other", "r1", "river river 1") in observed_states[1][1]
    assert (remote.get_aliased_index() != before) == is_reload
    assert (before in remote.send_request("GET", f"/{remote.name}.*/_alias")) != is_reload


def test_items_that_the_cluster_is_too_busy_for_are_sent_again(remote, proxy):
    sizes = []

    def throttle_bulk(request):
        if "_bulk" not in request.path:
            return proxy.forward(request)
        lines = request.body.splitlines(keepends=True)
        sizes.append(len(lines) // 2)
        if len(sizes) == 1:
            return 429, {"error": {"type": "rejected_execution_exception"}}
        status, response = proxy.forward(request._replace(body=b"".join(lines[:8])))
        response["items"] += [{"index": {"status": 429, "error": {"type": "busy"}}}] * (len(lines[8:]) // 2)
        return status, response

    proxy.handle = throttle_bulk
    assert get_counts(pressmark.import_files(proxy.url, remote.write_file(create_books(10)))) == {"added": 10}
    assert sizes == [10, 10, 6, 2]
    assert len(remote.read_ids()) == 10


@pytest.mark.parametrize("status", [400, 429])
def test_one_refused_item_fails_the_import_and_changes_nothing(remote, proxy, status):
    remote.import_content(create_books(10))
    before = remote.read_state()

    def reject_last_item(request):
        code, response = proxy.forward(request)
        if "_bulk" in request.path:
            response["items"][-1] = {
                "index": {"status": status, "error": {"type": "full", "reason": "no room"}}
            }
        return code, response

    proxy.handle = reject_last_item
    with pytest.raises(CatalogueError, match="no room"):
        pressmark.import_files(
            proxy.url, remote.write_file([create_book(0, title="soil, revised"), create_book(11)])
        )
    assert remote.read_state() == before


def test_a_writer_cut_off_before_its_commit_leaves_no_trace(backend_pair, proxy, monkeypatch):
    backend_pair.import_content(create_books(10))

    def cut_off(request):
        is_cut = any("/_doc/generation-2" in sent.path for sent in proxy.requests)
        return (500, {"error": "gone"}) if is_cut else proxy.forward(request)

    proxy.handle = cut_off
    with pytest.raises(CatalogueError, match="gone"):
        pressmark.import_files(
            proxy.url,
            backend_pair.remote.write_file([create_book(0, title="soil, revised"), create_book(11)]),
        )
    backend_pair.assert_alike()
    with pytest.raises(CatalogueError, match="is being written by"):
        backend_pair.remote.import_content(create_books(1))
    now = write_lease.time.time
    monkeypatch.setattr(write_lease.time, "time", lambda: now() + write_lease.LEASE_SECONDS)
    backend_pair.import_content([create_book(12)])
    backend_pair.assert_alike()
    assert (
        backend_pair.remote.send_request("GET", f"/{backend_pair.remote.name}/_count", q="born:*")["count"]
        == 11
    )


def test_a_rebuild_renews_an_index_of_another_version(backend_pair, monkeypatch):
    backend_pair.import_content(
        [*create_books(5), create_book(5, access="staff"), create_book(6, donor="Miss Pym")]
    )
    with monkeypatch.context() as patch:
        patch.setattr(commits, "VERSION", (0, 0))
        with pytest.raises(CatalogueError, match="pressmark rebuild"):
            backend_pair.remote.open()
    monkeypatch.setenv("PRESSMARK_CLUSTER_SHARDS", "2")
    pressmark.rebuild(backend_pair.remote.path)
    backend_pair.assert_alike()
    assert (
        backend_pair.remote.send_request("GET", f"/{backend_pair.remote.name}/_count")["_shards"]["total"]
        == 2
    )


def test_check_notices_a_document_that_was_deleted_behind_its_back(remote):
    remote.import_content(create_books(3))
    remote.send_request(
        "POST", f"/{remote.name}/_delete_by_query", {"query": {"prefix": {"id": "r1"}}}, refresh="true"
    )
    assert pressmark.check(remote.path)[0].startswith("The public view has 2 records")


def test_check_notices_a_hidden_record_that_could_not_be_removed_at_once(remote, proxy):
    remote.import_content(create_books(5))

    def failing_after_the_commit(request):
        is_late = any(sent.method == "PUT" and "/edition" in sent.path for sent in proxy.requests)
        return (500, {}) if is_late and "_delete_by_query" in request.path else proxy.forward(request)

    proxy.handle = failing_after_the_commit
    pressmark.import_files(proxy.url, remote.write_file([create_book(1, access="staff")]))
    assert "r1" not in remote.read_ids()
    assert pressmark.check(remote.path)[0].startswith("1 withdrawn records are still in the public indexes")
    remote.import_content(create_books(1))
    assert pressmark.check(remote.path) == []


def test_somebody_else_s_index_is_left_alone(remote):
    remote.send_request("PUT", f"/{remote.name}/_doc/1", {"text": "mine"})
    with pytest.raises(CatalogueError, match="not a Pressmark catalogue"):
        remote.import_content(create_books(1))
    assert list(remote.send_request("GET", f"/{remote.name}*/_alias")) == [remote.name]


def test_the_command_line_takes_a_url(remote, tmp_path, capsys):
    def run_command(command, *arguments):
        assert main([command, remote.path, *map(str, arguments), "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    assert main(["search", remote.path, "soil"]) == 1
    assert f"There is no catalogue at {remote.path}" in capsys.readouterr().err
    assert run_command("rules", "--add", "id=r3")["hidden"] == 0
    assert run_command("import", remote.write_file(create_books(7)))["added"] == 7
    assert [hit["id"] for hit in run_command("search", "soil")["hits"]] == ["r0", "r6"]
    assert run_command("explain", "soil", "r6")["rank"] == 2
    assert run_command("delete", "r6")["deleted"] == 1
    assert run_command("check")["ok"]


def test_matching_settings_and_undo_are_those_of_a_directory(backend_pair):
    backend_pair.import_content("No,Title,Notes\n1,Emma,Pym\n,Birds,\n", ".csv", columns={"Notes": "staff"})
    later = "No,Title,Notes,Access\n1,Kim,Ash,\n,Birds,,staff\n"
    assert "keep-both" in backend_pair.import_content(later, ".csv")[1]
    report = backend_pair.import_content(later, ".csv", on_conflict="keep-both")
    assert (report["added"], report["updated"], report["number"]) == (1, 1, 2)
    assert backend_pair.import_content(later, ".csv")["skipped"] == 2
    assert "Ash" not in str(backend_pair.remote.read_records())
    backend_pair.import_content(create_oai_page((1, 2, "Tides"), (2, 5, "Mills")), ".xml")
    assert backend_pair.import_content(create_oai_page((1, 3, ""), (2, 3, "")), ".xml")["deleted"] == 1
    assert len(backend_pair.call_on_both(read_import, 2)["changes"]) == 2
    assert backend_pair.call_on_both(undo_import, 2, unhide=True)["deleted"] == 1
    backend_pair.assert_alike()
    assert [entry.number for entry in list_imports(backend_pair.remote.path)] == [5, 4, 3, 2, 1]
