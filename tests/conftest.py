import gc
import os
import shutil
import signal
import subprocess
import sys

import pytest
from filelock import FileLock
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")

# Each core has a worker, and the libraries make millions of objects that are no garbage.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
gc.set_threshold(100_000)
# A shell's background job ignores Ctrl-C, and so would the commands that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

_LONGEST_FIRST = (
    "test_stories",
    "test_serve",
    "test_in_a_browser",
    "test_main_job",
    "test_install",
    "test_faults",
    "test_rebuild",
    "test_register",
    "test_histories",
    "test_frames",
)
_START_PREFECT = """
from pathlib import Path
from hydro_tasks.flows import runtime
project = runtime.Project.load(Path())
runtime.configure(project)
with runtime.own_server(project):
    pass
"""


def pytest_collection_modifyitems(items):
    """Workers take whole files in this order, so that neither ends with a long one."""
    rank = {name: place for place, name in enumerate(_LONGEST_FIRST)}
    items.sort(key=lambda item: rank.get(item.path.stem, len(rank)))


@pytest.fixture(scope="session")
def lay_out_prefect(tmp_path_factory, worker_id):
    """Gives a project an empty history of runs, which Prefect takes seconds to make."""
    own = tmp_path_factory.getbasetemp()
    folder = (own if worker_id == "master" else own.parent) / "prefect"
    folder.mkdir(exist_ok=True)
    with FileLock(folder / "lock"):
        if not (folder / "wellwatch.toml").exists():
            (folder / "wellwatch.toml").touch()
            subprocess.run([sys.executable, "-c", _START_PREFECT], cwd=folder, check=True)
    return lambda root: shutil.copytree(folder / ".prefect", root / ".prefect")


@pytest.fixture(scope="module")
def small_ensembles():
    """A tenth of the trees, where models are trained in the test's own process."""
    from hydro_tasks.models import ensembles, learners

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ensembles, "FOREST_TREES", 10)
        for model in ("xgboost", "gradient_boosting", "random_forest"):
            patch.setitem(learners.GRIDS[model], "n_estimators", [10, 20])
        yield


@pytest.fixture(autouse=True)
def drawings(request, monkeypatch):
    """Diagrams and workbooks are a third of a small run, so only tests marked `draws` get them."""
    if not request.node.get_closest_marker("draws"):
        monkeypatch.setattr("hydro_tasks.reporting.campaign._diagrams", lambda *_: [])
        monkeypatch.setattr("hydro_tasks.reporting.network_section.class_shares", lambda *_: None)
        for name, nothing in (("workbook", b""), ("table_of_report", None)):
            target = f"hydro_tasks.pipeline.telling.reports.{name}"
            monkeypatch.setattr(target, lambda *_, nothing=nothing: nothing)
