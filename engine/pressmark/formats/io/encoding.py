"""Decodes bytes to text. This is the only module that detects an encoding."""

import codecs
import io
import re
from collections.abc import Iterator
from typing import IO, NamedTuple

lazy import chardet

from pressmark.errors import InputError
from pressmark.i18n import tr

UTF8 = "utf-8"
_BLOCK_BYTES = 256 * 1024
_CONTEXT_BYTES = 32
# What spreadsheets and library systems write. Rarer encodings would only mislead chardet on short files.
_CANDIDATES = (
    "ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be",
    "cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp1258", "cp874",
    "iso8859-1", "iso8859-2", "iso8859-5", "iso8859-7", "iso8859-15", "koi8-r", "mac-roman", "cp850", "cp866",
    "cp932", "euc-jp", "iso2022-jp", "gb18030", "big5", "cp949",
)  # fmt: skip
_XML_DECLARATION = re.compile(rb"(?:\s*<\?xml[ -~]{1,100}?\?>)?")
_BYTE_ORDER_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
# The first sign of an encoding: the NUL of UTF-16 or UTF-32, a byte above ASCII, or an ISO 2022 escape.
_NON_ASCII = re.compile(rb"\A.?.?\x00|[\x80-\xff]|\x1b\$", re.DOTALL)


def detect_encoding(data: bytes) -> str:
    """Return the name of the Python codec that `data` is most probably in."""
    result = chardet.detect(
        data, include_encodings=_CANDIDATES, max_bytes=len(data), prefer_superset=True, compat_names=False
    )
    # chardet names no encoding for binary data, which the caller then fails to parse.
    return normalize_encoding(result["encoding"] or UTF8)


def normalize_encoding(encoding: str) -> str:
    """Return Python's name for `encoding`. Raise InputError unless it is a text encoding."""
    try:
        "a".encode(encoding)
    except (LookupError, ValueError) as error:
        examples = tr(t"utf-8, utf-16, windows-1252 or mac-roman")
        raise InputError(t"The encoding {encoding!r} is unknown. Use a name such as {examples}.") from error
    return codecs.lookup(encoding).name.removesuffix("-sig")


def _find_non_ascii(block: bytes) -> int:
    """Return the offset of the first byte in `block` that shows an encoding, or -1."""
    if block.isascii() and b"\0" not in block[:3] and b"\x1b" not in block:
        return -1
    return match.start() if (match := _NON_ASCII.search(block)) else -1


class StreamDecoder:
    """Decodes a byte stream of any length, in `encoding` or else in the one that is detected.

    ASCII says nothing of an encoding, so detection waits for the first block with any other byte. A
    byte-order mark overrides `encoding`. `legacy_encoding` replaces a detected encoding that is not Unicode.
    """

    def __init__(
        self, stream: IO[bytes], encoding: str | None = None, legacy_encoding: str | None = None
    ) -> None:
        self._stream, self._legacy_encoding = stream, legacy_encoding
        self.encoding = normalize_encoding(encoding) if encoding else None
        """None while the stream has been plain ASCII."""
        self.invalid_line: int | None = None
        """The number of the first line with a byte that is invalid in `encoding`, and became U+FFFD."""

    def decode_blocks(self) -> Iterator[str]:
        """Yield the text in blocks, without a leading byte-order mark."""
        line_number, decoder, declaration = 1, None, None
        while (block := self._stream.read(_BLOCK_BYTES)) or (decoder and decoder.getstate()[0]):
            if declaration is None:
                declaration = match[0] if (match := _XML_DECLARATION.match(block)) else b""
                self.encoding = None if block.startswith(_BYTE_ORDER_MARKS) else self.encoding
            if not self.encoding and (start := _find_non_ascii(block)) >= 0:
                block += self._stream.read(_BLOCK_BYTES)
                self.encoding = detect_encoding(declaration + block[max(start - _CONTEXT_BYTES, 0) :])
                if self._legacy_encoding and not self.encoding.startswith("utf-"):
                    self.encoding = normalize_encoding(self._legacy_encoding)
            is_first_block = not decoder
            if self.encoding and not decoder:
                decoder = codecs.getincrementaldecoder(self.encoding)()
            text = self._decode(decoder, block, line_number) if decoder else block.decode("ascii")
            line_number += text.count("\n")
            yield text.removeprefix("\ufeff") if is_first_block else text

    def _decode(self, decoder: codecs.IncrementalDecoder, block: bytes, line_number: int) -> str:
        try:
            return decoder.decode(block, final=not block)
        except UnicodeDecodeError as error:
            self.invalid_line = line_number + error.object.count(b"\n", 0, error.start)
        decoder.errors = "replace"
        try:
            return decoder.decode(block, final=not block)
        except UnicodeDecodeError as error:
            raise InputError(t"it is not in the encoding {self.encoding} ({error.reason})") from error


class DecodedText(NamedTuple):
    text: str
    encoding: str
    """A Python codec name, which is "utf-8" for ASCII too."""


def decode_text(data: bytes, encoding: str | None = None) -> DecodedText:
    """Decode `data` in `encoding`, or else in the one that is detected. Line endings are unchanged.

    Raises InputError, with a lower-case clause to follow a file's name, if a byte is invalid.
    """
    decoder = StreamDecoder(io.BytesIO(data), encoding)
    text = "".join(decoder.decode_blocks())
    if decoder.invalid_line:
        raise InputError(t"line {decoder.invalid_line} is not valid in the encoding {decoder.encoding}")
    return DecodedText(text, decoder.encoding or UTF8)
