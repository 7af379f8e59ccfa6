"""The MEDLINE display format (.nbib) of PubMed and ERIC. See nlm.nih.gov/bsd/mms/medlineelements.html."""

import re
from collections.abc import Iterator
from functools import partial

from pressmark.formats.bibliography.builder import ReferenceBuilder, invert_mapping, split_tags
from pressmark.formats.io.batches import Batch, batch_records, split_tagged_records
from pressmark.formats.io.input_file import InputFile
from pressmark.formats.io.options import ReadOptions
from pressmark.formats.mapping.column_mapping import IGNORE, STAFF
from pressmark.records.dates import parse_date
from pressmark.records.parse_results import ParseResult
from pressmark.records.roles import AUTHOR, EDITOR

FORMAT = "medline"

_FIRST_LINE = re.compile(r"^[ \t]*(?:PMID ?[-–—][ \t\xa0]*[0-9]|OWN ?- +ERIC)", re.MULTILINE)
# A tag is padded to four characters. A continuation line is indented by six.
_TAG = re.compile(r"^(?: {0,4}|\t)([A-Z]{2,4})[ \t\xa0]{0,3}[-–—](?:[ \t\xa0]|$)", re.MULTILINE)
# The allowlist. The ignored tags are public too, and stay in the original. Any other is for staff.
_FIELDS = invert_mapping({
    "title": "TI", "other_title": "TT", "abstract": "AB OAB", "subject": "OT PS", "container": "JT BTI",
    "container_short": "TA", "series": "CTI", "volume": "VI", "issue": "IP", "pages": "PG", "publisher": "PB",
    "edition": "EN", "language": "LA", "standard_number": "IS ISSN ISBN", "number": "PMC",
    "notes": "EIN EFR RIN ROF ECI ECF UIN UOF CRI CRF",
    IGNORE: "OWN STAT DA DCOM LR DEP CI AD AUID IR FIR IRAD GR PL JID RN NM SB SI GS GN RF OTO OABL OCI MID "
    "PUBM EDAT MHDA CRDT CTDT DRDT CDAT PHST PST PMCR SO COIS CIN CON RPI RPF SPIN ORI DDIN DRIN "
    "FPS SFM VTI PT",
})  # fmt: skip
_NAME_TAGS = {"FAU": AUTHOR, "AU": AUTHOR, "FED": EDITOR, "ED": EDITOR}
_TRAILING_INITIALS = re.compile(r"([^,]+?) ([A-Z]{1,4})(?: ([JS]r|[1-9](?:st|nd|rd|th)))?")
_YEAR = re.compile(r"\b[12][0-9]{3}\b")


def recognise_file(file: InputFile) -> bool:
    return bool(_FIRST_LINE.search(file.head_text, 0, 500)) and len(_TAG.findall(file.head_text, 0, 2000)) > 1


def invert_initialled_name(name: str) -> str:
    """Return "van Raaij, M. J." for "van Raaij MJ". Any other `name` is returned unchanged."""
    match = _TRAILING_INITIALS.fullmatch(name)
    if not match:
        return name
    return ", ".join(filter(None, (match[1], " ".join(f"{letter}." for letter in match[2]), match[3])))


def _get_type(tags: set[str], publication_types: str, is_eric_document: bool) -> str:
    if "BTI" in tags:
        return "Chapter" if "TI" in tags else "Book"
    if "Dissertation" in publication_types:
        return "Thesis"
    return ("Book" if "Book" in publication_types else "Report") if is_eric_document else "Article"


def _add_headings(builder: ReferenceBuilder, mesh_heading: str) -> None:
    """Add "Soil -- analysis" and "Soil -- chemistry" for "*Soil/analysis/chemistry"."""
    descriptor, *qualifiers = mesh_heading.replace("*", "").split("/")
    for heading in [f"{descriptor} -- {qualifier}" for qualifier in qualifiers] or [descriptor]:
        builder.add_field("subject", heading)


def _parse_record(source: str, location: str, text: str) -> ParseResult:
    fields = [(tag, " ".join(value.split())) for tag, value in split_tags(_TAG, text)]
    tags = {tag for tag, _ in fields}
    eric_number = next((v for tag, v in fields if tag == "OID" and re.fullmatch("E[JD][0-9]+", v)), "")
    publication_types = " ".join(value for tag, value in fields if tag == "PT")
    type_name = _get_type(tags, publication_types, eric_number.startswith("ED"))
    builder = ReferenceBuilder(FORMAT)
    builder.add_field("type", type_name)
    previous_tag = ""
    for tag, value in fields:
        if tag in _NAME_TAGS:
            # The short form of a name follows its full form, where the record has one.
            if previous_tag != f"F{tag}":
                builder.add_contributor(invert_initialled_name(value), _NAME_TAGS[tag], "person")
        elif tag == "CN":
            builder.add_contributor(value, AUTHOR, "body")
        elif tag == "PMID":
            pubmed_id = value.partition(" ")[0]
            builder.add_system_key("PubMed", pubmed_id)
            builder.add_field("number", f"(PMID){pubmed_id}")
        elif tag == "OID":
            if value == eric_number and "PMID" not in tags:
                builder.add_system_key("ERIC", value)
        elif tag == "MH":
            _add_headings(builder, value)
        elif tag == "DP":
            builder.add_field("year", match[0] if (match := _YEAR.search(value)) else value)
        elif tag in ("AID", "LID"):
            if value.endswith("[doi]") or value.startswith("http"):
                builder.add_field("doi" if value.endswith("[doi]") else "url", value.removesuffix("[doi]"))
        elif tag == "LR" and (day := parse_date(value)):
            builder.add_field("version", f"{day}T00:00:00")
        elif tag == "PL" and "BTI" in tags:
            builder.add_field("place", value)
        elif tag in ("BTI", "JT") and type_name not in ("Article", "Chapter"):
            builder.add_field("title" if tag == "BTI" else "publisher", value)
        else:
            builder.add_field(_FIELDS.get(tag, STAFF), value, tag)
        previous_tag = tag
    return builder.build_entry(location, source, text.strip())


def parse_original(original: bytes, source: str) -> ParseResult:
    """Return the entry for the stored `original` of a MEDLINE record. Raise InputError if it gives none."""
    return _parse_record(source, "original", original.decode())


def split_batches(file: InputFile, options: ReadOptions) -> Iterator[Batch]:
    records = split_tagged_records(file.text, _FIRST_LINE.match)
    return batch_records(partial(_parse_record, options.source or ""), records, len)
