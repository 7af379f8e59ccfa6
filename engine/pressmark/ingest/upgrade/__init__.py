"""Converts records of stored format 1, by mapping their stored originals again.

Format 1 does not say which mapping, preset or columns made a record. So a stored value is replaced only where
today's default mapping accounts for it, and nothing that was for staff is made public.
"""
