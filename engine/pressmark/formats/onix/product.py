"""Maps one ONIX product to fields. Only what is read here as public is public.

Elements have their reference names in lower case. ONIX 3 groups in blocks what 2.1 has under the product.
"""

import html
import re
from collections.abc import Iterator
from datetime import date

lazy from lxml.etree import _Element as Element

from pressmark.formats.bibliography.builder import ReferenceBuilder, split_keywords
from pressmark.formats.io.xml_elements import find_texts
from pressmark.formats.mapping.column_mapping import STAFF
from pressmark.formats.onix import codes
from pressmark.records.roles import AUTHOR, TRANSLATOR

_HTML_BLOCK_TAG = re.compile(r"</?(?:p|br|div|li|ul|ol|h[1-6]|tr|td|blockquote)\b[^<>]*>", re.IGNORECASE)
_HTML_TAG = re.compile(r"</?[A-Za-z][^<>]*>")
# Text types of lists 153 and 33: descriptions, best first, then the table of contents.
_DESCRIPTION_TYPES = {"textcontent": ("03", "30", "02"), "othertext": ("01", "03", "02")}
_CONTENTS_TYPE = "04"
_DURATION_UNITS = {"04": "hours", "05": "minutes", "06": "seconds"}


def find_text(element: Element, *paths: str) -> str:
    """Return the first non-empty text at any of `paths` under `element`, or ""."""
    return next((text for path in paths for text in find_texts(element, path)), "")


def _get_block(product: Element, name: str) -> Element:
    block = product.find(name)
    return product if block is None else block


def _get_title(element: Element) -> str:
    prefix, remainder = find_text(element, "titleprefix"), find_text(element, "titlewithoutprefix")
    separator = "" if prefix.endswith(("'", "’")) else " "
    title = f"{prefix}{separator}{remainder}".strip() if remainder else ""
    return title or find_text(element, "titletext", "distinctivetitle")


def _get_full_title(element: Element) -> str:
    return " : ".join(filter(None, (_get_title(element), find_text(element, "subtitle"))))


def has_title(product: Element) -> bool:
    """Return whether `product` describes a work, as opposed to its supply alone."""
    return bool(_get_title(product)) or any(
        product.find(path) is not None for path in ("title", "descriptivedetail/titledetail")
    )


def _add_titles(builder: ReferenceBuilder, description: Element) -> None:
    """The distinctive title (type 01) comes first. Its element of collection level is a series."""
    builder.add_field("title", _get_full_title(description))
    details = [*description.iterfind("titledetail"), *description.iterfind("title")]
    for detail in sorted(details, key=lambda element: find_text(element, "titletype") != "01"):
        is_first = not builder.has_field("title")
        if not is_first and find_text(detail, "titletype") in ("05", "10"):
            continue
        elements = detail.findall("titleelement") or [detail]
        own = [each for each in elements if find_text(each, "titleelementlevel") in ("", "01")]
        collections = [each for each in elements if each not in own and _get_title(each)]
        title = next(filter(None, map(_get_full_title, (*own, *collections))), "")
        builder.add_field("title" if is_first else "other_title", title)
        if is_first and collections:
            builder.add_field("series", _get_title(collections[0]))
            builder.add_field("series_number", find_text(detail, "titleelement/partnumber"))


def _add_series(builder: ReferenceBuilder, description: Element) -> None:
    for collection in description.iterchildren("collection", "series", "set"):
        elements = [*collection.iterfind("titledetail/titleelement"), *collection.iterfind("title")]
        title = find_text(collection, "titleofseries", "titleofset") or next(
            filter(None, map(_get_title, elements)), ""
        )
        number = find_text(
            collection, "titledetail/titleelement/partnumber", "numberwithinseries", "itemnumberwithinset"
        )
        if title and not builder.has_field("series"):
            builder.add_field("series_number", number)
        builder.add_field("series", title)


def _get_sequence_number(contributor: Element) -> int:
    number = find_text(contributor, "sequencenumber")
    return int(number) if re.fullmatch("[0-9]{1,6}", number) else 1_000_000


def _add_contributors(builder: ReferenceBuilder, description: Element) -> None:
    for contributor in sorted(description.iterfind("contributor"), key=_get_sequence_number):
        role_codes = find_texts(contributor, "contributorrole")
        roles = [codes.ROLES.get(code.upper(), "ctb") for code in role_codes] or [AUTHOR]
        prefix, key_names, given, names_after_key, suffix = (
            find_text(contributor, name)
            for name in ("prefixtokey", "keynames", "namesbeforekey", "namesafterkey", "suffixtokey")
        )
        person = find_text(contributor, "personnameinverted", "personname")
        for role in [*roles, TRANSLATOR] if "B10" in role_codes else roles:
            if key_names and (given or names_after_key or not person):
                builder.add_person(f"{prefix} {key_names}", given or names_after_key, suffix, role)
            elif person:
                builder.add_contributor(person, role, "person")
            else:
                builder.add_contributor(
                    find_text(contributor, "corporatename", "corporatenameinverted"), role, "body"
                )
    builder.add_field("responsibility", find_text(description, "contributorstatement"))


def _add_identifiers(builder: ReferenceBuilder, product: Element) -> None:
    identifiers = [
        (find_text(element, "productidtype"), find_text(element, "idvalue"))
        for element in product.iterfind("productidentifier")
    ]
    identifiers += [("02", find_text(product, "isbn")), ("03", find_text(product, "ean13"))]
    for id_type, value in (*identifiers, ("06", find_text(product, "doi"))):
        is_isbn = id_type == "03" and re.match("978|979[1-9]", value)
        field = "isbn" if is_isbn else codes.IDENTIFIER_FIELDS.get(id_type, STAFF)
        builder.add_field(field, f"(OCoLC){value}" if id_type == "23" else value, "Product identifier")


def _add_form(builder: ReferenceBuilder, description: Element) -> None:
    form = find_text(description, "productform").upper()
    builder.add_field("type", codes.FORMS.get(form) or codes.FORMS.get(form[:1], ""))
    content_type = find_text(description, "primarycontenttype", "productcontenttype")
    if form.startswith("A") and content_type in ("", "01", "03"):
        builder.add_field("type", "Music recording" if content_type == "03" else "Audiobook")
    edition_types = {*find_texts(description, "editiontype"), *find_texts(description, "editiontypecode")}
    if edition_types & {"LTE", "ULP"}:
        builder.add_field("type", "Large print")
    if "BRL" in edition_types:
        builder.add_field("type", "Braille")
    number = find_text(description, "editionnumber")
    builder.add_field("edition", find_text(description, "editionstatement") or _format_edition(number))


def _format_edition(number: str) -> str:
    if not re.fullmatch("[1-9][0-9]?", number):
        return ""
    suffix = "th" if 10 < int(number) < 14 else {"1": "st", "2": "nd", "3": "rd"}.get(number[-1], "th")
    return f"{number}{suffix} edition"


def _list_extents(description: Element) -> Iterator[str]:
    if page_count := find_text(description, "numberofpages"):
        yield f"{page_count} pages"
    for extent in description.iterfind("extent"):
        kind, value, unit = (find_text(extent, name) for name in ("extenttype", "extentvalue", "extentunit"))
        if unit == "03" and kind in ("00", "05", "07", "08", "10", "11"):
            yield f"{value} pages"
        elif unit in _DURATION_UNITS and kind == "09":
            yield f"{value} {_DURATION_UNITS[unit]}"


def _add_subjects(builder: ReferenceBuilder, description: Element) -> None:
    """A trade code without its heading, such as BISAC's "BUS000000", tells a reader nothing."""
    for subject in description.iterchildren("subject", "mainsubject"):
        scheme = find_text(subject, "subjectschemeidentifier", "mainsubjectschemeidentifier")
        heading = find_text(subject, "subjectheadingtext")
        if scheme in codes.CLASSIFICATION_SCHEMES:
            builder.add_field("classification", find_text(subject, "subjectcode"))
        elif scheme in ("23", "24"):
            builder.add_field(STAFF, heading, "Publisher's category")
        else:
            for text in split_keywords(heading) if scheme == codes.KEYWORD_SCHEME else [heading]:
                builder.add_field("subject", text.replace(" / ", " -- "))


def _extract_plain_text(element: Element) -> str:
    """Return the text of `element`, whose markup is XHTML elements, escaped HTML or none."""
    for block in element.iter("p", "br", "li", "div", "td", "h1", "h2", "h3", "h4"):
        block.tail = f" {block.tail or ''}"
    text = "".join(map(str, element.itertext()))
    return html.unescape(_HTML_TAG.sub("", _HTML_BLOCK_TAG.sub(" ", text)))


def _is_public_text(content: Element) -> bool:
    audiences = set(find_texts(content, "contentaudience"))
    start_dates = find_texts(content, "startdate") + [
        find_text(element, "date")
        for element in content.iterfind("contentdate")
        if find_text(element, "contentdaterole") in ("14", "24")
    ]
    is_for_public = not audiences or ("01" not in audiences and bool(audiences & codes.PUBLIC_AUDIENCES))
    return is_for_public and all(map(_has_date_come, start_dates))


def _has_date_come(onix_date: str) -> bool:
    """Return whether `onix_date`, which begins with YYYY, YYYYMM or YYYYMMDD, is today or earlier."""
    return bool(onix_date) and onix_date.replace("-", "")[:8] <= f"{date.today():%Y%m%d}"


def _add_texts(builder: ReferenceBuilder, collateral: Element) -> None:
    descriptions = []
    for content in filter(_is_public_text, collateral.iterchildren(*_DESCRIPTION_TYPES)):
        text_type, ranking = (
            find_text(content, "texttype", "texttypecode"),
            _DESCRIPTION_TYPES[str(content.tag)],
        )
        for text in content.findall("text")[:1]:
            if text_type in ranking:
                descriptions.append((ranking.index(text_type), _extract_plain_text(text)))
            elif text_type == _CONTENTS_TYPE:
                builder.add_field("notes", _extract_plain_text(text))
    for text in (*collateral.iterfind("maindescription"), *collateral.iterfind("annotation")):
        descriptions.append((len(descriptions) + 3, _extract_plain_text(text)))
    builder.add_field("abstract", min(descriptions, key=lambda pair: pair[0], default=(0, ""))[1])


def _add_publication(builder: ReferenceBuilder, publishing: Element) -> None:
    for name in (*find_texts(publishing, "imprint/imprintname"), *find_texts(publishing, "imprintname")):
        builder.add_field("publisher", name)
    for publisher in (publishing, *publishing.iterfind("publisher")):
        if find_text(publisher, "publishingrole") in ("", "01", "02"):
            builder.add_field("publisher", find_text(publisher, "publishername"))
    builder.add_field("place", find_text(publishing, "cityofpublication"))
    dates = {
        find_text(element, "publishingdaterole"): find_text(element, "date")
        for element in publishing.iterfind("publishingdate")
    }
    published = (
        dates.get("01") or find_text(publishing, "publicationdate") or dates.get("19") or dates.get("11")
    )
    year = re.search(
        "[12][0-9]{3}",
        published or find_text(publishing, "copyrightyear", "copyrightstatement/copyrightyear"),
    )
    builder.add_field("year", year[0] if year else "")
    announcement_dates = filter(None, (dates.get("09"), find_text(publishing, "announcementdate")))
    if not all(map(_has_date_come, announcement_dates)):
        builder.add_field("access", "staff")


def _add_supply(builder: ReferenceBuilder, product: Element) -> None:
    for supply in product.iter("supplydetail"):
        prices = (
            f"{find_text(price, 'priceamount')} {find_text(price, 'currencycode')}".strip()
            for price in supply.iterfind("price")
        )
        builder.add_field(STAFF, find_text(supply, "supplier/suppliername", "suppliername"), "Supplier")
        builder.add_field(STAFF, "; ".join(filter(None, dict.fromkeys(prices))), "Price")


def add_product(builder: ReferenceBuilder, product: Element) -> None:
    """Add the description of `product` to `builder`, with its suppliers and prices as staff notes."""
    description = _get_block(product, "descriptivedetail")
    _add_identifiers(builder, product)
    _add_titles(builder, description)
    _add_series(builder, description)
    _add_contributors(builder, description)
    _add_form(builder, description)
    _add_subjects(builder, description)
    builder.add_field("extent", next(_list_extents(description), ""))
    builder.add_field("language", find_text(description, "languageoftext"))
    for language in description.iterfind("language"):
        if find_text(language, "languagerole") in ("", "01", "06", "07", "08"):
            builder.add_field("language", find_text(language, "languagecode"))
    _add_texts(builder, _get_block(product, "collateraldetail"))
    _add_publication(builder, _get_block(product, "publishingdetail"))
    _add_supply(builder, product)
