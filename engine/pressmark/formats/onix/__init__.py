"""ONIX for Books 2.1, 3.0 and 3.1, the book trade's product records, with reference or short tags."""
