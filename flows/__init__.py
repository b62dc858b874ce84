"""Prefect flows and the command line: order, retries and concurrency, and no logic."""
