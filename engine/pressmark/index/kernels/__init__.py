"""Numba kernels over the index's arrays. They contain no ranking formula."""
