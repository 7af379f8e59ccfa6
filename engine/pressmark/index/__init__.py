"""The inverted index. No other package knows its layout."""
