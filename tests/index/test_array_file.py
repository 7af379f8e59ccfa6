from io import BytesIO
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from msgspec.structs import replace

from pressmark.errors import DamagedCatalogueError
from pressmark.store import array_codec, array_file
from pressmark.store.array_file import ArrayBuffer, ArrayFile, ArrayWriter
from pressmark.util.checksums import compute_checksum


def test_arrays_stay_readable_after_large_array_pages_are_released(tmp_path):
    expected = {"before": np.arange(9), "large": np.arange(1_000_001), "after": np.arange(3)}
    with ArrayWriter(path := tmp_path / "arrays.bin") as writer:
        for name, array in expected.items():
            writer.add(name, array)
    arrays = ArrayFile(path, compute_checksum(path))
    actual = {name: arrays[name] for name in ("before", "after", "large")}
    assert all(np.array_equal(actual[name], array) for name, array in expected.items())


def write_compressed(array):
    with ArrayWriter(stream := BytesIO(), compress=True) as writer:
        writer.add("array", array)
    return stream.getvalue()


@given(
    arrays(st.sampled_from(["?", "u1", "<u2", "<i4", "<u8", "<i8", "<f8"]), array_shapes(max_side=20)),
    st.sampled_from([np.asarray, np.sort, np.transpose]),
)
def test_compressed_arrays_round_trip(array, transform):
    expected = transform(array)
    with (
        patch.object(array_file, "_MIN_COMPRESSED_BYTES", 1),
        patch.object(array_codec, "_ROWS_PER_CHUNK", 7),
    ):
        actual = ArrayBuffer(write_compressed(expected))["array"]
    assert (actual.dtype, actual.shape, actual.tobytes()) == (
        expected.dtype,
        expected.shape,
        expected.tobytes(),
    )
    assert not actual.flags.writeable


def test_ascending_offsets_take_less_than_a_byte_each():
    offsets = np.random.default_rng(0).integers(0, 16, 300_000).cumsum()
    content = write_compressed(offsets)
    assert len(content) < len(offsets)
    assert np.array_equal(ArrayBuffer(content)["array"], offsets)


@pytest.mark.parametrize(
    "changes",
    [{"shape": (5001,)}, {"shape": (1 << 60,)}, {"dtype": "O"}, {"compressed_size": 9}, {"checksum": 0}],
)
def test_a_compressed_section_with_a_wrong_description_is_reported_as_damage(changes):
    buffer = ArrayBuffer(write_compressed(np.arange(5000)))
    buffer.sections["array"] = replace(buffer.sections["array"], **changes)
    with pytest.raises(DamagedCatalogueError):
        buffer["array"]
