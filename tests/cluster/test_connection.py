"""TLS, passwords and failures. The test server has no security plug-in, so a proxy stands in for one."""

import base64
import logging
import socket
import ssl
import threading

import pytest

import pressmark
from pressmark import CatalogueError
from pressmark.backends.opensearch import client
from pressmark.cli import main
from tests.cluster.helpers import Remote
from tests.cluster.proxy import Proxy
from tests.ingest.library import create_books

PASSWORD = "sésame:9 ключ"


@pytest.fixture(scope="module")
def remote(urls, tmp_path_factory):
    remote_library = Remote(next(urls), tmp_path_factory.mktemp("connection"))
    remote_library.import_content(create_books(7))
    return remote_library


def count_matches(url):
    with pressmark.open(url) as catalogue:
        return catalogue.search("soil").total


@pytest.mark.parametrize(
    ("host", "is_trusted"), [("127.0.0.1", True), ("127.0.0.1", False), ("other.example", True)]
)
def test_the_certificate_and_its_name_are_verified(remote, monkeypatch, tmp_path, host, is_trusted):
    import trustme

    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert(host).configure_cert(tls)
    if is_trusted:
        authority.cert_pem.write_to_path(tmp_path / "authority.pem")
        monkeypatch.setenv("PRESSMARK_CLUSTER_CA", str(tmp_path / "authority.pem"))
    with Proxy(remote.path, tls) as proxy:
        if is_trusted and host == "127.0.0.1":
            assert count_matches(proxy.url) == 3
        else:
            with pytest.raises(CatalogueError, match=r"not safe.*certificate verify failed"):
                count_matches(proxy.url)
            assert not proxy.requests


@pytest.fixture
def authenticating_proxy(proxy, monkeypatch):
    """A cluster that wants a password, at a desk with an empty keyring."""
    import keyring

    kept, expected = {}, f"Basic {base64.b64encode(f'ann:{PASSWORD}'.encode()).decode()}"
    monkeypatch.setattr(keyring, "get_password", lambda *key: kept.get(key))
    monkeypatch.setattr(
        keyring, "set_password", lambda *arguments: kept.update({arguments[:2]: arguments[2]})
    )
    proxy.handle = lambda request: proxy.forward(request) if request.authorization == expected else (401, {})
    return proxy


def test_a_password_from_the_keyring_is_sent_only_to_its_cluster(authenticating_proxy, remote):
    with pytest.raises(CatalogueError, match="needs a name and password"):
        count_matches(authenticating_proxy.url)
    pressmark.log_in(authenticating_proxy.url, "ann", PASSWORD)
    assert count_matches(authenticating_proxy.url) == 3
    with Proxy(remote.path) as other:
        other.handle = lambda request: (401, {})
        with pytest.raises(CatalogueError, match="needs a name and password"):
            count_matches(other.url)
        assert [item.authorization for item in other.requests] == [None]


def test_a_password_from_the_environment_appears_nowhere(
    authenticating_proxy, remote, monkeypatch, caplog, capsys, tmp_path
):
    caplog.set_level(logging.DEBUG, "opensearch")
    monkeypatch.setenv("PRESSMARK_CLUSTER_USER", "ann")
    monkeypatch.setenv("PRESSMARK_CLUSTER_PASSWORD", "sésame, mistyped")
    assert main(["search", authenticating_proxy.url, "soil"]) == 1
    monkeypatch.setenv("PRESSMARK_CLUSTER_PASSWORD", PASSWORD)
    with pressmark.open(authenticating_proxy.url, "staff") as catalogue:
        pressmark.export_from(catalogue, catalogue.records(), tmp_path / "all.ris")
    authenticating_proxy.handle = lambda request: (500, {"error": f"cannot check {PASSWORD}"})
    assert main(["search", authenticating_proxy.url, "soil"]) == 1
    errors = capsys.readouterr().err
    assert "refused the name and password" in errors
    assert "cannot check" in errors
    logged = [item.getMessage() for item in caplog.records if "cannot check" not in item.getMessage()]
    assert logged
    for text in (errors, *logged, repr(pressmark.audit_log(remote.path))):
        assert "sésame" not in text
        assert authenticating_proxy.requests[-1].authorization.split()[1] not in text


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"timed_out": True}, "did not answer in time"),
        ({"_shards": {"total": 3, "successful": 2, "failed": 0}}, "1 of 3 shards"),
        ({"_shards": {"total": 3, "successful": 2, "failures": [{"reason": {"reason": "disk"}}]}}, "disk"),
        ({"error": {"type": "failed", "root_cause": [{"reason": "no heap"}]}}, "no heap"),
    ],
)
def test_a_partial_response_is_an_error_and_is_not_cached(proxy, fault, message):
    def inject_fault(request):
        status, response = proxy.forward(request)
        if "responses" in response:
            response["responses"][-1] |= fault
        return status, response

    with pressmark.open(proxy.url) as catalogue:
        proxy.handle = inject_fault
        for call in (catalogue.search, catalogue.records, catalogue.complete, catalogue.record):
            with pytest.raises(CatalogueError, match=message):
                call("soil")
        proxy.handle = proxy.forward
        assert catalogue.search("soil").total == 3


def test_a_silent_node_is_an_error_unless_another_answers(proxy, remote, monkeypatch):
    monkeypatch.setenv("PRESSMARK_CLUSTER_TIMEOUT", "0.2")
    released = threading.Event()
    proxy.handle = lambda request: released.wait() and (200, {})
    try:
        with pytest.raises(CatalogueError, match="did not answer in time"):
            count_matches(proxy.url)
    finally:
        released.set()
    monkeypatch.delenv("PRESSMARK_CLUSTER_TIMEOUT")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        closed_address = f"127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(CatalogueError, match="cannot be reached"):
            count_matches(f"http://{closed_address}/union")
        assert count_matches(remote.path.replace("//", f"//{closed_address},")) == 3


def test_a_busy_cluster_is_asked_again_and_then_given_up(proxy, monkeypatch):
    monkeypatch.setattr(client, "RETRY_DELAYS", (0, 0))
    proxy.handle = lambda request: (429, {}) if len(proxy.requests) % 3 else proxy.forward(request)
    assert count_matches(proxy.url) == 3
    proxy.handle = lambda request: (429, {})
    with pytest.raises(CatalogueError, match="too busy"):
        count_matches(proxy.url)


def test_another_kind_of_server_is_named_as_such(proxy):
    proxy.handle = lambda request: (200, b"<html>Welcome</html>")
    with pytest.raises(CatalogueError, match="is not OpenSearch"):
        count_matches(proxy.url)
