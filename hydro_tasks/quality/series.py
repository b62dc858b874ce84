"""Says what each series measures, and which other series it can replace or stand for."""

import numpy as np
import pandas as pd

from hydro_tasks.catalog.parameters import FIELD_READINGS, KIT_READINGS, PARAMETERS, SOLUBLE
from hydro_tasks.catalog.words import name_key

_SHEET = ["delivery_id", "sheet_no"]
_MEANING = ["parameter", "unit", "factor", "shift", "other_basis_factor", "fraction", "origin"]
# These change in the bottle, so the field's reading stands; otherwise the lab's does.
_BEST_IN_THE_FIELD = ("ph", "temperature", "do", "orp")


def _decided(series: pd.DataFrame, decisions: pd.DataFrame) -> pd.DataFrame:
    """The series after people's decisions to swap two columns, or to ignore one."""
    series, ignored = series.copy(), pd.Series(False, index=series.index)
    on_columns = decisions[decisions["action"].isin(["swap", "ignore", "use"])]
    for action, file_id, *headers in on_columns[
        ["action", "file_id", "header", "other_header"]
    ].to_numpy():
        one, other = ((series["file_id"] == file_id) & (series["header"] == h) for h in headers)
        if action != "swap":
            ignored[one] = action == "ignore"
        elif one.any() and other.any():
            for column in [*_MEANING, "is_analyte"]:
                ours, theirs = series[column][one].iloc[0], series[column][other].iloc[0]
                series.loc[one, column], series.loc[other, column] = theirs, ours
    return series[~ignored].reset_index(drop=True)


def _on_sheet_of(series: pd.DataFrame, readings: tuple[str, ...]) -> "pd.Series[bool]":
    """Whether all that a series' sheet measures is among these readings, or made in the field."""
    fits = series["parameter"].isin(readings) | (series["origin"] == "field")
    fits |= series["parameter"].isna() & ~series["is_analyte"]
    return fits.groupby([series[key] for key in _SHEET]).transform("all").astype(bool)


def describe(raw: pd.DataFrame, decisions: pd.DataFrame) -> pd.DataFrame:
    """The rows of `derived.series`, in the order of their delivery."""
    series = _decided(raw, decisions)
    code, fraction, origin = series["parameter"], series["fraction"], series["origin"]
    sheets = [series[key] for key in _SHEET]

    def of_parameter(name: str) -> "pd.Series[float]":
        return code.map({c: getattr(p, name) for c, p in PARAMETERS.items()})

    # Formulas take the dissolved ions, while limits on trace elements apply to the total. A
    # file that names no fraction means the usual one.
    usual = np.where(code.isin(SOLUBLE), "dissolved", "total")
    part = fraction.mask(fraction == usual, "")
    by_meter = _on_sheet_of(series, FIELD_READINGS) & (origin == "")
    in_field = (origin == "field") | by_meter
    # A test strip's nitrate does not overrule the lab's.
    by_kit = (origin == "field") & ~code.isin(KIT_READINGS)
    has_meter = code.isin(["ph", "ec"]).groupby(sheets).transform("any").astype(bool)
    return series.assign(
        series_id=range(len(series)),
        subject=code.fillna("?" + series["header"].map(name_key).astype("str")),
        stored_unit=of_parameter("unit").astype("str").fillna(series["unit"]),
        possible_min=of_parameter("possible_min").astype(float).fillna(-np.inf),
        possible_max=of_parameter("possible_max").astype(float).fillna(np.inf),
        part=part.mask(by_kit, (part + " field").str.strip()),
        is_whole=fraction.isin(["", "total"]) & ~by_kit,
        gives_value=code.notna() & fraction.isin(["", "total", "dissolved"]),
        in_field=in_field,
        # A sheet with a single reading may just as well be the lab's correction of it.
        origin_is_open=by_meter & (code.groupby(sheets).transform("nunique") < 2),
        on_field_sheet=_on_sheet_of(series, KIT_READINGS) & (has_meter | in_field),
        preference=2 * (in_field != code.isin(_BEST_IN_THE_FIELD)) + (part != ""),
    )
