"""Files to records, and records to files."""

lazy from pressmark.formats.citations.formatter import CITATION_STYLES as CITATION_STYLES
lazy from pressmark.formats.citations.formatter import citation as citation
lazy from pressmark.formats.citations.formatter import format_citations as format_citations
lazy from pressmark.formats.citations.formatter import list_citation_styles as list_citation_styles
lazy from pressmark.formats.io.encoding import decode_text as decode_text
lazy from pressmark.formats.mapping.column_mapping import COLUMN_FIELDS as COLUMN_FIELDS
lazy from pressmark.formats.reader import validate_read_options as validate_read_options
