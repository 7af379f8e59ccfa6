"""A record's digest keys its vectors and detects changes on import, so its encoding must be canonical."""

import pickle

from hypothesis import given
from hypothesis import strategies as st

from pressmark import Copy, Record
from pressmark.store.record_codec import RecordCompressor, RecordDecompressor, encode_record

access, text = st.sampled_from(["public", "staff"]), st.sampled_from(["", "public", "Soils"])
copies = st.lists(st.builds(Copy, location=text, access=access), max_size=2).map(tuple)


@given(st.builds(Record, id=text, title=text, access=access, fulltext_access=access, copies=copies))
def test_equal_records_give_equal_bytes(record):
    encoded = encode_record(record)
    stored = RecordDecompressor(b"").decode_record(RecordCompressor(b"").compress(encoded))
    assert stored == record
    assert encode_record(stored) == encode_record(pickle.loads(pickle.dumps(record))) == encoded
