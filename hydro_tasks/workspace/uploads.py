"""Files that a person has brought, while they answer the reader's questions about them."""

import re
import secrets
import shutil
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import reduce
from pathlib import Path, PureWindowsPath
from typing import IO

from pydantic import TypeAdapter

from hydro_tasks.pipeline.liveness import private_folder
from hydro_tasks.pipeline.loading import inbox, refused
from hydro_tasks.records.delivery import Options
from hydro_tasks.records.errors import NotFound, UserError
from hydro_tasks.records.phrases import phrase
from hydro_tasks.reporting.saving import save
from hydro_tasks.settings.project import Project

MOST_WAITING, MOST_ANSWERS = 20, 400
DATE_ORDERS, DECIMAL_MARKS = ("day-first", "month-first"), (".", ",")
_LONGEST_NAME_BYTES = 180
# A file that was handed to a run is kept this long, so that its page can say how that went.
_KEPT_AFTER_LOADING_S = 86400
_NOTE = "upload.json"


@dataclass(frozen=True)
class Upload:
    id: str
    owner: str
    names: tuple[str, ...]  # two for a pair of files that belong together
    sha256: str
    answers: tuple[Options, ...] = ()
    sent_at: float | None = None  # to the inbox

    @property
    def options(self) -> Options:
        return reduce(Options.then, self.answers, Options())


_UPLOAD = TypeAdapter(Upload)


def _folder(project: Project) -> Path:
    return private_folder(private_folder(project.root), "uploads")


def _keep(project: Project, upload: Upload) -> Upload:
    save(_folder(project) / upload.id / _NOTE, _UPLOAD.dump_json(upload), lasts=True)
    return upload


def uploads_of(project: Project, owner: str) -> list[Upload]:
    """Those that are still to be loaded."""
    found = [
        _UPLOAD.validate_json(path.read_bytes()) for path in _folder(project).glob(f"*/{_NOTE}")
    ]
    return sorted((u for u in found if u.owner == owner and not u.sent_at), key=lambda u: u.names)


def upload(project: Project, upload_id: str, owner: str) -> Upload:
    note = _folder(project) / upload_id / _NOTE
    if re.fullmatch(r"[0-9a-f]{32}", upload_id) and note.exists():
        found = _UPLOAD.validate_json(note.read_bytes())
        if found.owner == owner:
            return found
    raise NotFound


def files_of(project: Project, one: Upload) -> dict[str, bytes]:
    return inbox.read_files(_folder(project) / one.id / "files" / name for name in one.names)


def discard(project: Project, one: Upload) -> None:
    shutil.rmtree(_folder(project) / one.id, ignore_errors=True)


def _clear_out(project: Project) -> None:
    for folder in _folder(project).iterdir():
        if folder.stat().st_mtime < time.time() - _KEPT_AFTER_LOADING_S:
            note = folder / _NOTE
            if not note.exists() or _UPLOAD.validate_json(note.read_bytes()).sent_at:
                shutil.rmtree(folder, ignore_errors=True)


def _begin(project: Project, owner: str, files: Mapping[str, bytes]) -> Upload:
    waiting, sha256 = uploads_of(project, owner), inbox.digest(files)
    for one in waiting:
        if (one.names, one.sha256) == (tuple(files), sha256):
            return one
    if len(waiting) >= MOST_WAITING:
        raise UserError(phrase("upload.too_many", most=MOST_WAITING))
    one = Upload(secrets.token_hex(16), owner, tuple(files), sha256)
    (folder := _folder(project) / one.id / "files").mkdir(parents=True)
    for name, content in files.items():
        save(folder / name, content, lasts=True)
    return _keep(project, one)


def _plain_name(sent: str) -> str:
    """A browser can send any name, a whole path among them."""
    name = re.sub(r'[<>:"|?*]', "_", PureWindowsPath(sent).name.strip())
    is_sound = name.isprintable() and 0 < len(name.encode()) <= _LONGEST_NAME_BYTES
    if not is_sound or inbox.is_passed_over(name) or name.endswith(refused.NOTE_ENDING):
        raise UserError(phrase("upload.name", file=name[:60]))
    return name


def receive(project: Project, owner: str, sent: Iterable[tuple[str, IO[bytes]]]) -> list[Upload]:
    """Each name and content becomes an upload, and a pair that belongs together becomes one."""
    _clear_out(project)
    (landing := _folder(project) / secrets.token_hex(16)).mkdir()
    try:
        for name, stream in sent:
            if (path := landing / _plain_name(name)).exists():
                raise UserError(phrase("upload.twice", file=path.name))
            with path.open("wb") as file:
                shutil.copyfileobj(stream, file)
        groups = inbox.deliveries_among(sorted(landing.iterdir()))
        return [_begin(project, owner, inbox.read_files(group)) for group in groups]
    finally:
        shutil.rmtree(landing)


def refused_file(project: Project, name: str) -> Path:
    for path in refused.waiting(project):
        if inbox.shown_name(path) == name:
            return path
    raise NotFound


def take_up(project: Project, owner: str, path: Path) -> Upload:
    """A copy of a refused or an archived file, to answer about."""
    [group] = inbox.deliveries_among([path])
    return _begin(project, owner, inbox.read_files(group))


def answer(project: Project, one: Upload, given: Options) -> None:
    if given.date_order not in (None, *DATE_ORDERS) or given.decimal_mark not in (
        None,
        *DECIMAL_MARKS,
    ):
        raise NotFound
    if len(one.answers) >= MOST_ANSWERS:
        raise UserError(phrase("upload.too_many_answers", most=MOST_ANSWERS))
    if one.options.then(given) != one.options:
        _keep(project, replace(one, answers=(*one.answers, given)))


def take_back(project: Project, one: Upload, given: Options) -> None:
    _keep(project, replace(one, answers=tuple(own for own in one.answers if own != given)))


def send(project: Project, one: Upload) -> None:
    """Put it in the inbox with its answers, from where the next run takes it."""
    if not one.sent_at:
        inbox.put(project, files_of(project, one), one.options)
        _keep(project, replace(one, sent_at=time.time()))


def hand_over(project: Project, one: Upload) -> None:
    """Among the refused files, it stands in the way of an all-clear until somebody loads it."""
    fault = phrase("upload.handed_over", file=one.names[0], name=one.owner)
    refused.copy_in(project, files_of(project, one), [fault])
    discard(project, one)
