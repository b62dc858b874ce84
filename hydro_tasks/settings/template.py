"""Writes `wellwatch.toml` from the settings' own descriptions and defaults."""

import json
import re
import textwrap
from collections.abc import Mapping
from datetime import date
from typing import Any

from pydantic import BaseModel

from hydro_tasks.settings.project import Settings

Values = Mapping[str, Mapping[str, Any]]

_HEADING = """\
# Wellwatch settings. To change one, remove the "# " before its name and edit its value.
# Each shows its default, unless it is marked as an example.
"""


def _toml(value: Any) -> str:
    if isinstance(value, BaseModel):
        value = value.model_dump(exclude_defaults=True)
    if isinstance(value, dict):
        pairs = [
            f"{k if re.fullmatch('[A-Za-z0-9_]+', k) else _toml(k)} = {_toml(v)}"
            for k, v in value.items()
        ]
        return f"{{ {', '.join(pairs)} }}" if pairs else "{}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_toml, value))}]"
    return (
        value.isoformat()
        if isinstance(value, date)
        else json.dumps(value, ensure_ascii=False, default=str)
    )


def _comment(text: str | None) -> list[str]:
    return textwrap.wrap(
        " ".join((text or "").split()), 100, initial_indent="## ", subsequent_indent="## "
    )


def commented_settings(values: Values) -> str:
    """Every setting as a comment, but for those in `values`, by section."""
    lines = [_HEADING]
    for name, section in Settings():
        lines += [f"[{name}]", *_comment(section.__doc__), ""]
        for key, about in type(section).model_fields.items():
            lines += _comment(about.description)
            default = getattr(section, key)
            if key in values.get(name, {}):
                lines.append(f"{key} = {_toml(values[name][key])}")
            elif about.examples and not default:
                lines.append(f"# {key} = {_toml(about.examples[0])}  # an example")
            else:
                lines.append(f"# {key} = {_toml(default)}")
            lines.append("")
    return "\n".join(lines)
