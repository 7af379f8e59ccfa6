"""A segment built in memory gives the same answers as the same records on disk."""

import numpy as np

from pressmark.index.snapshot import open_segment
from pressmark.index.writing.inverter import Inverter
from pressmark.index.writing.segment_builder import build_memory_segment
from pressmark.store.manifest import read_manifest

RECORDS = [
    {"id": "a", "title": "Soil surveys", "language": "fre", "barcode": "39001"},
    {"id": "b", "title": "The survey of a survey", "language": "eng", "year": 1990},
    {"id": "c", "title": "Rivers", "language": "eng", "barcode": "39002"},
]


def describe_segment(segment):
    docs = np.arange(segment.max_doc)
    return {
        "records": segment.read_records(docs),
        "keys": [segment.get_record_key(doc) for doc in docs],
        "lengths": segment.field_lengths.get_lengths(docs).tolist(),
        "groups": segment.facet_groups.starts.tolist(),
        "titles": segment.title_hashes.hashes.tolist(),
        "postings": segment.postings.tolist(),
        "lists": segment.term_dictionary.find_term("survey", True).rows.tolist(),
        "barcode": [
            record.id for record in segment.read_records(segment.find_docs_by_key("barcode", "39002"))
        ],
    }


def test_memory_segment_equals_disk_segment(catalogue_of):
    path = catalogue_of(RECORDS).path
    [entry] = read_manifest(path).segments
    on_disk = open_segment(path, entry, "staff")
    records = on_disk.stored_fields.read_records(range(len(RECORDS)))
    in_memory = build_memory_segment(records, 128, Inverter(), lambda record: record.id.encode())
    assert describe_segment(in_memory) == describe_segment(on_disk)
    assert describe_segment(in_memory)["barcode"] == ["c"]
    assert in_memory.bitmap_slice == slice(2, 3)
    stored = in_memory.read_stored(0)
    assert stored.original == stored.record.id.encode()
