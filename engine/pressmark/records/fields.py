"""The names under which a record is searched, filtered and sorted."""

# The index stores a field as its position here, so the order is part of the format.
TEXT_FIELDS = ("title", "author", "subject", "series", "abstract", "notes", "publisher", "fulltext")
UNSTEMMED_FIELD = "author"
"""A name matches only as it is spelt: Browning is not Brown."""
EXACT_FIELDS = ("id", "isbn", "issn", "doi", "barcode", "number", "call_number")
CLASS_FACETS = ("language", "type", "collection", "location", "availability", "status", "access")
"""Facets with few distinct values. The index is sorted by them, so each one multiplies its facet groups."""
HEADING_FACETS = ("author", "subject")
CLASSIFICATION_FACETS = ("lc_class", "dewey_class")
FACETS = (*CLASS_FACETS, "year", "decade", *CLASSIFICATION_FACETS, *HEADING_FACETS)
FILTERS = (*FACETS, "added", "has")
OPTIONAL_FIELDS = (
    *TEXT_FIELDS,
    *EXACT_FIELDS[1:],
    *CLASS_FACETS[:-1],
    *CLASSIFICATION_FACETS,
    "year",
    "added",
)
"""The fields that a query can require to be present or missing."""
HEADING_FIELDS = ("author", "subject", "series", "title", "call_number")
SORT_KEYS = (
    "relevance",
    *(
        sign + name
        for name in ("year", "title", "author", "call_number", "series", "added", "status", "type")
        for sign in ("", "-")
    ),
)
