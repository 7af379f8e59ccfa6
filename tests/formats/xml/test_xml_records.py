import pytest

from pressmark import InputError
from pressmark.formats.io import limits
from pressmark.formats.xml.reader import parse_original
from pressmark.records.parse_results import Deletion, ResponsePage
from pressmark.records.record import Host
from tests.formats.builders import get_result_types, get_titles


def build_marcxml(title, prefix=""):
    field = f'<{prefix}datafield tag="245" ind1="0" ind2="0"><{prefix}subfield code="a">{title}'
    return f"<{prefix}record>{field}</{prefix}subfield></{prefix}datafield></{prefix}record>\n"


def test_dublin_core_in_an_oai_reply(read_entries):
    deletion, entry, _ = read_entries(
        """<OAI-PMH xmlns:dc="http://purl.org/dc/elements/1.1/"><ListRecords>
        <record><header status="deleted"><identifier>oai:x:1</identifier></header></record>
        <record><header><identifier>oai:x:2</identifier></header><metadata><oai_dc:dc>
          <dc:title>Soils</dc:title><dc:creator>Doe, J.</dc:creator><dc:subject>Soil--Kent</dc:subject>
          <dc:date>2021-03-01T10:00:00Z</dc:date><dc:date>1998</dc:date><dc:language>en_GB</dc:language>
          <dc:identifier>https://doi.org/10.1234/x</dc:identifier>
          <dc:rights>info:eu-repo/semantics/embargoedAccess</dc:rights>
        </oai_dc:dc></metadata></record></ListRecords></OAI-PMH>"""
    )
    record = entry.unredacted.record
    assert deletion == Deletion("line 2", "local", "oai:x:1", "oai:x:1")
    assert (record.id, record.title, record.author, record.year) == ("oai:x:2", "Soils", ("Doe, J.",), "1998")
    assert (record.subject, record.language, record.doi) == (("Soil -- Kent",), ("eng",), ("10.1234/x",))
    assert record.fulltext_access == "staff"


def test_mods(read_entries):
    [entry] = read_entries(
        """<mods xmlns="http://www.loc.gov/mods/v3">
        <titleInfo type="alternative"><title>Whale</title></titleInfo>
        <titleInfo><nonSort>The </nonSort><title>sea</title><subTitle>a life</subTitle></titleInfo>
        <name><namePart type="given">Ann</namePart><namePart type="family">Lee</namePart></name>
        <originInfo><dateIssued point="start">1901</dateIssued>
          <dateIssued point="end">1903</dateIssued></originInfo>
        <subject><topic>Whaling</topic><geographic>Peru</geographic></subject>
        <relatedItem type="series"><titleInfo><title>Voyages</title></titleInfo></relatedItem>
        <note type="acquisition">Bought dear</note></mods>"""
    )
    record = entry.unredacted.record
    assert (record.title, record.other_title, record.series) == ("The sea : a life", ("Whale",), ("Voyages",))
    assert (record.author, record.years, record.subject) == (
        ("Lee, Ann",),
        (1901, 1903),
        ("Whaling -- Peru",),
    )
    assert "Bought" not in repr(entry.redacted)


def test_sru_replies_pack_records_as_xml_or_as_text(read_entries):
    packed = build_marcxml("B").replace("<", "&lt;")
    records = "".join(
        f"<s:record><s:recordData>{data}</s:recordData></s:record>"
        for data in (build_marcxml("A", "m:"), packed)
    )
    assert get_titles(read_entries(f"<s:searchRetrieveResponse>{records}</s:searchRetrieveResponse>")) == [
        "A",
        "B",
    ]


def test_faulty_xml_costs_one_record(read_entries):
    records = [
        build_marcxml("A\x0b"),
        build_marcxml("R & D"),
        f"<!-- {build_marcxml('no')} -->",
        build_marcxml("B")[:-10],
        build_marcxml("C"),
    ]
    entries = read_entries("<collection>\n" + "".join(records) + build_marcxml("D")[:-40])
    assert get_result_types(entries) == [
        "ParsedRecord",
        "Rejected",
        "Rejected",
        "ParsedRecord",
        "Rejected",
        "PartialExport",
    ]
    assert (get_titles(entries), entries[1].source_location) == (["A", "C"], "line 3")
    assert get_result_types(read_entries("<collection>" + build_marcxml("A"))) == [
        "ParsedRecord",
        "PartialExport",
        "Notice",
    ]


def test_a_declared_encoding_counts_only_where_the_bytes_are_not_utf8(read_entries):
    text = '<?xml version="1.0" encoding="ISO-8859-2"?>' + build_marcxml("Łódź")
    assert (
        get_titles(read_entries(text.encode("iso-8859-2")))
        == get_titles(read_entries(text.encode()))
        == ["Łódź"]
    )


def test_entities_are_never_resolved(read_entries, tmp_path):
    (tmp_path / "secret").write_text("SECRET", encoding="utf-8")
    declarations = f'<!ENTITY x SYSTEM "{(tmp_path / "secret").as_uri()}"><!ENTITY y "SECRET">'
    records = "".join(map(build_marcxml, ("&x;", "&y;", "&#233;&amp;")))
    entries = read_entries(f"<!DOCTYPE c [{declarations}]><c>{records}</c>")
    assert get_titles(entries) == ["é&"] and "SECRET" not in repr(entries)
    assert all("never resolved" in entry.cause for entry in entries[:2])


def test_deep_nesting_names_the_limit(read_entries):
    [entry] = read_entries(build_marcxml("<a>" * 300 + "</a>" * 300))
    assert "limit of 256" in entry.cause


def test_other_xml_is_refused(read_entries):
    with pytest.raises(InputError, match="holds no MARC, MODS or Dublin Core"):
        read_entries("<html><body>Log in</body></html>")


def build_oai_response(records, request='metadataPrefix="oai_dc"', token=""):
    body = f"<ListRecords>{records}{token}</ListRecords>"
    return f'<OAI-PMH><request verb="ListRecords" {request}>u</request>{body}</OAI-PMH>'


def build_oai_record(metadata, about=""):
    header = "<header><identifier>oai:x:1</identifier><datestamp>2026-05-04</datestamp></header>"
    return f"<record>{header}<metadata>{metadata}</metadata>{about}</record>"


def build_mods(content):
    return f"<mods><titleInfo><title>T</title></titleInfo>{content}</mods>"


def build_dc(content):
    return f"<oai_dc:dc><dc:title>T</dc:title>{content}</oai_dc:dc>"


@pytest.mark.parametrize(
    "metadata", [build_marcxml("T"), build_mods(""), build_dc("")], ids=["marc", "mods", "dc"]
)
def test_a_harvested_record_has_its_identifier_and_datestamp_and_no_about_block(read_record, metadata):
    about = "<about><dc><title>Terms of use</title></dc></about>"
    record = read_record(build_oai_response(build_oai_record(metadata, about)))
    assert (record.title, record.alternate_ids, record.version) == ("T", ("oai:x:1",), "2026-05-04T00:00:00")


@pytest.mark.parametrize(
    ("arguments", "token", "expected_tokens", "is_partial"),
    [
        ("", "", ("", ""), False),
        ("", '<resumptionToken cursor="0">a&amp;b</resumptionToken>', ("", "a&b"), False),
        ('resumptionToken="a&amp;b"', "<resumptionToken/>", ("a&b", ""), False),
        ('from="2026-01-01"', "", ("", ""), True),
        ('set="theses"', "", ("", ""), True),
    ],
)
def test_an_oai_response_says_which_page_it_is(read_entries, arguments, token, expected_tokens, is_partial):
    _, page, *others = read_entries(build_oai_response(build_oai_record(build_dc("")), arguments, token))
    assert (page, get_result_types(others)) == (
        ResponsePage("response", *expected_tokens),
        ["PartialExport"] * is_partial,
    )


@pytest.mark.parametrize(
    ("total", "position", "tokens"), [(1, 1, ("", "")), (3, 1, ("", "2")), (3, 3, ("3", ""))]
)
def test_an_sru_response_says_which_page_it_is(read_entries, total, position, tokens):
    data = f"<recordData>{build_marcxml('A')}</recordData>"
    record = f"<record>{data}<recordPosition>{position}</recordPosition></record>"
    response = f"<numberOfRecords>{total}</numberOfRecords><records>{record}</records>"
    entries = read_entries(f"<searchRetrieveResponse>{response}</searchRetrieveResponse>")
    assert entries[1:] == [ResponsePage("response", *tokens)]


def test_an_error_response_is_refused_but_an_empty_one_is_not(read_entries):
    with pytest.raises(InputError, match="badResumptionToken"):
        read_entries('<OAI-PMH><request/><error code="badResumptionToken"/></OAI-PMH>')
    assert get_result_types(read_entries('<OAI-PMH><request/><error code="noRecordsMatch"/></OAI-PMH>')) == [
        "ResponsePage"
    ]


@pytest.mark.parametrize(
    "xml",
    [
        build_mods("<extension><dc><title>SECRET</title></dc></extension>"),
        build_mods('<note type="valuation">SECRET</note>'),
        build_mods('<note displayLabel="Staff note">SECRET</note>'),
        build_mods('<abstract shareable="no">SECRET</abstract>'),
        build_mods("<abstract>About <price>SECRET</price> soils</abstract>"),
        build_mods(
            "<location><holdingSimple><copyInformation><note>SECRET</note>"
            "</copyInformation></holdingSimple></location>"
        ),
        build_mods('<relatedItem type="host"><note type="acquisition">SECRET</note></relatedItem>'),
        build_mods("<!-- SECRET -->"),
        build_mods('<genre cost="SECRET">map</genre>'),
        build_mods('<donor name="SECRET"/>'),
        build_mods("<originInfo>SECRET<publisher>Quay</publisher></originInfo>"),
        build_dc("<dcterms:provenance>SECRET</dcterms:provenance>"),
        build_dc("<local:description>SECRET</local:description>"),
        build_dc('<dc:description type="internal">SECRET</dc:description>'),
        build_dc(
            "<dc:description>Submitted by SECRET (a@example.org) on 2020-01-02T10:00:00Z</dc:description>"
        ),
        build_dc("<dc:creator>Moss<email>SECRET</email></dc:creator>"),
        build_dc("<?note SECRET?>"),
    ],
)
def test_whatever_is_not_known_to_be_public_is_for_staff(read_entries, xml):
    [entry] = read_entries(xml)
    assert "SECRET" in repr(entry.unredacted.record.staff_notes) and "SECRET" not in repr(entry.redacted)
    assert entry.redacted.record.title == "T"
    assert parse_original(entry.unredacted.original, "local").redacted == entry.redacted


def test_a_wholly_public_record_keeps_its_original(read_entries):
    xml = build_mods(
        '<note type="thesis">PhD</note><recordInfo><recordOrigin>MARC</recordOrigin></recordInfo>'
    )
    [entry] = read_entries(xml)
    assert (entry.redacted, entry.unredacted.original) == (None, xml.encode())


@pytest.mark.parametrize(
    ("xml", "expected"),
    [
        (build_dc("<dc:rights>CC BY</dc:rights>"), ("public", "")),
        (build_dc("<dc:accessRights>info:eu-repo/semantics/openAccess</dc:accessRights>"), ("public", "")),
        (build_dc("<dc:accessRights>Members of the college</dc:accessRights>"), ("staff", "")),
        (
            build_dc(
                "<dc:rights>embargoedAccess</dc:rights><dc:date>info:eu-repo/date/embargoEnd/2999-01-02</dc:date>"
            ),
            ("staff", "2999-01-02"),
        ),
        (
            build_dc(
                "<dc:rights>embargoedAccess</dc:rights><dc:date>info:eu-repo/date/embargoEnd/2001-01-02</dc:date>"
            ),
            ("public", ""),
        ),
        (
            build_dc(
                "<dc:rights>restrictedAccess</dc:rights><dc:date>info:eu-repo/date/embargoEnd/2001-01-02</dc:date>"
            ),
            ("staff", ""),
        ),
        (
            build_mods('<accessCondition type="restriction on access">By permission</accessCondition>'),
            ("staff", ""),
        ),
        (
            build_mods('<accessCondition type="restriction on access">No restrictions.</accessCondition>'),
            ("public", ""),
        ),
        (
            build_mods("<accessCondition>Embargoed until 2999-01-02</accessCondition>"),
            ("staff", "2999-01-02"),
        ),
    ],
)
def test_rights_restrict_the_full_text(read_record, xml, expected):
    record = read_record(xml)
    assert (record.fulltext_access, record.embargo_end) == expected


def test_mods_roles_series_number_host_and_format(read_record):
    record = read_record(
        build_mods(
            """<name><namePart>Moss, Ida</namePart></name>
            <name><namePart>Quayle, Edmund</namePart><role><roleTerm type="code">trl</roleTerm></role></name>
            <physicalDescription><form>large print</form></physicalDescription>
            <relatedItem type="series"><titleInfo><title>Voyages</title>
              <partNumber>12</partNumber></titleInfo></relatedItem>
            <relatedItem type="host"><titleInfo><title>Soils</title></titleInfo>
              <identifier type="issn">0028-0836</identifier>
              <part><detail type="volume"><number>3</number></detail>
                <extent unit="pages"><start>45</start><end>67</end></extent></part></relatedItem>"""
        )
    )
    assert [(person.name, person.roles) for person in record.contributors] == [
        ("Moss, Ida", ()),
        ("Quayle, Edmund", ("trl",)),
    ]
    assert (record.series_numbers, record.host) == (
        (("Voyages", "12"),),
        Host("Soils", "3", "", "45-67", "0028-0836"),
    )
    assert "Large print" in record.type


def test_a_dublin_core_contributor_is_not_an_author(read_record):
    record = read_record(build_dc("<dc:contributor>Quayle</dc:contributor><dc:creator>Moss</dc:creator>"))
    assert [(person.name, person.is_author) for person in record.contributors] == [
        ("Moss", True),
        ("Quayle", False),
    ]


def test_the_limits_hold_around_records_and_to_the_byte(read_entries, monkeypatch):
    with pytest.raises(InputError, match="limit of 256"):
        read_entries("<a>" * 300 + build_marcxml("A") + "</a>" * 300)
    monkeypatch.setattr(limits, "RECORD_BYTES", 1000)
    with pytest.raises(InputError, match="record over the limit"):
        read_entries(f"<c>{build_marcxml('A' * 1000)}</c>")


def test_a_text_under_the_record_limit_is_read(read_record):
    assert (
        len(read_record(build_dc(f"<dc:description>{'a' * 11_000_000}</dc:description>")).abstract[0])
        == 11_000_000
    )
