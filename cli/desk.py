"""The commands that open the desk."""

import os
from typing import Annotated

import typer

from .common import project_of, say


def desk(
    ctx: typer.Context,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Only print the link.")] = False,
) -> None:
    """Open the desk on this computer alone, signed in, until stopped."""
    from .desk_launching import launch

    launch.alone(project_of(ctx), say, opens_browser=not no_browser)
    say("Stopped.")
    os._exit(0)  # Python would wait for any page that is still being worked out.


def invite(ctx: typer.Context) -> None:
    """Print a one-time link that makes an administrator of the desk, or renews their password."""
    from hydro_tasks.pipeline.liveness import heartbeat
    from hydro_tasks.records.errors import UserError

    from .desk_launching import launch

    beat = heartbeat(project := project_of(ctx))
    if not (beat and beat.is_alive and beat.desk_url):
        raise UserError("The link leads to the desk of wellwatch serve. Start that first.")
    say(launch.invitation(project, beat.desk_url), err=False)
