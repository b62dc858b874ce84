"""Settles the units that a header leaves open."""
