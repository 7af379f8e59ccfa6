"""Text formatting, highlighting and bidirectional isolation."""
