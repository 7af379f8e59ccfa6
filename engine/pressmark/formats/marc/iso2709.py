"""Reads and writes the structure of a binary MARC record."""

import re
import struct
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, pairwise
from operator import itemgetter
from typing import Literal, NamedTuple

import numpy as np

from pressmark.errors import InputError
from pressmark.formats.io.encoding import detect_encoding
from pressmark.formats.marc.character_sets import decode_iso5426, decode_marc8, is_plain_ascii
from pressmark.i18n import tr
from pressmark.records.parse_results import StoredRecord
from pressmark.records.record import MARC_FORMAT
from pressmark.util.arrays import Array
lazy from pressmark.formats.marc.kernels import write_records

END_OF_RECORD = b"\x1d"
END_OF_FIELD = "\x1e"
SUBFIELD = "\x1f"
ALTERNATE_SCRIPT_TAG = "880"
PRIVATE_NOTE_TAG = "590"
"""Private with a first indicator of 0."""
MAX_RECORD_BYTES = 99_999
MAX_FIELD_BYTES = 9_999
BLANK_LEADER = "00000nam a2200000   4500"
OVERSIZE_WARNING = t"the record or one of its fields is longer than MARC allows; all was read"

# Any 24 characters, then the first entry of a directory.
RECORD_START = re.compile(rb"[^\x1d\x1e\x1f\n]{24}[0-9A-Za-z]{3}[0-9]{9}(?:[0-9A-Za-z]{3}[0-9]{9}|\x1e)")
_SUBFIELD = re.compile(r"\x1f([^\x1f])([^\x1f]*)")
_LINKAGE = re.compile(r"\x1f6\s*([0-9]{3})(?:-0*([0-9]*))?")
_UNPRINTABLE = re.compile("[^ -~]")
_FOREIGN_FIELD_TAG = "886"
_MARC8_ESCAPE = re.compile(rb"\x1b[($,)\-bgps]")
# Bytes that MARC-8 does not have, or would read as an accent on something that never takes it.
_INVALID_MARC8 = re.compile(
    rb"[\x80-\x87\x8a-\x8c\x91-\x97\xc9-\xdf\xfc]"
    rb"|[\xe0\xe8\xe9\xed\xf3](?![A-Za-z\xa1-\xfe])|[\xe0-\xfe](?=[\xe0-\xfe]{2})"
    rb"|[\xe0\xe8][b-df-hj-np-tvxz]|\xe4[b-df-hj-mp-tvxz]|\xe9[bfmpqv]|\xe7[aou]|\xea[b-tv]|\xee[lmnt]"
)
_ISO_5426_ACCENT = re.compile(rb"[\xc1-\xc8\xca-\xd6][A-Za-z]|\xc9[AEIOUaeiou]")
# What Koha, FOLIO, Evergreen, Sierra and Sirsi write to suppress a record or a copy.
_SUPPRESSION_MARK = re.compile(r"\x1f(?:[nt]1|[cefo][dns]|xhidden) *(?:\x1f|$)|shadow", re.IGNORECASE)
_SEPARATORS = str.maketrans("\x1d\x1e\x1f", "   ")


class Marc(NamedTuple):
    """A record's fields. A data field is its two indicators, then `SUBFIELD`, code and text repeated."""

    leader: str
    tags: Sequence[str]
    fields: Sequence[str]

    @classmethod
    def from_pairs(cls, leader: str, fields: Iterable[tuple[str, str]]) -> Marc:
        """Create a record from (tag, field) pairs."""
        pairs = list(fields)
        return cls(leader, [tag for tag, _ in pairs], [field for _, field in pairs])

    def iter_fields(self) -> Iterator[tuple[str, str]]:
        """Yield (tag, field) pairs."""
        return zip(self.tags, self.fields, strict=True)

    def get_first(self, tag: str) -> str:
        """Return the first field with `tag`, or ""."""
        try:
            return self.fields[self.tags.index(tag)]
        except ValueError:
            return ""

    def get_fields(self, tag: str) -> list[str]:
        """Return every field with `tag`."""
        index = -1
        return [self.fields[index := self.tags.index(tag, index + 1)] for _ in range(self.tags.count(tag))]


def get_marc_original(stored: StoredRecord) -> bytes:
    """Return the binary MARC of `stored`, or b"" if it did not come as MARC."""
    return stored.original if stored.record.format == MARC_FORMAT else b""


def split_subfields(field: str) -> list[tuple[str, str]]:
    """Return the (code, text) pairs of a data field."""
    return _SUBFIELD.findall(field)


def join_subfields(indicators: str, subfields: Iterable[tuple[str, str]]) -> str:
    """Return the data field with these (code, text) pairs. A MARC separator in a text becomes a space."""
    field = f"{indicators:<2.2}"
    for code, text in subfields:
        field += f"{SUBFIELD}{(code or ' ')[0]}{text if text.isprintable() else text.translate(_SEPARATORS)}"
    return field


@lru_cache(maxsize=2048)
def is_valid_tag(tag: str) -> bool:
    return len(tag) == 3 and tag.isascii() and tag.isalnum()


@lru_cache(maxsize=2048)
def pack_tag(tag: str) -> int:
    """Return the three bytes of `tag` as an integer."""
    return int.from_bytes(tag.encode("latin-1"))


@lru_cache(maxsize=2048)
def unpack_tag(packed: int) -> str:
    """Reverse `pack_tag`."""
    return packed.to_bytes(3).decode("latin-1")


def is_control_field(field: str) -> bool:
    return SUBFIELD not in field


def get_linkage(field: str) -> tuple[str, str]:
    """Return the tag and the occurrence number, without leading zeros, in $6. Either may be ""."""
    match = _LINKAGE.search(field)
    return (match[1], match[2] or "") if match else ("", "")


def get_linked_tag(tag: str, field: str) -> str:
    """Return the tag that an 880 stands for, or else `tag`."""
    return (tag == ALTERNATE_SCRIPT_TAG and get_linkage(field)[0]) or tag


def repair_tags(marc: Marc) -> tuple[Marc, tuple[str, ...]]:
    """Return `marc` with only tags that binary MARC can hold, and any warning.

    A padded or short number is corrected. Any other field moves into an 886, with its tag in $a.
    """
    if all(map(is_valid_tag, marc.tags)):
        return marc, ()
    pairs, warnings = [], []
    for tag, field in marc.iter_fields():
        number = tag.strip().lstrip("0").zfill(3) if tag.strip().isdecimal() else tag
        if is_valid_tag(number):
            pairs.append((number, field))
        else:
            prefix = join_subfields("1 " if is_control_field(field) else "2 ", [("a", tag), ("b", "")])
            pairs.append((_FOREIGN_FIELD_TAG, prefix + field))
            warnings.append(
                tr(t"an invalid tag is kept in a private {_FOREIGN_FIELD_TAG} field: {tag[:20]!r}")
            )
    return Marc.from_pairs(marc.leader, pairs), tuple(warnings[:1])


@lru_cache(maxsize=256)
def _compile_directory_readers(
    field_count: int,
) -> tuple[Callable[[str], tuple[str, ...]], Callable[[bytes], tuple[bytes, ...]]]:
    """Return functions that read the tags and the offsets of a record with two or more fields."""
    read_tags = itemgetter(*(slice(start, start + 3) for start in range(24, 24 + 12 * field_count, 12)))
    return read_tags, struct.Struct("24x" + "7x5s" * field_count).unpack_from


def _split_by_directory(head: str, text: str) -> list[tuple[str, str]] | None:
    """Return the fields at the offsets in the directory, or None unless all of those are right."""
    if len(head) % 12:
        return None
    pairs, max_end = [], 0
    for entry_start in range(24, len(head), 12):
        if not (numbers := head[entry_start + 3 : entry_start + 12]).isdecimal():
            return None
        start = len(head) + 1 + int(numbers[4:])
        end = start + int(numbers[:4]) - 1
        if text[start - 1 : start] != END_OF_FIELD or text[end : end + 1] not in (END_OF_FIELD, ""):
            return None
        pairs.append((head[entry_start : entry_start + 3], text[start:end]))
        max_end = max(max_end, end)
    # A little padding may follow, but not a field that the directory has lost.
    return pairs if 0 <= len(text) - max_end <= 24 and SUBFIELD not in text[max_end:] else None


def _split_by_terminators(head: str, fields: list[str]) -> list[tuple[str, str]] | None:
    """Pair `fields` with the directory's tags. An entry is longer where a number did not fit."""
    if len(head) == 24 + 12 * len(fields):
        return [(head[24 + 12 * index : 27 + 12 * index], field) for index, field in enumerate(fields)]
    pairs, entry_start, offset = [], 24, 0
    for field in fields:
        pairs.append((head[entry_start : entry_start + 3], field))
        entry_start += len(f"tag{len(field) + 1:04}{offset:05}")
        offset += len(field) + 1
    return pairs if entry_start == len(head) else None


def _split_with_truncated_directory(head: str, fields: list[str]) -> list[tuple[str, str]] | None:
    """Pair `fields` with tags for as long as their lengths agree. The rest become private notes.

    Returns None if one of the rest may suppress the record.
    """
    entries = [head[start : start + 12] for start in range(24, len(head) - 11, 12)]
    pairs = []
    for entry, field in zip(entries, fields, strict=False):
        # Text that was encoded again after the directory was made has grown.
        stated_length, length = entry[3:7], f"{len(field) + 1:04}"
        if stated_length != length and (field.isascii() or stated_length > length):
            break
        pairs.append((entry[:3], field))
    untagged = fields[len(pairs) :]
    is_two_records = any(
        RECORD_START.search(f"{field}{END_OF_FIELD}".encode("latin-1")) for field in untagged
    )
    may_be_suppressed = any(entry[:3] == "942" for entry in entries[len(pairs) :]) or any(
        map(_SUPPRESSION_MARK.search, untagged)
    )
    if len(fields) < len(entries) or "245" not in dict(pairs) or is_two_records or may_be_suppressed:
        return None
    return [*pairs, *((PRIVATE_NOTE_TAG, "0 " + field[2:]) for field in untagged)]


def split_record(data: bytes) -> tuple[Marc, tuple[str, ...]]:
    """Return the fields of `data`, with one character for each byte, and warnings about its structure.

    Raises InputError if the fields cannot be identified.
    """
    text = data.decode("latin-1")
    fields = text.split(END_OF_FIELD)
    head, tail = fields[0], fields[-1]
    if tail == "\x1d" and len(fields) > 3 and len(head) == 12 * len(fields) and head[:5] == f"{len(data):05}":
        read_tags, read_offsets = _compile_directory_readers(len(fields) - 2)
        offsets = [*read_offsets(data)]
        if offsets == sorted(offsets):
            return Marc(head[:24], read_tags(head), fields[1:-1]), ()
    text = text.removesuffix("\x1d")
    head, *fields = text.removesuffix(END_OF_FIELD).split(END_OF_FIELD)
    if not RECORD_START.match(data):
        raise InputError(t"it does not begin with a MARC leader and directory")
    pairs = _split_by_directory(head, text) or _split_by_terminators(head, fields)
    warning = ""
    if not pairs:
        pairs = _split_with_truncated_directory(head, fields)
        if not pairs:
            raise InputError(t"its directory does not agree with its fields")
        warning = tr(
            t"its directory is damaged, so its last fields are kept as private {PRIVATE_NOTE_TAG} notes"
        )
    elif len(text) >= MAX_RECORD_BYTES or max(map(len, fields)) >= MAX_FIELD_BYTES:
        warning = tr(OVERSIZE_WARNING)
    elif head[:5] != f"{len(text) + 1:05}":
        warning = tr(t"the leader gives the length as {head[:5]}, but it is {len(text) + 1}; all was read")
    return Marc.from_pairs(head[:24], pairs), (warning,) if warning else ()


def _is_utf8(data: bytes, is_declared: bool) -> bool:
    """Return whether `data` is UTF-8, whatever its leader says."""
    if data.isascii():
        return is_declared and not _MARC8_ESCAPE.search(data)
    text = data.decode(errors="ignore")
    invalid_count = len(data) - len(text.encode())
    valid_count = len(text) - len(text.encode("ascii", "ignore"))
    return valid_count >= invalid_count if is_declared else valid_count > 4 * invalid_count


def _has_frequent_matches(pattern: re.Pattern[bytes], data: bytes) -> bool:
    """Return whether `pattern` matches at least once for every three non-ASCII bytes of `data`."""
    return 0 < len(data) - len(data.decode("ascii", "ignore")) <= 3 * len(pattern.findall(data))


def is_plain_utf8(data: bytes) -> bool:
    """Return whether the record `data` is valid in its declared encoding, and reads the same as UTF-8."""
    if data[9:10] != b"a":
        return is_plain_ascii(data.decode("latin-1"))
    if data.isascii():
        return 0x1B not in data
    try:
        return bool(data.decode())
    except UnicodeDecodeError:
        return False


def _is_unimarc(marc: Marc) -> bool:
    return "200" in marc.tags and "008" not in marc.tags


def detect_character_set(marc: Marc, data: bytes) -> Literal["UTF-8", "ISO 5426", "code page", "MARC-8"]:
    """Return what the record `data`, which `split_record` made into `marc`, is encoded in."""
    if _is_utf8(data, marc.leader[9] == "a"):
        return "UTF-8"
    if _is_unimarc(marc) and _has_frequent_matches(_ISO_5426_ACCENT, data):
        return "ISO 5426"
    return "code page" if b"\x1b" not in data and _has_frequent_matches(_INVALID_MARC8, data) else "MARC-8"


def detect_code_page(records: Iterable[Marc]) -> str:
    """Return the codec of `records`, which are results of `split_record`."""
    texts = (text for marc in records for field in marc.fields for _, text in split_subfields(field))
    return detect_encoding(" ".join(texts).encode("latin-1"))


def _recode(marc: Marc, encoding: str) -> Marc:
    fields = [field.encode("latin-1").decode(encoding, "replace") for field in marc.fields]
    return Marc(marc.leader, marc.tags, fields)


def decode_code_page(marc: Marc, encoding: str) -> tuple[Marc, str]:
    """Return a result of `split_record` decoded from `encoding`, and the warning about that."""
    warning = tr(t"the text is in an encoding that MARC does not allow, and was read as {encoding}")
    return _recode(marc, encoding), warning


def decode_record(data: bytes) -> tuple[Marc, tuple[str, ...]]:
    """Return the fields of `data` as text, and warnings. Raise InputError if it cannot be read."""
    marc, warnings = split_record(data)
    if is_plain_utf8(data):
        return marc if data.isascii() else _recode(marc, "utf-8"), warnings
    actual = detect_character_set(marc, data)
    if actual == "code page":
        marc, warning = decode_code_page(marc, detect_code_page([marc]))
        return marc, (*warnings, warning)
    if actual == "UTF-8":
        marc = _recode(marc, "utf-8")
        if data.decode(errors="ignore").encode() != data:
            warnings += (tr(t"some bytes are not UTF-8, and are shown as \N{REPLACEMENT CHARACTER}"),)
    else:
        decode_field = decode_marc8 if actual == "MARC-8" else decode_iso5426
        marc = Marc(marc.leader, marc.tags, [*map(decode_field, marc.fields)])
    declared = "UTF-8" if marc.leader[9] == "a" else "MARC-8"
    # UNIMARC states its encoding in 100, not in the leader.
    if actual != declared and not _is_unimarc(marc):
        warnings += (tr(t"the leader says {declared}, but the text is {actual} and was read as that"),)
    return marc, warnings


def assemble_records(
    leaders: Iterable[str], field_offsets: Array, tags: Array, data: Array, starts: Array, ends: Array
) -> list[bytes]:
    """Return a binary record for each of `leaders`. The arguments are those of `write_records`."""
    leader_bytes = np.frombuffer("".join(leaders).encode("latin-1"), np.uint8)
    records, offsets = write_records(data, starts, ends, tags, field_offsets, leader_bytes)
    joined = records.tobytes()
    return [joined[start:end] for start, end in pairwise(offsets.tolist())]


def assemble_record(marc: Marc, encoding: str) -> bytes:
    """Return `marc` as a binary record. A number that does not fit is written as nines, as is usual."""
    fields = [field.encode(encoding, "replace") for field in marc.fields]
    offsets = np.array([0, *accumulate(map(len, fields))])
    tags, data = np.array([*map(pack_tag, marc.tags)], np.int64), np.frombuffer(b"".join(fields), np.uint8)
    return assemble_records([marc.leader], np.array([0, len(fields)]), tags, data, offsets[:-1], offsets[1:])[
        0
    ]


def normalize_leader(leader: str) -> str:
    """Return `leader` as 24 printable characters that describe a record from `encode_record`."""
    if not (len(leader) == 24 and leader.isascii() and leader.isprintable()):
        leader = _UNPRINTABLE.sub(" ", leader[:24]) + BLANK_LEADER[len(leader) :]
    return f"{leader[:9]}a22{leader[12:20]}4500"


def encode_record(marc: Marc) -> bytes:
    """Return `marc`, whose tags must be valid, in UTF-8. Raise InputError if it has no fields."""
    if not marc.tags:
        raise InputError(t"it has no fields")
    return assemble_record(Marc(normalize_leader(marc.leader), marc.tags, marc.fields), "utf-8")
