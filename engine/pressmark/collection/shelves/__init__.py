"""Copies in shelf order, and the inventory of a shelf."""
