"""Times a command in a process of its own, and takes its peak memory."""

import compileall
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

import psutil

WELLWATCH = Path(sys.executable).with_name("wellwatch")
_LOOK_EVERY_S = 0.25
_MAXRSS_BYTES = 1 if sys.platform == "darwin" else 1024


@dataclass(frozen=True)
class Cost:
    wall_s: float
    peak_gb: float
    output: str

    def __str__(self) -> str:
        return f"{self.wall_s:.2f} s, {self.peak_gb:.2f} GB"


def _watch_memory(process: psutil.Process, totals: list[int], ended: threading.Event) -> None:
    """Prefect's server and the training workers count too."""
    while not ended.wait(_LOOK_EVERY_S):
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            totals.append(sum(member.memory_info().rss for member in family))


def _once(command: list[str]) -> Cost:
    totals, ended = list[int](), threading.Event()
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = psutil.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=errors)
        threading.Thread(target=_watch_memory, args=(process, totals, ended), daemon=True).start()
        _, status, usage = os.wait4(process.pid, 0)
        wall_s = time.perf_counter() - start
        ended.set()
        output.seek(0), errors.seek(0)
        if status:
            raise SystemExit(f"{' '.join(command)} failed:\n{errors.read()[-3000:]}")
        peak = max([usage.ru_maxrss * _MAXRSS_BYTES, *totals])
        return Cost(wall_s, peak / 1e9, output.read(1000))


def compile_package() -> None:
    """As pip does on installing, and has done for the libraries. A checkout may lack bytecode."""
    for package in ("hydro_tasks", "hydro_tasks.flows", "hydro_tasks.desk"):
        compileall.compile_dir(str(files(package)), quiet=1)


def in_turns(rounds: int, *commands: Sequence[object]) -> list[Cost]:
    """Each command's run with the median time. Taking turns, they share a slow spell."""
    lines = [[str(word) for word in command] for command in commands]
    runs = zip(*([_once(words) for words in lines] for _ in range(rounds)), strict=True)
    costs = [sorted(own, key=lambda cost: cost.wall_s)[rounds // 2] for own in runs]
    for words, cost in zip(lines, costs, strict=True):
        print(f"{cost!s:>20}  {' '.join(Path(word).name for word in words)}", file=sys.stderr)
    return costs


def measure(*command: object, repeats: int = 1) -> Cost:
    return in_turns(repeats, command)[0]


def step(name: str, *arguments: object, python: object = sys.executable, repeats: int = 1) -> Cost:
    """Run a function of `scale_steps`."""
    return measure(python, "-m", "benchmarks.scale_steps", name, *arguments, repeats=repeats)
