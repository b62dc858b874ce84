"""The command that takes tables out of a project."""

from pathlib import Path
from typing import Annotated

import typer

from .common import current_store, project_of, say, write_csv


def export(
    ctx: typer.Context,
    table: Annotated[str, typer.Argument(help="samples, results, findings, alerts, scores, ...")],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="A .csv, .xlsx, .parquet or .geojson."),
    ] = None,
) -> None:
    """Print a table as CSV, or write it to a file."""
    from hydro_tasks.pipeline.exports import public_table, with_coordinates
    from hydro_tasks.reporting.files import write_table

    with current_store(project_of(ctx)) as store:
        rows = public_table(store, table.lower())
        if output and output.suffix.lower() == ".geojson":
            rows = with_coordinates(store, rows)
    if output is None:
        write_csv(rows)
    else:
        write_table(rows, output)
        say(f"Wrote {len(rows):,} rows to {output}.")
