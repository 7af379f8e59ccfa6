"""A file that has no means of hiding a record does not make a hidden one public."""

import pytest

from tests.formats.builders import make_marc

HIDDEN_ROW = "id,Title,Hide from OPAC\n1,Minutes,yes\n"


def test_csv_without_access_column_keeps_record_hidden(library):
    library.import_content(HIDDEN_ROW, ".csv")
    report = library.import_content("id,Title,Year\n1,Minutes,1990\n2,Atlas,1991\n", ".csv")
    assert library.read_ids() == {"2"}
    assert report.outdated == 1


def test_csv_without_access_column_keeps_copy_hidden(library):
    library.import_content("id,Title,Barcode,Hidden\n1,Minutes,b1,\n1,Minutes,b2,yes\n", ".csv")
    library.import_content("id,Title,Barcode\n1,Minutes,b1\n1,Minutes,b2\n", ".csv")
    assert library.read_record("1").barcode == ("b1",)


@pytest.mark.parametrize(
    ("content", "force"), [("id,Title,Hide from OPAC\n1,Minutes,\n", False), ("id,Title\n1,Minutes\n", True)]
)
def test_cleared_cell_or_force_makes_record_public(library, content, force):
    library.import_content(HIDDEN_ROW, ".csv")
    library.import_content(content, ".csv", force=force)
    assert library.read_ids() == {"1"}


@pytest.mark.parametrize(
    ("content", "suffix"), [("id,Title\n1,Minutes\n", ".csv"), ([{"id": "1", "title": "Minutes"}], ".jsonl")]
)
def test_other_format_keeps_suppressed_marc_record_hidden(library, content, suffix):
    library.import_content(make_marc("245 10 $aMinutes", "942 ## $n1", "999 ## $c1$d1"), ".mrc")
    library.import_content(content, suffix)
    assert (library.read_ids(), library.read_ids("staff")) == (set(), {"1"})


def test_reference_keeps_hidden_row_hidden(library):
    library.import_content('Title,Author,Hidden\nMinutes,"Lee, Ann",yes\n', ".csv")
    library.import_content("TY  - BOOK\nTI  - Minutes\nAU  - Lee, Ann\nER  - \n", ".ris")
    assert library.read_ids() == set()
