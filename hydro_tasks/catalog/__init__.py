"""Parameters, synonyms, limits and crops, as data files."""
