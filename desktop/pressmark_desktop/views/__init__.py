"""The panes of the main window. Each observes the controllers."""
