"""Grouping by work on a cluster."""

import random

import pytest

import pressmark
from pressmark.backends.opensearch import work_scripts
from pressmark.catalogue import join_works, split_work
from tests.search.work_cases import (
    SHELF,
    check_grouped_facets,
    check_grouped_search,
    create_marc,
    generate_editions,
    get_groups,
    import_rows,
)


@pytest.fixture(scope="module")
def editions(urls, tmp_path_factory):
    directory, url = tmp_path_factory.mktemp("editions"), next(urls)
    rows = generate_editions(random.Random(1), 150)
    for location in (url, directory / "catalogue"):
        import_rows(location, rows, directory)
    with pressmark.open(url) as remote, pressmark.open(directory / "catalogue") as local:
        yield remote, local, {row["id"]: row["title"] for row in rows}


@pytest.mark.parametrize(("query", "sort"), [("", "relevance"), ("salt", "relevance"), ("salt", "-year")])
def test_grouped_pages_are_exact_and_agree_with_the_embedded_index(editions, query, sort):
    remote, local, work_of_id = editions
    check_grouped_search(remote, work_of_id, query, sort=sort)
    remote_hits, local_hits = (item.search(query, group="work", sort=sort).hits for item in (remote, local))
    assert [hit.editions for hit in remote_hits] == [hit.editions for hit in local_hits]
    assert [hit.score for hit in remote_hits] == pytest.approx([hit.score for hit in local_hits])


def test_the_closest_works_and_the_list_of_works_agree_with_the_embedded_index(editions):
    remote, local, _ = editions
    assert list(remote.iter_works("salt")) == list(local.iter_works("salt"))
    remote_page, local_page = (item.search("w7 quay", group="work", closest=True) for item in (remote, local))
    assert remote_page.closest_total == local_page.closest_total > 0
    assert [hit.editions for hit in remote_page.closest] == [hit.editions for hit in local_page.closest]


def test_facets_count_works_over_several_partitions(editions, monkeypatch):
    monkeypatch.setattr(work_scripts, "_PARTITION_SIZE", 100)
    with pressmark.open(editions[0].path) as remote:
        check_grouped_facets(remote, editions[2], "salt")


def test_links_and_overrides_join_but_not_through_a_hidden_record(urls, tmp_path):
    url, file = next(urls), tmp_path / "records.mrk"
    records = [
        create_marc("1", "Tide tables", link="2"),
        create_marc("2", "Tables of the tides", is_hidden=True),
        create_marc("3", "High water", link="2"),
    ]
    file.write_text("".join(records), encoding="utf-8")
    pressmark.import_files(url, file)
    import_rows(url, SHELF, tmp_path)
    join_works(url, ["book", "retitled"])
    split_work(url, ["audio"])
    import_rows(url, [row | {"notes": "Rebound"} for row in SHELF], tmp_path)
    shelf_groups = [["audio"], ["book", "retitled"], ["film"]]
    assert get_groups(url, "staff") == [["1", "2", "3"], *shelf_groups]
    assert get_groups(url, "public") == [["1"], ["3"], *shelf_groups]
    with pressmark.open(url) as catalogue:
        assert catalogue.search(group="work").total == 5
        assert [record.id for record in catalogue.get_editions("book")] == ["book", "retitled"]
