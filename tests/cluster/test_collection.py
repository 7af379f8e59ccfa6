"""The collection tools give the same tables on a cluster as on the embedded index."""

import random

import pressmark
from pressmark import collection
from tests.collection.conftest import encode_record
from tests.collection.test_reports import generate_records


def create_tables(catalogue):
    barcodes = [copy.barcode for record in catalogue.lookup("call_number", "QL690") for copy in record.copies]
    entries = collection.parse_list_text("Book 7 of birds by Nora Varley\nBook 3 of boats")
    results = [
        collection.find_duplicates(catalogue),
        collection.create_report(catalogue, rows="lc_class", columns="author"),
        collection.create_report(catalogue, rows="location", columns="status", measure="copies"),
        collection.create_report(catalogue, "title:absent", measure="median_age"),
        collection.take_inventory(catalogue, barcodes[::2]),
        collection.match_list(catalogue, entries),
        collection.create_pull_list(catalogue, sort="title"),
        quality := collection.check_quality(catalogue),
    ]
    findings = collection.list_findings(catalogue, *quality.issues)
    return [*(result.to_table() for result in results), sorted(findings.rows)]


def test_every_tool_agrees_with_the_embedded_index(urls, tmp_path):
    records = generate_records(random.Random(1), range(60))
    duplicate = {"title": "Tides", "author": "BrontÃ«, Anne", "isbn": "9780306406157"}
    records += [duplicate | {"id": "first"}, duplicate | {"id": "second"}]
    (path := tmp_path / "records.jsonl").write_bytes(b"".join(map(encode_record, records)))
    tables = []
    for location in (tmp_path / "library", next(urls)):
        pressmark.import_files(location, [path])
        with pressmark.open(location) as catalogue:
            tables.append(create_tables(catalogue))
    assert tables[0][0].keys == [(("local", "first"), ("local", "second"))]
    assert tables[0] == tables[1]
