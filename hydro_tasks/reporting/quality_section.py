"""Words the findings and the reading notes, for the report and for the lab."""

import json
from collections import defaultdict
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

import pandas as pd

from hydro_tasks.catalog.messages import word
from hydro_tasks.records.report import Report
from hydro_tasks.reporting.language import Language

_PARAMETERS_NAMED = 12


@lru_cache(maxsize=8)
def worder(t: Language) -> Callable[[str, dict[str, Any]], str]:
    """What words a finding or a note, from its code and its arguments."""
    return partial(
        word,
        catalog=t.catalog,
        templates=t.section("message"),
        name_of=lambda code: t(f"parameter.{code}"),
        number=lambda value: t.figures(value, 8),
        unit_text=t.unit,
    )


def worded(t: Language, report: Report, check: str, arguments: dict[str, Any]) -> str:
    """A finding's message, which names no site that is outside the report."""
    if report.groups and "other_site" in arguments and arguments["other_site"] not in report.sites:
        arguments = arguments | {"other_site": t("quality.other_site")}
    return worder(t)(check, arguments)


def worded_findings(t: Language, report: Report) -> pd.DataFrame:
    """The report's findings, each with its `message` and `place`, and no missing text."""
    messages = []
    for check, stored, alike in report.findings[["check", "arguments", "alike"]].to_numpy():
        others = " " + t("quality.alike", n=alike - 1) if alike > 1 else ""
        messages.append(worded(t, report, check, json.loads(stored)) + others)
    found = report.findings[["site", "campaign", "severity", "file", "sheet", "cell"]].fillna("")
    places = [" · ".join(filter(None, row)) for row in found[["file", "sheet", "cell"]].to_numpy()]
    return found.assign(message=messages, place=places)


def reading_notes(t: Language, report: Report) -> dict[str, list[str]]:
    """Each thing that the reader chose or passed over, with the files that it is true of."""
    notes = defaultdict(list)
    # A unit that the chemistry decided matters more than a column that was passed over.
    for file, code, arguments in sorted(report.notes, key=lambda n: not n[1].startswith("unit_")):
        notes[worder(t)(code, arguments)].append(file)
    return notes


def worded_resample(t: Language, report: Report) -> pd.DataFrame:
    """The resample list in words, with one row for each well."""
    reasons: dict[str, list[str]] = defaultdict(list)
    codes: dict[str, list[str]] = defaultdict(list)
    for site, reason, parameters in (
        report.resample[["site", "reason", "parameters"]].fillna("").to_numpy()
    ):
        reasons[site].append(t(f"resample.{reason.replace(' ', '_')}") + ".")
        codes[site] += parameters.split()
    wells = report.resample.drop_duplicates("site")
    return wells.assign(
        reason=[" ".join(reasons[site]) for site in wells["site"]],
        parameters=[
            t.some([*map(t.parameter, dict.fromkeys(codes[site]))], _PARAMETERS_NAMED)
            for site in wells["site"]
        ],
        site_group=wells["site_group"].fillna(""),
    )
