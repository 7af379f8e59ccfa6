"""Columns that hide a record, under the headings and with the values that people write."""

import pytest


def import_flags(library, heading, first, second):
    library.import_content(f"id,Title,{heading}\n1,Minutes,{first}\n2,Atlas,{second}\n", ".csv")
    return library.read_ids()


@pytest.mark.parametrize(
    ("heading", "hidden", "shown"),
    [
        ("OPAC", "No", "Yes"),
        ("Publish?", "N", "Y"),
        ("Public access", "no", "yes"),
        ("Viewable in OPAC", "FALSE", "TRUE"),
        ("OPAC status", "Hidden", "Visible"),
        ("OPAC display", "Suppress", "Display"),
        ("Visibility", "Hidden", "Visible"),
        ("Internal", "yes", ""),
        ("Staff view only", "y", "n"),
        ("Hide from students", "yes", ""),
        ("Suppressed", "Suppressed", "Not suppressed"),
    ],
)
def test_flag_hides_only_its_record(library, heading, hidden, shown):
    assert import_flags(library, heading, hidden, shown) == {"2"}


@pytest.mark.parametrize(
    ("heading", "first", "second"),
    [("OPAC", "http://opac.example/1", ""), ("Display", "yes", ""), ("Internal", "rebind", "yes")],
)
def test_vague_heading_without_hiding_flags_hides_nothing(library, heading, first, second):
    assert import_flags(library, heading, first, second) == {"1", "2"}
