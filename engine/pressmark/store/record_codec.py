"""The stored form of a record: MessagePack in a checksummed Zstandard frame with a shared dictionary."""

from collections.abc import Sequence

import msgspec
import zstandard
from msgspec.structs import replace

from pressmark.records.parse_results import ParsedRecord, StoredRecord
from pressmark.records.record import Copy, Record

_encode = msgspec.msgpack.Encoder().encode
_decode_record = msgspec.msgpack.Decoder(Record).decode
_ENCODED_DEFAULTS = {
    _encode(field.default)
    for struct in (Record, Copy)
    for field in msgspec.structs.fields(struct)
    if isinstance(field.default, str) and field.default
}

# An empty value would be indistinguishable from a length that corruption has set to zero.
_NO_ORIGINAL = b"\0"
_SHARED_MARKER = b"\1"
"""Precedes a frame that holds the length of the original, the original, and then the public original."""
_LENGTH_BYTES = 4
# On MARC, level 2 takes 60% of the time of level 3 and 7% more space.
_RECORD_LEVEL, _ORIGINAL_LEVEL = 3, 2
_MIN_SAMPLES, _MAX_SAMPLES, _SAMPLE_SIZE = 500, 5000, 4096
_MAX_DICTIONARY_SIZE, _SAMPLE_BYTES_PER_DICTIONARY_BYTE = 512 * 1024, 8


def to_public_record(record: Record) -> Record:
    """Return the public view's form of `record`, which is that of a `StoredEntry` for everyone."""
    return replace(record, partial=True, has_private_fields=False) if record.has_private_fields else record


class StoredEntry(msgspec.Struct, frozen=True, gc=False):
    """What one doc of a segment stores.

    A shared entry serves both views of a record whose only private parts are fields of its original. Its
    two originals are compressed together, so the second takes little space.
    """

    record: Record
    original: bytes = b""
    public_original: bytes | None = None
    """None unless the entry is shared."""

    def to_unredacted(self) -> StoredRecord:
        return StoredRecord(self.record, self.original)

    def to_public(self) -> StoredRecord:
        """Return the public version. The entry's audience must not be "staff"."""
        original = (self.public_original or b"") if self.record.has_private_fields else self.original
        return StoredRecord(to_public_record(self.record), original)

    def to_parsed(self) -> ParsedRecord:
        """Return the unredacted version, and the redacted one too if the entry is shared."""
        return ParsedRecord(
            "", self.to_unredacted(), None if self.public_original is None else self.to_public()
        )


def encode_record(record: Record) -> bytes:
    """Return `record` as MessagePack. Equal records give equal bytes, which digests rely on."""
    encoded = _encode(record)
    # msgspec omits a default only if the value is that same object, which decoding restores.
    for default in _ENCODED_DEFAULTS:
        if default in encoded:
            return _encode(_decode_record(encoded))
    return encoded


def train_dictionary(records: Sequence[StoredRecord]) -> bytes:
    """Return a Zstandard dictionary trained on `records`, or empty bytes if they are too few.

    The dictionary contains fragments of its samples, so pass only public records.
    """
    if len(records) < _MIN_SAMPLES:
        return b""
    sampled = records[:: len(records) // _MAX_SAMPLES + 1]
    parts = (part for stored in sampled for part in (encode_record(stored.record), stored.original))
    samples = [part[:_SAMPLE_SIZE] for part in parts if part]
    size = min(sum(map(len, samples)) // _SAMPLE_BYTES_PER_DICTIONARY_BYTE, _MAX_DICTIONARY_SIZE)
    return zstandard.train_dictionary(size, samples, k=200, d=8).as_bytes()  # type: ignore[arg-type]


def _load_dictionary(dictionary: bytes) -> zstandard.ZstdCompressionDict | None:
    return zstandard.ZstdCompressionDict(dictionary) if dictionary else None


class RecordCompressor:
    """Compresses encoded records and their original bytes with `dictionary`."""

    def __init__(self, dictionary: bytes) -> None:
        self._compress_record, self._compress_original = (
            zstandard.ZstdCompressor(
                level, _load_dictionary(dictionary), write_checksum=True, write_dict_id=False
            ).compress
            for level in (_RECORD_LEVEL, _ORIGINAL_LEVEL)
        )

    def compress(self, content: bytes) -> bytes:
        """Return `content` as one Zstandard frame, or a one-byte marker if it is empty."""
        return self._compress_record(content) if content else _NO_ORIGINAL

    def compress_originals(self, entry: StoredEntry) -> bytes:
        """Return the original of `entry` as one frame, with its public original if it is shared."""
        if entry.public_original is None:
            return self._compress_original(entry.original) if entry.original else _NO_ORIGINAL
        length = len(entry.original).to_bytes(_LENGTH_BYTES)
        return _SHARED_MARKER + self._compress_original(length + entry.original + entry.public_original)


class RecordDecompressor:
    """Reverses `RecordCompressor`. Not thread-safe."""

    def __init__(self, dictionary: bytes) -> None:
        self._decompress = zstandard.ZstdDecompressor(dict_data=_load_dictionary(dictionary)).decompress

    def decode_record(self, frame: bytes) -> Record:
        """Return the record in `frame`."""
        return _decode_record(self._decompress(frame))

    def decode_original(self, frame: bytes) -> bytes:
        """Return the original bytes in `frame`, which are empty if none were stored."""
        return b"" if frame == _NO_ORIGINAL else self._decompress(frame)

    def decode_originals(self, frame: bytes) -> tuple[bytes, bytes | None]:
        """Return the original in a `frame` from `compress_originals`, and the public one if it is shared."""
        if frame[:1] != _SHARED_MARKER:
            return self.decode_original(frame), None
        content = self._decompress(frame[1:])
        end = _LENGTH_BYTES + int.from_bytes(content[:_LENGTH_BYTES])
        return content[_LENGTH_BYTES:end], content[end:]
