"""Packed strings and the inverter, compared with reference implementations on Python strings."""

import math
import random
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pressmark.analysis.stemming import get_stemmer_id, stem_term
from pressmark.analysis.tokenizer import tokenize_text
from pressmark.index.constants import FIELD_COUNT
from pressmark.index.packed_strings import PackedStrings, StringPool, merge_strings
from pressmark.index.writing import inverter
from pressmark.index.writing.inverter import Inverter, make_term_key
from pressmark.records.fields import TEXT_FIELDS
from pressmark.records.record import Record
from pressmark.records.searched_text import get_searched_text

string_lists = st.lists(st.text("\0ab é\U0001f600", max_size=5), max_size=40)
WORDS = ("river", "Rivers,", "(tide)", "maison", "maisons", "中文", "--", "x", "1984.", "été")
SEPARATORS = (" ", "  ", "\t", "\n", "\0", "\x1f", "\xa0", "\u2003")


@given(st.lists(string_lists, max_size=4))
def test_pool_numbers_strings_in_order_of_first_occurrence(parts):
    pool, expected = StringPool(), {}
    for part in parts:
        ids = pool.intern(PackedStrings.from_strings(part))
        assert ids.tolist() == [expected.setdefault(string, len(expected)) for string in part]
    assert pool.get_strings().to_list() == list(expected)


@given(st.lists(string_lists, max_size=4), st.sampled_from(["", "a long shared prefix"]))
def test_merge_strings_sorts_the_distinct_strings(parts, prefix):
    parts = [[prefix + string for string in part] for part in parts]
    merged, ordinals = merge_strings(map(PackedStrings.from_strings, parts))
    assert merged.to_list() == sorted({string for part in parts for string in part})
    assert [merged.take(part_ordinals).to_list() for part_ordinals in ordinals] == parts


def test_sort_indexes_handles_many_strings_with_repeats():
    generator = random.Random(1)
    strings = ["".join(generator.choices("\0abÿ", k=generator.randrange(9))) for _ in range(20_000)]
    order = PackedStrings.from_strings(strings).sort_indexes(np.arange(len(strings)))
    assert [strings[index] for index in order] == sorted(strings)


@given(string_lists)
def test_split_matches_str_split(strings):
    packed = PackedStrings.from_strings(strings)
    starts, stops, offsets = packed.split(np.arange(256) == ord(" "))
    parts = [packed.text[start:stop].tobytes().decode() for start, stop in zip(starts, stops, strict=True)]
    assert parts == [part for string in strings for part in string.split()]
    assert np.diff(offsets).tolist() == [len(string.split()) for string in strings]


def create_records(generator):
    def create_text():
        return "".join(
            generator.choice(WORDS) + generator.choice(SEPARATORS) for _ in range(generator.randrange(6))
        )

    return [
        Record(str(row), create_text(), subject=(create_text(), create_text()), language=(language,))
        for row, language in enumerate(generator.choices(["eng", "fre", "chi"], k=20))
    ]


def list_occurrences(batch):
    """Return (term, field, row, position) for each occurrence, with 1 if its row repeats the term."""
    terms, slots = batch.terms.to_list(), np.repeat(batch.slots, np.diff(batch.slot_starts))
    return [
        (terms[slot // FIELD_COUNT], slot % FIELD_COUNT, row, *divmod(position, 2))
        for slot, row, position in zip(
            slots.tolist(), batch.rows.tolist(), batch.positions.tolist(), strict=True
        )
    ]


@pytest.mark.parametrize("max_cached_chunks", [1, 1_000])
def test_invert_matches_tokenizing_each_value(monkeypatch, max_cached_chunks):
    monkeypatch.setattr(inverter, "_MAX_CACHED_CHUNKS", max_cached_chunks)
    generator, reused = random.Random(2), Inverter()
    for records in (create_records(generator) for _ in range(5)):
        batch, expected = reused.invert(records), []
        for row, record in enumerate(records):
            stemmer = get_stemmer_id(record.language[0])
            for field, name in enumerate(TEXT_FIELDS):
                values = [
                    tokenize_text(value.replace("\0", " ")) for value in get_searched_text(record, name)
                ]
                tokens = [token for value in values for token in (*value, "")]
                keys = [make_term_key(token, stemmer if token else 0) for token in tokens]
                expected += [(key, field, row, index, keys.count(key) > 1) for index, key in enumerate(keys)]
                freqs = Counter(filter(None, tokens))
                stem_freqs = Counter(stem_term(stemmer, token) for token in freqs.elements())
                assert batch.lengths[row, field] == freqs.total()
                assert batch.max_freqs[row, field] == max(stem_freqs.values(), default=0)
                squared_norm = sum((1 + math.log(freq)) ** 2 for freq in freqs.values())
                assert batch.squared_norms[row, field] == pytest.approx(squared_norm)
        assert sorted(list_occurrences(batch)) == sorted(expected)
        assert batch.terms.to_list() == sorted({key for key, *_ in expected})
