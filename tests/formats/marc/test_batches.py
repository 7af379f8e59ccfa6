"""The column-at-a-time reading of MARC, checked against the functions for one record and against pymarc."""

import numba
import numpy as np
import pymarc
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pressmark.formats.marc import field_table, iso2709, kernels
from pressmark.formats.marc.field_table import FieldTable
from pressmark.formats.marc.iso2709 import Marc, decode_record, encode_record, split_record
from pressmark.formats.marc.mapper import Mapper
from pressmark.formats.marc.mapping import Selector
from tests.formats.builders import BOOK_LEADER, HOBBIT_FIELDS, make_book, make_marc

_FIELDS = st.tuples(st.sampled_from(["001", "245", "650"]), st.text("\x1f\x1f ab6é1", max_size=14))
_RECORDS = st.lists(_FIELDS, min_size=1, max_size=5).map(lambda pairs: Marc.from_pairs(BOOK_LEADER, pairs))
_SAMPLES = [
    make_marc(*HOBBIT_FIELDS),
    make_book(2, "Koha", "591 ## $aInvoice", "952 ## $aMAIN$bMAIN$p1$g9.99", "999 ## $c7$d7"),
    make_book(3, "Hidden", "942 ## $n1"),
    make_book(4, "Hidden copy", "852 ## $bVault$xhidden$81", "866 ## $81$av.1", "856 40 $uhttp://a.example"),
    make_book(5, "Embargoed", "506 1# $aClosed$g2999-01-01", "880 ## $6590-00$aЗаметка"),
    make_book(6, "Deleted", leader="00000dam a2200000 a 4500"),
    make_marc("001 h", "004 2", "852 ## $bAnnex", leader="00000nx  a2200000 a 4500"),
    make_marc("001 a", "150 ## $aTides", leader="00000nz  a2200000 a 4500"),
    make_marc("001 u", "200 1# $aMarées", "995 ## $f9"),
    make_book(9, "Cut")[:-9] + b"\x1d",
    b"",
]


@st.composite
def damage_record(draw):
    data = bytearray(draw(st.sampled_from(_SAMPLES)))
    for _ in range(draw(st.integers(0, 3))):
        start = draw(st.integers(0, len(data)))
        end = start + draw(st.sampled_from([0, 1, 1, 12, 5000]))
        data[start:end] = draw(st.sampled_from([b"", b"\x1d", b"\x1e", b"\x1f", b"9", b"\xe9", b"\x1e\x1e"]))
    return bytes(data)


@given(st.lists(_RECORDS, max_size=4), st.sampled_from(["245ab", "650", "001", "245a/1-2", "650|#*|b6"]))
def test_selection_agrees_with_the_selector(records, selector_text):
    selector = Selector(selector_text)
    selection = FieldTable.parse([*map(encode_record, records)])[0].select(selector)
    fields = [[*filter(selector.matches_indicators, marc.get_fields(selector.tag))] for marc in records]

    def list_joined(find, separator):
        return [tuple(separator.join(texts) for texts in map(find, group) if texts) for group in fields]

    assert selection.read_fields().list_groups() == [*map(tuple, fields)]
    assert selection.read_values().list_groups() == [tuple(selector.find_values(marc)) for marc in records]
    assert selection.join_texts().list_groups() == list_joined(selector.find_texts, " ")
    assert selection.join_coded_texts().list_groups() == list_joined(selector.find_coded_texts, "\x1f")


def test_equal_texts_are_converted_once():
    table = FieldTable.parse([make_book(number, "T", f"650 #0 $aTides$0{number}") for number in range(50)])[0]
    column = table.select(Selector("650a")).read_texts()
    assert (column.values, column.list_first("")) == (["Tides"], ["Tides"] * 50)


def test_written_records_equal_those_of_pymarc():
    originals = _SAMPLES[:9]
    assert FieldTable.parse(originals)[0].encode_records() == originals
    assert [encode_record(decode_record(original)[0]) for original in originals] == originals


def test_written_field_cannot_contain_a_terminator():
    data = encode_record(Marc(BOOK_LEADER, ["245"], ["00\x1faA\x1eB\x1dC"]))
    assert pymarc.Record(data)["245"]["a"] == "A B C"


@given(st.lists(damage_record(), max_size=3))
def test_regular_records_have_the_fields_that_split_record_finds(originals):
    table, is_regular = FieldTable.parse(originals)
    for row in np.flatnonzero(is_regular):
        fields = np.flatnonzero(table.rows == row)
        tags = [iso2709.unpack_tag(tag) for tag in table.tags[fields].tolist()]
        texts = [table.data[table.starts[field] : table.ends[field]].tobytes() for field in fields]
        marc, warnings = split_record(originals[row])
        assert (tags, texts, ()) == (
            [*marc.tags],
            [field.encode("latin-1") for field in marc.fields],
            warnings,
        )


@given(st.lists(damage_record(), min_size=2, max_size=4))
def test_result_does_not_depend_on_the_other_records_of_its_batch(originals):
    assert Mapper().map_originals(originals) == [Mapper().map_originals([data])[0] for data in originals]


class _CheckedArray(np.ndarray):
    """Refuses a negative index too, and gives Python integers, which do not overflow."""

    def __getitem__(self, index):
        assert not isinstance(index, int | np.integer) or index >= 0
        item = super().__getitem__(index)
        return item.item() if isinstance(item, np.generic) else item


@pytest.fixture
def interpreted_kernels(monkeypatch):
    """Run the kernels as Python, so that an index out of bounds raises an error."""

    def interpret(function):
        return lambda *arguments: function(
            *(value.view(_CheckedArray) if isinstance(value, np.ndarray) else value for value in arguments)
        )

    for name, kernel in [*vars(kernels).items()]:
        if numba.extending.is_jitted(kernel):
            monkeypatch.setattr(kernels, name, kernel.py_func)
            for module in (field_table, iso2709):
                if name in vars(module):
                    monkeypatch.setattr(module, name, interpret(kernel.py_func))


@pytest.mark.usefixtures("interpreted_kernels")
@given(st.lists(damage_record(), max_size=3))
def test_kernels_stay_in_bounds_on_damaged_records(originals):
    assert len(Mapper().map_originals(originals)) == len(originals)
