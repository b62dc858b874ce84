"""Changes `wellwatch.toml` as a person would, leaving its comments and the rest as they are."""

import shutil
from collections.abc import Callable, Mapping
from typing import Any

import tomlkit
from pydantic import TypeAdapter

from hydro_tasks.pipeline import liveness
from hydro_tasks.pipeline.catalogs import catalog_of
from hydro_tasks.pipeline.staleness import digest
from hydro_tasks.records.errors import Conflict
from hydro_tasks.records.phrases import phrase
from hydro_tasks.reporting.saving import saving
from hydro_tasks.settings.project import SETTINGS_FILE, Project, Settings, parsed
from hydro_tasks.workspace.access import writing

Name = tuple[str, str]  # a section, and a setting in it


def version(settings: Settings) -> str:
    """Changes with any setting, but not with a comment."""
    return digest(settings.model_dump_json())


def _inline(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    table = tomlkit.inline_table()
    table.update(value)
    return table


def _update(table: Any, value: dict[str, Any]) -> None:
    for gone in table.keys() - value.keys():
        del table[gone]
    table.update({name: own for name, own in value.items() if table.get(name) != own})


def _put(section: Any, key: str, value: Any, meaning: Callable[[Any], Any]) -> None:
    """Of a list or a table, only what differs is touched, since any entry can have a comment."""
    written = section.get(key)
    if written is not None and isinstance(value, list):
        wants, has = (
            [repr(meaning([entry])) for entry in entries] for entries in (value, written.unwrap())
        )
        differing = [n for n, (a, b) in enumerate(zip(has, wants, strict=False)) if a != b]
        is_inline = isinstance(written, tomlkit.items.Array)
        # An entry that has only changed keeps its place, and with that its comments.
        if len(has) == len(wants) and len(differing) == 1:
            [place] = differing
            if is_inline:
                written[place] = _inline(value[place])
            else:
                _update(written[place], value[place])
            return
        for place in reversed([n for n, said in enumerate(has) if said not in wants]):
            del written[place]
        for said, entry in dict(zip(wants, value, strict=True)).items():
            if said not in has:
                written.append(_inline(entry) if is_inline else entry)
    elif written is not None and isinstance(value, dict):
        _update(written, value)
    elif isinstance(value, list):
        section[key] = tomlkit.array()
        section[key].extend(map(_inline, value))
    else:
        section[key] = _inline(value)


def change_settings(project: Project, changes: Mapping[Name, Any], seen_version: str) -> None:
    """Nothing is written unless the project works with it. Samples and alerts follow at once."""
    path = project.root / SETTINGS_FILE
    with liveness.lock(project, "settings"):
        text = path.read_bytes().decode("utf-8-sig")
        if version(before := parsed(text)) != seen_version:
            raise Conflict(phrase("decision.settings_meanwhile"))
        document = tomlkit.parse(text)
        for (name, key), value in changes.items():
            section = getattr(before, name)
            # This names the setting that is wrong, which checking one entry of it would not.
            now = getattr(getattr(parsed(tomlkit.dumps({name: {key: value}})), name), key)
            if now != getattr(section, key):
                meaning = TypeAdapter(type(section).model_fields[key].rebuild_annotation())
                if name not in document:
                    document[name] = tomlkit.table()
                _put(document[name], key, value, meaning.validate_python)
        changed = Project(project.root, parsed(text := tomlkit.dumps(document)))
        catalog_of(changed)
        with saving(path.resolve()) as file:
            file.write(text.encode())
            shutil.copymode(path, file.name)
    with writing(changed):
        pass
