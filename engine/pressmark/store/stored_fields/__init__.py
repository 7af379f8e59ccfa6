"""Records in Whoosh stored fields."""
