import gzip

import pymarc
import pytest

from pressmark.formats.thesaurus.authority import parse_authority_record
from pressmark.records.parse_results import Concept, Rejected, Skipped


def parse_concept(*lines, status="n"):
    fields = [(line[:3], [(part[0], part[1:]) for part in line.split("$")[1:]] or line[4:]) for line in lines]
    return parse_authority_record("here", f"00000{status}z  a2200000n  4500", fields)


def test_a_subject_with_its_references():
    assert parse_concept(
        "001 sh 1 ",
        "003 DLC",
        "150 $aDogs$xTraining$0http://example.org/1",
        "450 $wnne$aDog training",
        "450 $aDog  training",
        "550 $wg$aAnimal training",
        "550 $wh$aGuide dogs$xTraining",
        "550 $aDog trainers",
    ) == Concept(
        "here",
        "DLC",
        "sh 1",
        "Dogs -- Training",
        "subject",
        see_from=("Dog training",),
        narrower=("Guide dogs -- Training",),
        broader=("Animal training",),
    )


def test_a_name_keeps_its_dates_and_its_form_in_another_script():
    concept = parse_concept(
        "010 $an 79 ",
        "100 $6880-01$aTolstoy, Leo,$d1828-1910,$eauthor",
        "400 $iReal name:$aTolstoi\u0306, Lev",
        "880 $6100-01/(N$aТолстой, Лев",
        "880 $6670-02$aВойна и мир",
    )
    assert (concept.id, concept.heading) == ("n 79", "Tolstoy, Leo, 1828-1910")
    assert concept.see_from == ("Tolstoĭ, Lev", "Толстой, Лев")


@pytest.mark.parametrize(
    ("line", "field"),
    [
        ("110 $aUnesco", "author"),
        ("130 $aBeowulf", "title"),
        ("151 $aDenali", "subject"),
        ("100 $aHomer$xInfluence", "subject"),
        ("100 $aHomer.$tIliad", ""),
    ],
)
def test_the_field_follows_the_kind_of_heading(line, field):
    assert parse_concept(line).field == field


@pytest.mark.parametrize("status", "dsx")
def test_a_deletion_needs_only_a_number(status):
    assert parse_concept("001 a1", status=status).deleted


def test_records_without_an_authorised_heading():
    assert isinstance(parse_concept("001 a1", "450 $aHounds"), Rejected)
    assert isinstance(parse_concept("008 860211i| bnannbabn", "150 $aCatalogue"), Skipped)


@pytest.mark.parametrize("code", "abcd")
def test_references_marked_not_displayed_are_left_out(code):
    concept = parse_concept(
        "150 $aDogs",
        "450 $wnnen$aHounds",
        f"450 $6880-01$wnne{code}$aSECRET",
        "490 $aSECRET",
        f"550 $wgnn{code}$aSECRET",
        "880 $6450-01$aSECRET",
    )
    assert (concept.see_from, concept.broader) == (("Hounds",), ())


def test_library_of_congress_subjects(shared_data):
    with gzip.open(shared_data / "vocab/marc/lcsh-5000.mrc.gz") as file:
        concepts = [
            parse_authority_record(
                "",
                str(record.leader),
                [(field.tag, field.data or field.subfields) for field in record.fields],
            )
            for record in pymarc.MARCReader(file)
        ]
    # The numbers of records with any 4XX, and with any 5XX $w g, as pymarc counts them.
    assert sum(bool(concept.see_from) for concept in concepts) == 535
    assert sum(len(concept.broader) for concept in concepts) == 920
