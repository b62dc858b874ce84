"""The manual says what the product does."""

import re
import shlex
import tomllib
from pathlib import Path

import pytest
import typer
from hydro_tasks.cli.main import cli
from typer.testing import CliRunner

from hydro_tasks.catalog.messages import ENGLISH
from hydro_tasks.demo import campaign_files
from hydro_tasks.quality.suites import from_user
from hydro_tasks.settings.project import Settings
from hydro_tasks.settings.template import commented_settings
from hydro_tasks.store.database import open_store
from hydro_tasks.store.derived import reset
from hydro_tasks.store.exports import table_names
from tests.projects import make_project
from tests.service import rig

ROOT = Path(__file__).parents[1]
PAGES = {path.stem: path for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}


def page(name):
    return PAGES[name].read_text("utf-8")


def blocks(name, language):
    return re.findall(rf"(?ms)^```(?:{language})\n(.*?)^```", page(name))


def wellwatch(line):
    """What a command prints. `run` starts Prefect, which needs a process of its own."""
    words = shlex.split(line, comments=True)
    if "run" in words:
        return rig.wellwatch(".", *words).stderr
    done = CliRunner().invoke(cli, words, catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.output


@pytest.mark.slow
@pytest.mark.long
def test_the_tutorial_and_the_python_example_work_as_written(
    tmp_path, monkeypatch, capsys, lay_out_prefect
):
    monkeypatch.chdir(tmp_path)
    Path("may.csv").write_text(blocks("tutorial", "csv")[0], "utf-8")
    lay_out_prefect(Path("hills"))
    printed = "".join(map(wellwatch, re.findall(r"(?m)^\$ wellwatch (.*)", page("tutorial"))))
    assert "School, may.csv G3: Likely cause: a slipped decimal point" in printed
    assert "corrected to 98 mg/L" in printed
    assert len(list(tmp_path.glob("hills/outbox/*.eml"))) == 2
    assert Path("alerts.xlsx").exists()
    exec(blocks("tables", "python")[0], {})
    assert "G3" in capsys.readouterr().out


@pytest.mark.slow
@pytest.mark.long
def test_the_examples_of_the_topic_pages_work_on_the_demo_network(tmp_path, monkeypatch):
    monkeypatch.chdir(make_project(tmp_path, campaign_files()).root)
    Path("field.csv").write_text("Well,EC (uS/cm),pH\nW01,1500,7.3\n")
    for name in ("alerts", "reports", "mail", "screening"):
        lines = re.findall(r"(?m)^wellwatch (.*)", page(name))
        assert lines, name
        for line in lines:
            wellwatch(line)


@pytest.mark.parametrize("name", PAGES)
def test_every_command_shown_has_options_that_exist(name):
    shown = re.findall(r"(?m)(?:^|^\$ |`)wellwatch ((?:-C \S+ )?[a-z][^`#|\n]*)", page(name))
    for line in shown:
        command, words = typer.main.get_command(cli), re.sub(r"^-C \S+ ", "", line).split()
        while words and hasattr(command, "commands"):
            command = command.commands[words.pop(0).rstrip("\\")]
        known = {option for parameter in command.params for option in parameter.opts} | {"--help"}
        assert set(re.findall(r"(?<![\w-])--[a-z-]+", line)) <= known, line


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_somewhere_and_settings_shown_are_valid(name):
    for target in re.findall(r"\]\((?!http)([^)#]+)", page(name)):
        assert (PAGES[name].parent / target).exists(), target
    for block in blocks(name, "toml"):
        Settings.model_validate(tomllib.loads(block))


def test_the_reference_pages_are_complete():
    assert blocks("settings", "toml")[0].strip() == commented_settings({}).strip()
    assert [
        name for name in typer.main.get_command(cli).commands if f"`{name}" not in page("commands")
    ] == []
    with open_store(None) as store:
        reset(store)
        assert [name for name in table_names(store) if f"`{name}`" not in page("tables")] == []
    assert set(re.findall(r"(?m)^\| `([a-z_]+)`", page("checks"))) <= ENGLISH.keys()
    assert from_user("example", blocks("checks", "yaml")[0])[0]["meta"]["severity"] == "hold"
