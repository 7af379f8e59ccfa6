"""Exact top-k retrieval with dynamic pruning."""
