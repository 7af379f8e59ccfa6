import pytest

from tests.formats.builders import get_records, parse_files


@pytest.fixture
def read_entries(tmp_path):
    """A function from a file's content and read options to its entries. Its name gives no format away."""

    def parse_content(content, name="file", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return parse_files(path, **options)

    return parse_content


@pytest.fixture
def read_record(read_entries):
    """A function from a file's content and read options to its only record."""

    def parse_content(content, **options):
        [record] = get_records(read_entries(content, **options))
        return record

    return parse_content
