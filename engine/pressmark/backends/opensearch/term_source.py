"""The `TermSource` of a cluster."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import batched, islice

lazy from rapidfuzz.distance import OSA

from pressmark.analysis.sort_keys import SUBDIVISION
from pressmark.backends.opensearch.client import Json, encode
from pressmark.backends.opensearch.mappings import FORM, get_bytes, get_value, select_fields
from pressmark.backends.opensearch.query_dsl import (
    escape_regexp,
    match_any_of,
    match_name_forms,
    match_values,
)
from pressmark.backends.opensearch.view_client import WITH_TOTAL, ViewClient, get_total, request_first_by_id
from pressmark.errors import InputError
from pressmark.index.authors import Author, group_forms
from pressmark.index.doc_values import KEY_SEPARATOR, NAME_COLUMN, NAME_FORM_COLUMN, get_heading_column
from pressmark.index.heading_counts import HeadingLabel, HeadingPrefix
from pressmark.query.ast import MarcQuery
from pressmark.records.fields import TEXT_FIELDS
from pressmark.retrieval.backend import HeadingEntry
from pressmark.retrieval.marc_scan import MarcMatcher
from pressmark.store.record_codec import RecordDecompressor
from pressmark.util.cancellation import report_scan_progress

_MAX_SIMILAR_TERMS = 200
_HEADING_BATCH_SIZE, _REFERENCE_BATCH_SIZE = 100, 2_000
_MIN_SHARD_SIZE = 2_000
_MAX_NAME_FORMS = 5_000
_MAX_SCAN_MATCHES = 200_000


def request_buckets(query: Json, field: str, size: int, **settings: object) -> Json:
    """Return the request for the `size` most frequent values of `field` among the matches of `query`."""
    return {"query": query, "aggs": {"values": {"terms": {"field": field, "size": size, **settings}}}}


def read_buckets(response: Json) -> dict[str, int]:
    """Return the values and counts in the response to `request_buckets`."""
    return {bucket["key"]: bucket["doc_count"] for bucket in response["aggregations"]["values"]["buckets"]}


def request_top_headings(query: Json, column: str, limit: int, **settings: object) -> Json:
    """Return the request whose response `read_top_headings` takes."""
    shard_size = max(_MIN_SHARD_SIZE, 4 * limit)
    return request_buckets(query, column, 2 * limit, shard_size=shard_size, **settings)


class OpenSearchTermSource:
    """Reads terms with the term suggester, and headings with aggregations."""

    def __init__(self, client: ViewClient) -> None:
        self._client, self.thesaurus = client, client.thesaurus
        self._name_forms: dict[str, Mapping[str, int]] = {}
        self._scans: dict[tuple[MarcQuery, bytes], Sequence[str]] = {}

    def filter_indexed(self, terms: Sequence[str]) -> set[str]:
        return set(terms)

    def filter_stemmed(self, terms: Sequence[str]) -> set[str]:
        return set(terms)

    def find_similar_terms(self, term: str, edit_distance: int) -> Mapping[str, int]:
        settings = {
            "analyzer": "keyword",
            "suggest_mode": "always",
            "max_term_freq": 1 << 30,
            "size": _MAX_SIMILAR_TERMS,
            "max_edits": edit_distance,
            "min_word_length": 1,
            "prefix_length": len(FORM),
            "sort": "frequency",
        }
        fields = (
            field for field, count in zip(TEXT_FIELDS, self._client.summary.words, strict=True) if count
        )
        suggesters = {field: {"text": FORM + term, "term": {"field": field, **settings}} for field in fields}
        response = (
            self._client.search({"query": {"match_none": {}}, "suggest": suggesters}) if suggesters else {}
        )
        bounds: Counter[str] = Counter()
        for entry in (entry for entries in response.get("suggest", {}).values() for entry in entries):
            bounds.update({option["text"].removeprefix(FORM): option["freq"] for option in entry["options"]})
        return {other: bound for other, bound in bounds.items() if OSA.distance(term, other) == edit_distance}

    def scan_headings(self, field: str, start: str, reverse: bool) -> Iterator[HeadingEntry]:
        # A composite aggregation omits the key that it starts after.
        if not reverse and (count := self._count_headings(field, [start]).get(start)):
            yield HeadingEntry(start, "", count)
        source = {
            "key": {"terms": {"field": get_heading_column(field), "order": "desc" if reverse else "asc"}}
        }
        while True:
            page = {"composite": {"size": _HEADING_BATCH_SIZE, "sources": [source], "after": {"key": start}}}
            buckets = self._client.search({"aggs": {"values": page}})["aggregations"]["values"]["buckets"]
            for bucket in buckets:
                yield HeadingEntry(start := bucket["key"]["key"], "", bucket["doc_count"])
            if len(buckets) < _HEADING_BATCH_SIZE:
                return

    def scan_references(self, field: str, start: str, reverse: bool) -> Iterator[HeadingEntry]:
        if not self.thesaurus:
            return
        table = self.thesaurus.get_references(field)
        first = table.bisect_key(start)
        ordinals = range(first - 1, -1, -1) if reverse else range(first, len(table))
        for batch in batched(ordinals, _REFERENCE_BATCH_SIZE, strict=False):
            references = [table[ordinal].split("\0", 2) for ordinal in batch]
            counts = self._count_headings(field, sorted({target for _, target, _ in references}))
            yield from (
                HeadingEntry(key, target, counts[target], text)
                for key, target, text in references
                if target in counts
            )

    def _count_headings(self, field: str, keys: Sequence[str]) -> Mapping[str, int]:
        """Return the number of records for each of `keys` that is in use."""
        column = get_heading_column(field)
        return read_buckets(
            self._client.search(request_buckets(match_values(column, keys), column, len(keys), include=keys))
        )

    def find_top_headings(self, field: str, prefix: HeadingPrefix, limit: int) -> Mapping[str, int]:
        column = get_heading_column(field)
        query = match_any_of({"prefix": {column: key}} for key in prefix.keys)
        rest = f"([ {SUBDIVISION}].*)?" if prefix.ends_word else f".*{escape_regexp(prefix.infix)}.*"
        pattern = f"({'|'.join(map(escape_regexp, prefix.keys))}){rest}"
        response = self._client.search(request_top_headings(query, column, limit, include=pattern))
        return self.read_top_headings(query, column, limit, response)

    def read_top_headings(self, query: Json, column: str, limit: int, response: Json) -> dict[str, int]:
        """Return the top `limit` keys and counts of `response`, recounted if a shard cut its list."""
        if response["aggregations"]["values"]["doc_count_error_upper_bound"]:
            keys = list(read_buckets(response))
            response = self._client.search(request_buckets(query, column, 2 * limit, include=keys))
        return dict(islice(read_buckets(response).items(), limit))

    def search(self, request: Json) -> Json:
        """Return the response to `request`."""
        return self._client.search(request)

    def count_matches(self, queries: Sequence[Json]) -> list[int]:
        """Return the number of records that match each of `queries`, in one round trip."""
        return list(
            map(get_total, self._client.search_all({"query": query} | WITH_TOTAL for query in queries))
        )

    def find_name_forms(self, name_keys: Sequence[str]) -> list[Mapping[str, int]]:
        missing = list(set(name_keys).difference(self._name_forms))
        responses = self._client.search_all(
            request_buckets(
                match_values(NAME_COLUMN, [key]),
                NAME_FORM_COLUMN,
                _MAX_NAME_FORMS,
                include=f"{escape_regexp(key + KEY_SEPARATOR)}.*",
            )
            for key in missing
        )
        for key, response in zip(missing, responses, strict=True):
            buckets = read_buckets(response).items()
            self._name_forms[key] = {form.removeprefix(key + KEY_SEPARATOR): count for form, count in buckets}
        return [self._name_forms[key] for key in name_keys]

    def find_authors(self, name_keys: Sequence[str]) -> list[list[Author]]:
        form_counts = self.find_name_forms(name_keys)
        groups = list(map(group_forms, form_counts))
        # A record can have two forms of one name, so their counts do not add up.
        joined = {name: forms for group in groups for name, forms in group.items() if len(forms) > 1}
        totals = dict(
            zip(joined, self.count_matches(list(map(match_name_forms, joined.values()))), strict=True)
        )
        return [
            [Author(name, forms, totals.get(name, counts[name])) for name, forms in group.items()]
            for group, counts in zip(groups, form_counts, strict=True)
        ]

    def scan_originals(self, query: MarcQuery, among: Json) -> Sequence[str]:
        if (cache_key := (query, encode(among))) not in self._scans:
            self._scans[cache_key] = self._scan_originals(query, among)
        return self._scans[cache_key]

    def _scan_originals(self, query: MarcQuery, among: Json) -> list[str]:
        (total,), record_keys, scanned_count = self.count_matches([among]), list[str](), 0
        matcher, decompressor = MarcMatcher(query), RecordDecompressor(b"")
        for hits in self._client.scan_hits({"query": among} | select_fields("id", original=True)):
            scanned_count += len(hits)
            report_scan_progress(scanned_count, total)
            record_keys += (
                get_value(hit, "id")
                for hit in hits
                if matcher.matches(decompressor.decode_original(get_bytes(hit, "original")))
            )
            if len(record_keys) > _MAX_SCAN_MATCHES:
                raise InputError(
                    t"On a cluster, a MARC clause may match at most {_MAX_SCAN_MATCHES:,} records. "
                    t"Add words or a year to narrow the search."
                )
        return record_keys

    def get_heading_labels(self, headings: Sequence[tuple[str, str]]) -> list[HeadingLabel]:
        responses = self._client.search_all(
            request_first_by_id(match_values(get_heading_column(field), [key]), 1) | select_fields("record")
            for field, key in headings
        )
        unpacker = RecordDecompressor(b"")
        return [
            HeadingLabel.from_record(
                field, key, unpacker.decode_record(get_bytes(response["hits"]["hits"][0], "record"))
            )
            for (field, key), response in zip(headings, responses, strict=True)
        ]
