"""Text into terms and keys: one code path for records, queries and highlights."""

lazy from pressmark.analysis.highlighter import snippet as snippet
lazy from pressmark.analysis.stop_words import STOP_WORDS as STOP_WORDS
