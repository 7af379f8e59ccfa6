"""A repository's URL may hold credentials, which no message, backup or published copy may contain."""

import re

import pytest

import pressmark
from pressmark import admin, harvest_records
from pressmark.harvest import HarvestError
from pressmark.harvest.endpoint import parse_endpoint
from tests.harvest.conftest import read_all_bytes
from tests.harvest.messages import Response, create_error

pytestmark = pytest.mark.usefixtures("delays")


def test_the_connection_is_backed_up_but_never_published_and_credentials_are_neither(
    provider, catalogue, tmp_path
):
    harvest_records(catalogue, provider.url.replace("//", "//ada:pass%40word@") + "?apikey=sesame")
    echo = create_error("badArgument").body.replace(b"No.", b"sesame is not valid")
    provider.intercept = lambda arguments, response: Response(echo)
    with pytest.raises(HarvestError, match="… is not valid"):
        harvest_records(catalogue)
    pressmark.publish(catalogue, tmp_path / "public")
    pressmark.restore(pressmark.backup(catalogue, tmp_path / "backup.zip"), tmp_path / "restored")
    assert not re.search(
        b"sesame|pass.{1,3}word", read_all_bytes(catalogue) + read_all_bytes(tmp_path / "restored")
    )
    assert not re.search(b"127.0.0.1|OAI-PMH", read_all_bytes(tmp_path / "public"))
    assert b"127.0.0.1" not in (catalogue / "audit.log").read_bytes()
    with pytest.raises(pressmark.CatalogueError, match="published copy"):
        harvest_records(tmp_path / "public", provider.url)
    provider.fail_later_pages()
    harvest_records(tmp_path / "restored")
    assert "from" in provider.get_requests("ListRecords")[-1]
    assert {arguments["apikey"] for arguments in provider.requests} == {"sesame"}
    assert set(provider.authorizations) == {"Basic YWRhOnBhc3NAd29yZA=="}
    admin.forget_connections(catalogue)
    assert b"sesame" not in read_all_bytes(pressmark.home())


@pytest.mark.parametrize(
    "url",
    [
        "library.example/oai",
        "file:///oai",
        "http://",
        "https://ada:sesame@host:x/",
        "http://host/?key=sesame",
    ],
)
def test_an_unusable_url_is_refused_without_being_quoted(url):
    with pytest.raises(pressmark.InputError) as raised:
        parse_endpoint(url)
    assert "sesame" not in str(raised.value)
