"""The thread and the processes that call the engine, so that the UI thread never does."""
