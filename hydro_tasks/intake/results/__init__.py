"""A table's results, as series with their flags and limits."""
