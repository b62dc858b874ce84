"""Reads coordinates: decimal degrees, degrees with minutes and seconds, or a projected system."""

import math
import re

import numpy as np
import pandas as pd

from hydro_tasks.catalog.words import plain
from hydro_tasks.intake.context import Context
from hydro_tasks.intake.roles.tables import Table
from hydro_tasks.intake.samples.lengths import METRES_IN, lengths_m
from hydro_tasks.intake.texts import each_text
from hydro_tasks.records.arrays import Floats

_PART = r"(\d+(?:\.\d+)?)"
_DEGREES = re.compile(
    rf"([nsewo+-])? ?{_PART}"
    rf"(?: ?[°d: ] ?(?:{_PART}(?: ?['′’m: ] ?(?:{_PART} ?[\"′'″”]*)?)?)?)? ?([nsewo])?"
)


def read_degrees(text: str) -> float:
    """Degrees north or east, from `36.128`, `-7,53` or `36°07′42″ N`; NaN if it is none of them."""
    found = _DEGREES.fullmatch(plain(text[:40]).replace(",", "."))
    if found is None:
        return math.nan
    sign, *parts, side = found.groups()
    degrees = math.fsum(float(part or 0) / 60**power for power, part in enumerate(parts))
    return -degrees if {sign, side} & {"-", "s", "w", "o"} else degrees


def _to_degrees(x: Floats, y: Floats, crs: str, table: Table, context: Context) -> Floats:
    import pyproj

    try:
        system = f"EPSG:{crs}" if crs.isdigit() else crs
        transformer = pyproj.Transformer.from_crs(system, "EPSG:4326", always_xy=True)
    except pyproj.exceptions.ProjError:
        context.ask(table.grid.where(), "not_a_crs", crs=crs[:60])
        return np.full((2, len(x)), np.nan)
    # Lengths that state their unit are in metres by now, and the system may count in feet.
    metres_in_unit = pyproj.CRS(system).axis_info[0].unit_conversion_factor
    states_unit = table.headers[table.columns("x")[0]].unit.name in METRES_IN
    if states_unit and math.isclose(metres_in_unit, METRES_IN["ft"], rel_tol=1e-4):
        x, y = x / METRES_IN["ft"], y / METRES_IN["ft"]
    return np.array(transformer.transform(x.tolist(), y.tolist()))


def read_coordinates(table: Table, context: Context) -> dict[str, Floats]:
    """`latitude` and `longitude`; or `x_m` and `y_m`, where their system is not known."""
    latitude, longitude = (
        each_text(table.field(name), read_degrees, context).astype(np.float64)
        for name in ("latitude", "longitude")
    )
    x, y = (lengths_m(table, table.columns(axis), context) for axis in ("x", "y"))
    projected = np.isnan(latitude) & np.isfinite(x) & np.isfinite(y)
    default = context.glossary.crs or context.settings.crs or ""
    if projected.any() and (np.abs([x[projected], y[projected]]) <= 180).all():
        default = default or "EPSG:4326"
    systems = each_text(table.field("crs"), lambda text: text or default, context)
    for crs in pd.unique(systems[projected])[:100]:
        rows = projected & (systems == crs)
        if crs:
            longitude[rows], latitude[rows] = _to_degrees(x[rows], y[rows], crs, table, context)
        else:
            context.note("crs_unknown")
    unplaced = projected & (systems == "")
    return {
        "latitude": latitude,
        "longitude": longitude,
        "x_m": np.where(unplaced, x, np.nan),
        "y_m": np.where(unplaced, y, np.nan),
    }
