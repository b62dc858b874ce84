"""From samples and limits to alerts, early warnings and advice."""
