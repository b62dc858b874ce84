"""Commands for a chemist's decisions. Each is kept with its reason, and none alters a file."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated

import typer

from .common import Reason, current_store, project_of, say

if TYPE_CHECKING:
    from hydro_tasks.store.database import Store

Sample = Annotated[str, typer.Argument(help="A sample's id, or its site.")]
Parameter = Annotated[str, typer.Argument(help="Such as na, EC or Sodium.")]
File = Annotated[str, typer.Argument(help="Its name, or its number in `export deliveries`.")]
Header = Annotated[str, typer.Argument(help="A column's header, or its parameter.")]
InCampaign = Annotated[
    str | None, typer.Option("--campaign", metavar="NAME", help="Only this campaign.")
]
Undo = Annotated[bool, typer.Option("--undo", help="Take such a decision back.")]


def _decide(ctx: typer.Context, decision: Callable[["Store"], str]) -> None:
    from hydro_tasks.store.exports import held_samples

    project = project_of(ctx)
    with current_store(project) as store:
        done = decision(store)
    with current_store(project) as store:
        held = len(held_samples(store))
    say(f"{done}\nHeld samples now: {held:,}. The models, report and mail follow at the next run.")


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
) -> None:
    """Let held samples into models and statistics as they are."""
    from hydro_tasks.pipeline import decisions

    if not samples and not check:
        raise typer.BadParameter("name the samples, or a check with --check.")
    _decide(
        ctx, lambda store: decisions.release(store, samples or [], check, campaign, reason, undo)
    )


def correct(
    ctx: typer.Context,
    sample: Sample,
    parameter: Parameter,
    value: Annotated[str, typer.Argument(help='Such as 167.2, "<0.5", "7.3 meq/L" or none.')],
    reason: Reason,
    campaign: InCampaign = None,
) -> None:
    """Replace one value. The lab's own stays on record."""
    from hydro_tasks.pipeline import decisions

    _decide(ctx, lambda store: decisions.correct(store, sample, campaign, parameter, value, reason))


def swap(
    ctx: typer.Context, file: File, header: Header, other_header: Header, reason: Reason
) -> None:
    """Swap two columns of a file that has each under the other's header."""
    from hydro_tasks.pipeline import decisions

    _decide(ctx, lambda store: decisions.swap(store, file, header, other_header, reason))


def ignore(
    ctx: typer.Context, file: File, header: Header, reason: Reason, undo: Undo = False
) -> None:
    """Leave out one column of a file."""
    from hydro_tasks.pipeline import decisions

    _decide(ctx, lambda store: decisions.ignore(store, file, header, reason, undo))


def withdraw(ctx: typer.Context, file: File, reason: Reason, undo: Undo = False) -> None:
    """Take a whole file out. What it superseded comes back."""
    from hydro_tasks.pipeline import decisions

    _decide(ctx, lambda store: decisions.withdraw(store, file, reason, undo))


def history(
    ctx: typer.Context, sample: Sample, parameter: Parameter, campaign: InCampaign = None
) -> None:
    """Show every value ever delivered or corrected for a parameter, at a site or in a sample."""
    from hydro_tasks.pipeline.history import history_lines

    with current_store(project_of(ctx)) as store:
        for line in history_lines(store, sample, campaign, parameter):
            say(line, err=False)
