"""Turns results and history into findings and statuses."""
