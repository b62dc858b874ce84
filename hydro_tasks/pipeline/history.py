"""Tells the history of a value: what each file said, and what people made of it."""

import pandas as pd

from hydro_tasks.catalog.words import site_key
from hydro_tasks.pipeline import selection
from hydro_tasks.store import decisions, samples
from hydro_tasks.store.database import Store

_PLACE = ["file_id", "sheet_no", "row_no", "column_no"]


def _shown(qualifier: object, value: float, unit: str) -> str:
    sign = qualifier if isinstance(qualifier, str) else ""
    if pd.isna(value):
        return f"{sign} (limit unknown)" if sign else "no value"
    return f"{sign}{value:g} {unit}".strip()


def history_lines(store: Store, name: str, campaign: str | None, parameter: str) -> list[str]:
    code = selection.parameter_code(parameter)
    chosen = selection.named_samples(selection.in_campaign(store, campaign), name)
    results = decisions.sample_results(store, list(chosen["sample_id"]), code)
    corrections = samples.decisions(store).query("action == 'correct'")
    lines = []
    for sample_id, status in chosen[["sample_id", "status"]].to_numpy():
        own = results[results["sample_id"] == sample_id].to_dict("records")
        lines.append(f"{sample_id} ({status})" + ("" if own else f": no result for {code}"))
        for result in own:
            state = (
                "in use" if result["used"] else "superseded" if result["superseded"] else "not used"
            )
            lines.append(
                f"  {state}: {_shown(result['qualifier'], result['value'], result['unit'])}, from "
                + '{file} {cell}, written "{as_written}" under "{header}"'.format_map(result)
            )
            here = corrections[(corrections[_PLACE] == [result[key] for key in _PLACE]).all(axis=1)]
            for fix in here.to_dict("records"):
                value = _shown(
                    fix["qualifier"],
                    fix["number"] * result["factor"] + result["shift"],
                    result["unit"],
                )
                lines.append(
                    f"    corrected to {value} on {fix['decided_at']:%Y-%m-%d}: {fix['reason']}"
                )
    site = site_key(chosen["site"].iloc[0])
    for result in (
        decisions.results_out_of_force(store, code).dropna(subset="site").to_dict("records")
    ):
        if site_key(result["site"]) == site:
            state = {"withdraw": "withdrawn", "ignore": "ignored"}[result["why"]]
            lines.append(
                f"{state}: "
                + "{as_written} {unit}, from {file} {cell}: {reason}".format_map(result)
            )
    return lines
