"""Builds records from named values, for every format but MARC."""
