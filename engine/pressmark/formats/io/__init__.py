"""From paths and archives to batches of raw records."""
