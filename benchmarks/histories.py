"""Compares Wellwatch with a plain oracle on synthetic histories of wells.

    python benchmarks/histories.py [--histories N] [--seed N] [--per-project N] [--well N]

Run it from the checkout. Each project carries many histories side by side, which share its
sequence of files, decisions and runs. Projects take the seeds from --seed on.
"""

import argparse
import gc
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.histories.trial import Trial


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--histories", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--per-project", type=int, default=1000)
    parser.add_argument("--well", type=int, help="replay this well of the seed's project alone")
    parser.add_argument("--no-mail", action="store_true", help="check the exports only")
    parser.add_argument("--show", type=int, default=3, help="faulty histories to print a project")
    given = parser.parse_args()
    gc.set_threshold(100_000)
    starts = range(0, given.histories, given.per_project)
    projects = [range(min(given.per_project, given.histories - start)) for start in starts]
    seen, kinds = Counter(), Counter()
    for seed, numbers in enumerate(projects if given.well is None else [[given.well]], given.seed):
        with tempfile.TemporaryDirectory() as folder:
            trial = Trial(Path(folder), seed, numbers, mail=not given.no_mail).play()
        first = {fault.site: fault for fault in reversed(trial.faults)}
        seen += trial.seen
        kinds.update(fault.kind for fault in first.values())
        spent = f"{time.process_time():.0f} s of CPU so far"
        print(f"Seed {seed}: {len(first)} of {len(numbers)} histories differ; {spent}", flush=True)
        for fault in list(first.values())[::-1][: given.show]:
            print(trial.story(fault), flush=True)
    print(f"Checked: {dict(seen)}\nFirst faults: {dict(kinds)}\nCPU: {time.process_time():.0f} s")
    return bool(kinds)


if __name__ == "__main__":
    sys.exit(main())
