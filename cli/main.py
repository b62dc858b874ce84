"""The `wellwatch` command."""

import gc
import io
import sys
from pathlib import Path
from typing import Annotated

import typer

from hydro_tasks.records.errors import UserError
from hydro_tasks.records.failures import in_words, is_out_of_memory

from . import (
    backups,
    check,
    decisions,
    desk,
    history,
    mail,
    plan,
    projects,
    reports,
    run,
    screen,
    sites,
    status,
    study,
    tables,
)
from .common import say

cli = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        say(f"wellwatch {version('wellwatch')}", err=False)
        raise typer.Exit


@cli.callback()
def _choose_project(
    ctx: typer.Context,
    folder: Annotated[
        Path | None, typer.Option("-C", metavar="DIR", help="The project; by default, this folder.")
    ] = None,
    _version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """From a lab's campaign file to an e-mailed water quality report."""
    ctx.obj = folder


for command in (
    projects.demo,
    projects.init,
    check.check,
    run.run,
    run.serve,
    desk.desk,
    desk.invite,
    status.status,
    tables.export,
    plan.plan,
    screen.screen,
    screen.recipes,
    screen.pin,
    decisions.release,
    decisions.correct,
    decisions.reject,
    decisions.resample,
    decisions.swap,
    decisions.ignore,
    decisions.withdraw,
    sites.move,
    sites.swap_bottles,
    sites.rename,
    sites.merge,
    sites.split,
    sites.retire,
    sites.set_details,
    decisions.dismiss,
    decisions.undo,
    history.history,
    reports.acknowledge,
    reports.render,
    reports.resend,
    backups.backup,
    backups.restore,
):
    cli.command("set" if command is sites.set_details else None)(command)
cli.add_typer(mail.app, name="mail")
cli.add_typer(study.app, name="study")


def main() -> None:
    # The libraries make millions of objects that are no garbage, and looking for it is slow.
    gc.set_threshold(50_000)
    # A pipe on Windows, or an old locale, cannot carry every site's name.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    words = sys.argv[1:]
    if "-C" in words[:-1]:  # People put it after the command as often as before.
        at = words.index("-C")
        words = [*words[at : at + 2], *words[:at], *words[at + 2 :]]
    try:
        cli(words, prog_name="wellwatch")
    except Exception as error:
        if not isinstance(error, UserError | OSError) and not is_out_of_memory(error):
            raise
        say(f"Error: {in_words(error)}")
        sys.exit(1)
    finally:
        gc.freeze()  # Or Python would look through them all once more as it exits.
