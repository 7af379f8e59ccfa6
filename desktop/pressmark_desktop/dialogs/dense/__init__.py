"""Dialogs for dense retrieval: encoding a catalogue and weighting the stages."""
