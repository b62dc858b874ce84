"""Water quality monitoring."""
