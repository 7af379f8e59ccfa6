"""The engines that benchmarks.known_items compares. Each maps a query's text to its first hit's title."""

import json
import re
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

from tantivy import Document, Index, SchemaBuilder

from benchmarks.known_titles import TitleSearch
from benchmarks.marc import Row
from benchmarks.workload import WEIGHTS

_WEIGHTS = {**WEIGHTS, "year": 1.0}
_POLL_SECONDS, _START_TIMEOUT_SECONDS = 0.2, 60


def _select_fields(row: Row) -> dict[str, Any]:
    """Return the values of `row` that are indexed, as strings and lists of strings."""
    values = {name: row[name] for name in _WEIGHTS if row.get(name)}
    return {name: list(value) if isinstance(value, tuple) else str(value) for name, value in values.items()}


def index_in_tantivy(rows: Sequence[Row]) -> TitleSearch:
    """Return a search for any word, stemmed, with weighted fields."""
    builder = SchemaBuilder()
    for name in _WEIGHTS:
        builder.add_text_field(name, stored=name == "title", tokenizer_name="en_stem")
    index = Index(builder.build())
    with index.writer(256_000_000, 1) as writer:
        for row in rows:
            writer.add_document(Document(**_select_fields(row)))
    index.reload()
    searcher = index.searcher()

    def find_first_title(text: str) -> str:
        words = " ".join(re.findall(r"[^\W_]+", text.lower()))
        hits = searcher.search(index.parse_query(words, list(_WEIGHTS), _WEIGHTS), 1).hits
        return str(searcher.doc(hits[0][1]).get_first("title")) if hits else ""

    return find_first_title


def _send_request(port: int, method: str, path: str, body: object = None) -> Any:
    connection = HTTPConnection("127.0.0.1", port)
    try:
        payload = None if body is None else json.dumps(body)
        connection.request(method, path, payload, {"Content-Type": "application/json"})
        return json.load(connection.getresponse())
    finally:
        connection.close()


def _wait_until_started(port: int) -> None:
    deadline = time.monotonic() + _START_TIMEOUT_SECONDS
    while time.monotonic() < deadline:
        with suppress(ConnectionError):
            _send_request(port, "GET", "/health")
            return
        time.sleep(_POLL_SECONDS)
    raise SystemExit(f"Meilisearch did not start within {_START_TIMEOUT_SECONDS} seconds.")


def _run_task(port: int, method: str, path: str, body: object) -> None:
    task_path = f"/tasks/{_send_request(port, method, path, body)['taskUid']}"
    while (task := _send_request(port, "GET", task_path))["status"] in ("enqueued", "processing"):
        time.sleep(_POLL_SECONDS)
    if task["status"] != "succeeded":
        raise SystemExit(f"Meilisearch failed on {path}: {task['error']}")


@contextmanager
def index_in_meilisearch(rows: Sequence[Row], executable: Path) -> Iterator[TitleSearch]:
    """Run `executable` on loopback, and yield a search with its default ranking rules."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    command = [str(executable), "--no-analytics", "--http-addr", f"127.0.0.1:{port}", "--log-level", "OFF"]

    def find_first_title(text: str) -> str:
        hits = _send_request(port, "POST", "/indexes/records/search", {"q": text, "limit": 1})["hits"]
        return hits[0].get("title", "") if hits else ""

    with (
        tempfile.TemporaryDirectory() as directory,
        subprocess.Popen(command, cwd=directory, stderr=subprocess.DEVNULL) as server,
    ):
        try:
            _wait_until_started(port)
            _run_task(port, "PATCH", "/indexes/records/settings", {"searchableAttributes": list(_WEIGHTS)})
            documents = [{"id": index, **_select_fields(row)} for index, row in enumerate(rows)]
            _run_task(port, "POST", "/indexes/records/documents", documents)
            yield find_first_title
        finally:
            server.terminate()
