"""The command that tries files out without storing them."""

from pathlib import Path
from typing import Annotated

import typer

from . import common
from .common import Campaign, Crs, DateOrder, DecimalMark, Maps, say


def check(
    ctx: typer.Context,
    files: Annotated[list[Path], typer.Argument(metavar="FILE...")],
    csv: Annotated[bool, typer.Option("--csv", help="Print the samples table.")] = False,
    show_all: Annotated[bool, typer.Option("--all", help="List every finding.")] = False,
    campaign: Campaign = None,
    maps: Maps = None,
    date_order: DateOrder = None,
    decimal_mark: DecimalMark = None,
    crs: Crs = None,
) -> None:
    """Read, check and score files. Stores nothing, and needs no project."""
    from hydro_tasks.pipeline.preview import preview
    from hydro_tasks.reporting.terminal import campaign_lines, finding_lines, sample_lines

    options = common.reading_options(campaign, maps, date_order, decimal_mark, crs)
    seen = preview(files, options, common.project_of(ctx, optional=True))
    common.show_receipts(seen.receipts)
    if not all(receipt.refused for receipt in seen.receipts):
        lines = campaign_lines(seen.campaigns.itertuples(index=False))
        lines += [] if csv else sample_lines(seen.samples)
        for line in lines + finding_lines(seen.findings, show_all):
            say(line, err=csv)
        if csv:
            common.write_csv(seen.samples)
    if any(receipt.refused for receipt in seen.receipts):
        raise typer.Exit(1)
