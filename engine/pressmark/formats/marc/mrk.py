"""The text form of MARC that MARCMaker and MarcEdit write."""

import re
from collections.abc import Iterator

from pressmark.errors import InputError
from pressmark.formats.io.batches import Batch, split_tagged_records
from pressmark.formats.io.input_file import InputFile
from pressmark.formats.io.options import ReadOptions
from pressmark.formats.marc.character_sets import decode_marc8
from pressmark.formats.marc.iso2709 import SUBFIELD, Marc
from pressmark.formats.marc.mapper import Mapper, PendingMarc, prepare_fields

# Text pasted from a page or a message may be indented, or spaced with tabs or no-break spaces. A field that
# went unrecognised would join the one above it, though it might be private or suppress the record.
_LEADER = re.compile(r"^[^\S\n]*=(?:LDR|000)[^\S\n]", re.MULTILINE)
_FIELD = re.compile(r"^[^\S\n]*=([0-9A-Za-z]{3})(?:[^\S\n]{1,2}|$|(?=[\\0-9]{0,2}\$))", re.MULTILINE)
_MNEMONIC = re.compile(r"\{([A-Za-z]+|[0-9A-F]{2}|U\+[0-9A-Fa-f]{4})\}")
_MNEMONICS_BY_FIRST_BYTE = {
    0xA1: "Lstrok Ostrok Dstrok THORN AElig OElig softsign middot flat reg plusmn Ohorn Uhorn mlrhring",
    0xB0: "mllhring lstrok ostrok dstrok thorn aelig oelig hardsign inodot pound eth",
    0xBC: "ohorn uhorn",
    0xC0: "deg scriptl phono copy sharp iquest iexcl eszett euro",
    0xE0: "hooka grave acute circ tilde macr breve dot uml caron ring llig rlig rcommaa dblac candra",
    0xF0: "cedil ogon dotb dbldotb ringb dblunder under commab rcedil breveb ldbltil rdbltil",
    0xFE: "commaa",
}
_BYTES = {
    name: chr(first + n)
    for first, names in _MNEMONICS_BY_FIRST_BYTE.items()
    for n, name in enumerate(names.split())
}
_BYTES |= {"dollar": "$", "lcub": "{", "rcub": "}", "bsol": "\\", "esc": "\x1b"}
# MarcEdit also names whole letters, as in {eacute}.
_BYTES |= {
    letter + accent: _BYTES[accent] + letter
    for accent in ("grave", "acute", "circ", "tilde", "uml", "caron", "ring", "cedil")
    for letter in "aceinorsuyzACEINORSUYZ"
}


def recognise_file(file: InputFile) -> bool:
    """Return whether `file` has a leader line near its start."""
    return bool(_LEADER.search(file.head_text, 0, 2000))


def _convert_mnemonic(match: re.Match[str]) -> str:
    name = match[1]
    if name.startswith("U+"):
        return f"&#x{name[2:]};"
    return _BYTES.get(name) or (chr(int(name, 16)) if re.fullmatch("[2-9A-F][0-9A-F]", name) else match[0])


def _parse_field(tag: str, text: str) -> str:
    text = " ".join(text.partition("\n\n")[0].rstrip("\n").split("\n"))
    if tag < "010" or tag == "LDR":
        return text.replace("\\", " ")
    indicators, dollar, rest = text.partition("$")
    if not dollar:
        indicators, rest = "", "a" + text.lstrip("\\ ")
    field = f"{indicators:<2.2}".replace("\\", " ") + SUBFIELD + rest.rstrip().replace("$", SUBFIELD)
    if not _MNEMONIC.search(field):
        return field
    # Mnemonics stand for MARC-8 bytes, whose accents come before their letters.
    escaped = "".join(letter if letter.isascii() else f"&#x{ord(letter):04X};" for letter in field)
    return decode_marc8(_MNEMONIC.sub(_convert_mnemonic, escaped))


def _parse_record(source_location: str, text: str) -> PendingMarc:
    parts = _FIELD.split(text)
    tagged = zip(parts[1::2], parts[2::2], strict=True)
    (_, leader), *fields = ((tag, _parse_field(tag, body)) for tag, body in tagged)
    if not fields:
        raise InputError(t"it has a leader, but no fields")
    return prepare_fields(source_location, Marc.from_pairs(leader, fields))


def split_batches(file: InputFile, options: ReadOptions) -> Iterator[Batch]:
    """Return the records of `file` in batches."""
    records = split_tagged_records(file.text, _LEADER.match)
    return Mapper.from_options(options).batch_records(_parse_record, records, len)
