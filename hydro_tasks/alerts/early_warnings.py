"""Warns before a limit is crossed: of a sharp fall in the index, and of trends for the worse.

`history` has a row for each site and campaign, of sound samples only: site, site_use,
campaign_order, ordered_on, day, and a column for each quantity, named by its code.
"""

import numpy as np
import pandas as pd

from hydro_tasks.alerts.mann_kendall import rising_p_values, seasons, sen_line, variance_inflation
from hydro_tasks.alerts.rules import Rule
from hydro_tasks.records.arrays import Booleans, Floats
from hydro_tasks.settings.alerts import AlertSettings

HISTORY_CAMPAIGNS = 36
# Half of the 5 % that we promise, since the allowance for correlated results is an estimate.
FALSE_DISCOVERY_RATE = 0.025
FEWEST_CHANGES = 10
LEAST_FALL_POINTS = 5.0

_MAD_TO_SIGMA = 1.4826
_WORSE_WHEN_LOWER = ("iwqi_hazard", "do")
_YEAR = pd.Timedelta(days=365.25)


def falls(history: pd.DataFrame, campaign_order: int, sigmas: float) -> pd.DataFrame:
    """The sites whose index fell, since their last sample, by more than the network's scatter.

    What all sites did in a campaign, as with the season, is taken out first.
    """
    rated = history.dropna(subset="iwqi_hazard").sort_values("campaign_order", kind="stable")
    steps = rated.assign(change=rated.groupby("site")["iwqi_hazard"].diff()).dropna(subset="change")
    own = steps["change"] - steps.groupby("campaign_order")["change"].transform("median")
    scatter = _MAD_TO_SIGMA * own.abs().median() if len(steps) >= FEWEST_CHANGES else np.inf
    fell = steps[
        steps["campaign_order"].eq(campaign_order)
        & (own < -sigmas * scatter)
        & (steps["change"] <= -LEAST_FALL_POINTS)
    ]
    return fell[["site", "change"]].assign(
        kind="fall", parameter="iwqi_hazard", value=fell["iwqi_hazard"]
    )


def _discoveries(p_values: Floats) -> Booleans:
    """Benjamini and Hochberg's step-up test."""
    ranked = np.sort(p_values)
    passed = ranked <= FALSE_DISCOVERY_RATE * np.arange(1, len(ranked) + 1) / len(ranked)
    return p_values <= float(ranked[passed].max(initial=-1))


def _next_limit(trend: pd.DataFrame, parameter: str, sign: int, rules: list[Rule]) -> Floats:
    """The nearest limit for action that lies ahead of each site's last value."""
    nearest = np.full(len(trend), np.nan)
    for rule in rules:
        if (rule.parameter, rule.sign) == (parameter, sign):
            applies = trend["site_use"].map(rule.applies_to).astype(bool)
            for band in rule.bands:
                ahead = (
                    applies & (sign * trend["value"] <= sign * band.limit) & (band.level == "act")
                )
                nearest = np.fmin(nearest, np.where(ahead, sign * band.limit, np.nan))
    return np.asarray(sign * nearest)


def trends(history: pd.DataFrame, parameters: list[str], rules: list[Rule]) -> pd.DataFrame:
    """A row for each site and parameter, whose `kind` is trend, no trend or too short.

    All series of a run are tested together, so that many wells do not bring many false alarms.
    """
    row, sites = pd.factorize(history["site"], sort=True)
    column, _ = pd.factorize(history["campaign_order"], sort=True)
    season = seasons(history.groupby(column)["ordered_on"].first().dt.day_of_year.to_numpy())

    def table(values: "pd.Series[float]") -> Floats:
        cells = np.full((len(sites), len(season)), np.nan)
        cells[row, column] = values.to_numpy(np.float64, na_value=np.nan)
        return cells

    signs = {code: -1 if code in _WORSE_WHEN_LOWER else 1 for code in parameters}
    series = {code: table(history[code]) for code in signs}
    uses = history.groupby(row)["site_use"].first().to_numpy()
    tests = []
    for code, values in series.items():
        p_value, least_p = rising_p_values(
            signs[code] * values, season, variance_inflation(values, season)
        )
        test = {"site": sites, "site_use": uses, "parameter": code, "p_value": p_value}
        last = pd.DataFrame(values).ffill(axis=1).iloc[:, -1]
        counts = (~np.isnan(values)).sum(axis=1)
        tests.append(pd.DataFrame({**test, "least_p": least_p, "results": counts, "value": last}))
    found = pd.concat(tests).reset_index(names="row").query("results > 0")

    # A series that no outcome could make significant is not a test, and must not dilute the rest.
    testable = found["least_p"].to_numpy() <= FALSE_DISCOVERY_RATE
    significant = np.zeros(len(found), dtype=bool)
    significant[testable] = _discoveries(found["p_value"].to_numpy()[testable])
    too_short = found["least_p"] > FALSE_DISCOVERY_RATE / max(testable.sum(), 1)
    found["kind"] = np.select([significant, too_short], ["trend", "too short"], "no trend")

    years = table((history["day"] - history["day"].max()) / _YEAR)
    lines = [found[~significant]]
    for name, trend in found[significant].groupby("parameter"):
        code, at = str(name), trend["row"].to_numpy()
        slope, level = sen_line(series[code][at], years[at], season)
        limit = _next_limit(trend, code, signs[code], rules)
        left = np.maximum((limit - level) / np.where(slope, slope, np.nan), 0)
        lines.append(trend.assign(slope_per_year=slope, limit=limit, years_to_limit=left))
    return pd.concat(lines).drop(columns=["row", "site_use", "least_p"])


def early_warnings(
    history: pd.DataFrame, campaign_order: int, settings: AlertSettings, rules: list[Rule]
) -> pd.DataFrame:
    """`falls` and `trends` as of one campaign, in one table."""
    found = [falls(history, campaign_order, settings.fall_sigmas)]
    if len(history) and settings.trend_parameters:
        found.append(trends(history, settings.trend_parameters, rules))
    columns = ["site", "kind", "parameter", "value", "change", "results", "p_value"]
    return pd.concat(found, ignore_index=True).reindex(
        columns=[*columns, "slope_per_year", "limit", "years_to_limit"]
    )
