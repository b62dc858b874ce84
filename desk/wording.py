"""Words the things that several pages show."""

import json
import re
from collections.abc import Iterable
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from babel.dates import format_time

from hydro_tasks.catalog.messages import word_result
from hydro_tasks.pipeline.telling.reports import language_of, noun_of
from hydro_tasks.records.failures import in_words
from hydro_tasks.records.phrases import as_data, in_language
from hydro_tasks.reporting.language import Language
from hydro_tasks.reporting.quality_section import worder
from hydro_tasks.workspace.views import View


def language(view: View, code: str | None) -> Language:
    """With None, the project's."""

    def noun() -> str:
        is_unknown = view.project.settings.report.call_sites == "auto" and not view.sites(())
        with view.store() as store:
            return "well" if is_unknown else noun_of(store, view.project)

    return view.kept(
        ("language", code), lambda: language_of(view.project, code, view.kept("noun", noun))
    )


def uses(t: Language, codes: Iterable[str]) -> list[tuple[str, str]]:
    return [(code, t(f"desk.use.{code.replace(' ', '_')}")) for code in codes]


def said(t: Language, text: str | BaseException) -> str:
    """A notice or an error, translated where it is a phrase."""
    return in_language(as_data(text if isinstance(text, str) else in_words(text)), t)


def finding(t: Language, check: str, arguments: str) -> str:
    return worder(t)(check, json.loads(arguments))


def result(t: Language, code: str, sign: str | None, value: float | None, unit: str = "") -> str:
    """A stored value, in the unit that people know."""
    words = t.section("message") if value is None or not value else {}
    figure = word_result(
        code, sign or "", value, t.catalog, unit, words, lambda v: t.figures(v, 6), t.unit
    )
    return t.isolated(figure)


def moment(t: Language, at: datetime | float, zone: str) -> str:
    """A stored time, or one in seconds since 1970, on the project's clock."""
    exact = at.replace(tzinfo=UTC) if isinstance(at, datetime) else datetime.fromtimestamp(at, UTC)
    local = exact.astimezone(ZoneInfo(zone))
    return f"{t.date(local.date())} {format_time(local.time(), 'HH:mm', locale=t.locale)}"


def short(as_written: str) -> str:
    """A cell's text. A figure that a formula left with many decimals is cut, as a sheet does."""
    return re.sub(r"^(-?0*[.,]0*\d{4}|-?[1-9]\d*[.,]\d{4})\d{3,}$", r"\1…", as_written)[:60]
