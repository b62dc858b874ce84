"""A project: one network's folder, and its settings."""

import difflib
import os
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from hydro_tasks.records.errors import UserError
from hydro_tasks.settings.alerts import AlertSettings
from hydro_tasks.settings.checks import CheckSettings
from hydro_tasks.settings.desk import DeskSettings
from hydro_tasks.settings.index import IndexSettings
from hydro_tasks.settings.mail import MailSettings
from hydro_tasks.settings.models import ModelSettings
from hydro_tasks.settings.reading import NetworkSettings, ReadingSettings
from hydro_tasks.settings.report import ReportSettings
from hydro_tasks.settings.screening import ScreeningSettings
from hydro_tasks.settings.section import Section
from hydro_tasks.settings.service import ServiceSettings

SETTINGS_FILE = "wellwatch.toml"


class Settings(Section):
    """All of `wellwatch.toml`."""

    network: NetworkSettings = NetworkSettings()
    reading: ReadingSettings = ReadingSettings()
    checks: CheckSettings = CheckSettings()
    index: IndexSettings = IndexSettings()
    alerts: AlertSettings = AlertSettings()
    models: ModelSettings = ModelSettings()
    screening: ScreeningSettings = ScreeningSettings()
    report: ReportSettings = ReportSettings()
    mail: MailSettings = MailSettings()
    service: ServiceSettings = ServiceSettings()
    desk: DeskSettings = DeskSettings()


def _explain(error: ErrorDetails) -> str:
    # The value is left out: it could be a password typed where none belongs.
    key = ".".join(str(part) for part in error["loc"])
    if error["type"] != "extra_forbidden":
        return f"{key}: {error['msg'].removeprefix('Value error, ')}"
    known = [f"{name}.{key}" for name, keys in Settings().model_dump().items() for key in keys]
    close = difflib.get_close_matches(key, [*Settings.model_fields, *known], n=1)
    return f"{key}: no such setting. " + (f"Did you mean {close[0]}?" if close else "Remove it.")


def parsed(text: str, file: str = SETTINGS_FILE) -> Settings:
    try:
        return Settings.model_validate(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        raise UserError(
            f"{file}: {error}. Mend that line: text needs quotes, a decimal needs a point, "
            "and each [section] and setting may stand only once."
        ) from None
    except ValidationError as error:
        raise UserError("\n".join(f"{file}: {_explain(e)}" for e in error.errors())) from None


@dataclass(frozen=True)
class Project:
    """Where a network's files are. Nothing stored holds `root`, so the folder can be moved."""

    root: Path
    settings: Settings

    @classmethod
    def load(cls, root: Path) -> Self:
        """Read the project in `root`."""
        path = root / SETTINGS_FILE
        if not path.is_file():
            above = [p for p in root.resolve().parents if (p / SETTINGS_FILE).is_file()]
            advice = (
                f"It is inside a project, which you can name with: -C {above[0]}"
                if above
                else "Name a project with -C DIR, or make one with: wellwatch init DIR"
            )
            raise UserError(f"{root.resolve()} has no {SETTINGS_FILE}. {advice}")
        try:
            settings = parsed(path.read_text(encoding="utf-8-sig"), str(path))
        except UnicodeDecodeError:
            raise UserError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None
        return cls(root.resolve(), settings)

    @classmethod
    def none(cls) -> Self:
        """Default settings, and a root in which there is nothing and nothing can be made."""
        return cls(Path(os.devnull), Settings())

    @property
    def database(self) -> Path:
        return self.root / "wellwatch.duckdb"

    def folder(self, name: str) -> Path:
        """One of the project's folders, such as `inbox`, made if it is missing."""
        path = self.root / name
        path.mkdir(exist_ok=True)
        return path
