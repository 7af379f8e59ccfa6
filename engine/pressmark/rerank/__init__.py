"""Re-rankers of the top documents."""
