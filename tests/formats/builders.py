"""Builds files for the tests. MARC is written by pymarc, so that our reader never checks our own writer."""

import io
import pickle
import zipfile

import pymarc

from pressmark.formats.io.options import ReadOptions
from pressmark.formats.reader import read_batches
from pressmark.records.parse_results import ParsedRecord

BOOK_LEADER = "00000nam a2200000 a 4500"


def make_field_008(dates="s1999    ", language="eng", material=" " * 17):
    return f"008 990101{dates}xx {material}{language} d"


def make_pymarc_record(*lines, leader=BOOK_LEADER):
    """Each line is "001 text" or "245 10 $aTitle$bsubtitle", with # for a blank indicator."""
    record = pymarc.Record(leader=leader, force_utf8=True)
    for line in lines:
        if line < "010":
            record.add_field(pymarc.Field(line[:3], data=line[4:]))
        else:
            parts = [pymarc.Subfield(part[0], part[1:]) for part in line[7:].split("$")[1:]]
            record.add_field(pymarc.Field(line[:3], pymarc.Indicators(*line[4:6].replace("#", " ")), parts))
    return record


def make_marc(*lines, leader=BOOK_LEADER):
    return make_pymarc_record(*lines, leader=leader).as_marc()


HOBBIT_FIELDS = (
    "001 h1",
    "003 DLC",
    make_field_008("s1937    "),
    "020 ## $a0-261-10221-4 (pbk.)",
    "041 1# $aengwel$hger",
    "050 00 $aPR6039.O32$bH6",
    "086 0# $aY 4.2:H 65",
    "100 1# $aTolkien, J. R. R.$q(John Ronald Reuel),$d1892-1973,$eauthor.",
    "245 14 $aThe hobbit$h[text] :$bthere and back again /$cby J.R.R. Tolkien.",
    "264 #1 $aLondon :$bAllen & Unwin,$c1937.",
    "264 #3 $aWoking :$bUnwin Brothers",
    "490 1# $aMiddle-earth ;$vv. 1",
    "500 ## $aMaps on endpapers.",
    "520 ## $aA burglar goes east.",
    "650 #0 $aDragons$zMiddle Earth$vFiction.$0http://example.org/1",
    "700 1# $aAnderson, Douglas A.$tAnnotations.$d2002",
    "776 08 $tHobbit (Online)$w(OCoLC)12",
    "856 42 $3Cover image$uhttp://example.org/c.jpg",
    "880 10 $6245-01$aХоббит",
)


def make_book(number, title="Title", *lines, leader=BOOK_LEADER):
    return make_marc(f"001 {number}", f"245 00 $a{title}", *lines, leader=leader)


def make_book_with_title_bytes(title, flag):
    original = make_book(1, "#" * len(title)).replace(b"#" * len(title), title)
    return original[:9] + flag + original[10:]


def parse_files(*paths, **options):
    """Each batch is pickled, as it is on its way to a worker."""
    batches = read_batches(paths, ReadOptions(**options))
    return [entry for batch in batches for entry in pickle.loads(pickle.dumps(batch)).entries()]


def get_records(entries):
    return [entry.unredacted.record for entry in entries if isinstance(entry, ParsedRecord)]


def get_titles(entries):
    return [record.title for record in get_records(entries)]


def get_result_types(entries):
    return [type(entry).__name__ for entry in entries]


def make_zip(members):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


def make_pdf(pages, title=""):
    kids = " ".join(f"{5 + 2 * index} 0 R" for index in range(len(pages)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Count {len(pages)} /Kids [{kids}] >>",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
        f"<< /Title ({title}) >>",
    ]
    for index, text in enumerate(pages):
        content = (
            "BT /F 12 Tf 14 TL 72 720 Td " + " ".join(f"({line}) '" for line in text.split("\n")) + " ET"
        )
        resources = "/MediaBox [0 0 612 792] /Resources << /Font << /F 3 0 R >> >>"
        objects.append(f"<< /Type /Page /Parent 2 0 R {resources} /Contents {6 + 2 * index} 0 R >>")
        objects.append(f"<< /Length {len(content)} >>\nstream\n{content}\nendstream")
    body, table = "%PDF-1.4\n", ""
    for number, text in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{text}\nendobj\n"
    size = len(objects) + 1
    trailer = f"trailer\n<< /Size {size} /Root 1 0 R /Info 4 0 R >>\nstartxref\n{len(body)}\n%%EOF\n"
    return f"{body}xref\n0 {size}\n0000000000 65535 f \n{table}{trailer}".encode()
