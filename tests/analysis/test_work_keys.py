"""Which pairs of records are one work, judged by their keys alone."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pressmark.analysis.work_keys import make_work_keys
from pressmark.records.names import Contributor
from pressmark.records.record import Host, Record

NOVEL = {
    "title": "The salt marsh",
    "author": ("Varley, Nora, 1931-",),
    "language": ("eng",),
    "type": ("Book",),
}
AGENCY = "Harbourland. Tidal Waters"
REPORT = {
    "title": "Dredging the estuary : a report to the harbour board",
    "author": (AGENCY,),
    "credits": (Contributor(AGENCY, kind="body"),),
    "years": (1990, 1990),
    "format": "marc",
}
ARTICLE = NOVEL | {"title": "Editorial", "type": ("Article",), "years": (2001, 2001)}


def is_one_work(first, second):
    first, second = make_work_keys(Record("1", **first)), make_work_keys(Record("2", **second))
    return any(
        set(one.keys + one.references) & set(other.keys) or set(one.references) & set(other.identifiers)
        for one, other in ((first, second), (second, first))
    )


@pytest.mark.parametrize(
    ("base", "changes"),
    [
        (NOVEL, {"title": "SALT-MARSH."}),
        (NOVEL, {"title": "The salt marsh : a novel"}),
        (NOVEL, {"title": "The salt marsh, or, Ten years afloat"}),
        (NOVEL, {"title": "The Salt Marsh: Scenes from a Drowned Parish"}),
        (NOVEL, {"title": "The Salt Marsh (Estuary, #2)"}),
        (NOVEL, {"title": "The salt marsh [large print]"}),
        (NOVEL, {"title": "Tidewater", "uniform_title": "Salt marsh"}),
        (NOVEL | {"title": "Symphony no. 5", "uniform_title": "Symphonies, no. 5"}, {"title": "The 5th"}),
        (NOVEL | {"call_number": ("821:31",)}, {"call_number": ("823:94",)}),
        (NOVEL, {"title": "The salt marsh : the text of 1961"}),
        (NOVEL, {"title": "The salt marsh / by Nora Varley"}),
        (NOVEL | {"title": "Nora : the autobiography"}, {"title": "Nora, the autobiography"}),
        (NOVEL, {"author": ("Nora Varley", "Edmund Quayle")}),
        (NOVEL, {"type": ("Sound recording", "Audiobook", "CD")}),
        (NOVEL, {"type": (), "language": ()}),
        (NOVEL, {"edition": "2nd American ed.", "years": (1999, 1999)}),
        (NOVEL, {"edition": "English edition"}),
        (
            NOVEL | {"series_numbers": (("Quay classics", "4"),)},
            {"series_numbers": (("Wharf library", "71"),)},
        ),
        (NOVEL | {"title": "A history of the salt marsh"}, {"author": ("N. Varley",)}),
        (REPORT, {"series_numbers": (("Bulletin", "no. 12"),)}),
        (
            REPORT | {"series_numbers": (("Paper", "118-008"),)},
            {"series_numbers": (("Papers", "no. 118-8"),)},
        ),
        (
            REPORT | {"call_number": ("T 1.2:D 81",)},
            {"call_number": ("T 1.2:D 81/995",), "years": (1995, 1995)},
        ),
        (REPORT | {"call_number": ("T 1.2:D 81",)}, {"title": "Dredging the estuary", "author": ()}),
        (REPORT | {"title": "Annual report", "type": ("Serial",)}, {"years": (1995, 2001)}),
    ],
)
def test_editions_and_formats_are_one_work(base, changes):
    assert is_one_work(base, base | changes)


@pytest.mark.parametrize(
    ("base", "changes"),
    [
        (NOVEL, {"author": ("Varley, Neil",)}),
        (NOVEL, {"language": ("fre",)}),
        (NOVEL, {"edition": "Spanish edition"}),
        (NOVEL, {"type": ("Video", "DVD")}),
        (NOVEL, {"type": ("Book", "Graphic novel")}),
        (NOVEL | {"type": ("Score",)}, {"type": ("Sound recording", "Music recording")}),
        (NOVEL, {"title": "The salt marsh. Volume 2"}),
        (NOVEL, {"title": "The salt marsh : part two"}),
        (NOVEL, {"title": "The salt marsh: Ebb"}),
        (NOVEL, {"title": "The salt marsh / Tide tables"}),
        (NOVEL, {"title": "The salt marsh : the early years, 1931-1950"}),
        (NOVEL, {"title": "The salt marsh : the long way home", "series": ("Salt marsh",)}),
        (NOVEL, {"title": "Tidewater. Volume 2", "uniform_title": "Salt marsh"}),
        (NOVEL, {"title": "The salt marsh : a study guide"}),
        (NOVEL | {"title": "Tides: the first voyage"}, {"title": "Tides: the long way home"}),
        (NOVEL | {"uniform_title": "Poems. Selections"}, {"title": "Late poems"}),
        (NOVEL | {"call_number": ("823 VAR v.1",)}, {"call_number": ("823 VAR v.2",)}),
        (NOVEL | {"edition": "Ohio ed."}, {"edition": "Texas ed."}),
        (NOVEL | {"edition": "2019 edition"}, {"edition": "2020 edition"}),
        (NOVEL | {"title": ""}, {}),
        (NOVEL | {"title": "Poems", "author": (), "years": (1850, 1850)}, {"years": (1990, 1990)}),
        (REPORT, {"title": "Dredging the estuary : minutes of evidence"}),
        (REPORT | {"title": "Annual report"}, {"years": (1991, 1991)}),
        (REPORT | {"series_numbers": (("Aid", "21-DE"),)}, {"series_numbers": (("Aid", "21-NH"),)}),
        (REPORT | {"call_number": ("T 1.2:D 81/sh.1",)}, {"call_number": ("T 1.2:D 81/sh.2",)}),
        (ARTICLE | {"host": Host("Tides", "3", "1")}, {"host": Host("Tides", "3", "2")}),
        (NOVEL, {"is_split_from_work": True}),
    ],
)
def test_different_works_stay_apart(base, changes):
    assert not is_one_work(base, base | changes)


@pytest.mark.parametrize(
    ("link", "target", "expected"),
    [
        ("(OCoLC)1234", {"number": ("(OCoLC)ocm00001234",)}, True),
        ("(DLC)  2001-12345", {"number": ("2001012345",)}, True),
        ("(DLC)sn 85012345", {"number": ("sn 85012345",)}, True),
        ("0-306-40615-2", {"isbn": ("9780306406157",)}, True),
        ("0317-8471", {"issn": ("0317-8471",)}, True),
        ("(Quay)2", {"source": "Quay"}, True),
        ("2", {"source": "Wharf"}, True),
        ("2", {"source": "Quay"}, False),
        ("(OCoLC)85012345", {"number": ("85012345",)}, False),
        ("(OCoLC)1234", {"format_links": ("(OCoLC)1234",)}, False),
    ],
)
def test_a_link_joins_the_record_that_it_names(link, target, expected):
    linking = {"title": "Tide tables", "source": "Wharf", "format_links": (link,)}
    assert is_one_work(linking, REPORT | target) is expected


def test_a_shared_isbn_joins_nothing():
    volume = {"isbn": ("9780306406157",), "format_links": ("9780306406157",)}
    assert not is_one_work(volume | {"title": "Ebb"}, volume | {"title": "Flood"})


@given(st.lists(st.text(":;,/=[]() #\n-.0129avorx"), min_size=5, max_size=5))
def test_any_description_with_a_title_is_one_work_with_itself(texts):
    title, name, edition, number, link = texts
    description = {
        "title": f"{title} tides",
        "author": (name,),
        "edition": edition,
        "call_number": (number,),
        "number": (number,),
        "isbn": (link,),
        "issn": (link,),
        "series_numbers": ((name, number),),
        "format_links": (link,),
        "format": "marc",
    }
    assert is_one_work(description, description)
