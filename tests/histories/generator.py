"""Seeded synthetic histories. A history is all that happens to one well.

A load or a mail costs about a second whatever its size, so one project carries many histories
side by side. They share a sequence of files, decisions and runs, and each has its own rows and
decisions in it. A well depends on nothing but the seed and its number, so it can be replayed alone.
"""

import csv
import io
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from random import Random
from typing import NamedTuple

UNREADABLE = "see note"
HOURS = [None, None, "08:00", "08:00", "09:30", "16:00"]
# The depths of one list are one point. Some lists are within 1 m of another, some within 10 %.
POINTS_M = [[None], [15, 15.5], [17], [80, 80.8], [83], [5], [5.8]]
KINDS = {"Sample": 0.84, "Field duplicate": 0.1, "Field blank": 0.06}
GROUPS = ["East", "East", "West", "West", "North", ""]
# Fresh water with five times as many cations as anions, so that its sample is held.
BAD_IONS = {"Ca": 200, "Mg": 30, "Na": 20, "K": 2, "HCO3": 100, "Cl": 20, "SO4": 20}
_NAMES = {"no3": "NO3", "as": "As"}
_RANGES = {"no3": [(3, 49), (51, 130), (135, 200)], "as": [(1, 9.9), (11, 99), (101, 300)]}
_EDGES = {
    "no3": ["50", "<1", "<1", "<50", "<60", ">50", ">20", "ND"],
    "as": ["0.01", "<0.001", "<0.001", "<0.01", "<0.05", ">0.01", ">0.005", "ND"],
}


class Cell(NamedTuple):
    text: str
    place: tuple


@dataclass(eq=False)
class Row:
    day: date
    hour: str | None
    depth: float | None
    kind: str
    id: str | None
    cells: dict


@dataclass(eq=False)
class File:
    name: str
    campaign: str | None
    days: list
    columns: list
    in_ug_l: bool
    reissues: "File | None" = None


@dataclass
class Well:
    name: str
    first_group: str
    group: str
    rng: Random
    rows: dict = field(default_factory=dict)
    decided: dict = field(default_factory=dict)


def value(rng, parameter):
    if rng.random() < 0.25:
        return rng.choice(_EDGES[parameter])
    low, high = rng.choices(_RANGES[parameter], [0.58, 0.34, 0.08])[0]
    number = round(rng.uniform(low, high), 0 if low > 10 else 1)
    return f"{number / (1000 if parameter == 'as' else 1):g}"


def plan(seed):
    """The files, and the steps: `load`, `withdraw` or `reinstate` a file, `decide` and `run`."""
    rng, files = Random(f"plan {seed}"), []
    is_named = rng.random() < 0.5

    def add(campaign, days, reissues=None):
        nitrate, arsenic = rng.choice(["", "", "dissolved"]), rng.choice(["", "total"])
        columns = [("no3", nitrate), ("as", arsenic), ("as", "dissolved")]
        name = f"synthetic-{len(files) + 1}.csv"
        files.append(File(name, campaign, days, columns, rng.random() < 0.3, reissues))

    for number in range(rng.randint(2, 3)):
        start = date(2024, 1, 10) + timedelta(130 * number)
        # A named campaign can run on into the next, and have days in common with it.
        offsets = [0, 1, 9, *([130, 135, 262] if is_named and rng.random() < 0.6 else [])]
        add(f"Round {'ABC'[number]}" if is_named else None, [start + timedelta(n) for n in offsets])
    for _ in range(rng.randint(2, 4)):
        old = rng.choice(files)
        if rng.random() < 0.7:
            add(old.campaign, old.days, old)
        else:
            days = [*old.days[:2], old.days[0] + timedelta(4), rng.choice(files).days[2]]
            days = sorted(set(days))
            add(rng.choice(["Extra", old.campaign]) if is_named else None, days)
    order = sorted(files, key=lambda file: files.index(file) + rng.gauss(0, 1.2))
    steps = []
    for file in order:
        steps.append(("load", file))
        steps += [(step, None) for step in ("decide", "run") if rng.random() < 0.4]
    if rng.random() < 0.7:
        file = rng.choice(order)
        loaded = max(steps.index(("load", own)) for own in (file, order[1]))
        at = rng.randint(loaded + 1, len(steps))
        steps.insert(at, ("withdraw", file))
        if rng.random() < 0.3:
            steps.insert(rng.randint(at + 1, len(steps)), ("reinstate", file))
    return files, steps + [("run", None)] * (steps[-1][0] != "run")


def history(seed, number, files):
    rng = Random(f"well {seed} {number}")
    # The first wells each have a reader of their own, whose mail no other well can set off.
    group = f"Lone {number}" if number < 2 else rng.choice(GROUPS)
    well = Well(f"W{number:04}X", group, group, rng)
    points = rng.sample(POINTS_M[1:], rng.choice([1, 2, 2])) if rng.random() < 0.5 else [[None]]
    id_share, hours = rng.choice([0, 0, 0.5, 1, 1]), rng.choice([[None], HOURS, HOURS, HOURS[2:]])
    campaign_of_day = {}

    def fresh(file, day, depths):
        texts = {
            column: UNREADABLE if rng.random() < 0.04 else value(rng, column[0])
            for column, share in zip(file.columns, (1, 0.6, 0.35), strict=True)
            if rng.random() < share
        }
        kind = rng.choices(list(KINDS), list(KINDS.values()))[0]
        is_held = kind == "Sample" and rng.random() < 0.08
        bottle = f"B{number}-{rng.randrange(10**6)}" if is_held or rng.random() < id_share else None
        texts |= {("bad ions", ""): "1"} if is_held else {}
        return Row(day, rng.choice(hours), rng.choice(depths), kind, bottle, texts)

    def again(file, old):
        texts = {}
        for column, old_column in zip(file.columns, file.reissues.columns, strict=True):
            chance, cell = rng.random(), old.cells.get(old_column)
            if cell and chance < 0.66:
                texts[column] = cell.text
            elif cell and (chance < 0.93 or column[0] == "no3"):
                texts[column] = UNREADABLE if chance > 0.9 else value(rng, column[0])
        is_held = ("bad ions", "") in old.cells
        texts |= {("bad ions", ""): "1"} if is_held and rng.random() < 0.7 else {}
        bottle = None if id_share < 1 and not is_held and rng.random() < 0.2 else old.id
        return replace(old, hour=None if rng.random() < 0.12 else old.hour, id=bottle, cells=texts)

    for file in files:
        if file.reissues:
            rows = [again(file, old) for old in well.rows[file.reissues] if rng.random() < 0.6]
            rng.shuffle(rows) if rng.random() < 0.2 else None
        else:
            rows = []
            for day in rng.sample(file.days, rng.choice([0, 1, 1, 1, 2, 2, 3])):
                # Only lab ids can tell whether two campaigns' rows of one day are one sample.
                if campaign_of_day.setdefault(day, file.campaign) == file.campaign or id_share == 1:
                    depths = [rng.choice(point) for point in points]
                    rows += [
                        fresh(file, day, depths) for _ in range(rng.choice([1, 1, 1, 2, 2, 3]))
                    ]
        for line, row in enumerate(rows):
            row.cells = {c: Cell(text, (file.name, line, c)) for c, text in row.cells.items()}
        well.rows[file] = rows
    return well


def _written(text, in_ug_l):
    number = text.lstrip("<>")
    if not in_ug_l or text in ("", "ND", UNREADABLE):
        return text
    return f"{text.removesuffix(number)}{float(number) * 1000:g}"


def as_csv(file, wells):
    """The file's text, and the cell of each well's places in it."""
    header = ["Well", "Group", "Date", "Time", "Sample depth (m)", "Sample type", "Sample ID"]
    units = {"no3": "mg/L as NO3", "as": "µg/L" if file.in_ug_l else "mg/L"}
    letters = {column: chr(ord("A") + len(header) + n) for n, column in enumerate(file.columns)}
    header += [" ".join(filter(None, [_NAMES[p], f, f"({units[p]})"])) for p, f in file.columns]
    header += [f"{ion} (mg/L{' as HCO3' * (ion == 'HCO3')})" for ion in BAD_IONS]
    lines, cells = [header + ["Campaign"] * bool(file.campaign)], {}
    for well in wells:
        for row in well.rows[file]:
            line = [well.name, well.first_group, row.day, row.hour, row.depth, row.kind, row.id]
            for column in file.columns:
                cell = row.cells.get(column, Cell("", None))
                line.append(_written(cell.text, file.in_ug_l and column[0] == "as"))
                cells[well.name, cell.place] = f"{letters[column]}{len(lines) + 1}"
            line += [mg_l if ("bad ions", "") in row.cells else "" for mg_l in BAD_IONS.values()]
            lines.append(line + [file.campaign] * bool(file.campaign))
    text = io.StringIO()
    csv.writer(text).writerows(lines)
    return text.getvalue(), cells
