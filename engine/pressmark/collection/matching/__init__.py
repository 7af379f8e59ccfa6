"""Which entries of a list the catalogue holds."""
