"""Feeds damaged copies of lab files to the reader. A refusal is fine; a crash or a hang is not.

    python benchmarks/fuzz_reader.py [FILE...] [--trials N] [--seed N] [--checks-every N]

Run it from the checkout. With no file, it damages the tests' synthetic layouts.
"""

import argparse
import random
import re
import sys
import tempfile
import time
import traceback
from collections import Counter
from pathlib import Path

import hydro_tasks
from hydro_tasks.catalog.files import read_rows
from hydro_tasks.demo import synthetic_network

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.intake.test_layouts import FORMS, old_workbook
from tests.waters import read, rows, text, workbook

HEADERS = [word for row in read_rows("synonyms.csv") for word in row["spellings"].split("|")[:2]]
ODD = '''0 -1 1e308 1e-320 9e999 -999 <0 > ND 1,570 1.570 2024 0000-00-00 31/12/99 5/6/24 45426 "
    mg/L meq/L °F % Mean LOD blank DUP 4326 36°7' ٣ ² \0 \ufeff ; , \n \r'''.split(" ")  # fmt: skip


def damaged(content, rng):
    """Bytes changed anywhere in a workbook; cells and lines changed in a text file."""
    if content[:2] in (b"PK", b"\xd0\xcf") or rng.random() < 0.1:
        changed = bytearray(content)
        for _ in range(rng.randint(1, 8)):
            changed[rng.randrange(len(changed))] = rng.randrange(256)
        return bytes(changed[: rng.choice([None, None, rng.randrange(len(changed))])])
    lines = [re.split(rb"(?=[,;])", line) for line in content.splitlines()[:40]]
    for _ in range(rng.randint(1, 6)):
        line = lines[min(rng.randrange(len(lines)), rng.randrange(len(lines)))]
        column, action = rng.randrange(len(line)), rng.random()
        word = rng.choice(HEADERS if action < 0.4 else ODD).encode()
        for own in lines[1:] if 0.7 < action < 0.8 else [line] if action < 0.8 else []:
            own[column : column + 1] = [line[column][: column > 0] + word]
        if action > 0.9:
            lines.insert(rng.randrange(len(lines)), list(line))
        elif action > 0.8 and len(lines) > 1:
            lines.remove(line)
    return b"\n".join(b"".join(line) for line in lines)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--trials", type=int, default=5000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--checks-every", type=int, default=40, help="also run the checks")
    given = parser.parse_args()
    seeds = [path.read_bytes() for path in given.files]
    if not seeds:
        seeds = [text(form).encode() for form in FORMS.values()]
        seeds += [synthetic_network(wells=9).to_csv(index=False).encode()] * 6
        seeds += [workbook({"A": rows()}, engine) for engine in ("openpyxl", "odf")]
        seeds.append(old_workbook(rows()))
    outcomes, slowest_s = Counter(), 0.0
    with tempfile.TemporaryDirectory() as folder:
        for trial in range(given.trials):
            rng = random.Random(f"{given.seed} {trial}")
            content, started = damaged(rng.choice(seeds), rng), time.perf_counter()
            try:
                read(content)
                if trial % given.checks_every == 0:
                    (path := Path(folder) / "lab.csv").write_bytes(content)
                    hydro_tasks.check(path)
                outcomes["read"] += 1
            except hydro_tasks.UserError:
                outcomes["refused"] += 1
            except Exception as error:
                outcomes["crashed"] += 1
                own = [f for f in traceback.extract_tb(error.__traceback__) if "site-p" not in f[0]]
                print(f"{own[-1][0]}:{own[-1][1]}: {error!r:.100} in trial {trial}", flush=True)
            slowest_s = max(slowest_s, time.perf_counter() - started)
    print(f"{dict(outcomes)}; the slowest took {slowest_s:.1f} s")
    return bool(outcomes["crashed"])


if __name__ == "__main__":
    sys.exit(main())
