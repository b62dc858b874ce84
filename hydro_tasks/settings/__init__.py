"""A project's settings, one module for each section of `wellwatch.toml`."""
