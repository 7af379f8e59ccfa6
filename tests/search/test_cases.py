"""Small invented catalogues, each with a query and its right outcome. The outcomes are model-labelled."""

import json
from pathlib import Path

import pytest

FILES = sorted(Path(__file__).parent.glob("*.jsonl"))
CASES = [json.loads(line) for file in FILES for line in file.read_text(encoding="utf-8").splitlines()]


def in_marcmaker(record):
    return "\n".join(["=LDR  00000nam a2200000 a 4500", f"=001  {record['id']}", *record["marc"], "", ""])


@pytest.mark.parametrize("backwards", [False, True])
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_the_librarian_finds_what_was_meant(catalogue_of, open_imported_catalogue, case, backwards):
    records = case["records"][::-1] if backwards else case["records"]
    if "marc" in records[0]:
        catalogue = open_imported_catalogue({"records.mrk": "".join(map(in_marcmaker, records))})
    else:
        catalogue = catalogue_of(records)
    assert_outcome(catalogue, case)


def assert_outcome(catalogue, case):
    page = catalogue.search(case["query"])
    ids = [hit.record.id for hit in page.hits]
    assert page.nearest == case.get("nearest", False)
    assert set(case["found"]) <= set(ids)
    assert not set(case.get("absent", ())) & set(ids)
    if "first" in case:
        assert ids[0] == case["first"]
