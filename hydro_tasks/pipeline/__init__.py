"""Composes the stages into the steps of a run."""
