"""The public view of a cluster neither shows nor touches what is for staff."""

import json
import re
from urllib.parse import unquote

import pytest

import pressmark
from pressmark import AccessRule
from pressmark.backends.opensearch.mappings import get_bytes, select_fields
from pressmark.backends.opensearch.record_lookup import decode_stored
from pressmark.store.record_codec import RecordDecompressor
from tests.admin.test_public_view import collect_results
from tests.cluster.helpers import normalize_result
from tests.formats.builders import make_marc
from tests.ingest.library import Library, create_books

SEEN = ("001 m1", "245 10 $aSoil atlas", "852 ## $bMain$p111")
SEARCHES = [
    ("soil rivet", {"profile": "topic"}),
    ("zan*", {"ranker": "lm-dirichlet"}),
    ("080442957X", {"filters": {"location": ["Vault"]}}),
]


@pytest.fixture
def mixed_remote(remote):
    """Private in each way that there is. r1 and r2 were public at first."""
    remote.import_content(create_books(8))
    pressmark.set_access_rules(remote.path, [AccessRule("location", "vault")])
    partly_private = make_marc(*SEEN, "583 0# $aZanzibar", "852 ## $bVault2$p999$xhidden")
    remote.import_content(
        partly_private + make_marc("001 m2", "245 10 $aZanzibar soil", "942 ## $n1"), ".mrc"
    )
    changed = [
        create_books(1)[0] | {"donor": "Zanzibar"},
        {"id": "r1", "title": "Zanzibar rivet soils", "access": "staff", "isbn": "080442957X"},
        {"id": "r2", "title": "Zanzibar", "location": "Vault"},
    ]
    remote.import_content(changed, force=True)
    return remote


def test_the_public_view_is_a_catalogue_that_never_held_the_rest(mixed_remote, proxy, tmp_path):
    public_library = Library(tmp_path / "pure")
    public_library.import_content([*create_books(1), *create_books(8, 3)])
    public_library.import_content(make_marc(*SEEN), ".mrc")

    def refusing_staff_indexes(request):
        return (403, {"error": "no"}) if ".staff" in request.path else proxy.forward(request)

    proxy.handle = refusing_staff_indexes
    with pressmark.open(proxy.url) as public:
        for query, options in SEARCHES:
            assert normalize_result(collect_results(public, query, options)) == normalize_result(
                collect_results(public_library.open(), query, options)
            )
    named = {index for item in proxy.requests for index in unquote(item.path).split("/")[1].split(",")}
    assert all(re.fullmatch(rf"{mixed_remote.name}(\.public\..*)?", index) for index in named)
    with pytest.raises(pressmark.CatalogueError, match="does not allow this user"):
        pressmark.open(proxy.url, "staff")

    assert mixed_remote.read_ids("staff") - mixed_remote.read_ids() == {"r1", "r2", "m2"}
    assert b"Zanzibar" in mixed_remote.read_records("staff")["m1"].original

    # Whoever may read the public indexes directly finds nothing more.
    path, values = f"/{mixed_remote.name}.public.*/_search", select_fields("record", original=True)
    hits = mixed_remote.send_request(
        "POST", path, {"size": 100, "query": {"exists": {"field": "born"}}} | values
    )["hits"]["hits"]
    stored_records = [decode_stored(hit, RecordDecompressor(b"")) for hit in hits]
    assert sorted(item.record.id for item in stored_records) == sorted(public_library.read_ids())
    edition = get_bytes(
        mixed_remote.send_request("GET", f"/{mixed_remote.name}/_doc/edition", stored_fields="edition"),
        "edition",
    )
    assert not re.search("(?i)zanzibar|vault", repr(stored_records) + edition.decode())
    assert json.loads(edition)["public"]["records"] == len(stored_records)


def test_rules_hide_and_show_as_in_a_directory(backend_pair):
    backend_pair.import_content(
        [*create_books(9), *create_books(12, 9, collection="Archive", donor="Miss Pym")]
    )
    assert (
        backend_pair.call_on_both(pressmark.set_access_rules, [AccessRule("collection", "arch*")])["hidden"]
        == 3
    )
    assert backend_pair.call_on_both(pressmark.access_rules) == [AccessRule("collection", "arch*")]
    assert backend_pair.import_content(create_books(13, 12, collection="Archive"))["hidden"] == 1
    backend_pair.assert_alike()
    assert (
        backend_pair.call_on_both(pressmark.set_access_rules, [AccessRule("giver", "x")])[0]
        is pressmark.InputError
    )
    assert backend_pair.call_on_both(pressmark.set_access_rules, [])["shown"] == 4
    backend_pair.assert_alike()


def test_changes_and_staff_exports_are_in_the_audit_log(remote, tmp_path):
    remote.import_content([*create_books(2), *create_books(3, 2, access="staff")])
    for view, count in (("public", 2), ("staff", 3)):
        with remote.open(view) as catalogue:
            assert pressmark.export_from(catalogue, catalogue.records(), tmp_path / f"{view}.ris") == count
    entries = pressmark.audit_log(remote.path)
    assert [(item.action, item.generation) for item in entries] == [("Import", 1), ("Staff export", None)]
    assert entries[1].detail == f"3 records to {tmp_path / 'staff.ris'}"
