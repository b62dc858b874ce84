"""Estimates of the index from field readings, with conformal intervals."""
