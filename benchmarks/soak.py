"""Puts deliveries through one `serve`, a run each, and looks for whatever grows or is left behind.

    python -m benchmarks.soak [--deliveries 50]

The network is synthetic, and every fifth file is bad. Models are trained for the last fifth.
"""

import argparse
import os
import sys
import tempfile
from contextlib import suppress
from itertools import count, cycle
from pathlib import Path
from statistics import median

import psutil

from tests.service import rig
from tests.smtp import smtp_server

_FLAT = 1.05


def _files(total):
    numbers, bad = count(), cycle(rig.BAD_FILES.items())
    for position in range(1, total + 1):
        name, content = rig.campaign(next(numbers)) if position % 5 else next(bad)
        yield position % 5 > 0, f"{position:02d}-{name}", content


def _soak(folder, total):
    """Gives each measure with whether it is as it should be."""
    (temporary := folder / "tmp").mkdir()
    memory_mb, descriptors, seen, good = [], [], set(), 0
    run_numbers, fifth = count(1), total // 5
    with smtp_server() as mailbox:
        project = rig.configure(folder / "project", mailbox, [], rig.EVERY_3_SECONDS)
        environment = os.environ | {"TMPDIR": str(temporary)}
        with rig.serving(project, folder / "serve.log", env=environment) as serve:
            lasting = [p for p in serve.family() if p == serve.process or "ui" in p.cmdline()]

            def wait_for_run():
                def has_ended():
                    with suppress(psutil.NoSuchProcess):
                        seen.update(serve.family())
                    return len(serve.runs("COMPLETED", "FAILED")) >= wanted

                wanted = next(run_numbers)
                rig.wait_for(has_ended, 900, every_s=1)

            wait_for_run()  # on the empty project
            for position, (is_good, name, content) in enumerate(_files(total)):
                if position == total - fifth:
                    rig.configure(project.root, mailbox, ["linear"], rig.EVERY_3_SECONDS)
                    wait_for_run()
                rig.drop(project, name, content)
                wait_for_run()
                good += is_good
                memory_mb.append([process.memory_info().rss / 1e6 for process in lasting])
                descriptors.append(sum(process.num_fds() for process in lasting))
                print(name, [round(mb) for mb in memory_mb[-1]], descriptors[-1], file=sys.stderr)
            runs = len(serve.runs())
            piled_up = set(rig.living(seen)) - set(serve.family())
    for name, series in zip(("serve", "its server"), zip(*memory_mb, strict=True), strict=True):
        early, late = median(series[fifth : 2 * fifth]), median(series[-fifth:])
        yield f"Memory of {name}: {early:.0f} MB, then {late:.0f} MB", late <= _FLAT * early
    early, late = median(descriptors[fifth : 2 * fifth]), median(descriptors[-fifth:])
    yield f"Open files: {early:.0f}, then {late:.0f}", late <= early + 10
    yield f"Runs in the UI: {runs}", runs == total + 2
    reports, notices = len(mailbox.to(rig.READERS[0])), len(mailbox.to(rig.OPERATOR))
    yield f"Reports to a reader: {reports}, of {good} campaigns", reports == good
    yield f"Mail to the operator: {notices}, of {total - good} bad files", notices == total - good
    left = piled_up | set(rig.living(seen))
    yield f"Processes left, of {len(seen)} seen: {len(left)}", not left
    files = [*temporary.iterdir(), *project.root.glob("inbox/*")]
    files += [p for end in ("partial", "tmp", "wal") for p in project.root.rglob(f"*.{end}")]
    yield f"Temporary files left: {len(files)} {' '.join(p.name for p in files)}", not files
    said = (folder / "serve.log").read_text() + (project.root / ".prefect/server.log").read_text()
    yield f"Tracebacks in the logs: {said.count('Traceback')}", "Traceback" not in said


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--deliveries", type=int, default=50)
    with tempfile.TemporaryDirectory() as folder:
        measures = list(_soak(Path(folder), parser.parse_args().deliveries))
    for line, is_fine in measures:
        print(line if is_fine else f"{line} (FAULT)")
    sys.exit(not all(is_fine for _, is_fine in measures))


if __name__ == "__main__":
    main()
