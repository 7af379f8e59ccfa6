"""Explanations of scores, non-matches and rank differences."""
