"""A catalogue to change, and ways to see all that it holds."""

import json
from itertools import count

import pressmark

HOLDINGS = "00000ny  a2200000 n 4500"
WORDS = ("soil", "river", "survey", "atlas", "harbour", "census", "orchard")


def create_book(number, **changes):
    title = f"{WORDS[number % 7]} {WORDS[number % 3]} {number}"
    return {"id": f"r{number}", "title": title, "author": f"Writer {number}"} | changes


def create_books(stop, start=0, **changes):
    return [create_book(number, **changes) for number in range(start, stop)]


def get_counts(report):
    """Those that are not zero."""
    actual = {name: getattr(report, name) for name in ("added", "updated", "deleted", "skipped", "rejected")}
    assert sum(actual.values()) == report.read
    return {name: number for name, number in actual.items() if number}


def read_files(directory):
    return {path.relative_to(directory): path.read_bytes() for path in directory.rglob("*") if path.is_file()}


class Library:
    _numbers = count()

    def __init__(self, path):
        self.path = path

    def create_sibling(self, name):
        return Library(self.path.with_name(name))

    def write_file(self, content, suffix=".jsonl"):
        """From bytes, text or a list of JSON records."""
        if isinstance(content, list):
            content = "".join(json.dumps(record) + "\n" for record in content)
        path = self.path.with_name(f"file-{next(self._numbers)}{suffix}")
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def import_content(self, content, suffix=".jsonl", **options):
        return pressmark.import_files(self.path, [self.write_file(content, suffix)], **options)

    def open(self, view="public", **options):
        return pressmark.open(self.path, view, **options)

    def read_records(self, view="public", **options):
        with self.open(view, **options) as catalogue:
            return {item.record.id: item for item in catalogue.records()}

    def read_ids(self, view="public", **options):
        return set(self.read_records(view, **options))

    def read_record(self, record_id, view="public"):
        return self.read_records(view)[record_id].record

    def get_scores(self, view="public", ranker="bm25", **options):
        with self.open(view, **options) as catalogue:
            page = catalogue.search(" ".join(WORDS[:4]), ranker=ranker, match="any", limit=1000)
            return [(hit.record.id, hit.score) for hit in page.hits], page.facets

    def read_state(self):
        return [(self.read_records(view), self.get_scores(view)) for view in ("public", "staff")]
