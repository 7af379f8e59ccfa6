"""The parts of EDItEUR's schemas and code lists that are read."""

from pressmark.formats.bibliography.builder import SERIES_EDITOR, invert_mapping

_NAMES = {
    "a001": "RecordReference", "a002": "NotificationType", "b003": "PublicationDate", "b004": "ISBN",
    "b005": "EAN13", "b009": "DOI", "b012": "ProductForm", "b016": "SeriesISSN", "b018": "TitleOfSeries",
    "b019": "NumberWithinSeries", "b023": "TitleOfSet", "b026": "ItemNumberWithinSet",
    "b028": "DistinctiveTitle", "b029": "Subtitle", "b030": "TitlePrefix", "b031": "TitleWithoutPrefix",
    "b034": "SequenceNumber", "b035": "ContributorRole", "b036": "PersonName", "b037": "PersonNameInverted",
    "b039": "NamesBeforeKey", "b040": "KeyNames", "b041": "NamesAfterKey", "b047": "CorporateName",
    "b049": "ContributorStatement", "b056": "EditionTypeCode", "b057": "EditionNumber",
    "b058": "EditionStatement", "b059": "LanguageOfText", "b061": "NumberOfPages",
    "b067": "SubjectSchemeIdentifier", "b069": "SubjectCode", "b070": "SubjectHeadingText",
    "b079": "ImprintName", "b081": "PublisherName", "b086": "AnnouncementDate", "b087": "CopyrightYear",
    "b191": "MainSubjectSchemeIdentifier", "b202": "TitleType", "b203": "TitleText",
    "b209": "CityOfPublication", "b218": "ExtentType", "b219": "ExtentValue", "b220": "ExtentUnit",
    "b221": "ProductIDType", "b244": "IDValue", "b247": "PrefixToKey", "b248": "SuffixToKey",
    "b252": "LanguageCode", "b253": "LanguageRole", "b291": "PublishingRole", "b306": "Date",
    "b324": "StartDate", "b333": "ProductFormDetail", "b385": "ProductContentType", "d100": "Annotation",
    "d101": "MainDescription", "d102": "TextTypeCode", "d104": "Text", "j137": "SupplierName",
    "j141": "AvailabilityCode", "j151": "PriceAmount", "j152": "CurrencyCode", "j267": "DiscountPercent",
    "j396": "ProductAvailability", "m174": "FromCompany", "m182": "SentDate",
    "m184": "DefaultLanguageOfText", "x298": "SenderName", "x307": "SentDateTime",
    "x409": "TitleElementLevel", "x410": "PartNumber", "x416": "PrimaryContentType", "x419": "EditionType",
    "x426": "TextType", "x427": "ContentAudience", "x429": "ContentDateRole",
    "x443": "CorporateNameInverted", "x448": "PublishingDateRole",
}  # fmt: skip
REFERENCE_NAMES = {tag: name.lower() for tag, name in _NAMES.items()}
"""The lower-case reference name of each short tag. A composite's short tag is already that."""

ROLES = invert_mapping({
    "aut": "A01 A02 A14 A26 A30 A31 A38 A42 A45 B07", "cre": "A09 A99", "aus": "A03", "lbt": "A04",
    "lyr": "A05", "cmp": "A06", "art": "A07", "pht": "A08", "ill": "A12 A13 A35 A39 A40 A46 A47",
    "aft": "A19 A22", "aui": "A15 A16 A23 A24 A29", "ann": "A20 A25", "cmm": "A21 E04", "ivr": "A43",
    "ive": "A44", "edt": "B01 B02 B10 B11 B12 B13 B15 B16 B19 B21 B24 B26 B29 B31", "adp": "B03 B05 B22",
    "abr": "B04", "trl": "B06 B08", SERIES_EDITOR: "B09", "arr": "B25", "ths": "B27", "com": "C01 C02 C99",
    "pro": "D01", "drt": "D02", "cnd": "D03", "act": "E01", "nrt": "E03 E07", "sng": "E05", "itr": "E06",
    "prf": "E02 E08 E99", "spk": "E09 E10", "dte": "Z02", "enj": "Z03",
})  # fmt: skip
"""The relator code for each contributor role of list 17."""

FORMS = invert_mapping({
    "Book": "B", "Sound recording": "A", "CD": "AC AH", "Cassette": "AB", "Vinyl": "AM", "Map": "C",
    "E-book": "E DG DH", "Software": "D", "CD-ROM": "DB DI", "Microform": "M", "Video": "V", "DVD": "VI",
    "Blu-ray": "VO", "VHS": "VB VC VG VJ", "Score": "PI", "Kit": "PH", "Image": "PK PN PO FC", "Object": "Z",
})  # fmt: skip
"""The type for each product form of lists 7 and 150, or for its first letter."""

IDENTIFIER_FIELDS = invert_mapping({"isbn": "02 15 24", "doi": "06", "number": "03 04 05 13 23 25"})
"""The field for each product identifier type of list 5. A proprietary one is not public."""
CLASSIFICATION_SCHEMES = ("01", "02", "03", "09")
"""Dewey, abridged Dewey, Library of Congress and UDC, in lists 26 and 27."""
KEYWORD_SCHEME = "20"
PUBLIC_AUDIENCES = frozenset(("00", "03", "04", "05", "06", "08", "09", "10", "11", "12"))
"""List 154, less restricted text and text for the trade or the press."""
