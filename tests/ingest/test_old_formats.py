"""Every release opens the catalogues that earlier ones wrote.

Keep every archive. When `FORMAT` changes, add one with `python -m tests.ingest.test_old_formats`.
"""

import shutil
import tempfile
from pathlib import Path
from unittest.mock import patch

import pytest

import pressmark
from pressmark import AccessRule, Copy
from pressmark.store.manifest import FORMAT
from tests.formats.builders import make_marc
from tests.ingest.library import Library, create_book, create_books

ARCHIVES = Path(__file__).with_name("old_formats")
SHOWN = ("001 m1", "245 14 $aThe Łódź gazetteer", "852 ## $bMain$p111")
RULE = AccessRule("collection", "Vault")


def write_archive(directory):
    """Enough records for a compression dictionary, and one of everything else."""
    library = Library(directory / "library")
    with patch("getpass.getuser", lambda: "librarian"), patch("platform.node", lambda: "desk"):
        library.import_content(
            [*create_books(500), create_book(500, access="staff"), create_book(501, collection="Vault")]
        )
        pressmark.pin(library.path, 1)
        library.import_content(make_marc(*SHOWN, "583 0# $aRebound"), ".mrc")
        library.import_content("gazetteer, toponyms\n", "-synonyms.txt")
        pressmark.set_access_rules(library.path, [RULE])
        pressmark.delete_records(library.path, ["r0"])
    shutil.make_archive(str(ARCHIVES / f"format-{FORMAT}"), "zip", library.path)


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
@pytest.mark.parametrize("rebuilt", [False, True])
def test_an_old_catalogue_opens_without_loss(library, version, rebuilt):
    shutil.unpack_archive(ARCHIVES / f"format-{version}.zip", library.path)
    assert pressmark.check(library.path) == []
    if rebuilt:
        pressmark.rebuild(library.path)
    public, staff = library.read_records(), library.read_records("staff")
    assert {key: item.record.title for key, item in public.items()} == {
        "m1": "The Łódź gazetteer",
        **{item["id"]: item["title"] for item in create_books(500, 1)},
    }
    assert staff.keys() - public.keys() == {"r500", "r501"}
    assert (public["m1"].original, staff["m1"].original) == (
        make_marc(*SHOWN),
        make_marc(*SHOWN, "583 0# $aRebound"),
    )
    assert staff["m1"].record.copies == (Copy(location="Main", barcode="111"),)
    assert library.read_ids("staff", generation=1) == {f"r{number}" for number in range(502)}
    for ranker in pressmark.rankers():
        # Those with a number divisible by 7 or by 3, less r0: 71 + 166 - 23.
        assert library.open().search("soils", ranker=ranker).total == 214
    for query in ("lodz", "toponyms", '"łódź gazetteer"', "barcode:111"):
        assert [hit.record.id for hit in library.open().search(query).hits] == ["m1"]
    assert pressmark.audit_log(library.path)[0].who == "librarian on desk"
    assert pressmark.access_rules(library.path) == (RULE,)
    assert pressmark.set_access_rules(library.path, []).shown == 1


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as work:
        write_archive(Path(work))
