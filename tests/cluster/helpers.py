"""A catalogue on a cluster, and an embedded one of the same records that gives the expected results."""

import dataclasses
from collections.abc import Iterator

import pressmark
from pressmark.backends.opensearch.backend import open_commit_store
from tests.ingest.library import Library


def send_request(url, method, path, body=None, **params):
    with open_commit_store(pressmark.locate(url)) as commits:
        return commits.connection.request(method, path, body, slow=True, **params)


class Remote(Library):
    def __init__(self, url, directory):
        self.path, self.name, self._files = url, url.rpartition("/")[2], Library(directory / "remote")

    def write_file(self, content, suffix=".jsonl"):
        return self._files.write_file(content, suffix)

    def send_request(self, method, path, body=None, **params):
        return send_request(self.path, method, path, body, **params)

    def get_aliased_index(self):
        (index,) = self.send_request("GET", f"/_alias/{self.name}")
        return index


def normalize_result(result):
    """Less the time taken. Scores are rounded, since sums may be taken in another order."""
    if isinstance(result, float):
        return float(f"{result:.9g}")
    if dataclasses.is_dataclass(result):
        names = (field.name for field in dataclasses.fields(result))
        return {
            name: normalize_result(getattr(result, name))
            for name in names
            if name not in ("milliseconds", "seconds")
        }
    if isinstance(result, dict):
        return normalize_result(list(result.items()))
    return list(map(normalize_result, result)) if isinstance(result, list | tuple | Iterator) else result


def capture_result(call, *arguments, **options):
    try:
        return normalize_result(call(*arguments, **options))
    except pressmark.PressmarkError as error:
        return type(error), str(error)


class BackendPair:
    def __init__(self, embedded, remote):
        self.embedded, self.remote = embedded, remote

    def call_on_both(self, function, *arguments, **options):
        expected = capture_result(function, self.embedded.path, *arguments, **options)
        assert capture_result(function, self.remote.path, *arguments, **options) == expected
        return expected

    def import_content(self, content, suffix=".jsonl", **options):
        return self.call_on_both(
            pressmark.import_files, [self.embedded.write_file(content, suffix)], **options
        )

    def assert_alike(self):
        assert normalize_result(self.remote.read_state()) == normalize_result(self.embedded.read_state())
