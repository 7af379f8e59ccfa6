import pytest

import pressmark
from pressmark.catalogue import join_works


@pytest.mark.parametrize("sort", ["relevance", "-year"])
def test_a_dense_search_is_grouped_too(library, sort):
    join_works(library.path, ["mi", "diet"])
    pressmark.embed(library.path)
    options = {"profile": "meaning", "sort": sort, "group": "work"}
    with library.open() as catalogue:
        page = catalogue.search("heart attack", **options)
        ids = [stored.record.id for stored in catalogue.records("heart attack", **options)]
    joined = [record_id for record_id in ids if record_id in ("mi", "diet")]
    expected = [
        joined if record_id == joined[0] else [record_id] for record_id in ids if record_id != joined[1]
    ]
    assert [[record.id for record in hit.editions] for hit in page.hits] == expected
    assert (page.total, page.record_total) == (len(ids) - 1, len(ids))
