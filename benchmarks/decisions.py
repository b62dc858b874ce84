"""The time of a correction, against the targets.

    python -m benchmarks.decisions [--wells N] [--keep FOLDER] [--telangana FILE...]

FOLDER keeps the synthetic project of 50 campaigns, which later runs use again.
"""

import argparse
import shutil
import statistics
import sys
import tempfile
import timeit
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.scale import Rows, print_table, target
from benchmarks.scale_costs import compile_package, measure, step
from hydro_tasks.pipeline.loading.deliveries import record_files
from hydro_tasks.records.delivery import Options
from hydro_tasks.settings.project import Project
from hydro_tasks.workspace.access import reading, writing
from hydro_tasks.workspace.commands import Correct, Signature
from hydro_tasks.workspace.deciding import decide

_REPEATS = 5
# A few timings would all fall into the slow spell that follows copying the large store.
_IMPORTS_TIMED = 31


def _built(root: Path, files: list[Path], options: Options) -> Project:
    root.mkdir(parents=True, exist_ok=True)
    (root / "wellwatch.toml").touch()
    project = Project.load(root)
    record_files(project, files, options)
    with writing(project):
        return project


def _synthetic(folder: Path, wells: int) -> Project:
    if (root := folder / f"{wells} wells").exists():
        return _built(root, [], Options())
    with tempfile.TemporaryDirectory() as files:
        step("write_network", files, wells, 50)
        return _built(root, [Path(files) / "all.csv"], Options())


def _median_s(work: Callable[[], object]) -> float:
    """In a process that has done it before."""
    return statistics.median(timeit.repeat(work, number=1, repeat=1 + _REPEATS)[1:])


def _latest(project: Project, column: str) -> Iterator[str]:
    with reading(project) as store:
        rows = store.rows(
            f"""SELECT {column} FROM derived.samples SEMI JOIN derived.latest_campaign
            USING (campaign) WHERE cl_mg_l > 0 ORDER BY hash(sample_id) LIMIT {1 + _REPEATS}"""
        )
    return (name for (name,) in rows)


def _correction_s(project: Project) -> float:
    commands = (Correct(sample, "cl", "400 mg/L") for sample in _latest(project, "sample_id"))
    return _median_s(lambda: decide(project, next(commands), Signature("Timing", "benchmark")))


def _rows(folder: Path, asked: argparse.Namespace) -> Rows:
    built = _synthetic(asked.keep or folder, asked.wells)
    large = Project.load(shutil.copytree(built.root, folder / "copy"))
    imports_s = measure(
        sys.executable, "-c", "import pandas, duckdb", repeats=_IMPORTS_TIMED
    ).wall_s
    if asked.telangana:
        real = _built(folder / "Telangana", asked.telangana, Options(maps=("sno=site",)))
        yield target("A correction, Telangana / the imports", _correction_s(real), imports_s, 1)
    yield target("A correction, 50 campaigns / the imports", _correction_s(large), imports_s, 4)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--wells", type=int, default=20_000)
    parser.add_argument("--keep", type=Path, metavar="FOLDER")
    parser.add_argument("--telangana", nargs="+", type=Path, metavar="FILE")
    asked = parser.parse_args()
    compile_package()
    with tempfile.TemporaryDirectory() as folder:
        print_table(("What", "Measured", "Ratio", "At most", "Target"), _rows(Path(folder), asked))


if __name__ == "__main__":
    main()
