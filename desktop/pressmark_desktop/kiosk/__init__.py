"""The public terminal: a window of its own, with no staff functions."""
