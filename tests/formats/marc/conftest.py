import pytest

from tests.formats.builders import get_records, parse_files


@pytest.fixture
def parse(tmp_path):
    """Returns the parse results of a file's content. `site_mapping` is the text of a mapping file."""

    def parse_content(content, site_mapping="", **options):
        path = tmp_path / "file"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        if site_mapping:
            options["mapping"] = tmp_path / "site.toml"
            options["mapping"].write_text(site_mapping, encoding="utf-8")
        return parse_files(path, **options)

    return parse_content


@pytest.fixture
def parse_record(parse):
    """Returns the only record in a file's content."""

    def parse_only_record(content, **options):
        [record] = get_records(parse(content, **options))
        return record

    return parse_only_record
