"""Commands that make a project."""

import shutil
import sys
from pathlib import Path
from typing import Annotated

import typer

from hydro_tasks.records.delivery import Options

from .common import say
from .run import run_main_job


def _command() -> str:
    """`make demo` installs it where no shell looks."""
    return "wellwatch" if shutil.which("wellwatch") else sys.argv[0]


def init(folder: Annotated[Path, typer.Argument(metavar="DIR")]) -> None:
    """Make an empty project, with a commented wellwatch.toml."""
    from hydro_tasks.workspace.projects import create

    project = create(folder)
    say(
        f"Made a project in {project.root}. To deliver a lab's file in your browser, open the desk:"
    )
    say(f'  {_command()} -C "{folder}" desk')


def demo(folder: Annotated[Path, typer.Argument(metavar="DIR")] = Path("demo")) -> None:
    """Make a project with a synthetic network, and run the main job on it."""
    from hydro_tasks.workspace.projects import create_demo

    project = create_demo(folder)
    say(f"The demo in {project.root} is a synthetic network: 25 wells and 4 campaigns.")
    run_main_job(project, (), Options())
    say(f'To go on in your browser, open the desk:\n  {_command()} -C "{folder}" desk')
