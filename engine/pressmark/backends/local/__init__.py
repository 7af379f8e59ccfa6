"""The embedded backend: a catalogue in a directory."""
