"""Harvests that fail, are retried or are interrupted. Section numbers are those of OAI-PMH 2.0."""

import os
import re
import subprocess
import sys
import threading

import httpx2
import pytest

import pressmark
from pressmark import admin, harvest_records
from pressmark.harvest import HarvestError, client
from tests.harvest.conftest import EXPECTED, omit_ids, read_titles
from tests.harvest.messages import Response, create_error

pytestmark = pytest.mark.usefixtures("delays")


def count_first_pages(provider):
    return sum("metadataPrefix" in arguments for arguments in provider.get_requests("ListRecords"))


def test_a_token_from_a_failed_run_that_is_refused_in_any_way_starts_the_list_again(provider, catalogue):
    provider.fail_later_pages(*[create_error("badArgument")] * 2)
    with pytest.raises(HarvestError):
        harvest_records(catalogue, provider.url)
    assert harvest_records(catalogue, provider.url).added == 8


@pytest.mark.parametrize("code", ["badResumptionToken", "noRecordsMatch"])
def test_an_expired_token_starts_the_list_again(provider, catalogue, code):
    provider.fail_later_pages(None, create_error(code))  # 3.5.1
    report = harvest_records(catalogue, provider.url)
    assert (report.read, count_first_pages(provider), read_titles(catalogue)) == (8, 2, EXPECTED)


def test_a_token_that_never_changes_is_followed_while_the_pages_do(provider, catalogue):
    tokens, lost_responses = [], [Response(b"", 502)]

    def intercept(arguments, response):
        if arguments["verb"] != "ListRecords":
            return None
        if "resumptionToken" in arguments:
            response = provider.create_response({"verb": "ListRecords", "resumptionToken": tokens[-1]})
        if token := re.search(rb">([^<>\s]+)</resumptionToken>", response.body):
            tokens.append(token[1].decode())
            response = Response(response.body.replace(token[1], b"session"))
        return lost_responses.pop() if len(tokens) == 2 and lost_responses else response

    provider.intercept, provider.limit = intercept, 2
    harvest_records(catalogue, provider.url)
    assert (count_first_pages(provider), read_titles(catalogue)) == (2, EXPECTED)


def test_retry_after_and_transient_errors_repeat_only_the_request(provider, catalogue, delays):
    provider.fail_later_pages(
        Response(b"Busy", 503, (("Retry-After", "7"),)),  # 3.1.2.2
        None,
        Response(b"<html>Bad gateway</html>", 502),
        lambda response: Response(response.body[:-200]),
    )
    harvest_records(catalogue, provider.url)
    assert (delays, count_first_pages(provider), read_titles(catalogue)) == ([7, 2, 10], 1, EXPECTED)


@pytest.mark.parametrize(
    ("value", "expected"),
    [("120", 120), ("Sun, 08 Mar 2020 10:01:30 GMT", 90), ("Sun, 08 Mar 2020 09:00:00 GMT", 0), ("-1", None)],
)
def test_retry_after_is_seconds_or_a_date_by_the_servers_clock(value, expected):
    headers = httpx2.Headers({"Retry-After": value, "Date": "Sun, 08 Mar 2020 10:00:00 GMT"})
    assert client.parse_retry_after(headers) == expected


def test_an_ill_formed_record_does_not_end_the_list(provider, catalogue):
    provider.intercept = lambda arguments, response: Response(
        response.body.replace(b"Tides", b"Tides\x1b & </a></b></c></d></e></f></g>")
    )
    harvest_records(catalogue, provider.url)
    assert read_titles(catalogue).items() >= omit_ids("2").items()


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (Response(b"", 500), "HTTP 500"),
        (Response(b"", 403), "refused access"),
        (Response(b"<html>Sign in</html>"), "no OAI-PMH response"),
        (Response(b"Not found", 404), "no OAI-PMH response"),
        (Response(b"", 503, (("Retry-After", "86400"),)), "over an hour"),
        (Response(b"", 503, (("Retry-After", "0"),)), "over an hour"),
        (create_error("badResumptionToken"), "lost its position"),
        (create_error("badArgument"), "badArgument"),
        ("loop", "repeats a page"),
        (lambda response: Response(response.body[:-30]), "cut off"),
    ],
)
def test_a_failed_harvest_changes_nothing_and_shows_in_the_status(provider, catalogue, fault, message):
    harvest_records(catalogue, provider.url)
    generations, connections = pressmark.generations(catalogue), admin.list_connections(catalogue)
    for number in range(1, 6):
        provider.delete_record(number)
    if fault == "loop":
        fault = provider.create_response({"verb": "ListRecords", "metadataPrefix": "marc21"})
    provider.fail_later_pages(*[fault] * 100)
    with pytest.raises(HarvestError, match=message):
        harvest_records(catalogue)
    assert (pressmark.generations(catalogue), admin.list_connections(catalogue)) == (generations, connections)
    assert (pressmark.update_status(catalogue).state, pressmark.update_status(catalogue).failures) == (
        "failed",
        (),
    )
    assert message in pressmark.update_status(catalogue, "staff").failures[0]
    provider.fail_later_pages()
    harvest_records(catalogue)
    assert pressmark.update_status(catalogue).state == "ok"
    assert read_titles(catalogue) == omit_ids(*"12345")


def test_another_update_does_not_clear_a_harvests_failure_but_forgetting_does(provider, catalogue, tmp_path):
    harvest_records(catalogue, provider.url)
    provider.intercept = lambda arguments, response: Response(b"", 403)
    with pytest.raises(HarvestError):
        harvest_records(catalogue)
    (tmp_path / "drop").mkdir()
    assert pressmark.update_from_folder(catalogue, tmp_path / "drop").state == "failed"
    assert len(admin.forget_connections(catalogue)) == 1
    assert (pressmark.update_status(catalogue).state, read_titles(catalogue)) == ("none", EXPECTED)


def test_a_silent_or_oversized_response_fails(provider, catalogue, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(HarvestError, match="exceeds"):
        patch.setattr(client, "_MAX_RESPONSE_BYTES", 100)
        harvest_records(catalogue, provider.url)
    released = threading.Event()
    monkeypatch.setattr(client, "TIMEOUT_SECONDS", 0.01)
    provider.intercept = lambda arguments, response: released.wait() and None
    try:
        with pytest.raises(HarvestError, match="did not respond in time"):
            harvest_records(catalogue, provider.url)
    finally:
        released.set()
    assert not catalogue.exists()


def test_a_killed_harvest_resumes_after_its_last_intact_page(provider, catalogue):
    is_at_last_page, released = threading.Event(), threading.Event()

    def block_last_page(response):
        is_at_last_page.set()
        released.wait()

    provider.fail_later_pages(None, block_last_page)
    start_time = provider.clock
    with subprocess.Popen([sys.executable, "-m", "pressmark", "harvest", catalogue, provider.url]) as process:
        try:
            assert is_at_last_page.wait(120)
        finally:
            process.kill()
            released.set()
    assert not catalogue.exists()
    _, second_page = sorted(pressmark.home().rglob("page-*"))
    second_page.write_bytes(second_page.read_bytes()[:-9])
    provider.requests.clear()
    provider.advance_clock(days=1)
    assert harvest_records(catalogue, provider.url).read == 8
    assert (count_first_pages(provider), len(provider.get_requests("ListRecords"))) == (0, 2)
    assert admin.list_connections(catalogue)[0].checkpoint == start_time


def test_an_abandoned_download_is_deleted_by_a_later_harvest(provider, catalogue, tmp_path):
    provider.fail_later_pages(create_error("badArgument"))
    with pytest.raises(HarvestError):
        harvest_records(tmp_path / "abandoned", provider.url)
    [page] = pressmark.home().rglob("page-*")
    os.utime(page.parent, (0, 0))
    harvest_records(catalogue, provider.url)
    assert not page.exists()


def test_cancelling_is_no_failure(provider, catalogue):
    def cancel_after_one_page(progress):
        if progress.records:
            raise pressmark.CancelledError

    harvest_records(catalogue, provider.url)
    with pytest.raises(pressmark.CancelledError):
        harvest_records(catalogue, full=True, progress=cancel_after_one_page)
    assert pressmark.update_status(catalogue).state == "ok"
