"""Pairs of records that describe the same edition."""
