"""Readers neither wait for the writer nor write."""

import io
import subprocess
import sys
from contextlib import contextmanager

import pandas as pd
import pytest

from hydro_tasks.records.delivery import Options
from hydro_tasks.store import database
from hydro_tasks.workspace import review
from hydro_tasks.workspace.commands import Correct, Signature
from hydro_tasks.workspace.deciding import decide
from hydro_tasks.workspace.exports import Export, export
from hydro_tasks.workspace.preview import preview
from hydro_tasks.workspace.status import status_of
from hydro_tasks.workspace.views import Views
from tests.network import Network

pytestmark = pytest.mark.slow

# Mill's sodium is ten times too high, which its ion balance shows.
FILE = """Well,Date,EC (µS/cm),Ca,Mg,Na,HCO3 (mg/L),Cl,SO4,NO3 (mg/L)
Orchard,2024-05-14,800,80,24,46,244,71,48,62
Mill,2024-05-14,800,80,24,460,244,106,48,12
"""
WRITER = """
import sys
from pathlib import Path
from hydro_tasks.store.database import open_store
with open_store(Path(sys.argv[1])) as store:
    store.execute("DELETE FROM derived.alerts; CHECKPOINT")
    print(flush=True)
    sys.stdin.read()
"""


@pytest.fixture
def network(tmp_path):
    network = Network(tmp_path)
    network.load(FILE)
    outcome = decide(network.project, Correct("Orchard", "no3", "64"), Signature("rerun", "Ana"))
    assert (outcome.number, outcome.effect.arguments["value"], outcome.held_samples) == (1, 64, 1)
    return network


def nitrate_alerts(project):
    text = io.BytesIO()
    export(project, Export("alerts", parameters=["nitrate"]), text)
    return pd.read_csv(io.BytesIO(text.getvalue()))[["site", "value"]].to_numpy().tolist()


@contextmanager
def another_writer(project):
    command = [sys.executable, "-c", WRITER, project.database]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        assert writer.stdout.readline()
        yield


def test_readers_see_the_last_published_state_while_another_process_writes(network, monkeypatch):
    project = network.project
    monkeypatch.setattr(database, "LOCK_WAIT_S", 0)
    with another_writer(project):
        assert nitrate_alerts(project) == [["Orchard", 64]]
        assert status_of(project).stored.held_samples == ["Mill@2024-05/2024-05-14"]
        view = Views(project.root).current()
        assert len(preview([project.root / "sent" / "1.csv"], Options(), project).samples) == 2
    [held] = review.listed(view, (), "held")
    assert (held.site, held.checks[0]) == ("Mill", "ion_balance")


def test_a_changed_setting_shows_at_once_and_the_store_is_left_as_it_was(network):
    stored = network.project.database.read_bytes()
    network.configure('alerts.own_limits = [{ parameter = "no3", max = 10 }]')
    assert nitrate_alerts(network.project) == [["Mill", 12], ["Orchard", 64], ["Orchard", 64]]
    assert network.project.database.read_bytes() == stored


def test_a_reader_does_not_trust_a_snapshot_that_a_killed_writer_left_behind(network):
    network.load("Well,Date,NO3 (mg/L)\nFord,2024-05-14,90\n")
    assert nitrate_alerts(network.project) == [["Ford", 90], ["Orchard", 64]]
