"""Which terms the cache of frequent postings admits and evicts."""

from types import SimpleNamespace

import numpy as np
import pytest

from pressmark.index import postings_reader
from pressmark.index.kernels.postings_layout import DOC_FREQ, FIELD, TABLE_WIDTH
from pressmark.index.postings_reader import PostingsCache, TermPostings
from pressmark.index.term_dictionary import PostingsLists

WORD_COUNT, MAX_BITMAP_COUNT = 100, 6


@pytest.fixture
def cache(monkeypatch):
    monkeypatch.setattr(postings_reader, "_MAX_CACHE_BYTES", MAX_BITMAP_COUNT * (8 * WORD_COUNT + 1))
    return PostingsCache(WORD_COUNT)


def get_postings(cache, term, fields=(0,)):
    """Return through `cache` a term with `WORD_COUNT` postings in field 0, and 60 in each of 1 and 2."""
    rows = np.zeros((3, TABLE_WIDTH), np.uint32)
    rows[:, FIELD], rows[:, DOC_FREQ] = (0, 1, 2), (WORD_COUNT, 60, 60)
    lists = PostingsLists(np.arange(3), rows)
    segment = SimpleNamespace(bitmap_slice=slice(0, WORD_COUNT))
    return cache.get((term, fields), lambda: TermPostings([segment], [lists], fields, None))


@pytest.mark.parametrize(("fields", "is_cached"), [((0,), True), ((1,), False), ((1, 2), True)])
def test_caches_only_terms_that_are_frequent_in_the_searched_fields(cache, fields, is_cached):
    assert (get_postings(cache, "a", fields) is get_postings(cache, "a", fields)) == is_cached


def test_evicts_the_least_recently_used_term_when_the_bitmaps_exceed_the_limit(cache):
    entries = {term: get_postings(cache, term) for term in "abcdef"}
    assert all(get_postings(cache, term) is entries[term] for term in "bcdefa")
    get_postings(cache, "g")
    assert get_postings(cache, "a") is entries["a"]
    assert get_postings(cache, "b") is not entries["b"]


def test_counts_bitmaps_that_an_entry_computed_after_its_insertion(cache):
    entries = {term: get_postings(cache, term) for term in "abcd"}
    entries["d"].bitmap_count = 3
    get_postings(cache, "e")
    assert all(get_postings(cache, term) is entries[term] for term in "bcd")
    assert get_postings(cache, "a") is not entries["a"]
