"""A project's files: which are waiting, which belong together, and where they go afterwards."""

import hashlib
import os
import re
from collections.abc import Iterable, Mapping
from itertools import count
from pathlib import Path

from hydro_tasks.intake.limits import MAX_FILE_MB, SPLIT_IT
from hydro_tasks.records.errors import Refusal
from hydro_tasks.settings.project import Project

_NOT_A_DELIVERY = re.compile(
    r"(?i)[.~].*|.*\.(?:tmp|part|partial|crdownload)|thumbs\.db|desktop\.ini"
)
_ESDAT_PART = re.compile(r"(?i)(.*)(chemistry|sample)(\w*\.csv)")


def waiting(project: Project) -> list[Path]:
    """The inbox's files, oldest first, so that a reissued file supersedes the first issue."""
    paths = [
        path
        for path in project.folder("inbox").iterdir()
        if path.is_file() and not path.is_symlink() and not _NOT_A_DELIVERY.fullmatch(path.name)
    ]
    return sorted(paths, key=lambda path: (path.stat().st_mtime_ns, path.name))


def _starts_with_sample_code(path: Path) -> bool:
    with path.open("rb") as stream:
        return b"samplecode" in stream.read(40).lower().replace(b"\0", b"")


def _with_partner(path: Path) -> tuple[Path, ...]:
    """An ESdat chemistry file and its sample file are one delivery, whichever is named."""
    own = _ESDAT_PART.fullmatch(path.name)
    if own is None or not path.is_file():
        return (path,)
    parts = {
        found[2].lower(): other
        for other in path.parent.iterdir()
        if (found := _ESDAT_PART.fullmatch(other.name))
        and (found[1] + found[3]).lower() == (own[1] + own[3]).lower()
        and other.is_file()
        and (other == path or not other.is_symlink())
        and _starts_with_sample_code(other)
    }
    return (parts["chemistry"], parts["sample"]) if len(parts) == 2 else (path,)


def deliveries_among(paths: Iterable[Path]) -> list[tuple[Path, ...]]:
    return list(dict.fromkeys(_with_partner(path) for path in paths))


def shown_name(path: Path) -> str:
    """The file's name as text that can be stored, whatever bytes it is made of."""
    return os.fsencode(path.name).decode(errors="replace")


def read_files(paths: Iterable[Path]) -> dict[str, bytes]:
    files = {}
    for path in paths:
        try:
            with path.open("rb") as stream:
                content = stream.read(MAX_FILE_MB * 10**6 + 1)
        except OSError as error:
            raise Refusal(f"{path}: {error.strerror}. Name a file that you can open.") from None
        if len(content) > MAX_FILE_MB * 10**6:
            raise Refusal(f"{shown_name(path)}: it is larger than {MAX_FILE_MB} MB. {SPLIT_IT}")
        files[shown_name(path)] = content
    return files


def digest(files: Mapping[str, bytes]) -> str:
    """SHA-256 of the delivery's bytes."""
    hashed = hashlib.sha256()
    for content in files.values():
        hashed.update(content)
    return hashed.hexdigest()


def archive(project: Project, folder: str, files: Mapping[str, bytes]) -> None:
    """Write the very bytes that were read, and have them on the disk before the store counts on it."""
    target = project.folder("archive") / folder
    target.mkdir(exist_ok=True)
    for name, content in files.items():
        with (target / name).open("wb") as stream:
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())


def clear(paths: Iterable[Path], files: Mapping[str, bytes]) -> None:
    """Take archived files out of the inbox, unless they have changed since they were read."""
    for path, content in zip(paths, files.values(), strict=True):
        if path.is_file() and path.read_bytes() == content:
            path.unlink()


def set_aside(project: Project, paths: Iterable[Path], why: str) -> None:
    """Move refused files out of the inbox, each beside a note. No earlier one is overwritten."""
    folder = project.folder("refused")
    for path in filter(Path.exists, paths):
        names = (f"{path.stem}-{n}{path.suffix}" if n > 1 else path.name for n in count(1))
        target = next(folder / name for name in names if not (folder / name).exists())
        note = (
            f"{why}\n\nNothing of this file was loaded. Mend it, and put it in the inbox again.\n"
        )
        target.with_name(f"{target.name[:200]}.why.txt").write_text(
            note, encoding="utf-8", errors="replace"
        )
        path.rename(target)
