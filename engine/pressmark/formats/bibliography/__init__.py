"""The formats of reference managers and bibliographic databases."""
