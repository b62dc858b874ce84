"""The desk's pages, with ten people at once and a run under way, against half the imports' time.

    python -m benchmarks.desk [--wells N] [--campaigns N] [--pause SECONDS]... [--keep FOLDER]

FOLDER keeps the synthetic project, which later runs use again. The run loads one more campaign.
"""

import argparse
import http.client
import random
import re
import select
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlencode, urlsplit

from benchmarks.scale import print_table, target
from benchmarks.scale_costs import WELLWATCH, compile_package, measure, step
from hydro_tasks.pipeline import liveness
from hydro_tasks.records.people import Person, Role
from hydro_tasks.settings.project import Project
from hydro_tasks.workspace.access import reading
from hydro_tasks.workspace.accounts import Accounts

_PEOPLE, _LIMITED, _PASSWORD = 10, 3, "a benchmark's password"
Times = dict[str, list[float]]


class Browser:
    """One person, on one connection. It parses nothing, so it takes little of the two cores."""

    def __init__(self, address: str, name: str, wells: list[tuple[str, str, str]]) -> None:
        self.name, self.wells, self.cookie = name, wells, ""
        self.connection = http.client.HTTPConnection(urlsplit(address).netloc)
        token = re.search(r'name="token" value="([^"]+)', self.ask("/sign-in")[1].decode())
        assert token
        self.ask("/sign-in", {"token": token[1], "name": name, "password": _PASSWORD})

    def ask(self, path: str, form: dict[str, str] | None = None) -> tuple[int, bytes]:
        connection = self.connection
        if connection.sock and select.select([connection.sock], [], [], 0)[0]:
            connection.close()  # The desk has hung up on an idle connection, so a new one opens.
        headers = {"Cookie": self.cookie, "Content-Type": "application/x-www-form-urlencoded"}
        connection.request("POST" if form else "GET", path, form and urlencode(form), headers)
        answer = connection.getresponse()
        self.cookie = (answer.getheader("Set-Cookie") or self.cookie).partition(";")[0]
        return answer.status, answer.read()

    def time_of_s(self, path: str) -> float:
        """Until the page itself has come, and not just word that it is being worked out."""
        began = time.perf_counter()
        while (status := self.ask(path)[0]) == 202:
            time.sleep(0.5)
        assert status == 200, (path, status)
        return time.perf_counter() - began

    def pages(self, chance: random.Random) -> dict[str, str]:
        site, site_id, sample_id = chance.choice(self.wells)
        return {
            "Today": "/",
            "Deliver": "/deliver",
            "The review list": f"/review?list=flagged&page={chance.randint(1, 20)}",
            "A sample": f"/review/sample?{urlencode({'id': sample_id})}",
            "The log": "/log",
            "The list of wells": f"/wells?show=act&page={chance.randint(1, 100)}",
            "A search": f"/wells?{urlencode({'search': site})}",
            "The map": "/map",
            "A well": f"/wells/{site_id}",
            "A well's samples": f"/wells/{site_id}/samples",
            "In the field": "/field",
            "The form for readings": f"/field/{site_id}",
            "Tables": "/tables",
            "Reports": "/reports",
        }


def _project(folder: Path, wells: int, campaigns: int) -> tuple[Path, Path]:
    """It has had its first run. Gives its root, and the file of the next campaign."""
    root, files = folder / f"{wells} wells", folder / f"files of {wells} wells"
    if not root.exists():
        files.mkdir(parents=True)
        step("write_network", files, wells, campaigns)
        root.mkdir()
        (root / "wellwatch.toml").write_text("[service]\nport = 0\nsettle_seconds = 0\n")
    command = [WELLWATCH, "-C", root, "run", files / "earlier.csv"]
    subprocess.run(command, check=True, capture_output=True)
    return root, files / "last.csv"


@contextmanager
def _people(project: Project) -> Iterator[list[Browser]]:
    with reading(project) as store:
        rows = store.rows(
            """SELECT site_group, site, site_id, sample_id FROM derived.samples
            JOIN derived.sites USING (site) ORDER BY hash(sample_id) LIMIT 20000"""
        )
    accounts, wells = Accounts(project.root), {}
    for number in range(_PEOPLE):
        groups = (rows[0][0],) if number < _LIMITED else ()
        accounts.join(accounts.add(Person(f"P{number}", Role.EDITOR, groups)), "", _PASSWORD)
        wells[f"P{number}"] = [row[1:] for row in rows if not groups or row[0] in groups]
    command = [sys.executable, "-m", "hydro_tasks.desk", project.root, "visited"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as desk:
        assert desk.stdout
        address = desk.stdout.readline().decode().strip()
        yield [Browser(address, name, own) for name, own in wells.items()]


def _during_a_run(project: Project, file: Path, people: list[Browser], pause_s: float) -> Times:
    times: Times = defaultdict(list)
    command = [WELLWATCH, "-C", project.root, "run", file]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as run:

        def browse(person: Browser) -> None:
            chance = random.Random(person.name)
            while run.poll() is None:
                time.sleep(chance.uniform(0, 2 * pause_s))
                name, path = chance.choice(list(person.pages(chance).items()))
                times[name].append(person.time_of_s(path))

        while not liveness.is_running(project):
            time.sleep(0.1)
        with ThreadPoolExecutor(len(people)) as pool:
            list(pool.map(browse, people))
    assert run.returncode == 0
    return times


def _slowest_of_95_pct_s(times: list[float]) -> float:
    return statistics.quantiles(times, n=20, method="inclusive")[-1]


def _made_on_request(person: Browser) -> dict[str, float]:
    site, site_id, _ = person.wells[0]
    paths = {
        "An owner's sheet": f"/wells/{site_id}/sheet",
        "A well's compliance": f"/tables?{urlencode({'table': 'compliance', 'site': site})}",
        "A plan": "/plan?budget=500",
    }
    return {name: person.time_of_s(path) for name, path in paths.items()}


def _measure(built: Path, file: Path, copy: Path, pause_s: float, imports_s: float) -> None:
    project = Project.load(shutil.copytree(built, copy))
    with _people(project) as people:
        first_s = people[-1].time_of_s("/")
        for person in (people[0], people[-1]):
            for path in person.pages(random.Random(0)).values():
                person.time_of_s(path)
        began = time.perf_counter()
        times = _during_a_run(project, file, people, pause_s)
        run_s, slow = time.perf_counter() - began, _made_on_request(people[-1])
    every = [one for own in times.values() for one in own]
    print(f"Pauses of {pause_s:g} s: {len(every):,} pages in a run of {run_s:.0f} s.\n")
    rows = [
        target(name, _slowest_of_95_pct_s(own), imports_s, 0.5)
        for name, own in {"**All pages**": every, **dict(sorted(times.items()))}.items()
    ]
    print_table(("95 % of", "Measured", "Ratio", "At most", "Target"), rows)
    others = {
        "The slowest page in the run": max(every),
        "The first page after a start": first_s,
        **slow,
    }
    print_table(
        ("What", "Seconds", "Ratio"),
        ((n, f"{s:.1f}", f"{s / imports_s:.1f}x") for n, s in others.items()),
    )
    shutil.rmtree(copy)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--wells", type=int, default=20_000)
    parser.add_argument("--campaigns", type=int, default=50)
    parser.add_argument("--pause", type=float, action="append", metavar="SECONDS")
    parser.add_argument("--keep", type=Path, metavar="FOLDER")
    asked = parser.parse_args()
    compile_package()
    with tempfile.TemporaryDirectory() as folder:
        built, file = _project(asked.keep or Path(folder), asked.wells, asked.campaigns)
        # On a quiet machine, so that the load does not ease the target.
        imports_s = measure(sys.executable, "-c", "import pandas, duckdb", repeats=11).wall_s
        for pause_s in asked.pause or (1, 0):
            _measure(built, file, Path(folder) / "copy", pause_s, imports_s)


if __name__ == "__main__":
    main()
