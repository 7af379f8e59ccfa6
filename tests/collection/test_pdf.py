"""Tables, pull lists and bibliographies as PDF, read back by PDFium."""

import pypdfium2
import pytest

import pressmark
from pressmark import collection

MARKUP = '#read("x") *a* $b$ <c> @d // e'


def read_pages(path):
    with pypdfium2.PdfDocument(path) as document:
        return [" ".join(page.get_textpage().get_text_range().split()) for page in document]


def write_pages(table, tmp_path):
    collection.write_table(table, tmp_path / "table.pdf")
    return read_pages(tmp_path / "table.pdf")


def test_markup_stays_text_and_other_scripts_are_kept(tmp_path):
    rows = [[MARKUP, 1200], ["Достоевский Ἰλιάς", 2.5], ["שלום", 0], ["a\0\ud800b", ""]]
    (page,) = write_pages(collection.Table(MARKUP, ["Title", MARKUP], rows, MARKUP), tmp_path)
    assert page.count(MARKUP) == 4
    assert all(text in page for text in ("1,200", "Достоевский Ἰλιάς", "שלום", "a b"))


def test_a_table_without_rows_has_its_headings(tmp_path):
    assert write_pages(collection.Table("Empty", ["Id", "Title"], []), tmp_path) == ["Empty Id Title 1"]


def test_no_column_word_or_line_runs_off_the_page(tmp_path):
    headings = ["Class", *map(str, range(1900, 1990))]
    rows = [["W" * 400, *range(90)], [" ".join(f"w{index}" for index in range(900)), *range(90)]]
    words = " ".join(write_pages(collection.Table("Wide", headings, rows), tmp_path)).split()
    assert {*headings, "w899"} <= set(words)
    with pypdfium2.PdfDocument(tmp_path / "table.pdf") as document:
        for page in document:
            text = page.get_textpage()
            for left, bottom, right, _ in map(text.get_rect, range(text.count_rects())):
                assert left > 0 and bottom > 0 and right < page.get_width()


def test_a_long_table_keeps_every_row_and_numbers_its_pages(tmp_path, monkeypatch, cancel):
    monkeypatch.setattr("pressmark.collection.output.pdf._PART_SIZE", 50)
    table = collection.Table("Long", ["Id"], [[f"r{index}"] for index in range(120)])
    with pytest.raises(pressmark.CancelledError):
        collection.write_table(table, tmp_path / "table.pdf", progress=cancel)
    assert not list(tmp_path.iterdir())
    pages = [page.split() for page in write_pages(table, tmp_path)]
    assert [[word] for words in pages for word in words if word.startswith("r")] == table.rows
    assert [int(words[-1]) for words in pages] == list(range(1, len(pages) + 1))


def test_too_many_rows_are_refused(tmp_path):
    with pytest.raises(pressmark.InputError, match="50,001"):
        write_pages(collection.Table("Long", ["Id"], [["r"]] * 50_001), tmp_path)


def test_each_document_is_written(create_catalogue, tmp_path):
    copy = {"barcode": "31", "location": "Annex", "call_number": "PR4034", "status": "Lost"}
    catalogue = create_catalogue([{"id": "e", "title": MARKUP, "author": "Austen, Jane", "copies": [copy]}])
    collection.create_pull_list(catalogue).write(tmp_path / "pull.pdf")
    assert all(text in read_pages(tmp_path / "pull.pdf")[0] for text in ("Annex", "PR4034", "Lost", MARKUP))
    collection.create_bibliography(catalogue).write(tmp_path / "list.pdf")
    assert all(text in read_pages(tmp_path / "list.pdf")[0] for text in ("Austen, J.", "PR4034", MARKUP))
    (page,) = write_pages(collection.create_report(catalogue, rows="location").to_table(), tmp_path)
    assert page == "Titles by location Annex 1 Location Titles Annex 1 All 1 1"
