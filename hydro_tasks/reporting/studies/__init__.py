"""The reports of the two studies."""
