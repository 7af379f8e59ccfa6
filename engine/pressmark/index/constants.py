"""Constants of the index format that its writer and its readers share."""

from pressmark.records.fields import TEXT_FIELDS

FIELD_COUNT = len(TEXT_FIELDS)
DOC_BITS = 22
POSITION_BITS = 24
MAX_STORED_FREQ = 255
END_OF_VALUE = ""
"""The token that follows each value of a field, so that no phrase spans two values."""
