import pytest

import pressmark
from pressmark import collection
from pressmark.collection.quality.heading_variants import find_heading_variants

COMPLETE = {"title": "Tides", "subject": "Oceanography", "year": 1990, "call_number": "GC301 .T5"}


def get_ids_by_kind(catalogue, query=""):
    """Return the ids that each issue's search opens, after checking them against its count and table."""
    ids_by_kind = {}
    for issue in collection.check_quality(catalogue, query).issues:
        ids = sorted(hit.record.id for hit in catalogue.search(issue.request).hits)
        assert issue.count == len(ids)
        assert sorted(row[1] for row in collection.list_findings(catalogue, issue).rows) == ids
        ids_by_kind |= {issue.kind: ids} if ids else {}
    return ids_by_kind


def test_each_problem_opens_its_records(create_catalogue, cancel):
    changes = {
        "valid": {
            "isbn": "0-306-40615-2",
            "issn": "0378-5955",
            "cancelled_isbn": ["9780306406158"],
            "barcode": "B1",
        },
        "subjectless": {"subject": []},
        "undated": {"year": ""},
        "unshelved": {"call_number": []},
        "isbn": {"isbn": "9780306406158"},
        "issn": {"issn": "0378-5954"},
        "first": {"barcode": "B-22", "title": "Waves"},
        "second": {"barcode": "b22", "access": "staff", "title": "Currents"},
        "garbled": {"author": "BrontÃ«, Anne"},
        "variant": {"subject": "OCEANOGRAPHY"},
    }
    catalogue = create_catalogue([COMPLETE | change | {"id": name} for name, change in changes.items()])
    expected = {
        "no_subject": ["subjectless"],
        "no_date": ["undated"],
        "no_call_number": ["unshelved"],
        "bad_check_digit": ["isbn", "issn"],
        "garbled_text": ["garbled"],
        "similar_heading": ["variant"],
    }
    assert get_ids_by_kind(catalogue) == expected | {"repeated_barcode": ["first", "second"]}
    assert get_ids_by_kind(create_catalogue(location=catalogue.path, view="public")) == expected
    assert get_ids_by_kind(catalogue, "author:anne") == {"garbled_text": ["garbled"]}
    assert get_ids_by_kind(catalogue, "title:absent") == {}
    with pytest.raises(pressmark.CancelledError):
        collection.check_quality(catalogue, progress=cancel)


def test_text_is_garbled_only_if_it_was_decoded_wrongly(create_catalogue):
    titles = [
        "Café society",
        "Kraków i Łódź",
        "Война и мир",
        "Οδύσσεια",
        "源氏物語",
        "L’ÂGE D’OR — SÃO PAULO",
    ]
    garbled = [title.encode().decode("cp1252", "replace") for title in titles] + ["Caf&eacute; society"]
    catalogue = create_catalogue(
        [COMPLETE | {"id": f"valid{index}", "title": title} for index, title in enumerate(titles)]
        + [COMPLETE | {"id": f"garbled{index}", "title": title} for index, title in enumerate(garbled)]
    )
    assert get_ids_by_kind(catalogue) == {
        "garbled_text": [f"garbled{index}" for index in range(len(garbled))]
    }


def test_a_rare_misspelling_is_a_variant_but_a_namesake_is_not():
    subjects = {
        "Agriculture -- Kent": 12,
        "Agricultrue -- Kent": 1,
        "Agricultrue -- Ohio": 1,
        "C": 5,
        "C++": 5,
    }
    assert find_heading_variants(subjects, "subject", int) == {"Agricultrue -- Kent": "Agriculture -- Kent"}
    authors = {
        "Hansen, Peter": 12,
        "Hanson, Peter": 1,
        "Austen, Jane, 1775-1817": 12,
        "Austin, Jane, 1775-1817": 1,
    }
    assert find_heading_variants(authors, "author", int) == {
        "Austin, Jane, 1775-1817": "Austen, Jane, 1775-1817"
    }
