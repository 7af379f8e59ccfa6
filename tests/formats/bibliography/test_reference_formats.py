"""Reference formats import with their roles, hosts and keys, and only their public fields are public."""

import json

import pytest

from pressmark import InputError
from pressmark.formats.bibliography import (
    bibtex,
    csl_json,
    endnote,
    endnote_xml,
    medline,
    ris,
    web_of_science,
)
from pressmark.records.parse_results import ParsedRecord, Rejected
from pressmark.records.record import Host

RIS_CHAPTER = """\
TY  - CHAP
AU  - Moss, Ida
A2  - Quayle, Edmund
A4  - Varley, Nora
TI  - Tide
  mills
T2  - Harbour works
T3  - Estuary papers
SV  - 12
ET  - 2
DA  - 2007/05/01/
PY  - 2006///
SP  - 145
EP  - 67
SN  - 978-0-14-143958-7 (pbk.)
KW  - Mills
Tides
N1  - SECRET note
RN  - SECRET opinion
L1  - C:\\SECRET\\mills.pdf
UR  - file:///SECRET/mills.html
ER  -
"""
BIBTEX_CHAPTER = r"""@incollection{a, author = {Ida Moss}, editor = {Quayle, Edmund},
  translator = {Nora Varley}, title = {Tide {m}ills}, booktitle = {Harbour works}, series = {Estuary papers},
  number = 12, edition = {2}, year = 2006, pages = {145--167}, isbn = {9780141439587},
  % SECRET comment
  keywords = {Mills, Tides}, annote = {SECRET note}, file = {:/SECRET/mills.pdf:PDF}}
"""
ENDNOTE_CHAPTER = """\
%0 Book Section
%A Moss, Ida
%E Quayle, Edmund
%? Varley, Nora
%T Tide mills
%B Harbour works
%S Estuary papers
%7 2
%D 2006
%P 145-167
%@ 0141439580
%K Mills
Tides
%Z SECRET note

with a second SECRET paragraph
%< SECRET opinion
%> internal-pdf://SECRET.pdf
"""
ENDNOTE_XML_CHAPTER = """<?xml version="1.0" encoding="UTF-8"?><xml><records><record>
<database name="a.enl" path="/SECRET/a.enl"/><ref-type name="Book Section">5</ref-type><contributors>
<authors><author><style face="normal">Moss, Ida</style></author></authors>
<secondary-authors><author>Quayle, Edmund</author></secondary-authors>
<subsidiary-authors><author>Varley, Nora</author></subsidiary-authors></contributors>
<titles><title><style face="italic">Tide </style><style face="normal">mills</style></title>
<secondary-title>Harbour works</secondary-title><tertiary-title>Estuary papers</tertiary-title></titles>
<pages>145-167</pages><edition>2</edition><keywords><keyword>Mills</keyword><keyword>Tides</keyword></keywords>
<dates><year>2006</year><pub-dates><date>Mar 3</date></pub-dates></dates><isbn>0141439580</isbn>
<research-notes>SECRET opinion</research-notes><custom1>SECRET</custom1>
<urls><pdf-urls><url>file://localhost/SECRET.pdf</url></pdf-urls></urls></record></records></xml>
"""
CSL_CHAPTER = json.dumps([{
    "id": "a", "type": "chapter", "editor": [{"family": "Quayle", "given": "Edmund"}],
    "author": [{"family": "Moss", "given": "Ida", "affiliation": "SECRET"}],
    "translator": [{"family": "Varley", "given": "Nora"}], "title": "<i>Tide</i> mills",
    "container-title": "Harbour works", "collection-title": "Estuary papers", "collection-number": 12,
    "edition": 2, "issued": {"date-parts": [["2006", 3]]}, "page": "145–167", "ISBN": "9780141439587",
    "keyword": "Mills, Tides", "note": "SECRET note", "custom": {"shelf": "SECRET"},
}], indent=1)  # fmt: skip
CHAPTERS = {
    ris: RIS_CHAPTER,
    bibtex: BIBTEX_CHAPTER,
    endnote: ENDNOTE_CHAPTER,
    endnote_xml: ENDNOTE_XML_CHAPTER,
    csl_json: CSL_CHAPTER,
}
MEDLINE_ARTICLE = """\
PMID- 1234
OWN - NLM
LR  - 20200715
IS  - 2999-103X (Electronic)
VI  - 12
IP  - 3
DP  - 2006 Mar-Apr
TI  - Tide mills and
      DNA - a survey.
PG  - 943-7
LID - 10.1000/mills [doi]
FAU - Moss, Ida
AU  - Moss I
AU  - van Quayle EJ Jr
CN  - Estuary Study Group
LA  - eng
TA  - Estuar Stud
JT  - Estuary studies
MH  - *Rivers/chemistry/*microbiology
XX  - SECRET
"""
WOS_FIELDS = {
    "PT": "J", "AU": "Moss, I\n   Quayle, EJ", "AF": "Moss, Ida\n   Quayle, Edmund J.",
    "CA": "Estuary Study Grp", "TI": 'Tide\n   "mills"', "SO": "ESTUARY STUDIES",
    "DE": "tides; water\n   power", "EM": "SECRET@example.org", "TC": "7", "SN": "2999-103X", "PY": "2006",
    "VL": "12", "IS": "3", "AR": "e17", "UT": "ISI:000000000100004",
}  # fmt: skip
WOS_ARTICLE = "FN Clarivate Analytics Web of Science\nVR 1.0\n{}ER\n\nEF\n".format(
    "".join(f"{tag} {text}\n" for tag, text in WOS_FIELDS.items())
)
WOS_TABLE = "{}\n{}\n".format(
    "\t".join(WOS_FIELDS),
    "\t".join(
        text.replace("\n   ", "; " if tag in ("AU", "AF") else " ") for tag, text in WOS_FIELDS.items()
    ),
)
SAMPLES = {**CHAPTERS, medline: MEDLINE_ARTICLE, web_of_science: WOS_ARTICLE}


def get_roles(record):
    return [(contributor.name, *contributor.roles) for contributor in record.contributors]


def get_module_name(module):
    return module.__name__.rpartition(".")[2]


@pytest.mark.parametrize("reader", CHAPTERS, ids=get_module_name)
def test_chapter_keeps_roles_host_and_series(read_record, reader):
    record = read_record(CHAPTERS[reader])
    assert (record.title, record.type, record.year, record.edition) == (
        "Tide mills",
        ("Chapter",),
        "2006",
        "2",
    )
    assert get_roles(record) == [("Moss, Ida",), ("Quayle, Edmund", "edt"), ("Varley, Nora", "trl")]
    assert record.host == Host("Harbour works", pages="145-167")
    assert (record.series, record.subject) == (("Harbour works", "Estuary papers"), ("Mills", "Tides"))
    assert record.isbn in (("9780141439587",), ("0141439580",))
    if reader not in (endnote, endnote_xml):
        assert record.series_numbers == (("Estuary papers", "12"),)


@pytest.mark.parametrize("reader", SAMPLES, ids=get_module_name)
def test_unlisted_fields_are_for_staff(read_entries, reader):
    [entry] = read_entries(SAMPLES[reader])
    assert "SECRET" in repr(entry.unredacted.record.staff_notes)
    assert entry.redacted.record.title and "SECRET" not in repr(entry.redacted)


@pytest.mark.parametrize(
    "content",
    [
        "TY  - BOOK\nTI  - Emma\nER  - \nSECRET remark between records\n",
        "@book{a, title = {Emma}, % SECRET\n year = 1815}",
        "@book{a, title = {Emma} % SECRET\n}",
        '[{"type": "book", "title": "Emma", "author": [{"family": "A", "given": "B", "x": "SECRET"}]}]',
        '<xml><record><database path="SECRET"/><titles><title>Emma</title></titles></record></xml>',
    ],
)
def test_text_outside_fields_is_not_in_the_public_original(read_entries, content):
    [entry] = read_entries(content)
    public = entry.redacted or entry.unredacted
    assert public.record.title == "Emma" and "SECRET" not in repr(public)


@pytest.mark.parametrize("reader", SAMPLES, ids=get_module_name)
def test_stored_original_gives_the_same_record(read_entries, reader):
    [entry] = read_entries(SAMPLES[reader], source="ours")
    assert (
        reader.parse_original(entry.unredacted.original, "ours").unredacted.record == entry.unredacted.record
    )


@pytest.mark.parametrize("reader", SAMPLES, ids=get_module_name)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_windows_line_endings_and_encodings_change_nothing(read_record, reader, encoding):
    assert read_record(SAMPLES[reader].replace("\n", "\r\n").encode(encoding)) == read_record(SAMPLES[reader])


def test_ris_article_and_truncated_record(read_entries):
    entry, truncated = read_entries(
        "TY  - JOUR\nTI  - T\nJO  - Estuar Stud\nJF  - Estuary studies\nVL  - 3\nIS  - 2\nSP  - 1\nEP  - 9\n"
        "SN  - 2999-103X\nAU  - Smith and Sons,\nER  - \n\nTY  - BOOK\nTI  - Cut"
    )
    record = entry.unredacted.record
    assert (record.host, record.issn) == (Host("Estuary studies", "3", "2", "1-9"), ("2999-103X",))
    assert [(contributor.name, contributor.kind) for contributor in record.contributors] == [
        ("Smith and Sons", "body")
    ]
    assert (truncated.source_location, truncated.cause) == ("line 13", "it breaks off before its ER line")


@pytest.mark.parametrize(
    ("lines", "expected_role"),
    [
        ("TY  - BOOK\nA2  - Quayle, E.", "edt"),
        ("TY  - BOOK\nA3  - Quayle, E.", "edt"),
        ("TY  - EDBOOK\nAU  - Quayle, E.", "edt"),
        ("TY  - BOOK\nAU  - Moss, I.\nT2  - Papers\nA2  - Quayle, E.", "series editor"),
        ("TY  - THES\nA3  - Quayle, E.", "ths"),
    ],
)
def test_ris_role_depends_on_type(read_record, lines, expected_role):
    assert get_roles(read_record(f"{lines}\nTI  - T\nER  - \n"))[-1] == ("Quayle, E.", expected_role)


def test_book_has_a_series_and_an_extent_but_no_host(read_record):
    record = read_record("TY  - BOOK\nTI  - T\nT2  - Estuary papers\nVL  - 12\nSP  - 320\nER  - \n")
    assert (record.host, record.series_numbers, record.extent) == (
        None,
        (("Estuary papers", "12"),),
        "320 pages",
    )


def test_bibtex_expands_strings_and_cross_references(read_entries):
    entries = read_entries(
        r"""% a comment
        @string{acm = "ACM"}
        @InProceedings{a, title = {On {G}\"odel \& 50% of $\alpha$}, crossref = {p}, pages = {1--9},
            author = {Ludwig van Beethoven and {Barnes and Noble} and Erd\H{o}s, Jr., Paul and others}}
        @book{broken, title = {Unclosed
        @proceedings{p, title = "Proceedings", year = 1999, publisher = acm # " Press"}"""
    )
    paper, proceedings = (entry.unredacted for entry in entries if isinstance(entry, ParsedRecord))
    record = paper.record
    assert (record.id, record.title, record.type) == ("a", "On Gödel & 50% of α", ("Conference paper",))
    assert record.author == ("van Beethoven, Ludwig", "Barnes and Noble", "Erdős, Paul, Jr.")
    assert (record.host, record.year, record.publisher) == (
        Host("Proceedings", pages="1-9"),
        "1999",
        ("ACM Press",),
    )
    assert (proceedings.record.title, sum(isinstance(entry, Rejected) for entry in entries)) == (
        "Proceedings",
        1,
    )
    for stored in (paper, proceedings):
        assert bibtex.parse_original(stored.original, "").unredacted.record == stored.record


def test_comment_inside_bibtex_entry_costs_no_field(read_record):
    record = read_record(
        "@book{a,\n title = {Emma}, % first edition\n author = {Austen, Jane},\n %year = 1815\n}"
    )
    assert (record.title, record.author, record.year) == ("Emma", ("Austen, Jane",), "")


def test_medline_article(read_record):
    record = read_record(MEDLINE_ARTICLE)
    assert (record.source, record.id, record.id_origin) == ("PubMed", "1234", "system")
    assert (record.title, record.year, record.version) == (
        "Tide mills and DNA - a survey.",
        "2006",
        "2020-07-15T00:00:00",
    )
    assert record.author == ("Moss, Ida", "van Quayle, E. J., Jr", "Estuary Study Group")
    assert (record.host, record.doi) == (Host("Estuary studies", "12", "3", "943-947"), ("10.1000/mills",))
    assert record.subject == ("Rivers -- chemistry", "Rivers -- microbiology")


def test_medline_book_and_chapter(read_entries):
    book, chapter = (
        entry.unredacted.record
        for entry in read_entries(
            "PMID- 1\nBTI - Mills\nFED - Moss, Ida\nED  - Moss I\n\nPMID- 2\nTI  - Tides\nBTI - Mills\n"
        )
    )
    assert (book.title, book.type, get_roles(book)) == ("Mills", ("Book",), [("Moss, Ida", "edt")])
    assert (chapter.title, chapter.type, chapter.host) == ("Tides", ("Chapter",), Host("Mills"))


@pytest.mark.parametrize("content", [WOS_ARTICLE, WOS_TABLE], ids=["tagged", "tab-delimited"])
def test_web_of_science_article(read_record, content):
    record = read_record(content)
    assert (record.source, record.id, record.id_origin) == ("Web of Science", "WOS:000000000100004", "system")
    assert (record.title, record.subject, record.citations) == ('Tide "mills"', ("tides", "water power"), 7)
    assert record.author == ("Moss, Ida", "Quayle, Edmund J.", "Estuary Study Grp")
    assert record.host == Host("ESTUARY STUDIES", "12", "3", "e17")


@pytest.mark.parametrize("content", [WOS_ARTICLE, WOS_TABLE, ENDNOTE_CHAPTER, MEDLINE_ARTICLE])
def test_concatenated_files_give_all_their_records(read_entries, content):
    assert [type(entry) for entry in read_entries(content * 3)] == [ParsedRecord] * 3


def test_refer_records_are_separated_by_blank_lines(read_entries):
    entries = read_entries("%A Ida Moss\n%T Tide mills\n%J Estuary studies\n\n%T Tides\n%Q Harbour Board\n")
    first, second = (entry.unredacted.record for entry in entries)
    assert (first.author, first.host, second.author) == (
        ("Ida Moss",),
        Host("Estuary studies"),
        ("Harbour Board",),
    )


def test_csl_json_names_and_dates(read_record):
    authors = [
        {"family": "Gogh", "given": "Vincent", "non-dropping-particle": "van"},
        {"family": "King", "given": "Martin", "suffix": "Jr."},
        {"literal": "University of Kent, Canterbury"},
    ]
    record = read_record(
        json.dumps({"type": "book", "title": "T", "author": authors, "issued": {"raw": "1999-03-01"}})
    )
    assert [
        (contributor.family, contributor.given, contributor.kind) for contributor in record.contributors
    ] == [
        ("van Gogh", "Vincent", "person"),
        ("King", "Martin", "person"),
        ("", "", "body"),
    ]
    assert record.years == (1999, 1999)


@pytest.mark.parametrize(
    "content",
    [
        "RT Journal Article\nA1 Moss, Ida\nT1 Tide mills\nYR 2006\n",
        "FN Clarivate Analytics Web of Science\nVR 1.0\nEF\n",
        "<PubmedArticleSet><PubmedArticle><ArticleTitle>T</ArticleTitle></PubmedArticle></PubmedArticleSet>",
        "<xml><records></records></xml>",
        "@comment{jabref-meta: databaseType:bibtex;}\n",
    ],
)
def test_file_without_readable_records_is_refused_by_name(read_entries, content):
    with pytest.raises(InputError, match=r"savedrecs\.dat"):
        read_entries(content, name="savedrecs.dat")


def test_latex_font_commands_and_links_keep_their_text(read_record):
    record = read_record(
        r"@book{a, title = {\mbox{Tide} \texttt{mills} \textsf{of} \href{https://a.example}{Kent}}}"
    )
    assert record.title == "Tide mills of Kent"


def test_web_of_science_table_saved_again_by_a_spreadsheet(read_entries):
    entry, shifted = read_entries(
        'My search\n\nTI,AU,PT,Donor\n"Mills, tides","Moss, I",J,SECRET\nTides,Moss, I,J,SECRET\n'
    )
    record = entry.redacted.record
    assert (record.title, record.author) == ("Mills, tides", ("Moss, I",))
    assert "SECRET" not in repr(entry.redacted) and isinstance(shifted, Rejected)


def test_word_processor_dashes_cost_no_medline_field(read_record):
    assert read_record(MEDLINE_ARTICLE.replace("AU  -", "AU  –")) == read_record(MEDLINE_ARTICLE)


def test_scopus_article_number_stands_in_for_pages(read_record):
    assert read_record("TY  - JOUR\nTI  - T\nT2  - J\nC7  - 093903\nER  - \n").host == Host(
        "J", pages="093903"
    )


def test_scopus_bibtex_fields_are_public(read_record):
    record = read_record(
        "@article{a, title={T}, abbrev_source_title={J}, art_number={17}, author_keywords={A; B}}"
    )
    assert (record.host, record.subject) == (Host("J", pages="17"), ("A", "B"))
