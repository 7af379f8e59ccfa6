"""Runs a command daily through the operating system's scheduler, for the current user alone."""
