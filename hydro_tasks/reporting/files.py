"""Writes a table as CSV, a workbook, Parquet or GeoJSON. Text never becomes a formula."""

import json
from pathlib import Path
from typing import BinaryIO

import pandas as pd

from hydro_tasks.records.errors import UserError

_SHEET_ROWS = 1_048_575
# Twelve figures are more than any lab gives, and leave out the dust of unit conversions.
_FIGURES = "%.12g"
_FORMULA_START = r"(?s)\s*[=+\-@].*|[\t\r].*"
_NUMBER = r"[+-]?[0-9]*[.,]?[0-9]+(?:[eE][+-]?[0-9]+)?"


def _defused(column: "pd.Series[str]") -> "pd.Series[str]":
    """A spreadsheet would run a cell that starts like a formula; an apostrophe stops that."""
    risky = column.str.fullmatch(_FORMULA_START) & ~column.str.fullmatch(_NUMBER)
    return column.mask(risky, "'" + column) if risky.any() else column


def write_csv(table: pd.DataFrame, target: Path | BinaryIO) -> None:
    texts = table.select_dtypes(include=["str", "object", "category"]).astype("str")
    safe = table.assign(**{str(name): _defused(texts[name]) for name in texts})
    # Excel takes a file for UTF-8 only if it starts with a byte-order mark.
    is_plain = not isinstance(target, Path) or all(
        texts[n].str.isascii().fillna(True).all() for n in texts
    )
    encoding = "utf-8" if is_plain else "utf-8-sig"
    safe.to_csv(target, index=False, float_format=_FIGURES, lineterminator="\n", encoding=encoding)


def _write_workbook(table: pd.DataFrame, path: Path) -> None:
    if len(table) > _SHEET_ROWS:
        raise UserError(f"{len(table):,} rows are more than a sheet holds. Use .csv or .parquet.")
    options = {"options": {"strings_to_formulas": False, "strings_to_urls": False}}
    with pd.ExcelWriter(
        path, engine="xlsxwriter", datetime_format="yyyy-mm-dd", engine_kwargs=options
    ) as book:
        sheet = book.book.add_worksheet("Table")
        # Even with formulas off, the writer would take "{=...}" for an array formula.
        sheet.add_write_handler(
            str,
            lambda own, row, column, text, *style: (
                own.write_string(row, column, text, *style) if text else None
            ),
        )
        table.to_excel(book, sheet_name="Table", index=False, freeze_panes=(1, 0))
        sheet.autofilter(0, 0, len(table), len(table.columns) - 1)
        sheet.autofit()


def _write_geojson(table: pd.DataFrame, path: Path) -> None:
    days = table.select_dtypes("datetime").astype("str")
    rows = json.loads(table.assign(**{str(n): days[n] for n in days}).to_json(orient="records"))
    features = []
    for row in rows:
        point = [row.pop("longitude"), row.pop("latitude")]
        geometry = None if None in point else {"type": "Point", "coordinates": point}
        features.append({"type": "Feature", "geometry": geometry, "properties": row})
    path.write_text(
        json.dumps({"type": "FeatureCollection", "features": features}), encoding="utf-8"
    )


def _write_parquet(table: pd.DataFrame, path: Path) -> None:
    table.to_parquet(path, index=False)


def write_table(table: pd.DataFrame, path: Path) -> None:
    """In the format that the file's ending names."""
    writers = {
        ".csv": write_csv,
        ".xlsx": _write_workbook,
        ".parquet": _write_parquet,
        ".geojson": _write_geojson,
    }
    if path.suffix.lower() not in writers:
        raise UserError(f"{path}: the name must end in one of {', '.join(writers)}.")
    writers[path.suffix.lower()](table, path)
