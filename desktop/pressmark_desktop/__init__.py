"""Pressmark's window. It reaches the engine through the public API alone."""
