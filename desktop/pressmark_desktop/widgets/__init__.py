"""The theme, and reusable widgets that know nothing of catalogues."""
