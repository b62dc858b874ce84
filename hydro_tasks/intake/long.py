"""The series of a table with one row per result."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from hydro_tasks.catalog.words import means, plain
from hydro_tasks.chemistry.units import Unit
from hydro_tasks.intake import limits
from hydro_tasks.intake.analytes import as_listed_analyte
from hydro_tasks.intake.context import Context
from hydro_tasks.intake.grids import EMPTY, Codes
from hydro_tasks.intake.headers import Header, origin_in
from hydro_tasks.intake.numbers import qualifier_of
from hydro_tasks.intake.parts import fraction_in, part_in
from hydro_tasks.intake.series import Series
from hydro_tasks.intake.tables import Table, total_alkalinity_if_english
from hydro_tasks.intake.texts import each_text, label
from hydro_tasks.records.errors import Refusal


def _basis_in_comment(comment: str) -> str:
    found = re.search(r"mg/l as (\w+)", plain(comment))
    return found[1] if found else ""


def _header(context: Context, name: str, unit: str, basis: str, remark: str) -> Header:
    header = context.glossary.read(name, unit)
    if basis and header.is_parameter:
        if species := part_in(basis, header.meaning or ""):
            return replace(header, fraction=species)
        if remark == header.meaning != plain(basis).removeprefix("as "):
            # A migrated database can keep the lab's own description beside a wrong code.
            context.note("basis_contradicted", header=name, basis=basis, described=remark.title())
            return header
        stated = context.glossary.read(name, f"{unit} as {plain(basis).removeprefix('as ')}")
        header = stated if stated.is_parameter or header.unit.name == "mg/L" else header
    if not (header.is_parameter or header.unclear):
        is_ignored = header.mapped and header.meaning is None
        header = Header(name, unit=Unit(unit), mapped=is_ignored)
    return as_listed_analyte(header)


def _limits(table: Table, context: Context) -> Codes:
    """Each row's detection limit, where that is in the result's own unit."""
    unit, limit_unit = (
        each_text(table.field(name), plain, context) for name in ("unit", "limit_unit")
    )
    same_unit = (unit == limit_unit) | (unit == "") | (limit_unit == "")
    return np.where(same_unit, table.field("limit"), EMPTY).astype(np.int32)


def long_series(table: Table, context: Context) -> list[Series]:
    """A series for each analyte, unit, basis, fraction, origin and method."""
    texts = context.contents.texts
    flags = np.zeros(len(table.rows), dtype=np.int8)
    rejected = np.zeros(len(table.rows), dtype=bool)
    for column in table.columns("qualifier"):
        codes = table.codes(column)
        flags = np.maximum(flags, each_text(codes, qualifier_of, context).astype(np.int8))
        rejected |= each_text(codes, lambda text: means(text, "rejected"), context).astype(bool)
    if rejected.any():
        context.note("results_rejected", count=int(rejected.sum()))
    unit = table.field("unit")
    keys = pd.DataFrame(
        {
            "name": table.field("analyte"),
            # A non-detect has no value, so its unit may be given only with its limit.
            "unit": np.where(unit == EMPTY, table.field("limit_unit"), unit),
            "basis": table.field("speciation"),
            "fraction": table.field("fraction"),
            "remark": each_text(table.field("comment"), _basis_in_comment, context),
            "origin": each_text(table.field("kind"), _origin_of_activity, context),
            "method": table.field("method"),
        }
    )
    used = np.flatnonzero(~rejected & (keys["name"] != EMPTY))
    groups = keys.iloc[used].groupby(list(keys), sort=False).indices
    if len(groups) > limits.MAX_SERIES:
        raise Refusal(
            f"{table.grid.where()}: it has more than {limits.MAX_SERIES:,} different analytes and "
            "units. Check that the right column is read as the analyte."
        )
    row_limits, names = _limits(table, context), table.columns("analyte")
    value_column = next(c for c, h in enumerate(table.headers) if h.meaning == "value")
    value_column = next(iter(table.columns("value")), value_column)
    # "Result (mg/L)" speaks for the rows that have no unit of their own.
    common_unit = str(table.headers[value_column].unit)
    found = []
    for members in sorted(groups.values(), key=lambda members: members[0]):
        positions = used[members]
        name, unit_code, basis, fraction, remark, origin, method = keys.iloc[positions[0]]
        header = _header(
            context, texts[name], texts[unit_code] or common_unit, texts[basis], remark
        )
        if header.meaning:
            part = fraction_in(header.meaning, f"{texts[name]} {header.fraction}", texts[fraction])
            header = replace(
                header,
                fraction=header.fraction if header.is_part else part,
                origin=header.origin or origin or origin_in(table.grid.sheet),
            )
        cell = table.grid.where(table.rows[positions[0]], names[0])
        found.append(
            Series(
                table,
                header,
                cell,
                value_column,
                positions,
                flags[positions],
                row_limits[positions],
                label(texts[method]),
            )
        )
    has_total = any(series.parameter == "alkalinity" for series in found)
    for series in found:
        series.header = total_alkalinity_if_english(series.header, has_total)
    return found


def _origin_of_activity(activity_type: str) -> str:
    return "field" if re.match(r"field (?:msr|meas|obs)", plain(activity_type)) else ""
