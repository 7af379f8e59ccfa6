"""Builds segments: inverts batches of records into runs, and merges runs."""
