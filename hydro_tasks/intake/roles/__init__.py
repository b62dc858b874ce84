"""Finds the tables in a grid, and the role of each column."""
