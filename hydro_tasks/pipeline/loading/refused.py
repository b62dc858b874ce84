"""The files in refused/. Each waits for a person, and until then no report is a plain all-clear."""

import os
import shutil
from collections.abc import Iterable, Mapping, Sequence
from itertools import count
from pathlib import Path

from hydro_tasks.pipeline.loading.inbox import read_files, shown_name
from hydro_tasks.pipeline.loading.mending import Delivered
from hydro_tasks.pipeline.telling.notices import wording_for
from hydro_tasks.records.errors import Refusal
from hydro_tasks.records.phrases import phrase
from hydro_tasks.settings.project import Project

NOTE_ENDING = ".why.txt"
_MENDED, _SET_ASIDE = "mended", "set aside"


def waiting(project: Project) -> list[Path]:
    paths = sorted(project.root.glob("refused/*"))
    return [path for path in paths if path.is_file() and not path.name.endswith(NOTE_ENDING)]


def waiting_names(project: Project) -> list[str]:
    return [shown_name(path) for path in waiting(project)]


def _note_of(path: Path) -> Path:
    return path.with_name(f"{path.name}{NOTE_ENDING}")


def _holds(path: Path, content: bytes | None) -> bool:
    is_as_large = content is not None and path.is_file() and path.stat().st_size == len(content)
    return is_as_large and path.read_bytes() == content


def _free_name(folder: Path, path: Path, content: bytes | None = None) -> Path:
    """No other file is overwritten. One with the same `content` is the same file."""
    # Short enough, in bytes, to leave room for the number and the note's ending.
    stem, suffix = (os.fsencode(part) for part in (path.stem, path.suffix))
    start, end = stem[:200].decode(errors="ignore"), suffix[:20].decode(errors="ignore")
    targets = (folder / (f"{start}-{n}{end}" if n > 1 else f"{start}{end}") for n in count(1))
    return next(t for t in targets if not t.exists() or _holds(t, content))


def _with_note(project: Project, target: Path, faults: Sequence[str]) -> Path:
    """The note is in the project's language, and ends in English, by which it is known again."""
    lines, say = [*faults, "", phrase("refusal.what_to_do")], wording_for(project, None)
    notes = dict.fromkeys("\n".join(text) for text in (map(say, lines), lines))
    _note_of(target).write_text("\n\n\n".join(notes) + "\n", "utf-8", "replace")
    return target


def _is_too_large(faults: Iterable[str]) -> bool:
    """To compare the figures of such a file would use up the memory again."""
    return any(phrase("file.no_memory") in fault for fault in faults)


def move_in(
    project: Project, paths: Iterable[Path], files: Mapping[str, bytes], faults: Sequence[str]
) -> None:
    """Take refused files out of the inbox, each beside a note. `files` is what was read of them."""
    folder = project.folder("refused")
    targets = []
    for path in paths:
        targets.append(_free_name(folder, path, files.get(shown_name(path))))
        shutil.move(path, _with_note(project, targets[-1], faults))
    _supersede(project, files, faults, targets)


def copy_in(project: Project, files: Mapping[str, bytes], faults: Sequence[str]) -> None:
    """Copy refused files that were named on the command line, leaving the originals."""
    targets = []
    for name, content in files.items() if any(files.values()) else ():
        targets.append(_free_name(project.folder("refused"), Path(name), content))
        _with_note(project, targets[-1], faults).write_bytes(content)
    _supersede(project, files, faults, targets)


def _supersede(
    project: Project, files: Mapping[str, bytes], faults: Sequence[str], own: Sequence[Path]
) -> None:
    """A file that is refused again, half mended, takes the place of its earlier copy."""
    if own and files and not _is_too_large(faults):
        others = [path for path in waiting(project) if path not in own]
        _put_away(project, others, Delivered(files, is_loaded=False))


def settle(project: Project, loaded: Mapping[str, bytes]) -> None:
    """Move to refused/mended/ what a file that has been loaded is a mended copy of."""
    _put_away(project, waiting(project), Delivered(loaded, is_loaded=True))


def _put_away(project: Project, paths: Iterable[Path], new: Delivered) -> None:
    for path in paths:
        note = _note_of(path).read_text("utf-8", "replace") if _note_of(path).is_file() else ""
        may_compare = not _is_too_large([note])
        if not new.may_be(path, may_compare):
            continue
        try:
            files = read_files([path])
        except Refusal:
            continue
        if new.is_copy_of(files, may_compare):
            (path.parent / _MENDED).mkdir(exist_ok=True)
            path.replace(_free_name(path.parent / _MENDED, path))
    drop_spent_notes(project)


def set_aside(project: Project, path: Path, why: str) -> None:
    """Take a file that will never be loaded off the list. It is kept, beside a note of `why`."""
    folder = path.parent / _SET_ASIDE
    folder.mkdir(exist_ok=True)
    target = _free_name(folder, path)
    _note_of(target).write_text(f"{why}\n", "utf-8")
    path.replace(target)
    drop_spent_notes(project)


def drop_spent_notes(project: Project) -> None:
    """Delete the notes whose files have left refused/. A user's file may be named like one."""
    ending = phrase("refusal.what_to_do").encode()
    for note in project.root.glob(f"refused/*{NOTE_ENDING}"):
        file = note.with_name(note.name.removesuffix(NOTE_ENDING) or note.name)
        if not file.exists() and note.read_bytes().rstrip().endswith(ending):
            note.unlink()
