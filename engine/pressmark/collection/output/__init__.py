"""Tables and documents as files."""
