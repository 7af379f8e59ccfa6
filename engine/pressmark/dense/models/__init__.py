"""The neural models, each behind a small thread-safe class. Importing them does not import PyTorch."""
