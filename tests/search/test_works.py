"""Searches grouped by work, against the ungrouped search collapsed by hand."""

import random

import pytest

import pressmark
from pressmark.catalogue import join_works, reset_works, split_work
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
def editions(tmp_path_factory):
    """A catalogue of several segments with deletions, and the work of each id."""
    directory, rows = tmp_path_factory.mktemp("editions"), generate_editions(random.Random(1), 150)
    for part in (rows[:300], rows[300:380], rows[370:]):
        import_rows(directory / "catalogue", part, directory)
    pressmark.delete_records(directory / "catalogue", [row["id"] for row in rows[::17]])
    with pressmark.open(directory / "catalogue") as catalogue:
        yield catalogue, {row["id"]: row["title"] for row in rows}


@pytest.mark.parametrize("sort", pressmark.SORT_KEYS)
@pytest.mark.parametrize("query", ["", "salt", "salt OR river OR maps"])
def test_totals_and_pages_are_exact(editions, query, sort):
    check_grouped_search(*editions, query, sort=sort)


@pytest.mark.parametrize(
    "options",
    [
        {"filters": {"year": (1950, None)}},
        {"ranker": "boolean"},
        {"profile": "topic"},
        {"ranker": "lm-dirichlet"},
    ],
)
def test_options_apply_to_grouped_pages(editions, options):
    check_grouped_search(*editions, "salt OR river", **options)


@pytest.mark.parametrize("query", ["", "salt", "w7"])
def test_facets_count_works(editions, query):
    check_grouped_facets(*editions, query)


def test_wide_facets_count_works(editions):
    catalogue, _ = editions
    options = {"group": "work", "facets": ["collection"]}
    page = catalogue.search("salt", filters={"collection": ["Quay"]}, wide_facets=True, **options)
    assert page.facets == catalogue.search("salt", **options).facets


def test_a_page_reaches_past_a_work_with_many_editions(catalogue_of):
    rows = [{"id": f"a{index}", "title": "Almanac of tides", "author": "Nora Varley"} for index in range(150)]
    catalogue = catalogue_of([*rows, {"id": "z", "title": "Zones"}])
    hits = catalogue.search(group="work", sort="title", limit=2).hits
    assert [(hit.rank, len(hit.editions)) for hit in hits] == [(1, 150), (2, 1)]


def test_a_row_summarises_its_matching_editions(catalogue_of):
    catalogue = catalogue_of(SHELF)
    (hit,) = catalogue.search("marsh", group="work", filters={"-type": ["Video"]}).hits
    assert (hit.years, set(hit.formats)) == ((1961, 2004), {"Book", "Audiobook"})
    (hit,) = catalogue.search("marsh", group="work", filters={"year": (1960, 1970)}).hits
    assert ([record.id for record in hit.editions], hit.years) == (["book"], (1961, 1961))
    assert [record.id for record in catalogue.get_editions("book")] == ["audio", "book"]


def test_the_closest_works_follow_and_do_not_repeat_a_match(catalogue_of):
    rows = [row | {"notes": "Herons"} if row["id"] == "book" else row for row in SHELF[:3]]
    catalogue = catalogue_of([*rows, SHELF[2] | {"id": "film reissue"}])
    options = {"group": "work", "closest": True}
    page = catalogue.search("marsh herons", **options)
    assert [[record.id for record in hit.editions] for hit in page.hits] == [["book"]]
    (hit,) = page.closest
    assert (page.closest_total, hit.rank, hit.missing_words, len(hit.editions)) == (1, 2, ("herons",), 2)
    assert catalogue.search("marsh herons", offset=1, **options).closest == [hit]
    assert catalogue.search("marsh herons", offset=2, **options).closest == []


def test_works_with_several_matches_are_listed(editions):
    catalogue, work_of_id = editions
    expected = {}
    for record_id in sorted(stored.record.id for stored in catalogue.records("salt")):
        expected.setdefault(work_of_id[record_id], []).append(record_id)
    works = [[record.id for record in records] for records in catalogue.iter_works("salt", min_editions=3)]
    assert works == [ids for ids in expected.values() if len(ids) >= 3] != []


def test_the_editions_of_a_record_from_elsewhere_are_found(catalogue_of):
    catalogue = catalogue_of(SHELF)
    other = pressmark.Record("", "Salt marsh: a novel", author=("Varley, Nora",))
    assert [record.id for record in catalogue.find_editions(other)] == ["audio", "book"]
    assert catalogue.find_editions(pressmark.Record("", "Salt marsh", author=("Quayle, Edmund",))) == []


def test_an_unknown_grouping_is_refused(catalogue_of):
    with pytest.raises(pressmark.InputError, match="author"):
        catalogue_of(SHELF).search(group="author")


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 0, 1), (1, 2, 0)])
def test_links_join_across_imports_but_not_through_a_hidden_record(tmp_path, order):
    records = [
        create_marc("1", "Tide tables", link="2"),
        create_marc("2", "Tables of the tides", is_hidden=True),
        create_marc("3", "High water", link="2"),
    ]
    for index in order:
        (file := tmp_path / f"{index}.mrk").write_text(records[index], encoding="utf-8")
        pressmark.import_files(tmp_path / "catalogue", file)
    assert get_groups(tmp_path / "catalogue", "staff") == [["1", "2", "3"]]
    assert get_groups(tmp_path / "catalogue", "public") == [["1"], ["3"]]


def test_many_editions_or_copies_earn_an_explained_prior(catalogue_of):
    rows = [
        {"id": record_id, "title": title, "author": "Nora Varley"}
        for record_id, title in (("a", "Ebb tide"), ("b", "Neap tide"), ("c", "Neap tide"), ("d", "Rip tide"))
    ]
    hidden = [rows[3] | {"id": f"hidden-{index}", "access": "staff"} for index in range(3)]
    catalogue = catalogue_of(rows + hidden)
    page = catalogue.search("tide", group="work", explain=True)
    assert [hit.record.id for hit in page.hits] == ["b", "a", "d"]
    assert page.hits[1].score == page.hits[2].score
    assert page.hits[0].explanation.value == pytest.approx(page.hits[0].score)
    contributions = {
        contribution.label: contribution.value
        for contribution in catalogue.explain("tide", "b", group="work").shares
    }
    assert contributions["editions and copies"] == pytest.approx(page.hits[0].score - page.hits[1].score)
    assert catalogue.search("ebb tide", group="work", match="any").hits[0].record.id == "a"


def test_an_explanation_gives_the_rank_of_the_row(editions):
    catalogue, _ = editions
    for hit in catalogue.search("salt", group="work", limit=30).hits[::7]:
        assert catalogue.explain("salt", hit.editions[-1], group="work").rank == hit.rank


@pytest.fixture
def works_path(tmp_path):
    import_rows(tmp_path / "catalogue", SHELF, tmp_path)
    return tmp_path / "catalogue"


def test_a_join_takes_in_both_works_and_their_later_editions(works_path, tmp_path):
    assert join_works(works_path, ["book", "retitled"]).updated == 2
    import_rows(works_path, [SHELF[0] | {"id": "reprint"}], tmp_path)
    assert get_groups(works_path) == [["audio", "book", "reprint", "retitled"], ["film"]]
    reset_works(works_path, ["book"])
    assert get_groups(works_path) == [["audio", "book", "reprint"], ["film"], ["retitled"]]


def test_overrides_outlive_imports_rebuilds_and_backups(works_path, tmp_path):
    split_work(works_path, ["audio", "film"])
    expected = [["audio", "film"], ["book"], ["retitled"]]
    assert get_groups(works_path) == expected
    assert import_rows(works_path, SHELF, tmp_path).updated == 0
    assert (
        import_rows(works_path, [row | {"notes": "Rebound"} for row in SHELF], tmp_path, replace=True).updated
        == 4
    )
    pressmark.rebuild(works_path)
    pressmark.backup(works_path, tmp_path / "backup.zip")
    pressmark.restore(tmp_path / "backup.zip", tmp_path / "restored")
    assert pressmark.check(tmp_path / "restored") == []
    assert get_groups(tmp_path / "restored") == expected


def test_a_published_copy_has_the_public_overrides_alone(works_path, tmp_path):
    import_rows(works_path, [{"id": "secret", "title": "Sealed papers", "access": "staff"}], tmp_path)
    join_works(works_path, ["film", "secret"])
    join_works(works_path, ["secret", "book"])
    join_works(works_path, ["audio", "retitled"])
    pressmark.publish(works_path, tmp_path / "copy")
    assert get_groups(works_path, "staff") == [["audio", "book", "film", "retitled", "secret"]]
    assert (
        get_groups(works_path) == get_groups(tmp_path / "copy") == [["audio", "book", "retitled"], ["film"]]
    )
    with pressmark.open(tmp_path / "copy") as copy:
        assert "secret" not in repr(list(copy.records()))


@pytest.mark.parametrize(
    ("records", "error"),
    [(["book", "book"], pressmark.InputError), (["book", "absent"], pressmark.RecordNotFoundError)],
)
def test_a_join_that_is_refused_changes_nothing(works_path, records, error):
    with pytest.raises(error):
        join_works(works_path, records)
    with pressmark.open(works_path) as catalogue:
        assert catalogue.generation == 1
