"""Turns a delivery into results, each with its source cell."""
