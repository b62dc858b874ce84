"""The results as a formatted workbook. Text stays text: no cell is ever a formula or a link."""

import io
from typing import Any

import numpy as np
import pandas as pd
import xlsxwriter

from hydro_tasks.catalog.limits import QUANTITIES
from hydro_tasks.catalog.parameters import PARAMETERS
from hydro_tasks.records.report import Report
from hydro_tasks.reporting import quality_section, summary
from hydro_tasks.reporting.language import Language

# Past this, a sheet leaves out earlier campaigns, or mere notes. The exports have them all.
MOST_ROWS = 20_000
_INDICES = ("iwqi_hazard", "iwqi", "sar")
_ACT_FILL, _NOTE_FILL = "#f8dcda", "#fdf2d0"


def _heading(t: Language, code: str) -> str:
    unit = QUANTITIES[code].unit.replace(" as ", " ") if code in QUANTITIES else ""
    return t(f"parameter.{code}") + (f" ({unit})" if unit else "")


def _translated(t: Language, table: str, codes: "pd.Series[str]") -> "pd.Series[str]":
    return codes.map({c: t(f"{table}.{c.replace(' ', '_')}") for c in codes.dropna().unique()})


def _results(t: Language, report: Report) -> pd.DataFrame:
    samples = report.history
    if len(samples) > MOST_ROWS:
        samples = samples[samples["campaign"] == report.campaign]
    samples = samples.set_index("sample_id")
    censored = report.qualified[
        report.qualified["qualifier"].isin(["<", ">"])
        & report.qualified["sample_id"].isin(samples.index)
    ]
    columns = {
        t("column.well"): samples["site"],
        t("column.campaign"): samples["campaign"],
        t("column.sampled_on"): samples["sampled_on"],
        t("column.status"): _translated(t, "status", samples["status"]),
        **{_heading(t, code): samples[code].round(2) for code in _INDICES},
        _heading(t, "rsc"): samples["rsc_meq_l"].round(2),
        _heading(t, "charge_balance"): samples["charge_balance_pct"].round(1),
        "USSL": samples["ussl_class"],
    }
    for code, parameter in PARAMETERS.items():
        values = samples[parameter.column].round(6).astype(object)
        mine = censored[censored["parameter"] == code]
        values[mine["sample_id"]] = [
            t("well.undetected") if np.isnan(bound) else sign + t.number(bound, 6, trim=True)
            for sign, bound in mine[["qualifier", "bound"]].to_numpy()
        ]
        if values.notna().any():
            columns[_heading(t, code)] = values
    return pd.DataFrame(columns)


def _sheets(t: Language, report: Report) -> dict[str, pd.DataFrame]:
    wells, alerts = report.wells.reset_index(), report.alerts
    if len(alerts) > MOST_ROWS:
        alerts = alerts[alerts["level"] == "act"]
    resample = quality_section.worded_resample(t, report)
    findings = quality_section.worded_findings(t, report)
    sheets = {
        "wells": {
            "well": wells["site"],
            "name": wells["site_name"],
            "group": wells["site_group"],
            "level": _translated(t, "level", wells["level"].where(wells["state"] != "cleared")),
            "state": _translated(t, "state", wells["state"]),
            "causes": wells["site"].map(summary.causes_by_site(t, report)),
            "index": wells["rated_index"].round(1),
            "class": _translated(
                t, "class", wells["iwqi_hazard_class"].where(wells["status"] != "held")
            ),
            "change": wells["index_change"].round(1),
            "campaign": wells["campaign"],
            "latitude": wells["latitude"],
            "longitude": wells["longitude"],
        },
        "alerts": {
            "well": alerts["site"],
            "level": _translated(t, "level", alerts["level"]),
            "state": _translated(t, "state", alerts["state"]),
            "parameter": alerts["parameter"].map(
                {c: _heading(t, c) for c in set(alerts["parameter"])}
            ),
            "qualifier": alerts["qualifier"].replace("", None),
            "value": alerts["value"].round(4),
            "limit": alerts["limit"],
            "limit_set": _translated(t, "set", alerts["limit_set"]),
            "confirmed": alerts["confirmed"].map({True: t("column.yes"), False: t("column.no")}),
            "campaign": alerts["measured_in"],
            "acknowledged": alerts["acknowledged"],
        },
        "resample": {
            "well": resample["site"],
            "group": resample["site_group"],
            "reason": resample["reason"],
            "parameter": resample["parameters"],
            "latitude": resample["latitude"],
            "longitude": resample["longitude"],
        },
        "findings": {
            "well": findings["site"],
            "campaign": findings["campaign"],
            "effect": _translated(t, "severity", findings["severity"]),
            "finding": findings["message"],
            "place": findings["place"],
        },
    }
    tables = {
        name: pd.DataFrame(columns).rename(columns=t.section("column"))
        for name, columns in sheets.items()
    }
    first, *rest = tables.items()
    return dict([first, ("results", _results(t, report)), *rest])


def _write_sheet(book: Any, name: str, table: pd.DataFrame, t: Language, top: int) -> Any:
    """Each cell is written by its type: left to guess, the library takes "{=1}" for a formula."""
    sheet = book.add_worksheet(name[:31])
    heading = book.add_format(
        {"bold": True, "font_color": "white", "bg_color": "#10394d", "text_wrap": True}
    )
    day = book.add_format({"num_format": 14})  # the reader's own short date
    fills = {t("level.act"): _ACT_FILL, t("level.note"): _NOTE_FILL, t("status.held"): _NOTE_FILL}
    marks = {text: book.add_format({"bg_color": fill}) for text, fill in fills.items()}
    for position, (title, column) in enumerate(table.reset_index(drop=True).items()):
        sheet.write_string(top, position, title, heading)
        filled = column.dropna()
        values = filled.tolist()
        for row, value in zip((filled.index + top + 1).tolist(), values, strict=True):
            if isinstance(value, str):
                sheet.write_string(row, position, value, marks.get(value))
            elif isinstance(value, pd.Timestamp):
                sheet.write_datetime(row, position, value.date(), day)
            else:
                sheet.write_number(row, position, value)
        longest = max((len(v) for v in values[:200] if isinstance(v, str)), default=0)
        sheet.set_column(position, position, min(max(longest + 2, 14), 90))
    sheet.set_row(top, 46)
    sheet.freeze_panes(top + 1, 1)
    sheet.autofilter(top, 0, top + len(table), table.shape[1] - 1)
    return sheet


def workbook(t: Language, report: Report) -> bytes:
    """Sheets of wells, results, alerts, the resample list and findings, each with filters."""
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        for name, table in _sheets(t, report).items():
            sheet = _write_sheet(book, t(f"sheet.{name}"), table, t, top=int(report.synthetic))
            if report.synthetic:
                sheet.write_string(0, 0, t("page.synthetic"))
    return content.getvalue()
