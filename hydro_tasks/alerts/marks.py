"""Lists results for the regulator's table, each marked by its own site's standards."""

import numpy as np
import pandas as pd

from hydro_tasks.alerts.verdicts import Verdict, Verdicts
from hydro_tasks.records import frames
from hydro_tasks.records.tables import Mark
from hydro_tasks.records.terms import Level

_COLUMN = ["parameter", "part", "is_computed"]
# Water that is buffered beyond any doubt has this as its lowest bound, and needs no cell.
_BEYOND_ANY_INDEX = 1e6


def _against_limits(verdicts: Verdicts) -> pd.DataFrame:
    rows = verdicts.table[verdicts.against_limits]
    rules, series = verdicts.rules, rows["series"].to_numpy()
    bands = [band for rule in rules for band in rule.bands]
    band = np.cumsum([0, *(len(rule.bands) for rule in rules)])[rows["rule"]] + rows["entry"]
    for_action = np.array([one.level == Level.ACT for one in bands])[band]
    over = rows["verdict"] == Verdict.EXCEEDS
    code = np.array([rule.parameter for rule in rules], object)[rows["rule"]]
    measured = np.append(verdicts.evidence.series["parameter"].to_numpy(object), ["", ""])
    return rows[["sample", "series", "rule", "value", "low", "qualifier"]].assign(
        parameter=pd.array(code, dtype="str"),
        part=verdicts.quantities.parts.take(series),
        is_computed=measured[series] != code,
        mark=np.select(
            [over & for_action, over, rows["verdict"] == Verdict.CANNOT_TELL],
            [Mark.ACT, Mark.NOTE, Mark.CANNOT_TELL],
        ),
    )


def marked_results(verdicts: Verdicts) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The `cells` of a `RegulatorTable`, and the rules that each was held to."""
    series, judged = verdicts.evidence.series, _against_limits(verdicts)
    results = verdicts.evidence.results.assign(is_readable=verdicts.quantities.is_readable)
    is_analyte = (series["parameter"].notna() | series["is_analyte"]).to_numpy(bool)
    results = results[is_analyte[results["series"]]]
    # A count with no figure is judged at 0, so that is how it is found again.
    keys = ["sample", "series", "qualifier", "figure"]
    marks = judged[~judged["is_computed"]].assign(figure=judged["value"].fillna(0))
    results = results.assign(figure=results["value"].fillna(0)).merge(
        marks.groupby(keys, as_index=False)["mark"].max(), "left", keys
    )
    about = series.assign(parameter=series["parameter"].fillna(series["header"]))
    about = about[["parameter", "part", "method", "stored_unit"]].take(results["series"].to_numpy())
    reported = pd.concat([results, about.reset_index(drop=True)], axis=1).assign(
        is_computed=False,
        mark=results["mark"].fillna(Mark.NONE).where(results["is_readable"], Mark.CANNOT_TELL),
    )
    computed = judged[judged["is_computed"] & ~(judged["low"] >= _BEYOND_ANY_INDEX)]
    computed = (
        computed.drop(columns="low")
        .sort_values("mark")
        .drop_duplicates(["sample", "series", "parameter"], keep="last")
    )
    cells = pd.concat([reported, computed.assign(method="", stored_unit="", used=False)])
    cells = cells.assign(
        sample_id=verdicts.samples["sample_id"].array.take(cells["sample"].to_numpy()),
        unit=cells["stored_unit"],
        method=cells["method"].fillna(""),
        mark=cells["mark"].astype("int8"),
    )
    columns = ["sample_id", *_COLUMN, "method", "unit", "value", "qualifier", "used", "mark"]
    return cells[columns].reset_index(drop=True), judged[["sample", *_COLUMN, "rule"]]


def limits_held_to(verdicts: Verdicts, held: pd.DataFrame) -> frames.LimitsHeldTo:
    """The `limits` of a `RegulatorTable`: those in force while these results were sampled."""
    days = held.assign(day=verdicts.samples["earliest"].to_numpy()[held["sample"]])
    spans = days.groupby([*_COLUMN, "rule"], as_index=False)["day"].agg(["min", "max"])
    rows = [
        (*column, band)
        for *column, rule, first, last in spans.itertuples(index=False)
        for band in verdicts.rules[rule].bands
        if band.first_day <= last.date() and first.date() <= band.last_day
    ]
    return pd.DataFrame(rows, columns=[*_COLUMN, "limit"])
