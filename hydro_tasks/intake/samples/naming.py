"""Names the campaign of rows for which no column does."""

from pathlib import PurePath

import pandas as pd

from hydro_tasks.catalog.periods import date_in, year_in
from hydro_tasks.intake.cells.grids import Grid
from hydro_tasks.intake.context import Context
from hydro_tasks.intake.sheets import Sheet
from hydro_tasks.records.delivery import Options


def name_campaigns(sheets: list[Sheet], options: Options, needed: bool, context: Context) -> None:
    """The option comes first, then a column, then the sheet's name; dates are grouped later."""
    for sheet in sheets:
        grid, records = sheet.table.grid, sheet.records
        if options.campaign:
            records["campaign"] = " ".join(options.campaign.split())
            continue
        unnamed = (records["campaign"] == "") & records["has_results"]
        if not unnamed.any():
            continue
        stem, dated = PurePath(grid.file).stem, records["sampled_on"].notna().any()
        if (records["campaign"] != "").any():
            named = records["campaign"].replace("", None).ffill().bfill()
            unnamed &= records["sampled_on"].isna()
            records.loc[unnamed, "campaign"] = named
            if unnamed.any():
                context.note("campaign_from_above", count=int(unnamed.sum()))
        elif year_in(grid.sheet) and (not dated or _spans_one_round(records, grid)):
            records["campaign"] = grid.sheet.strip()
        elif dated:
            continue
        elif len({s.table.sheet_no for s in sheets if _same_columns(s, sheet)}) > 1:
            records["campaign"] = grid.sheet.strip()
        elif year_in(stem) or not needed:
            records["campaign"] = stem
            context.note("campaign_from_file_name", campaign=stem)
        elif not any(question.code == "which_date" for question in context.questions):
            context.ask(grid.where(), "no_campaign", free_answer="campaign")


def _spans_one_round(records: pd.DataFrame, grid: Grid) -> bool:
    """A sheet named "Data 2019-2023", or for the day of its export, is not one campaign."""
    visits = records.dropna(subset="sampled_on").drop_duplicates(
        ["site", "sampled_on", "latitude", "x_m"]
    )
    offsets = (visits["sampled_on"] - pd.Timestamp(date_in(grid.sheet) or 0)).dt.days.abs()
    return bool(
        offsets.median() < 190 and visits.duplicated(["site", "latitude", "x_m"]).mean() < 1 / 3
    )


def _same_columns(one: Sheet, other: Sheet) -> bool:
    """Sheets that measure the same things are rounds; a field sheet and a lab sheet are one."""
    ours, theirs = ({h.meaning for h in s.table.headers if h.is_parameter} for s in (one, other))
    return 2 * len(ours & theirs) >= len(ours | theirs)
