import json
import shutil

import pytest

from pressmark import InputError
from tests.formats.builders import get_records, get_result_types, make_marc, make_pdf, make_zip, parse_files

EPUB = make_zip(
    {
        "mimetype": "application/epub+zip",
        "META-INF/container.xml": '<container><rootfile full-path="b/p.opf"/></container>',
        "b/p.opf": """<package xmlns:dc="http://purl.org/dc/elements/1.1/">
            <metadata><dc:title>Tides</dc:title><dc:creator>Ann Lee</dc:creator></metadata>
            <manifest><item id="1" href="z.html"/><item id="2" href="a%20b.html"/></manifest>
            <spine><itemref idref="1"/><itemref idref="2"/></spine></package>""",
        "b/z.html": "<html><head><style>p {}</style></head><body><h1>Ebb</h1><p>Marée</p></body></html>",
        "b/a b.html": "<p>Flood</p>",
    }
)


@pytest.fixture
def directory(tmp_path):
    texts = tmp_path / "texts"
    (texts / "2020").mkdir(parents=True)
    (texts / "2020" / "my thesis.pdf").write_bytes(
        make_pdf(["Chalk soils", "", "Photo-\nsynthesis"], "On chalk")
    )
    (texts / "tides.epub").write_bytes(EPUB)
    (texts / "river_notes.txt").write_text("Title\nthis book, a study\n@misc{a}\fPage two", encoding="utf-8")
    (tmp_path / "outside.txt").write_text("SECRET", encoding="utf-8")
    return texts


def build_linking_record(url, **more):
    return json.dumps({"id": 1, "title": "T", "url": url, **more})


@pytest.mark.parametrize(
    "url",
    [
        "2020/my thesis.pdf",
        "texts/2020/my thesis.pdf",
        "https://example.org/x/2020/my%20thesis.pdf?v=1",
        "D:\\2020\\my thesis.pdf",
    ],
)
def test_a_linked_pdf_gives_a_string_a_page(read_record, directory, url):
    assert read_record(build_linking_record(url), fulltext=directory).fulltext == (
        "Chalk soils",
        "",
        "Photosynthesis",
    )
    assert read_record(build_linking_record(url)).fulltext == ()


def test_nothing_outside_the_directory_is_read(read_entries, directory):
    outside = directory.parent / "outside.txt"
    (directory / "link.txt").symlink_to(outside)
    for url in ("../outside.txt", "%2E%2E/outside.txt", str(outside), outside.as_uri(), "link.txt"):
        [entry] = read_entries(build_linking_record(url), fulltext=directory)
        assert entry.unredacted.record.fulltext == () and "is not inside" in entry.warnings[0]
    assert "SECRET" not in repr(parse_files(directory))


@pytest.mark.parametrize(
    ("line", "is_public"),
    [
        ("506 1# $aCampus only", False),
        ("506 ## $aBy permission", False),
        ("506 0# $g29990101", False),
        ("506 0# $g20010101", True),
        ("506 ## $aOpen access", True),
    ],
)
def test_restricted_text_is_only_in_the_unredacted_copy(read_entries, directory, line, is_public):
    [entry] = read_entries(make_marc("001 1", "245 00 $aT", line, "856 40 $utides.epub"), fulltext=directory)
    assert entry.unredacted.record.fulltext == ("Ebb\nMarée", "Flood")
    assert bool((entry.redacted or entry.unredacted).record.fulltext) == is_public


def test_a_directory_of_documents_alone_gives_a_record_each(directory):
    (directory / "broken.pdf").write_bytes(b"%PDF-1.4 and no more")
    entries = parse_files(directory)
    assert [(record.id, record.title, len(record.fulltext)) for record in get_records(entries)] == [
        ("2020/my thesis.pdf", "On chalk", 3),
        ("river_notes.txt", "river notes", 2),
        ("tides.epub", "Tides", 2),
    ]
    assert get_result_types(entries).count("Rejected") == 1


def test_documents_beside_their_records_get_none_of_their_own(directory):
    (directory / "list.jsonl").write_text(
        build_linking_record("tides.epub", embargo="2999-01-01"), encoding="utf-8"
    )
    [entry] = parse_files(directory, fulltext=directory)
    assert (len(entry.unredacted.record.fulltext), entry.redacted.record.fulltext) == (2, ())


def test_a_missing_directory_is_refused(read_entries, tmp_path):
    with pytest.raises(InputError, match="does not exist"):
        read_entries(build_linking_record("a.pdf"), fulltext=tmp_path / "absent")


@pytest.mark.parametrize(
    "text",
    [
        "Methods\nWe searched the\ntitle, abstract, keywords, and\nfull text of each\nstudy that we found.\n",
        "Each record of the collection that we used for these tests had a number, title, author, year.\n"
        "It rained, and so we stayed in.\n",
        "<Chapter one>\nIt rained.\n",
        "[Illustration]\nIt rained.\n",
        "{draft} It rained.\n",
    ],
)
def test_one_odd_document_does_not_make_a_directory_a_directory_of_records(directory, text):
    (directory / "odd.txt").write_text(text, encoding="utf-8")
    assert {"odd.txt", "tides.epub"} <= {record.id for record in get_records(parse_files(directory))}


@pytest.mark.parametrize("separator", ",;\t")
def test_a_table_saved_as_text_is_a_file_of_records(directory, separator):
    rows = "Our list\nTitle,Author,Year,Donor\nEmma,Austen\nMiddlemarch,Eliot,1871,Ms Grey\n"
    (directory / "list.txt").write_text(rows.replace(",", separator), encoding="utf-8")
    assert [record.title for record in get_records(parse_files(directory))] == ["Emma", "Middlemarch"]


@pytest.mark.parametrize("kind", ["zip", "gztar"])
def test_an_archive_of_documents_gives_what_its_directory_gives(directory, kind):
    archive = shutil.make_archive(directory.parent / "packed", kind, directory)
    assert len(get_records(parse_files(archive))) == 3
    assert set(get_records(parse_files(archive))) == set(get_records(parse_files(directory)))


def test_an_archive_among_documents_is_read_like_a_directory(directory):
    (directory / "more.zip").write_bytes(
        make_zip({"a/ebb.epub": EPUB, "broken.pdf": b"%PDF-1.4 and no more"})
    )
    entries = parse_files(directory)
    assert {record.id: len(record.fulltext) for record in get_records(entries)}["more.zip/a/ebb.epub"] == 2
    assert get_result_types(entries).count("Rejected") == 1


@pytest.mark.parametrize("top", [".", "texts"])
@pytest.mark.parametrize("url", ["2020/my thesis.pdf", "texts/2020/my thesis.pdf", "D:\\2020\\my thesis.pdf"])
def test_linked_documents_are_found_in_a_zip(read_record, directory, top, url):
    archive = shutil.make_archive(directory, "zip", directory if top == "." else directory.parent, top)
    assert read_record(build_linking_record(url), fulltext=archive).fulltext == (
        "Chalk soils",
        "",
        "Photosynthesis",
    )


def test_names_in_a_zip_from_macos_are_read_as_utf8(read_entries):
    archive = make_zip({"cafe##.txt": "Ground"}).replace(b"##", "\u0301".encode())
    assert [record.id for record in get_records(read_entries(archive))] == ["café.txt"]


@pytest.mark.parametrize("separator", ["\t", ",", ";", ", "])
def test_a_table_with_unknown_headings_never_becomes_a_document(directory, separator):
    rows = [("Teitl", "Awdur", "Rhoddwr"), ("Y Mabinogi", "Anon", "SECRET"), ("Cerddi", "Anon", "SECRET")]
    (directory / "stock.txt").write_text("\n".join(map(separator.join, rows)), encoding="utf-16")
    entries = parse_files(directory)
    assert len(get_records(entries)) == 3 and "SECRET" not in repr(entries)
    assert "a table with no title column" in entries[-1].cause


def test_an_unattended_import_makes_no_record_of_a_document(directory):
    for path in (directory, directory / "tides.epub"):
        with pytest.raises(InputError, match="holds no file of records"):
            parse_files(path, documents_as_records=False)
