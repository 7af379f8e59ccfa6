"""RIS, BibTeX and CSL-JSON exports say who did what, to other programs and to an import."""

import json

import bibtexparser
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

import pressmark
from pressmark import Link, Record
from pressmark.records.names import Contributor, merge_credits
from pressmark.records.parse_results import StoredRecord
from pressmark.records.record import Host

FORMATS = ["ris", "bibtex", "csl-json"]
CHAPTER = Record(
    "r1",
    "Tide mills",
    "local",
    author=("Moss, Ida, 1901-1980", "Quayle, Edmund", "Varley, Nora", "Donor, Dora"),
    credits=(
        Contributor("Quayle, Edmund", ("edt",)),
        Contributor("Varley, Nora", ("trl",)),
        Contributor("Donor, Dora", ("fmo",)),
    ),
    type=("Chapter",),
    series=("Harbour works", "Estuary papers"),
    series_numbers=(("Estuary papers", "no. 12"),),
    host=Host("Harbour works", pages="45-67"),
    notes=("Includes index.",),
    year="2006",
    years=(2006, 2006),
)

texts = st.text('ab é中$&<"{}\\%;|=,', max_size=8).map(lambda text: " ".join(f"x{text}".split()))
text_tuples = st.lists(texts, max_size=2, unique=True).map(tuple)
contributors = st.builds(
    Contributor,
    texts,
    st.sampled_from([(), ("edt",), ("trl",), ("ill", "aut"), ("fmo",)]),
    st.sampled_from(["", "person", "body"]),
)


@st.composite
def records(draw):
    people = draw(st.lists(contributors, max_size=3, unique_by=lambda contributor: contributor.name))
    series = draw(text_tuples)
    return Record(
        draw(texts),
        draw(texts),
        draw(texts),
        author=tuple(contributor.name for contributor in people),
        credits=merge_credits(people),
        series=series,
        series_numbers=tuple((name, draw(texts)) for name in series[1:]),
        host=draw(st.none() | st.builds(Host, texts, texts, texts, st.sampled_from(["", "4", "45-67"]))),
        type=draw(st.sampled_from([(), ("Article",), ("Chapter",), ("Book", "E-book"), ("Video", "DVD")])),
        subject=draw(text_tuples),
        notes=draw(text_tuples),
        publisher=draw(text_tuples),
        edition=draw(texts),
        links=draw(st.sampled_from([(), (Link("https://example.org/a b", "Text"),), (Link("a.pdf"),)])),
        id_origin=draw(st.sampled_from(["file", "system"])),
        access=draw(st.sampled_from(["public", "staff"])),
    )


@pytest.fixture
def export_text(tmp_path):
    def export(record, format_name):
        pressmark.export([StoredRecord(record)], tmp_path / "export", format_name)
        return (tmp_path / "export").read_text(encoding="utf-8")

    return export


@pytest.mark.parametrize("format_name", FORMATS)
@settings(max_examples=60)
@given(record=records())
def test_export_imports_to_the_same_record(export_text, read_record, format_name, record):
    assert replace(read_record(export_text(record, format_name)), format="") == record


@pytest.mark.parametrize("format_name", FORMATS)
def test_partial_record_keeps_roles_and_host_but_no_secret(export_text, read_record, format_name):
    record = replace(CHAPTER, staff_notes=(("Price", "SECRET"),), links=(Link("SECRET.pdf", access="staff"),))
    text = export_text(record, format_name)
    imported = read_record(text)
    assert "SECRET" not in text and imported.partial
    assert (imported.contributors, imported.host) == (record.contributors, record.host)


@pytest.mark.parametrize("format_name", FORMATS)
def test_edit_of_an_export_is_not_overridden(export_text, read_record, format_name):
    assert "Moss, Ada" in read_record(export_text(CHAPTER, format_name).replace("Ida", "Ada", 1)).author


def test_note_added_to_a_ris_export_is_for_staff(export_text, read_entries):
    [entry] = read_entries(export_text(CHAPTER, "ris").replace("ER  -", "N1  - SECRET\nER  -"))
    assert "SECRET" not in repr(entry.redacted) and entry.redacted.record.title == "Tide mills"


@pytest.mark.parametrize("restore", ["%7B", "[]", '{"title":[]}'])
def test_damaged_export_metadata_rejects_the_record(read_entries, restore):
    [entry] = read_entries(f"TY  - BOOK\nTI  - T\nU5  - restore={restore}\nER  - \n")
    assert "damaged" in entry.cause


def test_rispy_reads_ris_export(export_text):
    rispy = pytest.importorskip("rispy", reason="rispy, of the test extra, is not installed")
    [reference] = rispy.loads(export_text(CHAPTER, "ris"))
    assert [reference[key] for key in ("authors", "secondary_authors", "subsidiary_authors")] == [
        ["Moss, Ida"],
        ["Quayle, Edmund"],
        ["Varley, Nora"],
    ]
    keys = ("type_of_reference", "secondary_title", "tertiary_title", "start_page", "end_page")
    assert [reference[key] for key in keys] == ["CHAP", "Harbour works", "Estuary papers", "45", "67"]


def test_bibtex_export_uses_standard_fields(export_text):
    [entry] = bibtexparser.parse_string(export_text(CHAPTER, "bibtex")).entries
    assert entry.entry_type == "incollection"
    assert [entry[key] for key in ("author", "editor", "booktitle", "series", "number", "pages")] == [
        "Moss, Ida", "Quayle, Edmund", "Harbour works", "Estuary papers", "12", "45--67",
    ]  # fmt: skip


def test_csl_json_export_uses_standard_variables(export_text):
    [item] = json.loads(export_text(CHAPTER, "csl-json"))
    del item["custom"]
    assert item == {
        "id": "r1", "type": "chapter", "title": "Tide mills", "author": [{"family": "Moss", "given": "Ida"}],
        "editor": [{"family": "Quayle", "given": "Edmund"}], "translator": [{"family": "Varley",
        "given": "Nora"}], "issued": {"date-parts": [[2006]]}, "container-title": "Harbour works",
        "page": "45-67", "collection-title": "Estuary papers", "collection-number": "12",
    }  # fmt: skip
