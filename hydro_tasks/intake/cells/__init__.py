"""From bytes to grids, and what one cell's text says."""
