import json
import pickle

import docx
import pytest
from lxml import html
from python_calamine import CalamineWorkbook

import pressmark
from pressmark import collection

MARKUP = "=1+1 <img src=x> & <b>bold</b>"
COPIES = [
    {"barcode": f"m{number}", "location": "Main", "call_number": f"QH{number} .V3"}
    for number in range(14, 0, -1)
]
RECORDS = [
    {
        "id": "a",
        "title": "Salt marsh",
        "author": "Varley, Nora",
        "year": 1990,
        "publisher": "Heron",
        "type": "Book",
        "call_number": "QH541 .V3",
    },
    {
        "id": "b",
        "title": MARKUP,
        "copies": [*COPIES, {"barcode": "e1", "location": "East", "status": "Lost"}],
    },
    {"id": "c", "title": "Harbour dues", "access": "staff"},
]
A, B, C = (("local", record["id"]) for record in RECORDS)


@pytest.fixture
def catalogue(create_catalogue):
    catalogue = create_catalogue(RECORDS, view="public")
    with collection.edit_notebook(catalogue.path) as user_data:
        user_data.add_records("Coast", [B, C, A, B])
        user_data.set_note("Coast", A, "Read <first>\x0b")
        user_data.set_note("Coast", C, "Confidential")
    return catalogue


def get_items(catalogue, name):
    return [(record.id, note) for record, note in collection.read_list(catalogue, name)]


def test_a_list_is_renamed_reordered_and_annotated(catalogue):
    assert get_items(catalogue, "Coast") == [("b", ""), ("a", "Read <first>")]
    with collection.edit_notebook(catalogue.path) as user_data:
        user_data.move_records("Coast", [A], 0)
        user_data.rename_list("Coast", "Shore")
    assert get_items(catalogue, "Shore") == [("a", "Read <first>"), ("b", "")]
    with collection.edit_notebook(catalogue.path) as user_data:
        user_data.remove_records("Shore", [A])
        user_data.add_records("Shore", [A])
    assert get_items(catalogue, "Shore") == [("b", ""), ("a", "")]


@pytest.mark.parametrize(
    ("method", "arguments"),
    [
        ("rename_list", ("Coast", "Other")),
        ("rename_list", ("Coast", " ")),
        ("delete_list", ("Absent",)),
        ("set_note", ("Other", A, "x")),
    ],
)
def test_a_refused_change_saves_nothing(catalogue, method, arguments):
    expected = collection.read_notebook(catalogue.path)

    def edit():
        with collection.edit_notebook(catalogue.path) as user_data:
            user_data.add_records("Other", [B])
            getattr(user_data, method)(*arguments)

    with pytest.raises(pressmark.InputError):
        edit()
    assert collection.read_notebook(catalogue.path) == expected


def test_saved_searches_survive_a_change_of_lists(catalogue):
    stored = {"lists": {"Old": [list(A)]}, "searches": {"Mud": {"text": "mud"}}, "history": [{"total": 3}]}
    (path := catalogue.path / "librarian" / "notebook.json").write_text(json.dumps(stored))
    with collection.edit_notebook(catalogue.path) as user_data:
        user_data.delete_list("Old")
    assert json.loads(path.read_text()) == stored | {"lists": {}, "notes": {}}


def test_a_bibliography_has_citations_call_numbers_and_notes(catalogue, tmp_path):
    bibliography = collection.create_bibliography(catalogue, list_name="Coast")
    expected = "Varley, N. (1990). Salt marsh. Heron.\nCall number: QH541 .V3\nRead <first>"
    assert bibliography.to_text().endswith(f"\n\n{expected}\n")
    bibliography.write(tmp_path / "coast.docx")
    title, first, second = docx.Document(tmp_path / "coast.docx").paragraphs
    assert (title.text, second.text) == ("Coast", expected)
    assert MARKUP in first.text
    assert [run.text for run in second.runs if run.italic] == ["Salt marsh"]
    page = html.fromstring(bibliography.to_html())
    assert not page.xpath("//img | //b | //first")
    assert "Confidential" not in page.text_content()


def test_a_query_selects_and_sorts_within_a_list(catalogue, cancel):
    def get_ids(query="", **options):
        bibliography = collection.create_bibliography(catalogue, query, list_name="Coast", **options)
        return [entry.record.id for entry in bibliography.entries]

    assert (get_ids(), get_ids(sort="-title"), get_ids("title:marsh")) == (["b", "a"], ["a", "b"], ["a"])
    with pytest.raises(pressmark.CancelledError):
        get_ids(progress=cancel)


def test_a_pull_list_has_every_copy_by_location_in_shelf_order(catalogue):
    pull_list = pickle.loads(pickle.dumps(collection.create_pull_list(catalogue, list_name="Coast")))
    assert {location: [row.copy.barcode for row in rows] for location, rows in pull_list.groups.items()} == {
        "East": ["e1"],
        "Main": [f"m{number}" for number in range(1, 15)],
        "": [""],
    }
    page = html.fromstring(pull_list.to_html())
    assert page.xpath("//h3/text()") == ["East", "Main", "No location"]
    assert {"Lost", MARKUP, "QH541 .V3", "Read <first>"} <= set(page.xpath("//td/text()"))


def test_too_many_records_are_refused_and_not_cut_off(catalogue, monkeypatch):
    monkeypatch.setattr("pressmark.collection.lists.pull_list.MAX_PULL_LIST_RECORDS", 1)
    with pytest.raises(pressmark.InputError, match="finds 2 records"):
        collection.create_pull_list(catalogue)


def test_a_table_keeps_text_as_text_and_numbers_as_numbers(tmp_path):
    table = collection.Table(MARKUP, ["Title", MARKUP], [[MARKUP, 0], ["007", 2.5]])
    for suffix in collection.TABLE_SUFFIXES:
        collection.write_table(table, tmp_path / f"table{suffix}")
    rows = CalamineWorkbook.from_path(tmp_path / "table.xlsx").get_sheet_by_index(0).to_python()
    assert rows == [["Title", MARKUP], [MARKUP, 0], ["007", 2.5]]
    assert '"=' not in (tmp_path / "table.csv").read_text(encoding="utf-8")
    assert not html.parse(tmp_path / "table.html").xpath("//img | //b")
    with pytest.raises(pressmark.InputError, match="xlsx"):
        collection.write_table(table, tmp_path / "table.odt")


def test_rows_sort_by_value_and_in_shelf_order():
    table = collection.Table("", ["Call number", "Count"], [["QA76 .B9", ""], ["QA76 .B12", 10], ["QA9", 9]])
    assert collection.sort_table_rows(table, 0) == collection.sort_table_rows(table, 1) == [2, 1, 0]
