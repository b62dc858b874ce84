"""The main job, through the real command."""

import io
import resource
import shutil
import signal
import subprocess
from pathlib import Path

import pandas as pd
import psutil
import pytest

from hydro_tasks.pipeline import projects, vitals
from hydro_tasks.store.database import open_store
from tests.service import rig, steps
from tests.service.rig import wellwatch
from tests.shared_files import shared


def exported(root, table):
    return pd.read_csv(io.StringIO(wellwatch(root, "export", table).stdout))


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """A demo that trains only one model, and what the command said."""
    root = tmp_path_factory.mktemp("demo")
    settings = {"network": {"synthetic": True}, "models": {"scheduled": ["linear"]}}
    return projects.create(root, settings), wellwatch(root, "demo", root)


@pytest.fixture
def project(project, demo):
    """Spared the seconds that Prefect takes to lay out a new database."""
    shutil.copytree(demo[0].root / ".prefect", project.root / ".prefect")
    return project


def test_the_demo_ends_with_its_report_and_no_noise(demo):
    project, done = demo
    [report] = done.stdout.splitlines()
    assert "synthetic" in Path(report).read_text("utf-8").lower()
    assert "100 samples in 4 campaigns" in done.stderr
    assert not [word for word in ("INFO", "WARNING", "ERROR", "Warning") if word in done.stderr]
    assert len(list(project.root.glob("outbox/*.eml"))) == 1
    assert len(list(project.root.glob("archive/*/*.csv"))) == 4
    assert not list(project.root.glob("inbox/*"))


def test_a_run_with_nothing_to_do_starts_no_server(demo):
    project, first = demo
    (log := project.root / ".prefect" / "server.log").unlink()
    assert wellwatch(project.root, "run").stdout == first.stdout
    assert not log.exists()


def test_telangana_from_three_files_to_one_mail(project, mailbox):
    files = shared("data/telangana/*.csv")
    rig.configure(project.root, mailbox, ["xgboost", "linear"])
    command = ["run", *reversed(files), "--map", "sno=site"]
    done = wellwatch(project.root, *command)

    assert "CaCO3" in done.stderr
    samples = exported(project.root, "samples")
    years = samples["campaign"].str.extract(r"(20\d\d)")[0]
    assert list(years.value_counts(sort=False).items()) == [
        ("2018", 374), ("2019", 364), ("2020", 368),
    ]  # fmt: skip
    scores = exported(project.root, "scores").query("validation == 'loco'")
    assert scores.groupby("model")["rmse"].count().to_dict() == {"linear": 3, "xgboost": 3}
    assert exported(project.root, "shap")["shap"].abs().sum() > 0
    assert sorted(address for address, _ in mailbox.received) == list(rig.READERS)
    assert "2020" in mailbox.received[0][1]["Subject"]

    before, report = rig.public_tables(project), Path(done.stdout.strip())
    written_at = report.stat().st_mtime_ns
    assert wellwatch(project.root, *command).stdout == done.stdout
    assert rig.differing(before, rig.public_tables(project)) == []
    assert (len(mailbox.received), report.stat().st_mtime_ns) == (2, written_at)
    assert all(file.exists() for file in files)


def test_bad_files_stop_no_good_one_and_leave_no_trace_in_the_tables(project, mailbox, tmp_path):
    good, content = rig.campaign(0)
    for name, bytes_ in {**rig.BAD_FILES, good: content}.items():
        (tmp_path / name).write_bytes(bytes_)
    bad = [tmp_path / name for name in [*rig.BAD_FILES, "absent.csv"]]
    done = wellwatch(project.root, "run", *bad, tmp_path / good, status=1)

    assert [path.name for path in bad if f"{path.name}: refused" not in done.stderr] == []
    tables = rig.public_tables(project)
    assert (list(tables["deliveries"]["file"]), len(tables["samples"])) == ([good], 15)
    assert [path.name for path in project.root.glob("archive/*/*")] == [good]
    assert [address for address, _ in mailbox.received] == list(rig.READERS)


def test_a_changed_setting_applies_and_failed_steps_do_not_stop_the_report(project, mailbox):
    steps.load(project, 0, 1, wells=15)
    before = rig.public_tables(project)["samples"]
    assert "held" not in set(before["status"])
    rig.configure(project.root, mailbox, ["linear"], more="[checks]\nion_balance_pct = 1.5")
    # Screening cannot store its work, and the models cannot write theirs.
    with open_store(project.database) as store:
        store.execute("ALTER TABLE derived.built ALTER stage TYPE ENUM('samples', 'alerts')")
    (project.root / "models").write_text("not a folder")
    done = wellwatch(project.root, "run", status=1)

    held = rig.public_tables(project)["samples"]["status"] == "held"
    assert held.any() and held.equals(before["charge_balance_pct"].abs() > 1.5)
    assert Path(done.stdout.strip()).is_file()
    assert len(mailbox.to(rig.READERS[0])) == 1
    [notice] = mailbox.to(rig.OPERATOR)
    assert '"Screen" failed' in rig.text_of(notice) and "Training failed" in rig.text_of(notice)
    assert "The last run failed" in wellwatch(project.root, "status", "--json", status=1).stdout


def test_broken_settings_and_wrong_usage(project):
    wellwatch(project.root, "run", "--no-such-option", status=2)
    (project.root / "wellwatch.toml").write_text("[service]\ntimezone = 'Mars/Olympus'")
    assert "service.timezone" in wellwatch(project.root, "run", status=1).stderr
    assert not project.database.exists()


def test_a_full_disk_is_mailed_directly_and_only_once(project, mailbox):
    def no_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))

    rig.drop(project, *rig.campaign(0))
    for _ in range(2):
        assert "disk" in wellwatch(project.root, "run", status=1, preexec_fn=no_room).stderr
    [(address, notice)] = mailbox.received
    assert address == rig.OPERATOR and "disk" in rig.text_of(notice)
    assert len(list(project.root.glob("inbox/*"))) == 1


def test_a_second_run_waits_its_turn_and_ctrl_c_ends_it_quietly(project):
    rig.drop(project, *rig.campaign(0))
    with vitals.turn_to_run(project):
        command = [rig.WELLWATCH, "-C", project.root, "run"]
        run = psutil.Popen(command, stderr=subprocess.PIPE, text=True)
        assert "Waiting for another run" in run.stderr.readline()
        assert not project.database.exists()
    assert "read" in run.stderr.readline()
    family = run.children(recursive=True)
    run.send_signal(signal.SIGINT)
    assert "Traceback" not in run.communicate(timeout=60)[1]
    assert run.returncode == 130
    assert family and not rig.living(family)
    assert vitals.last_run(project).outcome == "stopped"
