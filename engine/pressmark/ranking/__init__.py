"""Rankers, and the explanations that they give."""
