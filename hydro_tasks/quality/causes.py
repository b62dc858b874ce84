"""Suggests the one change that would restore a failed analysis. Nothing is changed."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from hydro_tasks.catalog.parameters import MAJOR_IONS
from hydro_tasks.chemistry.units import Unit, conversion
from hydro_tasks.quality import history
from hydro_tasks.quality.findings import column_finding, findings, rounded
from hydro_tasks.quality.plausibility import CODES, Plausibility, analyses, residuals
from hydro_tasks.records.arrays import Booleans, Floats, Integers
from hydro_tasks.settings.checks import CheckSettings

# How much a change must lower the cost to be named: where it mends a broken analysis, where it
# explains a flag, and where no check has failed, so that it flags the sample by itself.
_GAIN_TO_RESTORE, _GAIN_TO_EXPLAIN, _GAIN_TO_FLAG = 1.0, 3.0, 6.0
_EC = CODES.index("ec")
_BOTTLES_COMPARED = 500
_ANALYSES_AT_ONCE = 100  # with all their changes, few enough to stay in the processor's cache


@dataclass(frozen=True)
class Change:
    """A value multiplied by `factor`, or swapped with `other`. `rarity` is a cost of its own."""

    code: str
    rarity: float
    factor: float = 1.0
    other: str = ""
    unit: str = ""


def _changes() -> Iterator[Change]:
    ions = (*MAJOR_IONS, "k", "no3")
    for code in (*ions, "ec", "th", "tds"):
        rarer = 0 if code in (*MAJOR_IONS, "ec") else 1
        for factor, rarity in ((10, 0), (100, 2), (1000, 3)):
            yield from (Change(code, rarity + rarer, f) for f in (factor, 1 / factor))
    units = [(code, Unit("meq/L")) for code in (*ions, "th")]
    units += [(code, Unit("mg/L", "CaCO3")) for code in ("ca", "mg", "hco3")]
    for code, unit in (
        *units,
        ("no3", Unit("mg/L", "N")),
        ("ec", Unit("dS/m")),
        ("th", Unit("°F")),
    ):
        if found := conversion(code, unit):
            yield Change(code, 2.5, found[0], unit=str(unit))
    yield from (Change(one, 3, other=other) for one, other in combinations(ions, 2))


CHANGES = tuple(_changes())
# For each change and column: where its value comes from, and what that is multiplied by.
_SOURCES = np.array(
    [
        [CODES.index({c.code: c.other, c.other: c.code}.get(code) or code) for code in CODES]
        for c in CHANGES
    ]
)
_FACTORS = np.array([[c.factor if code == c.code else 1 for code in CODES] for c in CHANGES])
_RARITIES = np.array([change.rarity for change in CHANGES])
_IS_OF_EC = np.array([change.code == "ec" for change in CHANGES])


def _passes(
    misfits: Floats, settings: CheckSettings, narrowly: Booleans | bool = False
) -> Booleans:
    balance, to_ec, hardness, _ = misfits.T
    bands = np.log(np.maximum([settings.ion_sum_to_ec_flag, settings.ion_sum_to_ec_hold], 1e-9))
    low, high = (np.where(narrowly, *ends) for ends in bands.T)
    fails = (np.abs(balance) > settings.ion_balance_pct) | (to_ec < low) | (to_ec > high)
    return np.asarray(~(fails | (np.abs(hardness) > 2 * np.log1p(settings.hardness_pct / 100))))


def _gains(values: Floats, rows: Integers, model: Plausibility, settings: CheckSettings) -> Floats:
    """How much each change lowers the cost of each of `rows`; -inf where it does not restore it."""
    own = values[rows]
    changed = (own[:, _SOURCES] * _FACTORS).reshape(-1, len(CODES))
    row, change = np.divmod(np.arange(len(changed)), len(CHANGES))
    fits = _passes(residuals(changed), settings, _IS_OF_EC[change])
    fits &= (np.isfinite(changed) == np.isfinite(own)[row]).all(axis=1)
    row, change = row[fits], change[fits]
    gains = np.full((len(CHANGES), len(rows)), -np.inf)
    after = model.cost(changed[fits], rows[row])
    gains[change, row] = model.cost(own, rows)[row] - after - _RARITIES[change]
    return gains


def _column_cause(change: Change, sample: int, count: int, total: int) -> pd.DataFrame:
    details = {"other_parameter": change.other, "other_unit": change.unit, "factor": change.factor}
    kind, name = (
        ("swap", "other_parameter")
        if change.other
        else ("unit", "other_unit")
        if change.unit
        else ("decimal", "factor")
    )
    arguments = {"count": count, "total": total, name: details[name]}
    return column_finding(sample, f"column_{kind}", change.code, "flag", **arguments)


def _sample_causes(change: Change, samples: Integers, values: Floats) -> pd.DataFrame:
    if change.other:
        return findings(samples, "likely_swap", "flag", change.code, other_parameter=change.other)
    value = values[:, CODES.index(change.code)]
    shown = {"value": rounded(value, 6), "suggested": rounded(value * change.factor, 6)}
    if change.unit:
        return findings(
            samples, "likely_unit", "flag", change.code, other_unit=change.unit, **shown
        )
    return findings(samples, "likely_decimal", "flag", change.code, **shown)


def _fitting_pairs(values: Floats, rows: Integers, model: Plausibility) -> Integers:
    """Pairs whose ions each fit the other's site alone: its history, and its field EC."""
    logs = history.logs(values[rows, : len(history.CODES)])
    at_site = (model.expected.usual[rows] + model.expected.shift)[:, :_EC]
    log_ec = np.log(values[rows, _EC])
    to_ec = residuals(values[rows])[:, 1] - model.centre[1]
    # Where the lab measured EC in the bottle too, it moves with the ions and says nothing.
    implied_ec = np.where(np.abs(to_ec) > 3 * model.spread[1], to_ec + log_ec, np.nan)
    scale = np.append(model.expected.scatter[:_EC], model.spread[1])
    bottles = np.column_stack([logs[:, :_EC], implied_ec]) / scale
    sites = np.column_stack([at_site, log_ec]) / scale
    # The mean of (bottle - site)² over what both have, for every bottle at every site.
    has_bottle, has_site = (np.isfinite(side).astype(np.float64) for side in (bottles, sites))
    bottles, sites = np.where(has_bottle, bottles, 0), np.where(has_site, sites, 0)
    squares = bottles**2 @ has_site.T - 2 * bottles @ sites.T + has_bottle @ sites.T**2
    known = has_bottle @ has_site.T
    misfit = np.where(known > 0, squares.round(9) / np.maximum(known, 1), np.inf)
    own = np.diag(misfit)
    both_ways = np.maximum(misfit, misfit.T)
    fitting = (both_ways < 2.5) & (4 * both_ways < np.minimum(own[:, None], own[None]))
    alone = fitting.sum(axis=1) == 1
    return rows[np.argwhere(np.triu(fitting & alone[:, None] & alone[None]))]


def _swapped_bottles(
    values: Floats, rows: Integers, slips: Floats, model: Plausibility
) -> Integers:
    """The fitting pairs that a swap explains better than the best of `slips` in each of them."""
    pairs = _fitting_pairs(values, rows[:_BOTTLES_COMPARED], model)
    gain = np.zeros(len(pairs))
    for own, other in (pairs.T, pairs.T[::-1]):
        with_own_ec = values[other]
        with_own_ec[:, _EC] = values[own, _EC]
        swapped = np.minimum(model.cost(values[other], own), model.cost(with_own_ec, own))
        gain += model.cost(values[own], own) - swapped - slips[own]
    return pairs[gain > _GAIN_TO_FLAG]


def likely_causes(
    measures: pd.DataFrame, failed: Booleans, expected: history.Expected, settings: CheckSettings
) -> Iterator[pd.DataFrame]:
    """For one campaign. `failed` marks the samples that a check of their chemistry doubts."""
    values, samples = analyses(measures), measures.index.to_numpy()
    misfits = residuals(values)
    model = Plausibility.learn(values, misfits, ~failed, expected)
    testable = np.isfinite(misfits).any(axis=1)
    rows = np.flatnonzero(testable & (failed | (model.disagreement(misfits) > _GAIN_TO_EXPLAIN)))
    if not len(rows):
        return
    parts = np.split(rows, range(_ANALYSES_AT_ONCE, len(rows), _ANALYSES_AT_ONCE))
    gains = np.hstack([_gains(values, part, model, settings) for part in parts])
    unexplained = np.ones(len(rows), dtype=bool)

    broken = ~_passes(misfits[rows], settings)
    files = measures["file_id"].to_numpy()
    for file in np.unique(files[rows[broken]]):
        in_file = files[rows] == file
        count, total = int((broken & in_file).sum()), int((testable & (files == file)).sum())
        best = int(np.maximum(gains[:, in_file], 0).sum(axis=1).argmax())
        mended = np.isfinite(gains[best, broken & in_file]).mean()
        if count >= max(3, 0.4 * total) and mended >= 0.8:
            yield _column_cause(CHANGES[best], samples[rows[broken & in_file][0]], count, total)
            unexplained &= ~in_file

    # Swapped bottles still balance.
    balanced = ~(np.abs(misfits[rows, 0]) > settings.ion_balance_pct)
    slips = np.zeros(len(values))
    slips[rows] = np.maximum(gains.max(axis=0), 0)
    pairs = _swapped_bottles(values, rows[failed[rows] & balanced & unexplained], slips, model)
    other_sites = measures["site"].iloc[pairs[:, ::-1].ravel()].to_numpy()
    yield findings(samples[pairs.ravel()], "likely_bottles", "flag", other_site=other_sites)
    unexplained &= ~np.isin(rows, pairs)

    needed = np.select([broken, failed[rows]], [_GAIN_TO_RESTORE, _GAIN_TO_EXPLAIN], _GAIN_TO_FLAG)
    best_change = np.where(unexplained & (slips[rows] > needed), gains.argmax(axis=0), -1)
    for number in np.unique(best_change[best_change >= 0]):
        own = rows[best_change == number]
        yield _sample_causes(CHANGES[number], samples[own], values[own])
