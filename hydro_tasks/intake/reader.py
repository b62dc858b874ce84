"""Reads a delivery: its files' bytes in, and records, series and results out."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from hydro_tasks.chemistry.units import Unit, stored_unit
from hydro_tasks.intake import wide
from hydro_tasks.intake.basis import settle_units
from hydro_tasks.intake.blanks import settle_blanks
from hydro_tasks.intake.context import Context, listed
from hydro_tasks.intake.glossary import Glossary
from hydro_tasks.intake.grids import read_grids
from hydro_tasks.intake.long import long_series
from hydro_tasks.intake.naming import name_campaigns
from hydro_tasks.intake.numbers import read_numbers
from hydro_tasks.intake.remarked_units import follow_sure_remarks, refuse_contradicted, remarks_on
from hydro_tasks.intake.series import Series, check_units_are_clear, read_series
from hydro_tasks.intake.sheets import Sheet, read_sheets
from hydro_tasks.records.delivery import QUALIFIERS, Layouts, Note, Options, Reading
from hydro_tasks.settings.reading import ReadingSettings

# EC rises by 1.91 % a degree, so a figure given at 20 °C is this much higher at 25 °C.
_EC_20_TO_25_C = 1 / (1 - 0.0191 * 5)
# A table of sites has no series to take these from.
_SERIES_COLUMNS = [
    "series_no", "sheet_no", "header", "parameter", "unit", "factor", "shift",
    "other_basis_factor", "fraction", "origin", "method", "is_analyte",
]  # fmt: skip


def _series_row(number: int, series: Series) -> dict[str, object]:
    factor, shift = series.scale()
    header, unit = series.header, series.unit
    if series.parameter:
        unit = Unit(unit.name or stored_unit(series.parameter).name, unit.basis)
    return {
        "series_no": number,
        "sheet_no": series.table.sheet_no,
        "header": header.text,
        "parameter": series.parameter,
        "unit": str(unit),
        "factor": factor * (_EC_20_TO_25_C if header.at_20_c else 1),
        "shift": shift,
        "other_basis_factor": series.other_basis_factor or np.nan,
        "fraction": header.fraction,
        "origin": header.origin,
        "method": series.method,
        "is_analyte": series.is_analyte,
    }


def _results(all_series: list[Series], sheets: list[Sheet], context: Context) -> pd.DataFrame:
    record_of = {
        id(sheet.table): sheet.records["record_no"].to_numpy()[sheet.record_of_row]
        for sheet in sheets
    }
    total = sum(len(series.positions) for series in all_series)
    whole = ("record_no", "series_no", "row_no", "column_no", "text")
    columns = {name: np.empty(total, np.int32) for name in whole}
    number, qualifier = np.empty(total), np.empty(total, np.int8)
    start = 0
    for series_no, series in enumerate(all_series):
        part = slice(start, start := start + len(series.positions))
        place = series.table.grid.position(series.table.rows[series.positions], series.column)
        record_no = record_of[id(series.table)][series.positions]
        own: dict[str, Any] = dict(
            zip(whole, (record_no, series_no, *place, series.codes), strict=True)
        )
        for name, values in own.items():
            columns[name][part] = values
        number[part], qualifier[part] = series.numbers, series.qualifiers
    text_codes, texts = pd.factorize(context.contents.texts)
    as_written = pd.Categorical.from_codes(
        text_codes.astype(np.int32)[columns.pop("text")], pd.Index(texts)
    )
    qualifiers = pd.Categorical.from_codes(qualifier, pd.Index(QUALIFIERS))
    return pd.DataFrame(
        {**columns, "number": number, "qualifier": qualifiers, "as_written": as_written}, copy=False
    )


def _settle_units(
    all_series: list[Series], sheets: list[Sheet], known: Layouts, context: Context
) -> Layouts:
    layouts: Layouts = {}
    for sheet in sheets:
        own = [series for series in all_series if series.table is sheet.table]
        visits = sheet.record_of_row
        if sheet.table.is_long:
            # Field and lab results of one visit are separate records, but are tested together.
            visit = ["site", "sampled_on", "campaign", "kind", "screen", "sample_depth_m"]
            keys = sheet.records.groupby(visit, dropna=False)
            visits = np.asarray(keys.ngroup(), dtype=np.int64)[visits]
        layouts |= settle_units(own, visits, known | layouts, context)
    return layouts


def read_delivery(
    files: Mapping[str, bytes],
    options: Options,
    settings: ReadingSettings,
    known_layouts: Layouts,
    needs_campaign: bool = True,
) -> Reading:
    """Read one file, or a pair that belongs together. Raises `Refusal` with all of its faults."""
    stated = {name: getattr(options, name) for name in ("date_order", "decimal_mark", "crs")}
    settings = settings.model_copy(update={k: v for k, v in stated.items() if v})
    glossary, notes = Glossary(settings.map, options.maps), list[Note]()
    grids, contents = read_grids(files, glossary.knows, notes)
    context = Context(contents, read_numbers(contents, settings), glossary, settings, notes)
    sheets = read_sheets(grids, next(iter(files)), context)
    all_series = [
        series
        for sheet in sheets
        for series in (long_series if sheet.table.is_long else wide.wide_series)(
            sheet.table, context
        )
    ]
    remarked = remarks_on(all_series, grids, [sheet.table for sheet in sheets], context)
    follow_sure_remarks(remarked, context)
    read_series(all_series, context)
    all_series = [series for series in all_series if len(series.positions)]
    check_units_are_clear(all_series, context)
    all_series = wide.order_repeated_columns(all_series, context)
    measured = [series for series in all_series if series.parameter or series.is_analyte]
    first_record = 0
    for sheet in sheets:
        own = [series.positions for series in measured if series.table is sheet.table]
        sheet.number_records(own, first_record)
        first_record += len(sheet.records)
    if not measured and not any(sheet.describes_sites for sheet in sheets):
        context.fault(
            next(iter(files)),
            "it has no result of any parameter that Wellwatch knows. Ask the lab for the complete "
            'file, or name its parameters with --map "HEADER=NAME".',
        )
    name_campaigns(sheets, options, needs_campaign, context)
    layouts = _settle_units(all_series, sheets, known_layouts, context)
    refuse_contradicted(remarked, all_series, context)
    context.refuse_if_faulty()
    for sheet in sheets:
        settle_blanks(sheet, [s for s in measured if s.table is sheet.table], context)

    if unknown := [s.header.text for s in all_series if s.header.meaning is None]:
        context.note("columns_unknown", headers=listed(unknown, most=60))
    if glossary.unused:
        context.note("maps_unused", headers=listed(list(glossary.unused.values())))
    records = pd.concat([sheet.records for sheet in sheets], ignore_index=True)
    texts = records.select_dtypes(include=["object", "str"]).astype("str")
    records[texts.columns] = texts.mask(texts == "")
    return Reading(
        sheets=pd.DataFrame(
            [{"sheet_no": n, "file": g.file, "sheet": g.sheet} for n, g in enumerate(grids)]
        ),
        records=records,
        series=pd.DataFrame(
            [_series_row(number, series) for number, series in enumerate(all_series)],
            columns=_SERIES_COLUMNS,
        ),
        results=_results(all_series, sheets, context),
        notes=notes,
        layouts=layouts,
    )
