"""The expected citations are those of citeproc-js, CSL's reference implementation, for the same styles."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from msgspec.structs import replace

import pressmark
from pressmark import InputError, Record
from pressmark.formats import format_citations, list_citation_styles
from pressmark.records.names import Contributor
from pressmark.records.parse_results import StoredRecord
from pressmark.records.record import Host

BOOK = Record(
    "1",
    "Emma : a novel",
    author=("Austen, Jane, 1775-1817",),
    publisher=("Murray",),
    year="1815",
    years=(1815, 1815),
)
ARTICLE = Record(
    "2",
    "Molecular structure",
    author=("Watson, James D.", "Crick, Francis"),
    host=Host("Nature", "171", "4356", "737-738"),
    years=(1953, 1953),
    type=("Article",),
    doi=("10.1038/171737a0",),
)
EDITED_BOOK = Record(
    "3",
    "Harbour lights",
    author=("Quayle, Edmund", "Moss, Ida", "Donor, Dora"),
    credits=(
        Contributor("Quayle, Edmund", ("edt",)),
        Contributor("Moss, Ida", ("trl",)),
        Contributor("Donor, Dora", ("fmo",)),
    ),
    publisher=("Quay",),
    years=(2001, 2001),
)
DOI_URL = "https://doi.org/10.1038/171737a0"
STYLE = """<style xmlns="http://purl.org/net/xbiblio/csl" version="1.0" class="note">
<citation><layout>{}</layout></citation></style>"""


@pytest.mark.parametrize(
    ("record", "style", "expected"),
    [
        (BOOK, "APA", "Austen, J. (1815). Emma: a novel. Murray."),
        (BOOK, "mla", "Austen, Jane. Emma: A Novel. Murray, 1815."),
        (BOOK, "Chicago", "Austen, Jane. Emma: A Novel. Murray, 1815."),
        (
            replace(BOOK, edition="Second edition."),
            "APA",
            "Austen, J. (1815). Emma: a novel (2nd ed.). Murray.",
        ),
        (replace(BOOK, edition="1st ed."), "APA", "Austen, J. (1815). Emma: a novel. Murray."),
        (replace(BOOK, author=("Austen, JM",)), "APA", "Austen, J. M. (1815). Emma: a novel. Murray."),
        (Record("4", "Who?"), "APA", "Who? (n.d.)."),
        (Record("4", "Who?", author=("United States. Army",)), "APA", "United States. Army. (n.d.). Who?"),
        (EDITED_BOOK, "APA", "Quayle, E. (Ed.). (2001). Harbour lights (I. Moss, Trans.). Quay."),
        (EDITED_BOOK, "MLA", "Quayle, Edmund, editor. Harbour Lights. Translated by Ida Moss, Quay, 2001."),
        (EDITED_BOOK, "Chicago", "Quayle, Edmund, ed. Harbour Lights. Translated by Ida Moss. Quay, 2001."),
        (
            ARTICLE,
            "APA",
            f"Watson, J. D., & Crick, F. (1953). Molecular structure. Nature, 171(4356), 737–738. {DOI_URL}",
        ),
        (
            ARTICLE,
            "MLA",
            "Watson, James D., and Francis Crick. “Molecular Structure.” Nature, vol. 171, no. 4356, 1953, "
            f"pp. 737–38, {DOI_URL}.",
        ),
        (
            ARTICLE,
            "Chicago",
            "Watson, James D., and Francis Crick. “Molecular Structure.” Nature 171, no. 4356 (1953): "
            f"737–38. {DOI_URL}.",
        ),
        (
            ARTICLE,
            "Harvard",
            "Watson, J.D. and Crick, F. (1953) “Molecular structure,” Nature, 171(4356), pp. 737–738. "
            f"Available at: {DOI_URL}.",
        ),
        (
            ARTICLE,
            "Vancouver",
            "1. Watson JD, Crick F. Molecular structure. Nature. 1953;171(4356):737–8. doi:10.1038/171737a0",
        ),
        (
            ARTICLE,
            "IEEE",
            "[1] J. D. Watson and F. Crick, “Molecular structure,” Nature, vol. 171, no. 4356, pp. 737–738, "
            "1953, doi: 10.1038/171737a0.",
        ),
    ],
)
def test_citation(record, style, expected):
    assert pressmark.citation(record, style) == expected


def test_record_stored_without_a_host_is_cited_like_one_with():
    stored = replace(ARTICLE, host=None, series=("Nature",), extent="vol. 171, no. 4356, pp. 737-738")
    assert pressmark.citation(stored) == pressmark.citation(ARTICLE)


def test_year_without_a_parsed_range_is_cited():
    assert "(1815)" in pressmark.citation(replace(BOOK, years=None))


def test_html_has_italics_and_escapes_the_record():
    record = replace(BOOK, title="<script> & \U0010ff00co.", author=("<b>, Jane",), publisher=("A & B",))
    assert pressmark.citation(record, markup="html") == (
        "&lt;b&gt;, J. (1815). <i>&lt;script&gt; &amp; co.</i> A &amp; B."
    )


def test_dependent_style_is_its_parent():
    assert {"nature", "nature-physics"} < set(list_citation_styles())
    assert pressmark.citation(ARTICLE, "Nature Physics") == pressmark.citation(ARTICLE, "nature")


def test_ordinals_are_in_the_language_of_the_style():
    assert " 2. Aufl." in pressmark.citation(replace(BOOK, edition="2nd ed."), "deutsche-sprache")


def test_style_file_without_a_bibliography_gives_its_note(tmp_path):
    path = tmp_path / "ours.csl"
    path.write_text(STYLE.format('<text variable="title" text-case="uppercase"/>'), encoding="utf-8")
    assert pressmark.citation(BOOK, path) == pressmark.citation(BOOK, str(path)) == "EMMA: A NOVEL"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("not XML", "cannot be read"),
        ("<html/>", "not a CSL style"),
        ('<!DOCTYPE s [<!ENTITY a "b">]>' + STYLE, "DOCTYPE"),
        (STYLE.format('<text macro="absent"/>'), "cannot render record '1'"),
    ],
)
def test_unusable_style_file_is_refused(tmp_path, content, message):
    (tmp_path / "ours.csl").write_text(content, encoding="utf-8")
    with pytest.raises(InputError, match=message):
        pressmark.citation(BOOK, tmp_path / "ours.csl")


@pytest.mark.parametrize("style", ["no-such-style", "../apa", ""])
def test_unknown_style_is_refused(style):
    with pytest.raises(InputError, match="no citation style"):
        pressmark.citation(BOOK, style)


def test_numeric_style_counts_through_a_list():
    assert [text[:3] for text in format_citations([BOOK, ARTICLE], "IEEE")] == ["[1]", "[2]"]


def test_export_takes_any_style_and_writes_html_by_suffix(tmp_path):
    pressmark.export([StoredRecord(BOOK)], tmp_path / "a.html")
    pressmark.export([StoredRecord(BOOK)], tmp_path / "a.txt", "nature")
    html = (tmp_path / "a.html").read_text(encoding="utf-8")
    assert html.endswith("<p>Austen, J. (1815). <i>Emma: a novel</i>. Murray.</p>\n")
    assert (tmp_path / "a.txt").read_text(encoding="utf-8") == pressmark.citation(BOOK, "nature") + "\n"


def test_threads_share_a_style():
    records = [BOOK, ARTICLE, EDITED_BOOK] * 8
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(pressmark.citation, records)) == list(map(pressmark.citation, records))


def test_listing_formats_does_not_load_the_processor():
    code = "import sys, pressmark; pressmark.export_formats(); sys.exit('citeproc' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
