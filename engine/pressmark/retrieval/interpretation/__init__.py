"""Choose among the interpretations of a query's text by what the catalogue holds."""
