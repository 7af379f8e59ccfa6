import pytest

import pressmark
from pressmark import collection

BOOK = {"title": "The salt marsh", "author": "Varley, Nora", "year": 1990, "publisher": "Heron Press"}
ISBN, OTHER_ISBN = "9780306406157", "9780804429573"


def list_pairs(catalogue, query=""):
    return [(pair.first.id, pair.second.id) for pair in collection.find_duplicates(catalogue, query).pairs]


@pytest.mark.parametrize(
    ("first", "second", "expected_reason"),
    [
        ({}, {"title": "Salt Marsh.", "author": "Nora Varley"}, "Same title, author and year"),
        ({}, {"title": "The salt marsh : a natural history"}, "Same title, author and year"),
        ({"edition": "2nd ed."}, {"edition": "Second edition"}, "Same title, author and year"),
        (
            {"isbn": ISBN},
            {"isbn": "0-306-40615-2", "title": "The slat marsh"},
            f"Same ISBN ({ISBN}) and title",
        ),
        (
            {"number": "(OCoLC)4711"},
            {"number": "ocm00004711", "year": 1991},
            "Same OCLC number (4711) and title",
        ),
        ({}, {"year": 1991}, None),
        ({}, {"author": "Varley, Edmund"}, None),
        ({}, {"edition": "2nd ed."}, None),
        ({}, {"publisher": "Curlew Press"}, None),
        ({"language": "eng"}, {"language": "fre"}, None),
        ({"type": "Book"}, {"type": "Audiobook"}, None),
        ({"extent": "32 pages"}, {"extent": "1 online resource (32 pages)"}, None),
        ({"extent": "120 p."}, {"extent": "310 pages"}, None),
        ({"isbn": ISBN}, {"isbn": OTHER_ISBN}, None),
        ({"isbn": ISBN}, {"isbn": ISBN, "title": "Bread ovens"}, None),
        ({"issn": "0378-5955"}, {"issn": "0378-5955", "year": 1991}, None),
        ({"isbn": ISBN, "title": "Salt marsh. Vol. 1"}, {"isbn": ISBN, "title": "Salt marsh. Vol. 2"}, None),
        ({"title": "Salt marsh : a survey of Iowa"}, {"title": "Salt marsh : a survey of Ohio"}, None),
        ({"call_number": "QH541 .V3 v.1"}, {"call_number": "QH541 .V3 v.2"}, None),
        ({"call_number": "I 19.3:1204"}, {"call_number": "I 19.3:1205"}, None),
        ({"series_numbers": [["Papers", "no. 3"]]}, {"series_numbers": [["Papers", "no. 4"]]}, None),
    ],
)
def test_only_one_publication_is_a_duplicate(create_catalogue, first, second, expected_reason):
    catalogue = create_catalogue([BOOK | first | {"id": "a"}], [BOOK | second | {"id": "b"}])
    reasons = [pair.reason for pair in collection.find_duplicates(catalogue).pairs]
    assert reasons == ([expected_reason] if expected_reason else [])


def test_a_pair_names_the_fields_that_differ(create_catalogue):
    catalogue = create_catalogue(
        [BOOK | {"id": "a", "subject": "Marshes"}, BOOK | {"id": "b", "place": "Hull"}]
    )
    report = collection.find_duplicates(catalogue)
    assert report.pairs[0].differences == ("Place", "Subject")
    assert report.to_table().keys == [(("local", "a"), ("local", "b"))]
    fields = collection.compare_records(catalogue.record("a"), catalogue.record("b"))
    assert ("Subject", "Marshes", "", True) in fields
    assert ("Year", "1990", "1990", False) in fields


def test_a_set_of_duplicates_gives_one_pair_less_than_its_size(create_catalogue):
    catalogue = create_catalogue([BOOK | {"id": f"r{number:02}", "isbn": ISBN} for number in range(30)])
    pairs = list_pairs(catalogue)
    assert len(pairs) == 29
    assert len({record_id for pair in pairs for record_id in pair}) == 30


def test_a_dismissed_pair_stays_dismissed_in_a_restored_backup(create_catalogue, tmp_path):
    catalogue = create_catalogue([BOOK | {"id": "a"}, BOOK | {"id": "b"}])
    collection.dismiss_duplicate(catalogue.path, ("local", "b"), ("local", "a"))
    pressmark.backup(catalogue.path, tmp_path / "backup.zip")
    pressmark.restore(tmp_path / "backup.zip", tmp_path / "restored")
    assert list_pairs(create_catalogue(location=tmp_path / "restored")) == []
    collection.restore_duplicate(catalogue.path, ("local", "a"), ("local", "b"))
    assert list_pairs(catalogue) == [("a", "b")]


def test_a_damaged_file_of_decisions_is_reported(create_catalogue):
    catalogue = create_catalogue([BOOK])
    (catalogue.path / "librarian").mkdir()
    (catalogue.path / "librarian" / "duplicates.json").write_text('{"distinct": [7]}')
    with pytest.raises(pressmark.CatalogueError, match=r"duplicates\.json"):
        collection.find_duplicates(catalogue)
    assert "duplicates.json" in str(pressmark.check(catalogue.path))


def test_only_the_matches_in_the_view_are_compared(create_catalogue, cancel):
    records = [BOOK | {"id": "a", "subject": "Mud"}, BOOK | {"id": "b", "access": "staff"}]
    staff = create_catalogue(records)
    assert list_pairs(staff) == [("a", "b")]
    assert list_pairs(staff, "subject:mud") == list_pairs(staff, "title:absent") == []
    assert list_pairs(create_catalogue(location=staff.path, view="public")) == []
    with pytest.raises(pressmark.CancelledError):
        collection.find_duplicates(staff, progress=cancel)


def test_worker_processes_and_small_tasks_find_the_same_sets(create_catalogue, monkeypatch):
    records = [
        BOOK | {"id": f"{work}-{copy}", "title": f"Salt marshes of {work}", "year": 1950 + index}
        for index, work in enumerate(("Essex", "Kent", "Norfolk", "Fife"))
        for copy in range(index + 1)
    ]
    catalogue = create_catalogue(records)
    monkeypatch.setattr("pressmark.collection.workers.MIN_PARALLEL_RECORDS", 1)
    monkeypatch.setattr("pressmark.collection.duplicates.finder._TASK_SIZE", 3)
    assert sorted(list_pairs(catalogue)) == [
        ("Fife-0", "Fife-1"), ("Fife-1", "Fife-2"), ("Fife-2", "Fife-3"),
        ("Kent-0", "Kent-1"),
        ("Norfolk-0", "Norfolk-1"), ("Norfolk-1", "Norfolk-2"),
    ]  # fmt: skip
