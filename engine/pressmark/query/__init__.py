"""The query tree, and the text and form that describe it."""

lazy from pressmark.query.form import FORM_FIELDS as FORM_FIELDS
lazy from pressmark.query.form import FORM_MATCHES as FORM_MATCHES
lazy from pressmark.query.form import FORM_OPERATORS as FORM_OPERATORS
lazy from pressmark.query.form import is_marc_field as is_marc_field
lazy from pressmark.query.years import parse_year_filter as parse_year_filter
