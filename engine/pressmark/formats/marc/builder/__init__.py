"""Applies a mapping to a table of MARC fields: what is public, and what each attribute of a record is."""
