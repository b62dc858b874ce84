"""The data from which the report's script lays out each well's page. All wording is done here."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from hydro_tasks.catalog.iwqi import COMPONENTS
from hydro_tasks.catalog.parameters import CORE_PARAMETERS
from hydro_tasks.chemistry import ccme
from hydro_tasks.chemistry.classes import band
from hydro_tasks.chemistry.water_types import major_ions_meq_l
from hydro_tasks.records import frames
from hydro_tasks.records.report import Report
from hydro_tasks.records.terms import SampleKind, State, Status
from hydro_tasks.reporting import wording
from hydro_tasks.reporting.analyte_history import analyte_history, compact
from hydro_tasks.reporting.clues import clues_by_site
from hydro_tasks.reporting.diagrams import STIFF_AXES, type_name
from hydro_tasks.reporting.language import Language
from hydro_tasks.reporting.origins import TRACED, Origins, traced_lists
from hydro_tasks.reporting.summary import raised_warnings
from hydro_tasks.reporting.well_sheet import Sheet, Sheets, by_site

_ALWAYS_CHARTED = ("iwqi_hazard", "ec", "water_level")
_MOST_ALERTS_CHARTED = 12
# An alert on the first is charted as the second.
_CHARTED_AS = {"infiltration": "ec", "no3_no2": "no3"}
_INDICES = {
    "iwqi_hazard": "iwqi_hazard",
    "iwqi": "iwqi",
    "sar": "sar",
    "rsc": "rsc_meq_l",
    "na_pct": "na_pct",
    "charge_balance": "charge_balance_pct",
}


def ccme_text(t: Language, index: float) -> str:
    """The index with its class, such as "82 (good)"."""
    if np.isnan(index):
        return t.number(None)
    name = ccme.CLASS_NAMES[band(np.array([index]), ccme.CLASS_LIMITS)[0]]
    return f"{t.number(np.floor(index))} ({t(f'ccme.{name}')})"


def _series(t: Language, report: Report, origins: Origins) -> list[dict[str, Any]]:
    """A row of the history table for each thing measured. A value with no origin is computed."""
    history, sources, qualified = report.history, report.sources, report.qualified
    sample = pd.Index(history["sample_id"])
    source_row, bound_row = (
        sample.get_indexer(pd.Index(table["sample_id"])) for table in (sources, qualified)
    )
    cells, bounds = (
        {code: own[row[own] >= 0] for code, own in table.groupby("parameter").indices.items()}
        for table, row in ((sources, source_row), (qualified, bound_row))
    )
    packed, is_readable, series = origins.pack(sources), sources["is_readable"].to_numpy(), []
    for code, column in (_INDICES | {c: p.column for c, p in CORE_PARAMETERS.items()}).items():
        values = history[column].to_numpy(np.float64, copy=True)
        if np.isnan(values).all() and code not in bounds and code not in cells:
            continue
        signs = np.full(len(history), "", dtype=object)
        if code in bounds:
            rows, censored = bound_row[bounds[code]], qualified.take(bounds[code])
            values[rows], signs[rows] = censored["bound"], censored["qualifier"]
        factor, unit = wording.shown_as(t, code)
        shown = compact(values.round(1) if code in _INDICES else values * factor)
        traced = np.zeros((len(history) if code in cells else 0, len(TRACED)), dtype=object)
        if code in cells:
            # Other results can stand in for a cell that cannot be read.
            own = cells[code][is_readable[cells[code]] | np.isnan(values[source_row[cells[code]]])]
            traced[source_row[own]] = packed[own]
        series.append(
            {
                "code": code,
                "name": t(f"parameter.{code}"),
                "unit": t.unit(unit),
                "values": shown,
                "signs": signs.tolist() if code in bounds else [],
                **traced_lists(traced, shown),
            }
        )
    return series


def _details(t: Language, history: frames.History) -> "pd.Series[str]":
    """What tells each sample from the others of its day: its hour, its point, or its kind."""
    kind = history["kind"].map({SampleKind.DUPLICATE: t("well.duplicate")}).astype("str").fillna("")
    kind += np.where(history["swapped_with"].notna(), " " + t("well.swapped"), "")
    return (
        history["sampled_at"].str[:5].fillna("") + " " + history["point"] + " " + kind
    ).str.strip()


def _about(t: Language, well: wording.Row, is_rated: bool, is_unsafe: bool) -> list[str]:
    uses = [t(f"use.{use}") for use in well.site_use.split()]
    if well.site_use == "mixed" and not is_rated:
        uses = []
    particulars = [well.site_group, well.site_type, *uses, well.crop]
    if well.retired:
        particulars.insert(0, t("state.retired"))
    if isinstance(well.water_type, str):
        particulars.append(t("well.water_type", name=type_name(t, well.water_type)))
    if isinstance(well.ussl_class, str):
        particulars.append(f"USSL {well.ussl_class}")
    # It averages over years and cannot count germs, so it could call unsafe water excellent.
    if not np.isnan(well.ccme) and not is_unsafe:
        particulars.append(f"CCME {ccme_text(t, well.ccme)}")
    return [part for part in particulars if isinstance(part, str)]


def _charted(report: Report, alerts: pd.DataFrame) -> dict[str, list[str]]:
    """For each site, what has an alert, the gravest first, and then what has an early warning."""
    charted: dict[str, list[str]] = defaultdict(list)
    for site, code, members in alerts[["site", "parameter", "members"]].to_numpy():
        charted[site] += [_CHARTED_AS.get(code, code), *members.split()[:3]]
    for site, code in raised_warnings(report.warnings)[["site", "parameter"]].to_numpy():
        charted[site].append(code)
    return charted


class _Warnings:
    def __init__(self, t: Language, report: Report) -> None:
        self._t, self._raised = t, by_site(raised_warnings(report.warnings))
        trends = report.warnings[report.warnings["kind"] != "fall"]
        self._all_short = trends["kind"].eq("too short").groupby(trends["site"]).all().to_dict()

    def at(self, site: str) -> list[str]:
        lines = [wording.warning_text(self._t, warning) for warning in self._raised.get(site, ())]
        if self._all_short.get(site):
            return [*lines, self._t("warning.well_too_short")]
        return lines or [self._t("warning.well_none")] * (site in self._all_short)


class _Sentences(dict[str, int]):
    """A sentence stands once, and is cited by number."""

    def said(self, texts: Any) -> Any:
        """The number of a text, or the numbers of any nest of texts."""
        if isinstance(texts, str):
            return self.setdefault(texts, len(self))
        return [*map(self.said, texts)]


def _cut(lists: dict[str, Any], names: Iterable[str], part: slice) -> dict[str, Any]:
    return lists | {name: lists[name][part] for name in names}


class WellPages:
    """What all wells share is worked out once, and each well is worded when it is asked for."""

    def __init__(self, t: Language, report: Report) -> None:
        self._t, self._report, history = t, report, report.history
        self._wells = list(wording.rows_of(report.wells))
        self._labels, self.sheets = wording.site_labels(report.wells), Sheets(t, report)
        self._warnings, self._clues = _Warnings(t, report), clues_by_site(t, report.clues)
        self._charted = _charted(report, self.sheets.alerts)
        is_unsafe = report.alerts["concern"].eq("health") & report.alerts["state"].ne(State.CLEARED)
        self._unsafe = set(report.alerts["site"][is_unsafe])
        self._rows = history.reset_index(drop=True).groupby("site").indices
        self._lost = compact(report.wells[[f"lost_{name}" for name in COMPONENTS]].round(1))
        self._ions = compact(major_ions_meq_l(report.wells).round(2), 3)
        origins, as_read = Origins(t), report.sources[~report.sources["corrected"]]
        self._series = _series(t, report, origins)
        self._analytes = analyte_history(t, report, origins)
        self._origins = origins.table
        self._texts_of_rows = {
            "campaigns": history["campaign"].tolist(),
            "points": history["point"].tolist(),
            "details": _details(t, history).tolist(),
        }
        self._numbers_of_rows = {
            "days": (history["day"] - pd.Timestamp(0)).dt.days.tolist(),
            "dated": history["sampled_on"].notna().astype(int).tolist(),
            "held": history["status"].eq(Status.HELD).astype(int).tolist(),
            "traced": history["sample_id"].isin(as_read["sample_id"]).astype(int).tolist(),
        }
        self._shared = {
            "locale": t.code,
            "words": {k: t.section(k) for k in ("well", "origin", "state", "level", "component")},
            "title": t(
                "subject.title", network=t.network(report.network), campaign=report.campaign
            ),
            "synthetic": t("page.synthetic") if report.synthetic else "",
            "translated": t("page.translated") if t.is_model_translated else "",
            "cluesTitle": t("clues.title"),
            "dagger": t("limits.dagger"),
            "comma": t("list.comma"),
            "components": list(COMPONENTS),
            "stiffAxes": STIFF_AXES,
            "textNames": [
                *Sheet._fields,
                "name",
                "about",
                "asides",
                "warnings",
                "clues",
                "charted",
            ],
        }

    def sheet(self, position: int) -> Sheet:
        return self.sheets.sheet(self._wells[position])

    def _fields(self, position: int, sheet: Sheet, sentences: _Sentences) -> dict[str, Any]:
        t, well, labels = self._t, self._wells[position], self._labels
        alerted = [*dict.fromkeys(self._charted[well.Index])][:_MOST_ALERTS_CHARTED]
        asides = [
            t("well.other_bottle", campaign=campaign, site=labels.get(other, other))
            for campaign, other in self.sheets.swaps(well.Index).items()
            if other
        ]
        asides += wording.blend_advice(t, well, labels) if sheet.advice else []
        texts = {
            **sheet._asdict(),
            "name": labels[well.Index],
            "about": _about(t, well, self._report.is_rated, well.Index in self._unsafe),
            "asides": asides,
            "warnings": self._warnings.at(well.Index),
            "clues": self._clues.get(well.Index, ()),
            "charted": dict.fromkeys([*alerted, *_ALWAYS_CHARTED]),
        }
        return {
            "texts": sentences.said(texts.values()),
            "profile": int(well.profile),
            "firstRow": int(self._rows[well.Index][0]),
            "rowCount": len(self._rows[well.Index]),
            "lost": self._lost[position] if isinstance(well.iwqi_hazard_class, str) else None,
            "ions": self._ions[position] if isinstance(well.water_type, str) else None,
        }

    def _of_rows(self, rows: slice, sentences: _Sentences) -> dict[str, Any]:
        return {
            **{name: sentences.said(texts[rows]) for name, texts in self._texts_of_rows.items()},
            **{name: numbers[rows] for name, numbers in self._numbers_of_rows.items()},
        }

    def all(self) -> dict[str, Any]:
        """Wells are in the order of `report.wells`."""
        # Each field has a list of all wells, so that its name stands in the page only once.
        wells, sentences = defaultdict[str, list[Any]](list), _Sentences()
        for position, sheet in enumerate(self.sheets):
            for field, value in self._fields(position, sheet, sentences).items():
                wells[field].append(value)
        return self._shared | {
            "limits": self._report.chart_limits,
            "wells": wells,
            **self._of_rows(slice(None), sentences),
            "series": self._series,
            "analytes": self._analytes,
            "origins": self._origins,
            "sentences": list(sentences),
        }

    def one(self, position: int, sheet: Sheet) -> dict[str, Any]:
        """The same as a report of that well alone would have. Long lists keep the entries used."""
        sentences, everyones = _Sentences(), self._analytes
        well = self._fields(position, sheet, sentences)
        rows = slice(well["firstRow"], well["firstRow"] + well["rowCount"])
        series = [_cut(one, ("values", "signs", *TRACED), rows) for one in self._series]
        starts = everyones["starts"][rows.start : rows.stop + 1]
        analytes = _cut(
            everyones, ("kind", "values", "mark", *TRACED), slice(starts[0], starts[-1])
        )
        undetected = everyones["undetected"][position]
        analytes |= {
            "starts": [start - starts[0] for start in starts],
            "kinds": {number: everyones["kinds"][number] for number in analytes["kind"]},
            "marks": {number: everyones["marks"][number] for number in analytes["mark"]},
            "undetected": [0],
            "undetectedLists": everyones["undetectedLists"][undetected:][: int(undetected >= 0)],
        }
        origins = {number for one in (*series, analytes) for number in one["origins"]}
        return self._shared | {
            "limits": {well["profile"]: self._report.chart_limits[well["profile"]]},
            "wells": {field: [value] for field, value in (well | {"firstRow": 0}).items()},
            **self._of_rows(rows, sentences),
            "series": series,
            "analytes": analytes,
            "origins": {number: self._origins[number] for number in origins},
            "sentences": list(sentences),
        }
