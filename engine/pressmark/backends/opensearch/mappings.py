"""The mapping of a record to an OpenSearch document.

All analysis is done here, and OpenSearch only splits at spaces and bars.
Each position of a text field has its word twice: "=surveys|~survey" is the form and the stem.
"""

import base64
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import xxhash

from pressmark.analysis.stemming import NO_STEMMER, get_stemmer_id, stem_term
from pressmark.analysis.tokenizer import analyze_chunk
from pressmark.backends.opensearch.client import BulkItem, Json, encode
from pressmark.index.doc_values import (
    KEY_COLUMNS,
    KEY_SEPARATOR,
    NAME_FORM_COLUMN,
    NO_YEARS,
    SHELVED,
    compute_title_hashes,
    get_facet_group,
    get_record_key,
    join_key,
)
from pressmark.index.sort_values import SERIES_SEPARATOR, SORT_COLUMNS, SORT_NAMES, get_sort_value
from pressmark.index.work_hashes import compute_work_hashes
from pressmark.index.writing.inverter import select_stacked_tokens
from pressmark.records.fields import TEXT_FIELDS, UNSTEMMED_FIELD
from pressmark.records.parse_results import StoredRecord
from pressmark.records.searched_text import get_searched_text
from pressmark.store.record_codec import RecordCompressor, encode_record

LAYOUT = 2
"""Must rise whenever this module changes what is indexed. An index of another layout is rebuilt."""

FORM, STEM = "=", "~"
FIELD_START, VALUE_START, VALUE_END = "#", "^", "$"
"""Each is laid over a word, so it adds nothing to a field's length."""
VALUE_GAP = 100
YEARS = "years"
"""A facet whose values are spans of years, from which years and decades are counted."""

_MAX_KEY_LENGTH = 8_000
_CHUNK_CACHE_SIZE = 300_000
_SERIES_SCRIPT = """
for (String key : doc[params.numbers]) {
  if (key.startsWith(params.prefix)) {
    return key + params.separator + (doc[params.title].size() == 0 ? '' : doc[params.title].value);
  }
}
return doc[params['default']].size() == 0 ? params.missing : doc[params['default']].value;
"""


def get_length_column(field: str) -> str:
    return f"{field} length"


def get_sort_column(key: str) -> str:
    return f"first {key.partition(SERIES_SEPARATOR)[0]}"


def create_sort_clause(sort: str) -> Json:
    """Return the element of a request's "sort" for `sort`, any order but relevance."""
    is_reversed, (name, _, series_key) = (
        sort.startswith("-"),
        sort.removeprefix("-").partition(SERIES_SEPARATOR),
    )
    order = "desc" if is_reversed else "asc"
    if not series_key:
        return {get_sort_column(name): {"order": order, "missing": "_last"}}
    numbers, title = SORT_COLUMNS[name]
    params = {
        "prefix": series_key + KEY_SEPARATOR,
        "separator": "\0",
        "missing": "" if is_reversed else "\U0010ffff",
        **{"numbers": numbers, "title": title, "default": get_sort_column(name)},
    }
    return {
        "_script": {"type": "string", "order": order, "script": {"source": _SERIES_SCRIPT, "params": params}}
    }


def create_index_definition(shards: int, replicas: Json) -> Json:
    """Return the settings and mappings of an index of records."""
    searchable = {"type": "keyword", "doc_values": False, "ignore_above": _MAX_KEY_LENGTH}
    aggregatable = {"type": "keyword", "index": False}
    numeric = {"type": "long", "index": False}
    text = {"type": "text", "analyzer": "laid", "search_analyzer": "whitespace", "similarity": "counted"}
    counted_columns = (name for name, column in KEY_COLUMNS.items() if column.has_doc_values)
    properties = {
        **dict.fromkeys(TEXT_FIELDS, text | {"position_increment_gap": VALUE_GAP}),
        **dict.fromkeys(map(get_length_column, TEXT_FIELDS), numeric),
        **dict.fromkeys((*KEY_COLUMNS, "titles", "filters"), searchable),
        **{name: {"type": "keyword"} for name in ("id", "stemmer", NAME_FORM_COLUMN, *counted_columns)},
        "works": {"type": "long"},
        **dict.fromkeys((*map(get_sort_column, SORT_NAMES), "facets"), aggregatable),
        **{name: {"type": "integer"} for name in ("born", "died", "first year", "last year")},
        "digest": numeric,
        # A thousand are read for a page, and doc values need no block to be decompressed.
        "record": {"type": "binary", "doc_values": True},
        **{name: {"type": "binary", "store": True} for name in ("original", "edition")},
    }
    # Lucene's own similarities all use a shard's statistics, which count deleted records.
    similarity = {"type": "scripted", "script": {"source": "doc.freq / (1 + query.boost * doc.length)"}}
    analysis = {
        "tokenizer": {"positions": {"type": "whitespace", "max_token_length": 8192}},
        "filter": {"stack": {"type": "pattern_capture", "preserve_original": False, "patterns": ["([^|]+)"]}},
        "analyzer": {"laid": {"tokenizer": "positions", "filter": ["stack"]}},
    }
    return {
        "settings": {
            "number_of_shards": shards,
            **replicas,
            # Nothing is searchable until its import is committed, which refreshes.
            "refresh_interval": -1,
            "analysis": analysis,
            "similarity": {"counted": similarity},
        },
        "mappings": {"dynamic": "strict", "_source": {"enabled": False}, "properties": properties},
    }


class _ChunkCache(dict[str, str]):
    """The positions of each whitespace-delimited chunk, in a field that is searched by stem or is not."""

    def __init__(self, stemmer: int, is_stemmed: bool) -> None:
        self._stemmer, self._matching_stemmer = stemmer, stemmer if is_stemmed else NO_STEMMER

    def __missing__(self, chunk: str) -> str:
        if len(self) > _CHUNK_CACHE_SIZE:
            self.clear()
        analyzed, stemmer, positions = analyze_chunk(chunk), self._stemmer, []
        for index, word in enumerate(analyzed.terms):
            stacked = [form for position, form in analyzed.stacked if position == index]
            forms = (word, *select_stacked_tokens(word, stacked, self._matching_stemmer))
            positions.append("|".join(f"{FORM}{form}|{STEM}{stem_term(stemmer, form)}" for form in forms))
        self[chunk] = " ".join(positions)
        return self[chunk]


_get_chunk_cache = lru_cache(None)(_ChunkCache)


def _encode_values(values: Iterable[str], field: str, stemmer: int) -> list[str]:
    positions = _get_chunk_cache(stemmer, field != UNSTEMMED_FIELD).__getitem__
    texts = (" ".join(filter(None, map(positions, value.replace("\0", " ").split()))) for value in values)
    encoded = [f"{VALUE_START}|{text}|{VALUE_END}" for text in texts if text]
    if encoded:
        encoded[0] = f"{FIELD_START}|{encoded[0]}"
    return encoded


def make_filter_key(facet: str, value: str) -> str:
    return join_key(facet, value).casefold()


def create_document(stored: StoredRecord, compressor: RecordCompressor) -> Json:
    """Return the analysed fields of `stored`, with its record and original compressed."""
    record = stored.record
    stemmer = get_stemmer_id(record.language[0] if record.language else "")
    values, years = get_facet_group(record)
    fields: dict[str, Any] = {
        "id": get_record_key(record),
        "stemmer": stemmer,
        "titles": list(map(str, compute_title_hashes(record))),
        "works": compute_work_hashes(record),
        "filters": [value.casefold() for value in values],
        "facets": [value for value in values if not value.startswith(join_key(SHELVED, ""))],
        "record": compressor.compress(encode_record(record)),
        "original": compressor.compress(stored.original),
    }
    if years != NO_YEARS:
        fields["first year"], fields["last year"] = years
        fields["facets"].append(join_key(YEARS, f"{years[0]} {years[1]}"))
    for field in TEXT_FIELDS:
        if (texts := get_searched_text(record, field)) and (encoded := _encode_values(texts, field, stemmer)):
            fields[field], fields[get_length_column(field)] = (
                encoded,
                sum(text.count(" ") + 1 for text in encoded),
            )
    for name, column in KEY_COLUMNS.items():
        if keys := column.get_keys(record):
            fields[name] = keys
    for name in SORT_NAMES:
        if sort_value := get_sort_value(name, fields, values):
            fields[get_sort_column(name)] = sort_value
    return fields


def get_document_id(record_key: str, created_txn: int) -> str:
    """The same each time, so that a request which is sent twice adds nothing twice."""
    return f"{xxhash.xxh3_128_hexdigest(record_key.encode())}-{created_txn}"


def create_bulk_item(
    stored: StoredRecord,
    compressor: RecordCompressor,
    digest: int,
    created_txn: int,
    deleted_txn: int | None = None,
) -> BulkItem:
    """Return the lines that index `stored` with the transactions that added and deleted it."""
    fields: Json = create_document(stored, compressor) | {
        "digest": digest - (1 << 63),
        "born": created_txn,
        "died": deleted_txn,
    }
    action = {"index": {"_id": get_document_id(fields["id"], created_txn)}}
    return encode(action).decode(), encode(fields).decode()


def get_value(hit: Json, name: str) -> Any:
    return hit["fields"][name][0]


def get_digest(hit: Json) -> int:
    return int(get_value(hit, "digest")) + (1 << 63)


def get_bytes(hit: Json, name: str) -> bytes:
    # Doc values come without their padding.
    return base64.b64decode(get_value(hit, name) + "==")


def select_fields(*names: str, original: bool = False) -> Json:
    """The part of a request that says what each hit is to carry."""
    return {"stored_fields": ["original"] if original else "_none_", "docvalue_fields": names}
