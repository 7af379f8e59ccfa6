"""Rewrites a parsed query into a query plan."""
