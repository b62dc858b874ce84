"""Commands for alerts, reports and mail."""

from typing import Annotated

import typer

from .common import By, current_store, decide, project_of, say

Campaign = Annotated[str | None, typer.Argument(help="By default, the latest.")]


def acknowledge(
    ctx: typer.Context,
    site: Annotated[str, typer.Argument(help="As in `export alerts`.")],
    note: Annotated[str, typer.Option(metavar="TEXT", help="What was done; shown in reports.")],
    parameter: Annotated[
        str | None, typer.Argument(help="Such as no3. By default, all of the site's alerts.")
    ] = None,
    by: By = None,
) -> None:
    """Take a site's open alerts out of the headline, until they worsen."""
    from hydro_tasks.pipeline import decisions

    margin_pct = project_of(ctx).settings.alerts.worsened_by_pct
    decide(ctx, note, by, lambda signed: decisions.acknowledge(signed, site, parameter, margin_pct))


def render(
    ctx: typer.Context,
    campaign: Campaign = None,
    language: Annotated[
        str | None, typer.Option(metavar="CODE", help="Such as fr. By default, the project's.")
    ] = None,
) -> None:
    """Make a campaign's report and workbook, as of that campaign, and print the report's path."""
    from hydro_tasks.pipeline.letters import Letters

    project = project_of(ctx)
    with current_store(project):
        pass
    say(str(Letters(project, campaign).write_report(language)), err=False)


def resend(
    ctx: typer.Context,
    campaign: Campaign = None,
    to: Annotated[
        list[str] | None,
        typer.Option(metavar="ADDRESS", help="By default, all the recipients. Can be repeated."),
    ] = None,
) -> None:
    """Mail a campaign's report again. A recipient who is limited to groups sees only those."""
    from hydro_tasks.pipeline.letters import Letters
    from hydro_tasks.pipeline.mail import send_queued

    project = project_of(ctx)
    with current_store(project):
        pass
    letters = Letters(project, campaign)
    for address in dict.fromkeys(to) if to else [None]:
        letters.queue_again(address)
    dispatch = send_queued(project)
    for line in dispatch.lines():
        say(line)
    if dispatch.waiting:
        raise typer.Exit(1)
