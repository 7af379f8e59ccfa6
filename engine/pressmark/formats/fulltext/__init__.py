"""The full text of documents."""
