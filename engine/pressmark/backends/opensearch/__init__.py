"""The OpenSearch backend: a catalogue on a cluster."""
