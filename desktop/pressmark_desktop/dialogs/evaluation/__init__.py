"""Dialogs for judging, regression checks, comparison and training."""
