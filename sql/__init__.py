"""Migrations of the facts, and the derived tables and views."""
