"""Dialogs that open over the main window, one task each."""
