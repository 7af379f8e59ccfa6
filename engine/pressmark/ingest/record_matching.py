"""Predicates on pairs of records: whether they are one work, and which is the later version."""

import re

import msgspec
import xxhash
lazy from rapidfuzz.distance import OSA

from pressmark.analysis.sort_keys import make_exact_keys, make_title_filing_key, make_title_key
from pressmark.analysis.tokenizer import tokenize_text
from pressmark.formats.jsonl.reader import FORMAT as JSON_FORMAT
from pressmark.ingest.copies import list_copies
from pressmark.records.parse_results import Deletion, ParsedRecord, StoredRecord
from pressmark.records.record import MARC_FORMAT, Record
from pressmark.records.redaction import COPY_FIELDS

_GENERATED_ID = re.compile(r"[0-9a-f]{16}")
_TITLE_BREAK = re.compile(r"\s*[:;,.(\[/=]|\s+[-–—]\s")
_ROMAN_NUMERAL = re.compile(r"[ivxlcdm]+")
_PLACEHOLDER = re.compile(r"\D*|0+|(?:97[89])?(?:(\d)\1{8,}|0?123456789)[\dx]?")
"""The key of what people type for a missing identifier: "none", "0000000000", "1234567890"."""
_MIN_MISSPELLED_LENGTH = 5
_MIN_SIGNIFICANT_LENGTH = 4
_MIN_COLLISIONS = 5
_PER_LIBRARY_SCHEMES = ("koha:", "sierra:")
"""Alternate ids that every library with the system uses, each for its own records."""
_COPY_VALUES = {
    "id": "", "location": (), "collection": (), "call_number": (), "barcode": (), "copies": (), "added": "",
    "access": "public", "staff_notes": (), "fulltext_access": "public", "embargo_end": "", "partial": False,
    "classification": (),
}  # fmt: skip
_EDITABLE_FIELDS = (
    "title", "other_title", "author", "subject", "series", "abstract", "notes", "publisher", "place",
    "edition", "year", "collection", "location", "call_number", "barcode",
)  # fmt: skip


def get_first_author(record: Record) -> str:
    return record.author[0] if record.author else ""


def get_exact_keys(record: Record, field: str) -> set[str]:
    """Return the index keys of the record's values in `field`, such as "isbn"."""
    return {key for value in getattr(record, field) for key in make_exact_keys(field, value)}


def _share_identifier(first: Record, second: Record, *fields: str) -> bool:
    shared_keys = (get_exact_keys(first, field) & get_exact_keys(second, field) for field in fields)
    return any(not _PLACEHOLDER.fullmatch(key) for keys in shared_keys for key in keys)


def _get_name_words(record: Record) -> list[str]:
    return sorted(word for word in tokenize_text(get_first_author(record)) if word.isalpha())


def get_work_key(record: Record) -> str:
    """Return a key that is equal for records with one title and first author, in either name order."""
    return " ".join((make_title_key(record.title), *_get_name_words(record)))


def compute_description_hash(record: Record) -> str:
    """Return a value that is equal for rows without ids that describe copies of one publication."""
    description: object
    if isbns := get_exact_keys(record, "isbn"):
        description = record.source, sorted(isbns), make_title_key(record.title), record.year, record.edition
    else:
        description = msgspec.structs.replace(record, **_COPY_VALUES)
    return xxhash.xxh3_128_hexdigest(msgspec.msgpack.encode(description))


def _get_detail_words(record: Record) -> frozenset[str]:
    texts = (*record.abstract, *record.notes, *record.publisher, *record.number, *record.doi, record.extent)
    return frozenset(tokenize_text(" ".join((*texts, record.edition, record.year))))


def get_content_key(record: Record) -> tuple[object, ...]:
    """Return a key that is equal for one row as any release parses it, whatever its copies and access."""
    isbns, urls = frozenset(get_exact_keys(record, "isbn")), frozenset(link.url for link in record.links)
    return record.source, get_work_key(record), _get_detail_words(record), isbns, urls


def has_generated_id(record: Record) -> bool:
    """A record upgraded from format 1 has no `id_origin`, nor has one that came back from a spreadsheet."""
    return record.id_origin != "system" and bool(_GENERATED_ID.fullmatch(record.id))


def replace_attributes(parsed: ParsedRecord, **changes: object) -> ParsedRecord:
    """Return `parsed` with `changes`, which must be public, to the record in both its versions."""

    def update(stored: StoredRecord) -> StoredRecord:
        return StoredRecord(msgspec.structs.replace(stored.record, **changes), stored.original)

    return ParsedRecord("", update(parsed.unredacted), parsed.redacted and update(parsed.redacted))


def rekey_record(parsed: ParsedRecord, record_id: str, source: str) -> ParsedRecord:
    """Return `parsed` with another id and source in both its versions."""
    return replace_attributes(parsed, id=record_id, source=source)


def _have_same_title(first: Record, second: Record) -> bool:
    """A row without a title describes a copy of whatever work has its id."""
    titles = first.title, second.title
    return not all(titles) or titles[0] == titles[1] or make_title_key(titles[0]) == make_title_key(titles[1])


def _have_same_author(first: Record, second: Record) -> bool:
    """A name may be missing, inverted or shortened: "Austen", "J. Austen" and "Austen, Jane" agree."""
    if first.author[:1] == second.author[:1]:
        return True
    names = _get_name_words(first), _get_name_words(second)
    return any(
        all(
            word in longer or (len(word) == 1 and any(other[0] == word for other in longer))
            for word in shorter
        )
        for shorter, longer in (names, names[::-1])
    )


def _is_respelling(first_words: list[str], second_words: list[str]) -> bool:
    """Return whether the lists differ by one edit in one word, which is neither short nor a number."""
    if len(first_words) != len(second_words):
        return False
    pairs = [pair for pair in zip(first_words, second_words, strict=True) if pair[0] != pair[1]]
    return (
        len(pairs) == 1
        and max(map(len, pairs[0])) >= _MIN_MISSPELLED_LENGTH
        and all(word.isalpha() and not _ROMAN_NUMERAL.fullmatch(word) for word in pairs[0])
        and OSA.distance(*pairs[0]) == 1
    )


def _is_title_correction(first: str, second: str) -> bool:
    """Return whether the titles differ by a misspelling, a leading article or a part after punctuation."""
    shorter, longer = sorted((first, second), key=len)
    main_titles = (longer[: match.start()] for match in _TITLE_BREAK.finditer(longer))
    return (
        make_title_key(shorter) in map(make_title_key, main_titles)
        or make_title_filing_key(first) == make_title_filing_key(second)
        or _is_respelling(tokenize_text(first), tokenize_text(second))
    )


def is_same_work(first: Record, second: Record) -> bool:
    """Return whether two records with one id have the same title and first author."""
    return _have_same_title(first, second) and _have_same_author(first, second)


def share_title_or_author(first: Record, second: Record) -> bool:
    return _have_same_title(first, second) or bool(set(first.author) & set(second.author))


def has_similar_description(old: Record, new: Record) -> bool:
    """Return whether title and first author agree, apart from a correction of one of them."""
    if _have_same_title(old, new):
        return _have_same_author(old, new) or _is_respelling(_get_name_words(old), _get_name_words(new))
    return _have_same_author(old, new) and _is_title_correction(old.title, new.title)


def _is_retitled(old: Record, new: Record) -> bool:
    """Return whether two records with one stable id and different titles are one work by one author.

    Two libraries may give one bare 001 to different works of an author, so MARC needs further evidence.
    """
    if not (old.author and new.author and _have_same_author(old, new)):
        return False
    if old.format != MARC_FORMAT:
        return True
    if any(
        first and second and first != second
        for first, second in ((old.added, new.added), (old.years, new.years))
    ):
        return False
    shared_words = set(tokenize_text(old.title)) & set(tokenize_text(new.title))
    return (
        bool(old.added and new.added)
        or bool(old.version and new.version)
        or any(len(word) >= _MIN_SIGNIFICANT_LENGTH for word in shared_words)
    )


def is_revision(old: Record, new: Record) -> bool:
    """Return whether `new`, which has the id of `old`, is recognisably the same work, perhaps corrected."""
    if has_similar_description(old, new) or _share_identifier(old, new, "isbn", "doi"):
        return True
    if _share_identifier(old, new, "barcode") and share_title_or_author(old, new):
        return True
    # A control number, or a key that a program wrote, is not reassigned as a row number is.
    is_stable_id = old.format == new.format and (
        old.format == MARC_FORMAT or (old.format == JSON_FORMAT and not old.id.isdecimal())
    )
    return is_stable_id and (
        bool(set(old.number) & set(new.number) - {old.id})
        or _is_retitled(old, new)
        or _share_identifier(old, new, "barcode")
        or (old.format == MARC_FORMAT and _share_identifier(old, new, "issn"))
    )


def is_deleted_by(record: Record, deletion: Deletion) -> bool:
    """Return whether `deletion`, which has an id of `record`, means it. A doubtful id needs the title too."""
    is_row_number = record.id_origin == "file" and record.format != MARC_FORMAT and deletion.id.isdecimal()
    if record.source == deletion.source and not is_row_number:
        return True
    if not deletion.title:
        return record.source == deletion.source or not deletion.alternate_id.startswith(_PER_LIBRARY_SCHEMES)
    return has_similar_description(record, Record("", deletion.title))


def contains_copies(new: Record, old: Record) -> bool:
    """Return whether `new` has every barcode, location, collection and call number of `old`."""
    return all(set(getattr(old, name)) <= set(getattr(new, name)) for name in COPY_FIELDS)


def is_same_publication(old: Record, new: Record) -> bool:
    """Return whether two records without ids agree in title and author, and contradict in no identifier."""
    if not (old.author and new.author):
        # A title such as "Minutes" is not enough, so one description must contain the other.
        old_words, new_words = _get_detail_words(old), _get_detail_words(new)
        if not (old_words <= new_words or new_words <= old_words):
            return False
    pairs = (
        (old.year, new.year),
        (make_title_key(old.edition), make_title_key(new.edition)),
        (old.type[:1], new.type[:1]),
    )
    return (
        bool(old.title and new.title)
        and is_same_work(old, new)
        and all(first == second or not (first and second) for first, second in pairs)
        and all(
            get_exact_keys(old, field) & get_exact_keys(new, field)
            or not (getattr(old, field) and getattr(new, field))
            for field in ("isbn", "doi")
        )
    )


def have_same_system_key(old: Record, new: Record) -> bool:
    """Return whether a library system vouches that two records with one id are the same record."""
    if old.alternate_ids and new.alternate_ids:
        return not set(old.alternate_ids).isdisjoint(new.alternate_ids)
    return new.id_origin == "system" and (old.id_origin == "system" or old.id in new.alternate_ids)


def is_id_collision(unrelated_count: int, matched_count: int) -> bool:
    """Return whether so many system keys lead to unrelated works that two systems must share a source."""
    return unrelated_count >= max(_MIN_COLLISIONS, matched_count / 2)


def is_older(version: str, other_version: str) -> bool:
    """An empty version is neither older nor newer than any other."""
    return "" < version < other_version


def is_more_public(old: Record, new: Record) -> bool:
    """Return whether `new` shows the public the record, full text or any copy that `old` keeps for staff."""
    hidden_barcodes = {copy.barcode for copy in old.copies if copy.access == "staff" and copy.barcode}
    return new.access == "public" and (
        old.access == "staff"
        or (bool(old.fulltext) and (old.fulltext_access, new.fulltext_access) == ("staff", "public"))
        or any(copy.barcode in hidden_barcodes for copy in list_copies(new) if copy.access == "public")
    )


def is_blocked_partial(old: Record, new: Record) -> bool:
    """A partial record replaces only another, and never makes a hidden one public."""
    return new.partial and (not old.partial or (old.access, new.access) == ("staff", "public"))


def _get_words(value: str | tuple[str, ...]) -> set[str]:
    return set(tokenize_text(value if isinstance(value, str) else " ".join(value)))


def find_edited_fields(unredacted: Record, exported: Record) -> list[str]:
    """Return the fields where `exported` has new words or another title. An export may drop other values."""
    pairs = ((name, getattr(unredacted, name), getattr(exported, name)) for name in _EDITABLE_FIELDS)
    edited = [
        name
        for name, old, new in pairs
        if old != new
        and (
            tokenize_text(old) != tokenize_text(new) if name == "title" else _get_words(new) - _get_words(old)
        )
    ]
    return edited + ["access"] * (exported.access != unredacted.access)
