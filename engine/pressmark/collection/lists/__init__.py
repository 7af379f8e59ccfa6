"""Named lists of records, and the documents that are made from a list or a search."""
