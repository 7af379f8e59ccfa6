"""Records with gaps or errors."""
