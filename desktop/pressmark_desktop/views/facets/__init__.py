"""The side pane: facets, weights, browsing and lists."""
