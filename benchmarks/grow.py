"""Grow a MARC file into any number of records with a real catalogue's statistics.

The real records come first. Each later one is a real record with 30% of its title words, authors and
subjects swapped for others from the file, or, for some title words, for new rare words.

An output whose name ends in .mrc is binary MARC, grown from the UTF-8 records, and each record has one to
three copies in Koha's 952 field. Any other output is JSON Lines, without copies.
"""

import random
from collections.abc import Iterator, Sequence
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import msgspec
import rmarc

from benchmarks.arguments import create_parser, parse_existing_path, parse_positive_int
from benchmarks.marc import Row, read_rows

SWAP_PROBABILITY = 0.3
NEW_WORD_PROBABILITY = 0.15
NEW_WORD_COUNT = 700_000
_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprtvz" for vowel in "aiou"]

_HEADING_TAGS = frozenset(b"100 110 111 600 610 611 630 650 651 700 710 711".split())
_IDENTIFIER_TAGS = frozenset(b"010 019 020 022 024 035 776".split())
"""Only the real records keep these, or each grown record would be a duplicate."""
_CALL_NUMBER_TAGS = (b"050", b"082", b"086")
_COPY_COUNTS = (1,) * 7 + (2, 2, 3)
_LOCATIONS = (b"MAIN",) * 5 + (b"SCIENCE", b"LAW", b"STORE")
_COLLECTIONS = (b"STACKS",) * 8 + (b"REFERENCE", b"OVERSIZE")
_STATUSES = (b"",) * 44 + (b"\x1fq2027-02-01",) * 3 + (b"\x1f11", b"\x1f01", b"\x1f71")
"""Available, on loan, lost, withdrawn and not for loan."""
_MAX_RECORD_LENGTH = 20_000
_MAX_TITLE_LENGTH = 1_000


def generate_word(rng: random.Random) -> str:
    """Return a synthetic word. Squaring the random number skews their frequencies."""
    number = int(NEW_WORD_COUNT * rng.random() ** 2)
    syllables = []
    for _ in range(4):
        number, digit = divmod(number, len(_SYLLABLES))
        syllables.append(_SYLLABLES[digit])
    return "".join(syllables)


def grow_rows(real: Sequence[Row], count: int, seed: int) -> Iterator[Row]:
    rng = random.Random(seed)
    # The pools keep their repeats, so a draw follows the real frequencies.
    words = [word for row in real for word in row["title"].split()]
    headings = {
        name: [value for row in real for value in row.get(name, ())] for name in ("author", "subject")
    }

    def draw_word() -> str:
        return generate_word(rng) if rng.random() < NEW_WORD_PROBABILITY else rng.choice(words)

    for number in range(count):
        row = dict(real[number] if number < len(real) else rng.choice(real), id=f"g{number:08d}")
        if number >= len(real):
            title = row["title"].split()
            row["title"] = " ".join(
                draw_word() if rng.random() < SWAP_PROBABILITY else word for word in title
            )
            for name, pool in headings.items():
                if name in row:
                    values = (
                        rng.choice(pool) if rng.random() < SWAP_PROBABILITY else value for value in row[name]
                    )
                    row[name] = list(dict.fromkeys(values))
        yield row


class MarcTemplate(NamedTuple):
    """A real record without its 001 and local fields. Each of `fields` lacks its terminator."""

    leader: bytes
    tags: list[bytes]
    fields: list[bytes]
    heading_indexes: list[int]
    identifier_indexes: list[int]
    call_number: bytes


def read_templates(path: Path) -> Iterator[MarcTemplate]:
    """Yield the UTF-8 records of `path` that have a title and are short enough to grow."""
    for record in path.read_bytes().split(b"\x1d"):
        if record[9:10] != b"a" or len(record) > _MAX_RECORD_LENGTH:
            continue
        directory, *fields = record[24:].split(b"\x1e")
        tags = (directory[start : start + 3] for start in range(0, len(directory), 12))
        pairs = [pair for pair in zip(tags, fields, strict=False) if b"003" < pair[0] < b"900"]
        by_tag = dict(reversed(pairs))
        if 0 < len(by_tag.get(b"245", b"")) <= _MAX_TITLE_LENGTH:
            class_field = next(filter(None, map(by_tag.get, _CALL_NUMBER_TAGS)), b"  \x1faZ1")
            yield MarcTemplate(
                record[:24],
                [tag for tag, _ in pairs],
                [field for _, field in pairs],
                [index for index, (tag, _) in enumerate(pairs) if tag in _HEADING_TAGS],
                [index for index, (tag, _) in enumerate(pairs) if tag in _IDENTIFIER_TAGS],
                class_field[4:].partition(b"\x1f")[0],
            )


def encode_marc(leader: bytes, tags: Sequence[bytes], fields: Sequence[bytes]) -> bytes:
    """Return the ISO 2709 record of `fields`, with the lengths in `leader` replaced."""
    lengths = [len(field) + 1 for field in fields]
    entries = zip(tags, lengths, accumulate(lengths, initial=0), strict=False)
    body = b"\x1e".join((b"".join(map(b"%s%04d%05d".__mod__, entries)), *fields, b"\x1d"))
    return b"%05d%s%05d%s%s" % (24 + len(body), leader[5:12], 25 + 12 * len(tags), leader[17:], body)


def create_copy_fields(number: int, call_number: bytes, rng: random.Random) -> list[bytes]:
    """Return the 952 fields of the record `number`. A barcode is 3, that number and the copy's index."""
    shelf_mark = b"%s .G%d" % (call_number, rng.getrandbits(16))
    added = b"%d-%02d-15" % (1990 + rng.getrandbits(16) % 37, 1 + number % 12)
    return [
        b"  \x1fb%s\x1f8%s\x1fd%s\x1fo%s\x1fp3%010d%d\x1fyBK%s"
        % (rng.choice(_LOCATIONS), rng.choice(_COLLECTIONS), added, shelf_mark, number, index, status)
        for index, status in enumerate(rng.choices(_STATUSES, k=rng.choice(_COPY_COUNTS)))
    ]


def grow_marc(real: Sequence[MarcTemplate], count: int, seed: int) -> Iterator[bytes]:
    """Yield `count` binary records, each with an id of its own and copies."""
    rng, words, headings = random.Random(seed), list[bytes](), dict[bytes, list[bytes]]()
    for template in real:
        words += filter(bytes.isalpha, template.fields[template.tags.index(b"245")].split(b" "))
        for index in template.heading_indexes:
            headings.setdefault(template.tags[index], []).append(template.fields[index])

    def draw_word() -> bytes:
        return generate_word(rng).encode() if rng.random() < NEW_WORD_PROBABILITY else rng.choice(words)

    for number in range(count):
        template = real[number] if number < len(real) else rng.choice(real)
        tags, fields = template.tags.copy(), template.fields.copy()
        if number >= len(real):
            # Words with punctuation or a subfield code stay, and with them the field's structure.
            title = fields[title_index := tags.index(b"245")].split(b" ")
            fields[title_index] = b" ".join(
                [
                    draw_word() if word.isalpha() and rng.random() < SWAP_PROBABILITY else word
                    for word in title
                ]
            )
            for index in template.heading_indexes:
                if rng.random() < SWAP_PROBABILITY:
                    fields[index] = rng.choice(headings[tags[index]])
            for index in reversed(template.identifier_indexes):
                del tags[index], fields[index]
        copies = create_copy_fields(number, template.call_number, rng)
        yield encode_marc(
            template.leader, [b"001", *tags, *[b"952"] * len(copies)], [b"g%08d" % number, *fields, *copies]
        )


def main() -> None:
    parser = create_parser("grow", __doc__)
    parser.add_argument("marc", type=parse_existing_path, help="binary MARC 21, not compressed")
    parser.add_argument("count", type=parse_positive_int)
    parser.add_argument("output", type=Path)
    options = parser.parse_args()

    real: Sequence[Row] | Sequence[MarcTemplate]
    if options.output.suffix == ".mrc":
        real = list(read_templates(options.marc))
        records = grow_marc(real, options.count, options.seed)
    else:
        real = [row for row in read_rows(options.marc, rmarc) if row["title"]]
        records = (msgspec.json.encode(row) + b"\n" for row in grow_rows(real, options.count, options.seed))
    if not real:
        parser.error(f"{options.marc} holds no MARC record with a title")
    with options.output.open("wb") as file:
        file.writelines(records)
    print(f"{options.count:,} records from {len(real):,} real ones are in {options.output}")


if __name__ == "__main__":
    main()
