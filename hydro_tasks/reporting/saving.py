"""Writes files whole."""

import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from hydro_tasks.records.errors import UserError


@contextmanager
def saving(path: Path) -> Iterator[IO[bytes]]:
    """Write a file so that no reader, and no crash, ever leaves half of it."""
    if not path.parent.is_dir():
        raise UserError(f"{path}: there is no folder {path.parent}.")
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open("wb") as file:
            yield file
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def save(path: Path, content: str | bytes, is_private: bool = False, lasts: bool = False) -> Path:
    """A private file is for its owner alone. It, and one that `lasts`, outlives a power cut."""
    with saving(path) as file:
        if is_private:
            Path(file.name).chmod(0o600)
        file.write(content.encode() if isinstance(content, str) else content)
        if is_private or lasts:
            file.flush()
            os.fsync(file.fileno())
    return path


def safe_name(name: str) -> str:
    """A part of a file's name that is safe everywhere, and is this name's alone."""
    plain = re.sub(r"[^\w-]+", "-", name.lower()).strip("-")[:60]
    if plain != name:
        plain += "-" + hashlib.sha256(name.encode()).hexdigest()[:4]
    return plain


def file_stem(campaign: str) -> str:
    return f"report-{safe_name(campaign)}"
