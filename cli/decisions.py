"""Commands for a chemist's decisions. Each is kept with its reason, and none alters a file."""

from typing import Annotated

import typer

from hydro_tasks.workspace import commands

from .common import By, InCampaign, Parameter, Reason, Sample, Undo, decide

File = Annotated[str, typer.Argument(help="Its name, or its number in `export deliveries`.")]
Header = Annotated[str, typer.Argument(help="A column's header, or its parameter.")]
Cell = Annotated[
    str | None, typer.Option(metavar="G7", help="Which result, where the sample has several.")
]


def release(
    ctx: typer.Context,
    reason: Reason,
    samples: Annotated[list[str] | None, typer.Argument(help="Sample ids, or sites.")] = None,
    check: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="All that this check alone holds, such as ion_balance."),
    ] = None,
    campaign: InCampaign = None,
    undo: Undo = False,
    by: By = None,
) -> None:
    """Let held samples into models and statistics as they are."""
    if not samples and not check:
        raise typer.BadParameter("name the samples, or a check with --check.")
    decide(ctx, commands.Release(tuple(samples or ()), check, campaign, undo), reason, by)


def correct(
    ctx: typer.Context,
    sample: Sample,
    parameter: Parameter,
    value: Annotated[str, typer.Argument(help='Such as 167.2, "<0.5", "7.3 meq/L" or none.')],
    reason: Reason,
    campaign: InCampaign = None,
    cell: Cell = None,
    by: By = None,
) -> None:
    """Replace one value. The lab's own stays on record."""
    decide(ctx, commands.Correct(sample, parameter, value, campaign, cell), reason, by)


def reject(
    ctx: typer.Context,
    sample: Sample,
    reason: Reason,
    parameter: Annotated[str | None, typer.Argument(help="By default, the whole sample.")] = None,
    campaign: InCampaign = None,
    cell: Cell = None,
    by: By = None,
) -> None:
    """Take a sample or a result out of alerts, indices and models. It stays on record."""
    decide(ctx, commands.Reject(sample, parameter, campaign, cell), reason, by)


def resample(
    ctx: typer.Context, sample: Sample, reason: Reason, campaign: InCampaign = None, by: By = None
) -> None:
    """Ask for a sample to be taken again. Its site joins the resample list and the plan."""
    decide(ctx, commands.Resample(sample, campaign), reason, by)


def swap(
    ctx: typer.Context,
    file: File,
    header: Header,
    other_header: Header,
    reason: Reason,
    by: By = None,
) -> None:
    """Swap two columns of a file that has each under the other's header."""
    decide(ctx, commands.SwapColumns(file, header, other_header), reason, by)


def ignore(
    ctx: typer.Context,
    file: File,
    header: Header,
    reason: Reason,
    undo: Undo = False,
    by: By = None,
) -> None:
    """Leave out one column of a file."""
    decide(ctx, commands.IgnoreColumn(file, header, undo), reason, by)


def withdraw(
    ctx: typer.Context, file: File, reason: Reason, undo: Undo = False, by: By = None
) -> None:
    """Take a whole file out. What it superseded comes back."""
    decide(ctx, commands.Withdraw(file, undo), reason, by)


def dismiss(
    ctx: typer.Context,
    reason: Reason,
    questions: Annotated[list[str] | None, typer.Argument(help="Ids, as in `status`.")] = None,
    check: Annotated[
        str | None, typer.Option(metavar="NAME", help="All of one kind, such as site_name_shared.")
    ] = None,
    by: By = None,
) -> None:
    """Close questions, and leave things as they are."""
    if not questions and not check:
        raise typer.BadParameter("name the questions, or a kind with --check.")
    decide(ctx, commands.Dismiss(tuple(questions or ()), check), reason, by)


def undo(
    ctx: typer.Context,
    reason: Reason,
    decision: Annotated[
        int | None, typer.Argument(help="Its number in `export decisions`. By default, the last.")
    ] = None,
    by: By = None,
) -> None:
    """Take back a decision of any kind."""
    decide(ctx, commands.Undo(decision), reason, by)
