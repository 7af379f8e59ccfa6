"""Counts by facet, and new acquisitions."""
