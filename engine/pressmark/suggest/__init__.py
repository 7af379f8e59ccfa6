"""Spelling correction, autocomplete and heading browse."""
