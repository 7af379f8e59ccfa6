"""From a request to its ranked matches."""
