"""The pages of a PDF, an EPUB book or a text file."""

import posixpath
import re
from collections.abc import Callable
from contextlib import closing
from pathlib import PurePath
from typing import NamedTuple
from urllib.parse import unquote

lazy import pypdfium2
lazy from lxml import etree, html

from pressmark.errors import InputError
from pressmark.formats.io import limits
from pressmark.formats.io.archives import READ_ERRORS
from pressmark.formats.io.input_file import InputFile
from pressmark.formats.io.xml_elements import find_texts
from pressmark.formats.mapping.normalization import normalize_nfc

SUFFIXES = (".pdf", ".epub", ".txt", ".text", ".md")

DocumentOpener = Callable[[], InputFile]
"""Opens a document, in whichever process reads it."""

# PDFium marks with one of these the hyphen of a word that was broken over two lines.
_LINE_END_HYPHEN = re.compile("[\ufffe\x02\xad]\\s*")
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff]")


class Document(NamedTuple):
    title: str
    authors: list[str]
    pages: list[str]


def is_pdf(file: InputFile) -> bool:
    """Whether `file` starts as a PDF does."""
    return file.head.lstrip().startswith(b"%PDF-")


def is_epub(file: InputFile) -> bool:
    """Whether `file` is a zip with the container file of an EPUB book."""
    return "META-INF/container.xml" in file.zip_member_names


def _check_size(size: int) -> None:
    if size > limits.FULLTEXT_BYTES:
        raise InputError(t"its text is over the limit of {limits.FULLTEXT_BYTES // limits.MEGABYTE} MB")


def _read_pdf(file: InputFile) -> Document:
    pages, size = [], 0
    try:
        with closing(pypdfium2.PdfDocument(file.seekable_stream)) as pdf:
            for page in pdf:
                with closing(page), closing(page.get_textpage()) as text:
                    pages.append(text.get_text_range())
                _check_size(size := size + len(pages[-1]))
            metadata = pdf.get_metadata_dict()
    except (pypdfium2.PdfiumError, UnicodeError) as error:
        raise InputError(t"it is damaged or needs a password ({error})") from error
    return Document(metadata.get("Title", ""), metadata.get("Author", "").split(";"), pages)


def _read_epub(file: InputFile) -> Document:
    """A book has no fixed pages, so each of its files, usually a chapter, counts as one."""
    book = file.zip_file
    parser = etree.XMLParser(resolve_entities=False, no_network=True)
    size = 0

    def read_member(name: str) -> bytes:
        nonlocal size
        size += book.getinfo(name).file_size
        _check_size(size // 4)
        return book.read(name)

    if "META-INF/rights.xml" in file.zip_member_names:
        raise InputError(t"it is locked by its publisher")
    try:
        rootfile = next(etree.fromstring(read_member("META-INF/container.xml"), parser).iter("{*}rootfile"))
        name = rootfile.get("full-path", "")
        package = etree.fromstring(read_member(name), parser)
        files = {item.get("id"): unquote(item.get("href", "")) for item in package.iter("{*}item")}
        pages = []
        for part in package.iter("{*}itemref"):
            markup = read_member(
                posixpath.normpath(posixpath.join(posixpath.dirname(name), files[part.get("idref")]))
            )
            page = html.document_fromstring(markup, html.HTMLParser(encoding="utf-8", remove_comments=True))
            etree.strip_elements(page, "head", "script", "style", with_tail=False)
            for block in page.iter("p", "div", "br", "li", "td", "th", "h1", "h2", "h3", "h4", "h5", "h6"):
                block.tail = "\n" + (block.tail or "")
            pages.append("".join(map(str, page.itertext())))
    except (KeyError, StopIteration, RuntimeError, ValueError, etree.LxmlError) as error:
        raise InputError(t"it is not a valid EPUB book ({error})") from error
    return Document(
        "".join(find_texts(package, "metadata/title")[:1]), find_texts(package, "metadata/creator"), pages
    )


def _read_plain_text(file: InputFile) -> Document:
    if "\0" in file.head_text:
        raise InputError(t"it is not a PDF, an EPUB book or text")
    text = file.text.read(limits.FULLTEXT_BYTES + 1)
    _check_size(len(text))
    return Document("", [], text.removesuffix("\f").split("\f"))


def _clean_page_text(text: str) -> str:
    return normalize_nfc(_UNPRINTABLE.sub("", _LINE_END_HYPHEN.sub("", text)).strip())


def is_document(name: str) -> bool:
    """Whether the file `name` has the suffix of a document."""
    return name.lower().endswith(SUFFIXES)


def read_document(opener: DocumentOpener) -> Document:
    """Return the document that `opener` opens, with no pages if it has no text, or raise InputError."""
    try:
        file = opener()
        suffix = PurePath(file.name).suffix.lower()
        with file.stream:
            if is_pdf(file) or suffix == ".pdf":
                title, authors, pages = _read_pdf(file)
            elif is_epub(file) or suffix == ".epub":
                title, authors, pages = _read_epub(file)
            else:
                title, authors, pages = _read_plain_text(file)
    except READ_ERRORS as error:
        raise InputError(t"it cannot be read ({error})") from error
    pages = list(map(_clean_page_text, pages))
    return Document(
        _clean_page_text(title),
        [name for name in map(_clean_page_text, authors) if name],
        pages if any(pages) else [],
    )
