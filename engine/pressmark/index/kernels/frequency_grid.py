"""A logarithmic grid of weighted term frequencies, on which scores are tabulated and maxima are rounded."""

from typing import Any

import numpy as np

from pressmark.index.kernels.jit import inner_kernel

_GRID_SHIFT = 47
"""The grid has the floats whose mantissa ends in this many zero bits: 32 for each power of two."""
_FIRST_POINT, _LAST_POINT = (np.array([2.0**-8, 2.0**12]).view(np.int64) >> _GRID_SHIFT).tolist()
FREQUENCY_GRID = np.concatenate(
    ([0, 0], (np.arange(_FIRST_POINT, _LAST_POINT + 1) << _GRID_SHIFT).view(np.float64), [2.0**64])
)
LAST_INTERVAL = len(FREQUENCY_GRID) - 2


@inner_kernel
def find_interval(frequency: Any) -> Any:
    """Return the `i` for which `frequency` lies from `FREQUENCY_GRID[i]` to `[i + 1]`. Only 0 gives 0."""
    bits = np.float64(frequency).view(np.int64)
    return np.uint64(min(max((bits >> _GRID_SHIFT) - _FIRST_POINT + 2, np.int64(bits > 0)), LAST_INTERVAL))
