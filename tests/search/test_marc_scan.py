"""The scan reads a record's directory itself, and must agree with the full decoder on any record."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import pressmark
from pressmark import parse
from pressmark.query.ast import MarcQuery
from pressmark.retrieval import marc_scan
from pressmark.retrieval.marc_scan import MarcMatcher
from tests.formats.builders import make_marc

UTF8 = make_marc("001 r1", "245 00 $aTide mills", "650 #0 $aRuche\u0301es$xBees.", "590 ## $aSigned.")


@pytest.mark.parametrize(
    "original",
    [
        UTF8,
        # MARC-8 puts its accent before the letter. This one is a byte shorter, so later offsets are wrong.
        UTF8[:9] + b" " + UTF8[10:].replace("e\u0301".encode(), b"\xe2e"),
        UTF8.replace(b"Tide mills", b"Tide mills of Kent"),
        UTF8[:-1],
    ],
    ids=["UTF-8", "MARC-8", "wrong offsets", "no terminator"],
)
@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("marc.650a:ruchees", True),
        ("marc.650a:bees", False),
        ("marc.590a:*", True),
        ("marc.591:*", False),
        ('marc.245:^"tide mi*"', True),
        ('marc.245:^"mills"', False),
    ],
)
def test_original_is_matched(original, query, expected):
    assert MarcMatcher(parse(query)).matches(original) is expected


@given(st.binary(max_size=80) | st.integers(0, len(UTF8)).map(lambda end: UTF8[:end]))
def test_other_bytes_do_not_match(original):
    assert not MarcMatcher(parse("marc.500:*")).matches(original)


@given(st.text("ab*?", min_size=1, max_size=5), st.text("ab", min_size=1, max_size=5))
def test_wildcards_agree_with_regular_expressions(pattern, word):
    expected = re.fullmatch(pattern.replace("?", ".?").replace("*", ".*"), word) is not None
    assert MarcMatcher(MarcQuery("245", "a", (pattern,))).matches(make_marc(f"245 00 $a{word}")) is expected


def test_worker_processes_find_the_same_records(tmp_path, monkeypatch):
    records = (make_marc(f"001 r{index}", f"245 00 $aVolume {index % 3}") for index in range(7))
    (tmp_path / "a.mrc").write_bytes(b"".join(records))
    pressmark.import_files(tmp_path / "catalogue", [tmp_path / "a.mrc"])
    monkeypatch.setattr(marc_scan, "_MIN_PARALLEL_DOCS", 1)
    monkeypatch.setattr(marc_scan, "_BATCH_SIZE", 2)
    with pressmark.open(tmp_path / "catalogue") as catalogue:
        assert [hit.record.id for hit in catalogue.search("marc.245a:1").hits] == ["r1", "r4"]
