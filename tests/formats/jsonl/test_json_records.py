import json

import pytest

from pressmark import InputError, Link
from pressmark.records.parse_results import Deletion
from tests.formats.builders import get_records, get_result_types, get_titles


def test_json_values_are_strings_numbers_or_lists(read_record):
    record = read_record(
        '{"id": 7, "title": "T", "author": "A; B", "subject": ["x", "y"], "year": "199u", "language": "de",'
        ' "type": "book", "isbn": 9780141439587, "url": "http://example.org", "citations": 0, "notes": null}'
    )
    assert (record.id, record.author, record.subject, record.years) == (
        "7",
        ("A; B",),
        ("x", "y"),
        (1990, 1999),
    )
    assert (record.language, record.type, record.isbn) == (("ger",), ("Book",), ("9780141439587",))
    assert (record.links, record.citations, record.notes) == ((Link("http://example.org"),), 0, ())


def test_a_beir_document(read_record):
    record = read_record(
        '{"_id": "d1", "title": "", "text": "Body", "metadata": {"year": 1960}, "citations": ["d0"]}'
    )
    assert (record.id, record.abstract, record.year, record.cites) == ("d1", ("Body",), "1960", ("d0",))


def test_a_bad_line_of_json_costs_only_itself(read_entries):
    lines = ['{"title": "A"', '{"title": "B", "year": NaN}', "", "[1]", '{"id": 1}', '{"title": {"a": 1}}']
    entries = read_entries(
        "\n".join([*lines, '{"a":' * 5000, '{"id": 2, "deleted": true}', '{"title": "C"}'])
    )
    assert get_titles(entries) == ["B", "C"]
    assert [entry.source_location for entry in entries if hasattr(entry, "cause")] == [
        f"line {n}" for n in (1, 4, 5, 6, 7)
    ]
    assert entries[-2] == Deletion("line 8", "local", "2")


def test_json_lists(read_entries):
    works = [{"title": "A"}, {"title": "B"}]
    assert (
        get_titles(read_entries(json.dumps(works, indent=2)))
        == get_titles(read_entries(json.dumps({"records": works})))
        == ["A", "B"]
    )
    assert get_result_types(read_entries(json.dumps(works)[:-4])) == ["ParsedRecord", "Rejected"]
    with pytest.raises(InputError, match="record 2 is not valid JSON"):
        read_entries('[{"title": "A"}, {title: "B"}, {"title": "C"}]')


@pytest.mark.parametrize(
    "template", ["```json\n[%s]\n```", "// export\n[%s]", '{"count": 1, "results": [%s]}', '{"0": %s}']
)
def test_a_list_may_be_wrapped(read_record, template):
    assert read_record(template % '{"title": "A"}').title == "A"


def test_people_may_be_objects(read_record):
    people = [{"name": "Ida Moss"}, {"family": "Quayle", "given": "Edmund", "role": "translator"}]
    record = read_record(json.dumps({"title": "T", "authors": people}))
    assert [(person.name, person.roles) for person in record.contributors] == [
        ("Ida Moss", ()),
        ("Quayle, Edmund", ("trl",)),
    ]


def test_an_unknown_key_is_for_staff_and_a_null_public_flag_hides(read_entries):
    partly_private, fully_private = read_entries(
        '{"title": "A", "loan": {"to": "SECRET"}}\n{"title": "B", "public": null}'
    )
    assert "SECRET" in repr(partly_private.unredacted) and "SECRET" not in repr(partly_private.redacted)
    assert fully_private.unredacted.record.access == "staff"


def test_json_of_another_kind_is_refused_by_name(read_entries):
    with pytest.raises(InputError, match="weather cannot be read: it is in no format"):
        read_entries('[{"station": "a", "rain": 3}, {"station": "b"}]', name="weather")


@pytest.mark.parametrize("indent", [None, 2])
def test_librarything_export(read_entries, indent):
    first = {
        "books_id": "7",
        "title": "Tides &amp; mills",
        "public": "1",
        "primaryauthor": "Moss, Ida",
        "authors": [
            {"lf": "Moss, Ida", "fl": "Ida Moss", "role": "Author"},
            {"lf": "Quayle, Edmund", "role": "Translator"},
        ],
        "date": "2006",
        "publication": "Quay (2006), Edition: 2nd, 90 pages",
        "isbn": {"0": "0140444300", "2": "9780140444308"},
        "subject": {"0": ["Mills", "History"], "2": ["Tides"]},
        "ddc": {"code": ["621.2"], "wording": ["Engineering"]},
        "format": [{"code": "1.1.1", "text": "Paperback"}],
        "entrydate": "2024-12-30",
        "privatecomment": "SECRET",
    }
    export = {"7": first, "8": {"books_id": "8", "title": "Diary", "authors": [[]], "public": "0"}}
    entries = read_entries(json.dumps(export, indent=indent))
    record, hidden = get_records(entries)
    assert (record.id, record.title, record.publisher, record.edition) == (
        "7",
        "Tides & mills",
        ("Quay",),
        "2nd",
    )
    assert [(person.name, person.roles) for person in record.contributors] == [
        ("Moss, Ida", ()),
        ("Quayle, Edmund", ("trl",)),
    ]
    assert (record.subject, record.isbn) == (("Mills -- History", "Tides"), ("0140444300", "9780140444308"))
    assert (record.shelf_mark, record.type, record.date_added) == ("621.2", ("Book",), "2024-12-30")
    assert "SECRET" not in repr(entries[0].redacted) and hidden.access == "staff"


@pytest.mark.parametrize("key", ["fulltext_access", "Full text access"])
@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("staff", "staff"),
        ("Restricted", "staff"),
        ("campus", "staff"),
        ("public", "public"),
        ("Open", "public"),
    ],
)
def test_fulltext_access_restricts_only_the_text(read_entries, key, value, expected):
    document = json.dumps({"title": "T", "fulltext": "Chalk.", key: value})
    for content in (document, f"Title,Fulltext,{key}\nT,Chalk.,{value}\n"):
        [parsed] = read_entries(content)
        public = (parsed.redacted or parsed.unredacted).record
        assert (public.access, public.fulltext_access) == ("public", expected)
        assert public.fulltext == (("Chalk.",) if expected == "public" else ())
    assert parsed.omits_access
