"""The command that says how a project stands."""

import typer

from .common import current_store, project_of, say


def status(ctx: typer.Context) -> None:
    """Show campaigns, held samples, open alerts, models in use and unsent mail."""
    from hydro_tasks.pipeline.status import status_lines

    project = project_of(ctx)
    with current_store(project) as store:
        for line in status_lines(store, project):
            say(line, err=False)
