"""A project's inbox: which files are waiting, and which belong together."""

import hashlib
import json
import os
import re
import stat
import sys
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

from hydro_tasks.intake.limits import MAX_FILE_MB, exceeded
from hydro_tasks.pipeline.liveness import lock, private_folder
from hydro_tasks.progress import console
from hydro_tasks.records.delivery import Options
from hydro_tasks.records.errors import Refusal, UserError
from hydro_tasks.records.phrases import at, phrase
from hydro_tasks.reporting.saving import safe_name, save
from hydro_tasks.settings.project import Project

_NOT_A_DELIVERY = re.compile(
    r"(?is)[.~].*|.*(?:~|\.(?:te?mp|(?:file)?part|partial|(?:cr)?download|lock|lck|swp))"
    r"|thumbs\.db|desktop\.ini"
)
_ESDAT_PART = re.compile(r"(?i)(.*)(chemistry|sample)(\w*\.csv)")


@dataclass(frozen=True)
class Entry:
    """Something in the inbox as it was when seen. Writing or replacing it makes it another."""

    path: Path
    mode: int
    size: int
    modified_ns: int
    changed_ns: int  # A copy can keep its source's modified time, but not this one.

    @classmethod
    def of(cls, path: Path) -> Self | None:
        try:
            seen = path.lstat()
        except FileNotFoundError:
            return None
        changed_ns = seen.st_ctime_ns
        if sys.platform == "win32":  # There it is the time at which the file was made.
            changed_ns = max(changed_ns, seen.st_mtime_ns)
        return cls(path, seen.st_mode, seen.st_size, seen.st_mtime_ns, changed_ns)

    @property
    def is_file(self) -> bool:
        return stat.S_ISREG(self.mode)

    @property
    def is_unchanged(self) -> bool:
        return self == self.of(self.path)

    @property
    def age_s(self) -> float:
        """The time since it last changed."""
        return time.time() - self.changed_ns / 1e9

    @property
    def why_left(self) -> str:
        code = "inbox.in_use" if self.is_file else "inbox.no_file"
        return phrase(code, file=shown_name(self.path))


def _answers_of(project: Project, path: Path) -> Path:
    return private_folder(project.root) / f"answers-{safe_name(shown_name(path))}.json"


def is_passed_over(name: str) -> bool:
    """Whether a file of this name would be taken for one that a program has left behind."""
    return bool(_NOT_A_DELIVERY.fullmatch(name))


def put(project: Project, files: Mapping[str, bytes], answers: Options) -> None:
    """Deliver whole files, with the answers about them. Once this returns, no crash loses them."""
    paths = {project.folder("inbox") / name: content for name, content in files.items()}
    with lock(project, "putting"):
        for path, content in paths.items():
            if path.exists() and path.read_bytes() != content:
                raise UserError(phrase("inbox.name_waits", file=path.name))
        noted = json.dumps({"sha256": digest(files), "options": asdict(answers)})
        for path in paths:
            save(_answers_of(project, path), noted, lasts=True)
        # An ESdat chemistry file would be refused if a run saw it before its partner.
        for path, content in reversed(paths.items()):
            save(path, content, lasts=True)


def answers_for(project: Project, path: Path, files: Mapping[str, bytes]) -> Options:
    """Those that were `put` with these very bytes."""
    with suppress(FileNotFoundError):
        noted = json.loads(_answers_of(project, path).read_bytes())
        if noted["sha256"] == digest(files):
            return Options.stored_as(noted["options"])
    return Options()


def drop_answers(project: Project, paths: Iterable[Path]) -> None:
    with lock(project, "putting"):
        for path in paths:
            if not path.exists():
                _answers_of(project, path).unlink(missing_ok=True)


def entries(project: Project) -> list[Entry]:
    """The inbox, oldest first, so that a reissued file supersedes the first issue."""
    paths = (p for p in project.folder("inbox").iterdir() if not is_passed_over(p.name))
    return sorted(filter(None, map(Entry.of, paths)), key=lambda e: (e.modified_ns, e.path.name))


def _cannot_move(path: Path) -> bool:
    try:
        path.rename(path)
    except OSError:
        return True
    return False


def _in_use(files: Sequence[Entry]) -> set[Entry]:
    """The files that another program has open, as a stalled copy does, if the system can tell."""
    if sys.platform == "win32":  # A file that is open could not leave the inbox.
        return {entry for entry in files if _cannot_move(entry.path)}
    import psutil

    processes = psutil.process_iter(["open_files"]) if psutil.LINUX and files else ()
    writing = {f.path for p in processes for f in p.info["open_files"] or () if f.mode != "r"}
    return {entry for entry in files if str(entry.path.resolve()) in writing}


def settled(project: Project) -> list[Entry]:
    """The inbox's files that are whole. Those that have just come are watched for a moment."""
    files = [entry for entry in entries(project) if entry.is_file]
    if not files:
        return []
    settle_s = project.settings.service.settle_seconds
    ages_s = [entry.age_s for entry in files if not _answers_of(project, entry.path).exists()]
    youngest_s = max(min(ages_s, default=settle_s), 0)  # A file server's clock can be ahead.
    with console().status("Making sure that the inbox's files are whole"):
        time.sleep(max(settle_s - youngest_s, 0))
    in_use = _in_use(files)
    return [entry for entry in files if entry.is_unchanged and entry not in in_use]


def stuck(project: Project, for_s: float) -> list[Entry]:
    """The entries that have lain in the inbox for this long, and that no run can take."""
    old = [entry for entry in entries(project) if entry.age_s > for_s]
    in_use = _in_use([entry for entry in old if entry.is_file])
    return [entry for entry in old if not entry.is_file or entry in in_use]


def _starts_with_sample_code(path: Path) -> bool:
    try:
        with path.open("rb") as stream:
            return b"samplecode" in stream.read(40).lower().replace(b"\0", b"")
    except OSError:  # Reading it as a delivery will say why.
        return False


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
            raise Refusal(at(str(path), phrase("file.unopened", fault=error.strerror))) from None
        if len(content) > MAX_FILE_MB * 10**6:
            raise Refusal(at(shown_name(path), exceeded("megabytes", MAX_FILE_MB)))
        files[shown_name(path)] = content
    return files


def digest(files: Mapping[str, bytes]) -> str:
    """SHA-256 of the delivery's bytes."""
    hashed = hashlib.sha256()
    for content in files.values():
        hashed.update(content)
    return hashed.hexdigest()


def remove(paths: Iterable[Path]) -> None:
    """Take stored files out of the inbox."""
    for path in paths:
        if sys.platform == "win32":  # It does not delete a read-only file.
            path.chmod(stat.S_IWRITE)
        path.unlink()
