"""Query input: the search box, completions, form and summary."""
