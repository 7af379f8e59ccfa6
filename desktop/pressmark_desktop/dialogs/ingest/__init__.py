"""Dialogs for previewing, reviewing and undoing imports."""
