"""Implementations of the search and write protocols."""
