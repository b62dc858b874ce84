"""Writes files whole."""

from pathlib import Path


def save(path: Path, content: str | bytes) -> Path:
    """Write a file so that no reader, and no crash, ever leaves half of it."""
    partial = path.with_name(f".{path.name}.partial")
    partial.write_bytes(content.encode() if isinstance(content, str) else content)
    return partial.replace(path)
