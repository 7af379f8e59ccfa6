"""Application state and the operations on it. Views and actions communicate only through these."""
