import re

import pytest

from pressmark import InputError
from pressmark.records.parse_results import Deletion, ParsedRecord, Rejected, Skipped

HEADER_3 = (
    "<Header><Sender><SenderName>Quay Books</SenderName></Sender>"
    "<SentDateTime>20240102T0304Z</SentDateTime></Header>"
)
PRODUCT_3 = """<Product><RecordReference>r1</RecordReference><NotificationType>03</NotificationType>
<ProductIdentifier><ProductIDType>03</ProductIDType><IDValue>9780141439587</IDValue></ProductIdentifier>
<DescriptiveDetail><ProductForm>BC</ProductForm>
<Collection><TitleDetail><TitleType>01</TitleType><TitleElement><TitleElementLevel>02</TitleElementLevel>
<PartNumber>12</PartNumber><TitleText>Estuary papers</TitleText></TitleElement></TitleDetail></Collection>
<TitleDetail><TitleType>01</TitleType><TitleElement><TitleElementLevel>01</TitleElementLevel>
<TitlePrefix>The</TitlePrefix><TitleWithoutPrefix>tide mills</TitleWithoutPrefix>
<Subtitle>a history</Subtitle></TitleElement></TitleDetail>
<Contributor><SequenceNumber>2</SequenceNumber><ContributorRole>B06</ContributorRole>
<PersonName>Edmund Quayle</PersonName></Contributor>
<Contributor><SequenceNumber>1</SequenceNumber><ContributorRole>A01</ContributorRole>
<NamesBeforeKey>Renée</NamesBeforeKey><KeyNames>Moss</KeyNames></Contributor>
<EditionType>LTE</EditionType><EditionNumber>2</EditionNumber>
<Language><LanguageRole>02</LanguageRole><LanguageCode>fre</LanguageCode></Language>
<Language><LanguageRole>01</LanguageRole><LanguageCode>eng</LanguageCode></Language></DescriptiveDetail>
<CollateralDetail><TextContent><TextType>03</TextType><ContentAudience>02</ContentAudience>
<Text>SECRET for the trade</Text></TextContent>
<TextContent><TextType>03</TextType><ContentAudience>00</ContentAudience>
<Text><p>Mills.</p><p>Tides.</p></Text></TextContent></CollateralDetail>
<PublishingDetail><Publisher><PublishingRole>01</PublishingRole><PublisherName>Quay</PublisherName></Publisher>
<PublishingDate><PublishingDateRole>01</PublishingDateRole><Date>20060301</Date></PublishingDate>
</PublishingDetail><RelatedMaterial><RelatedProduct><ProductIdentifier><ProductIDType>15</ProductIDType>
<IDValue>9780000000019</IDValue></ProductIdentifier></RelatedProduct></RelatedMaterial>
<ProductSupply><SupplyDetail><Supplier><SupplierName>SECRET Ltd</SupplierName></Supplier>
<Price><PriceAmount>77.77</PriceAmount><CurrencyCode>GBP</CurrencyCode></Price></SupplyDetail></ProductSupply>
</Product>"""
ONIX_2_SHORT = """<?xml version="1.0"?>
<!DOCTYPE ONIXmessage SYSTEM "onix-international.dtd"><ONIXmessage>
<header><m174>Quay Books</m174><m182>202401020304</m182><m184>eng</m184></header>
<product><a001>r1</a001><a002>03</a002><b005>9780141439587</b005><b012>BC</b012>
<series><b018>Estuary papers</b018><b019>12</b019></series>
<title><b202>01</b202><b203>The tide mills</b203><b029>a history</b029></title>
<contributor><b035>A01</b035><b037>Moss, Ren&eacute;e</b037></contributor>
<contributor><b035>B06</b035><b036>Edmund Quayle</b036></contributor><b056>LTE</b056><b057>2</b057>
<othertext><d102>25</d102><d104>SECRET for sales people</d104></othertext>
<othertext><d102>01</d102><d104><![CDATA[<p>Mills.</p><p>Tides.</p>]]></d104></othertext>
<publisher><b081>Quay</b081></publisher><b003>200603</b003>
<supplydetail><j137>SECRET Ltd</j137><price><j151>77.77</j151><j152>GBP</j152></price></supplydetail>
</product></ONIXmessage>"""


def make_message(*products):
    namespace = "http://ns.editeur.org/onix/3.0/reference"
    return f'<ONIXMessage release="3.0" xmlns="{namespace}">{HEADER_3}{"".join(products)}</ONIXMessage>'


@pytest.mark.parametrize("content", [make_message(PRODUCT_3), ONIX_2_SHORT], ids=["3.0", "2.1 short"])
def test_product(read_entries, content):
    [entry] = read_entries(content)
    record = entry.redacted.record
    assert (record.source, record.id, record.id_origin) == ("Quay Books", "r1", "system")
    assert (record.title, record.year, record.version) == (
        "The tide mills : a history",
        "2006",
        "2024-01-02T03:04:00",
    )
    assert [(contributor.name, contributor.roles) for contributor in record.contributors] == [
        ("Moss, Renée", ()),
        ("Edmund Quayle", ("trl",)),
    ]
    assert (record.series_numbers, record.edition) == ((("Estuary papers", "12"),), "2nd edition")
    assert (record.type, record.language, record.isbn) == (
        ("Book", "Large print"),
        ("eng",),
        ("9780141439587",),
    )
    assert (record.abstract, record.publisher) == (("Mills. Tides.",), ("Quay",))
    assert ("Price", "77.77 GBP") in entry.unredacted.record.staff_notes
    assert not re.search(r"SECRET|77\.77", repr(entry.redacted))


@pytest.mark.parametrize(
    ("form", "expected_type"), [("AC", "Audiobook"), ("ED", "E-book"), ("VI", "DVD"), ("CB", "Map")]
)
def test_product_form(read_record, form, expected_type):
    assert expected_type in read_record(make_message(PRODUCT_3.replace(">BC<", f">{form}<"))).type


def test_notification_types(read_entries):
    def make_notice(code):
        return f"<product><a001>r1</a001><a002>{code}</a002></product>"

    update = PRODUCT_3.replace(">03</NotificationType", ">04</NotificationType")
    block_update = re.sub("(?s)<PublishingDetail>.*</PublishingDetail>", "", update)
    deletion, supply_update, test_record, full, partial = read_entries(
        make_message(*map(make_notice, ("05", "04", "89")), update, block_update)
    )
    assert deletion == Deletion("line 1", "Quay Books", "r1", version="2024-01-02T03:04:00")
    assert (type(supply_update), type(test_record)) == (Skipped, Skipped)
    assert (full.unredacted.record.partial, partial.unredacted.record.partial) == (False, True)


@pytest.mark.parametrize(("day", "expected_access"), [("29990101", "staff"), ("20010101", "public")])
def test_product_is_for_staff_until_it_may_be_announced(read_record, day, expected_access):
    announcement = (
        f"<PublishingDate><PublishingDateRole>09</PublishingDateRole><Date>{day}</Date></PublishingDate>"
    )
    product = PRODUCT_3.replace("</PublishingDetail>", announcement + "</PublishingDetail>")
    assert read_record(make_message(product)).access == expected_access


def test_malformed_product_costs_no_other(read_entries):
    entries = read_entries(make_message(PRODUCT_3.replace("</Subtitle>", ""), PRODUCT_3))
    assert [type(entry) for entry in entries] == [Rejected, ParsedRecord]


def test_message_without_products_is_refused(read_entries):
    with pytest.raises(InputError, match=r"feed\.xml.*no product"):
        read_entries(make_message(), name="feed.xml")
