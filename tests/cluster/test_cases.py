"""The search cases, each on a cluster of three shards."""

import pytest

from tests.cluster.helpers import Remote
from tests.ingest.library import create_books
from tests.search.test_cases import CASES, FILES, assert_outcome, in_marcmaker

# Each case costs an import, so of the further ones only the first of each kind runs here.
_CORE = len(FILES[0].read_text(encoding="utf-8").splitlines())
CHOSEN = CASES[:_CORE] + list({case["kind"]: case for case in reversed(CASES[_CORE:])}.values())


@pytest.fixture(scope="module")
def cases_remote(urls, tmp_path_factory):
    """Hidden records make each case a small update, which is quicker than a reload."""
    remote = Remote(next(urls), tmp_path_factory.mktemp("cases"))
    remote.import_content(create_books(200, access="staff"))
    return remote


@pytest.mark.parametrize("case", CHOSEN, ids=lambda case: case["id"])
def test_the_librarian_finds_what_was_meant(cases_remote, case):
    records, options = case["records"], {"source": "case", "replace": True, "force": True}
    if "marc" in records[0]:
        cases_remote.import_content("".join(map(in_marcmaker, records)), ".mrk", **options)
    else:
        cases_remote.import_content(records, **options)
    with cases_remote.open() as catalogue:
        assert_outcome(catalogue, case)
