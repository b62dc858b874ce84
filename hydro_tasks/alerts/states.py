"""Carries alerts from one campaign to the next: new, worsened, ongoing, cleared, not resampled.

An exceedance is cleared by the first sound result after it that meets the limit, at the same point
and for the same part or the whole. Those that one result clears, or none yet, are one episode.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from hydro_tasks.alerts.verdicts import Verdict, Verdicts
from hydro_tasks.records import frames
from hydro_tasks.records.arrays import Booleans
from hydro_tasks.records.comparisons import has_worsened
from hydro_tasks.records.terms import State

ALERT = ["site", "point", "rule", "part"]

# An alert remembers how bad it was when it last was news, so that a slow creep adds up. It keeps
# a second mark that only confirmed results move, lest a lab's slip hide a true worsening.
_MEMORY = [
    "opened_in", "opened_at", "raised_in", "raised_at", "mark_times", "mark_band", "sound_times",
    "sound_band",
]  # fmt: skip
_PLACE, _JUDGED = ALERT[:2], ["sample", "series", "verdict", "is_whole", "times"]
# What the states rest on. An event's many texts are only fetched at the end, which is far quicker.
_DECIDING = ["alert", "carried", "earliest", "latest", "band", "confirmed", "times"]
_RESULT = [
    "sample_id", "sampled_on", "sampled_at", "earliest", "measured_in", "value", "qualifier",
    "other_basis_value", "times", "limit", "in_words",
]  # fmt: skip


class Alerts(NamedTuple):
    """A campaign's rows of the derived tables of these names."""

    alerts: pd.DataFrame
    other_exceedances: pd.DataFrame


def _exceedances(verdicts: Verdicts, campaign: str) -> pd.DataFrame:
    own = verdicts.of_samples(verdicts.samples["campaign"].eq(campaign) & ~verdicts.is_blank)
    found = verdicts.rows(own & (verdicts.table["verdict"] == Verdict.EXCEEDS))
    # A duplicate is borne out where its own sample is over the limit too.
    if (in_duplicate := found["doubt"] == "duplicate").any():
        visit = [found[name] for name in (*ALERT, "sampled_on")]
        borne_out = in_duplicate & found["confirmed"].groupby(visit, dropna=False).transform("any")
        found["doubt"] = found["doubt"].mask(borne_out, "")
        found["confirmed"] |= borne_out
    return found


def _covers_members(verdicts: Verdicts, found: pd.DataFrame, events: pd.DataFrame) -> Booleans:
    """A sum is low again only if the members that made it high were measured again."""
    covers = np.ones(len(found), dtype=bool)
    is_sum = np.array([rule.parameter in verdicts.catalog.sums for rule in verdicts.rules])
    of_sums = np.flatnonzero(is_sum[found["key"] % len(is_sum)])
    if len(of_sums):
        results = verdicts.rows(found["result"].to_numpy()[of_sums]).set_axis(of_sums)
        results = results[(results["covers"] != "") & (results["covers"] != results["parameter"])]
        alerts = found["alert"].to_numpy()[results.index]
        before = dict(list(events[events["alert"].isin(alerts)].groupby("alert")))
        for at, alert, result in zip(
            results.index, alerts, results.to_dict("records"), strict=True
        ):
            over = before[alert]
            members = " ".join(over["members"][over["latest"] < result["earliest"]]).split()
            covers[at] = set(members) <= set(result["covers"].split())
    return covers


def _watched_results(verdicts: Verdicts, events: pd.DataFrame) -> pd.DataFrame:
    """Each `result`, a row of the verdicts, with each `alert` that it can bear on."""
    samples, table, rules = verdicts.samples, verdicts.table, verdicts.rules
    places = pd.concat([samples[_PLACE], events[_PLACE]]).groupby(_PLACE, sort=False).ngroup()
    of_samples, of_events = np.split(places.to_numpy() * len(rules), [len(samples)])
    rule = pd.Index([one.key for one in rules]).get_indexer(pd.Index(events["rule"]))
    watched = pd.DataFrame({"key": of_events + rule, "alert": events["alert"]})
    watched = watched[(rule >= 0) & ~watched["alert"].duplicated()]
    keys = pd.Series(of_samples[table["sample"]] + table["rule"], name="key")
    keys = keys[keys.isin(watched["key"]) & verdicts.of_samples(~verdicts.is_blank)]
    found = keys.reset_index().set_axis(["result", "key"], axis=1)
    found = found.merge(watched.reset_index(names="event"), on="key")
    found = found.assign(**{name: table[name].to_numpy()[found["result"]] for name in _JUDGED})
    parts, names = verdicts.quantities.parts.factorize()
    part = pd.Index(names).get_indexer(pd.Index(events["part"]))[found["event"]]
    return found.assign(
        is_of_part=parts[found["series"]] == part,
        **{name: samples[name].to_numpy()[found["sample"]] for name in ("earliest", "latest")},
    )


def _compliant(verdicts: Verdicts, events: pd.DataFrame) -> pd.DataFrame:
    """The results that can clear the `events`, in the order of time."""
    results, samples = _watched_results(verdicts, events), verdicts.samples
    # A duplicate only tests the lab's work, so it cannot clear an alert.
    can_clear = (~verdicts.held & ~verdicts.is_duplicate)[results["sample"]]
    meets = results["verdict"].isin([Verdict.MEETS, Verdict.PART_MEETS])
    # Nor can a figure too low for natural water, which is most often in another unit.
    known = (verdicts.catalog.parameters.get(rule.parameter) for rule in verdicts.rules)
    least = np.array([one and one.usual_min for one in known], dtype=float)
    judged = verdicts.table.iloc[results["result"]]
    can_clear &= ~(judged["value"].to_numpy() < least[judged["rule"]])
    found = results[meets & can_clear & (results["is_whole"] | results["is_of_part"])]
    found = found[_covers_members(verdicts, found, events)]
    # A later campaign's result may separate two episodes here, but clears the last one only when
    # its own campaign is judged.
    if (is_ahead := samples["is_ahead"].to_numpy()[found["sample"]]).any():
        last_at = events.groupby("alert")["earliest"].max().reindex(found["alert"]).to_numpy()
        found = found[~is_ahead | (found["latest"] < last_at)]
    # Where another result of the same time is over the limit, a good one proves nothing.
    over = results[(results["verdict"] == Verdict.EXCEEDS) & results["is_of_part"]]
    if len(over := over[over["alert"].isin(found["alert"])].sort_values("earliest")):
        over = over.assign(until=over.groupby("alert")["latest"].cummax(), since=over["earliest"])
        found = pd.merge_asof(
            found.sort_values("latest"),
            over[["alert", "since", "until"]],
            left_on="latest",
            right_on="since",
            by="alert",
        )
        found = found[~(found["until"] >= found["earliest"])]
    by_id = samples["sample_id"].factorize(sort=True)[0][found["sample"]]
    in_order = np.lexsort((-found["times"], by_id, found["earliest"]))
    return found[["alert", "result", "earliest"]].take(in_order).reset_index(drop=True)


def _in_episodes(events: pd.DataFrame, compliant: pd.DataFrame) -> pd.DataFrame:
    """Give each event the row that it is `cleared_by`, or -1, and its episode's `number`."""
    events = events.sort_values(["latest", "by_id"], ignore_index=True)
    events["cleared_by"] = -1
    if len(compliant):
        clearing = pd.merge_asof(
            events[["alert", "latest"]],
            compliant.assign(row=compliant.index),
            left_on="latest",
            right_on="earliest",
            by="alert",
            direction="forward",
            allow_exact_matches=False,
        )
        events["cleared_by"] = clearing["row"].fillna(-1).astype("int64")
    events["number"] = events.groupby(["alert", "cleared_by"], sort=False).ngroup()
    episodes = events.assign(earlier=events["event"].where(events["carried"])).groupby("number")
    named_by = episodes["earlier"].transform("first").fillna(episodes["event"].transform("first"))
    return events.assign(
        named_by=named_by.astype("int64"),
        over_until=episodes["latest"].transform("max"),
        first_at=episodes["earliest"].transform("min"),
    )


def _remembered(
    worst: pd.DataFrame, before: pd.DataFrame, campaign: str, worsened_by_pct: float
) -> pd.DataFrame:
    now = worst.merge(before[["number", *_MEMORY]], on="number", how="left")
    new, sound, has_sound_mark = (
        now["opened_in"].isna(),
        now["confirmed"],
        now["sound_times"].notna(),
    )
    mark = {
        part: now[f"sound_{part}"].where(sound & has_sound_mark, now[f"mark_{part}"])
        for part in ("times", "band")
    }
    worse = has_worsened(now, mark["times"], mark["band"], worsened_by_pct)
    news = new | worse
    for part in ("times", "band"):
        now[f"sound_{part}"] = now[f"sound_{part}"].mask(
            sound & (news | ~has_sound_mark), now[part]
        )
        now[f"mark_{part}"] = (
            now[f"mark_{part}"].mask(news, now[part]).mask(sound, now[f"sound_{part}"])
        )
    return now.assign(
        state=pd.array([State.ONGOING, State.NEW, State.WORSENED], dtype="str").take(
            np.select([new, worse], [1, 2])
        ),
        opened_in=now["opened_in"].mask(new, campaign),
        opened_at=now["opened_at"].mask(new, now["first_at"]),
        raised_in=now["raised_in"].mask(news, campaign),
        raised_at=now["raised_at"].mask(news, now["earliest"]),
    )


def advance(
    before: frames.AlertRows, verdicts: Verdicts, campaign: str, worsened_by_pct: float
) -> Alerts:
    """The alerts of a campaign, from its `verdicts` and the alerts of the campaign `before`.

    Where campaigns overlap in time, `verdicts` are also of the others' samples in between.
    """
    carried = before[before["stands"] & (before["state"] != State.CLEARED)]
    over = _exceedances(verdicts, campaign)
    if carried.empty and over.empty:
        return Alerts(carried, carried)
    events = pd.concat(
        [carried.assign(latest=carried["over_until"], carried=True), over.assign(carried=False)],
        ignore_index=True,
    )
    events["alert"] = events.groupby(ALERT, sort=False).ngroup()
    compliant = _compliant(verdicts, events)
    by_id = events["sample_id"].factorize(sort=True)[0]
    steps = _in_episodes(events[_DECIDING].assign(event=events.index, by_id=by_id), compliant)
    own = steps[~steps["carried"]]
    earlier = steps[steps["carried"]].join(carried[_MEMORY].reset_index(drop=True), on="event")

    # A result that was taken before the one last shown does not take its place.
    last_shown = earlier["earliest"].groupby(earlier["number"]).last().reindex(own["number"])
    worst = own[~(own["latest"] < last_shown.to_numpy())]
    if (several := worst.duplicated("number", keep=False)).any():
        ranked = worst[several].join(events["qualifier"], on="event")
        ranked = ranked.sort_values(["band", "confirmed", "times", "by_id", "qualifier"])
        worst = worst.drop(ranked.index[ranked.duplicated("number", keep="last")])
    standing = _remembered(worst, earlier, campaign, worsened_by_pct)
    quiet = earlier[~earlier["number"].isin(standing["number"])].assign(state=State.NOT_RESAMPLED)

    closed = [part[part["cleared_by"] >= 0] for part in (standing, quiet)]
    parts = [standing, quiet[quiet["cleared_by"] < 0], *closed]
    states = pd.concat(parts, ignore_index=True)
    is_open, is_cleared = states["cleared_by"] < 0, states.index >= len(parts[0]) + len(parts[1])
    # An alert ends the campaign with its open episode or, if it has none, the last one cleared.
    rank = states["cleared_by"].mask(is_open, len(compliant))
    is_last = rank == rank.groupby(states["alert"]).transform("max")
    states["stands"] = is_last & (is_open | is_cleared)

    names = events["episode"].fillna(events["sample_id"]).array
    described = [*over.columns.intersection(before.columns)]

    def in_full(some: pd.DataFrame) -> pd.DataFrame:
        rows = events[described].take(some["event"].to_numpy()).reset_index(drop=True)
        return rows.assign(episode=names.take(some["named_by"].to_numpy()), campaign=campaign)

    alerts = in_full(states).join(states[[*_MEMORY, "state", "stands", "over_until"]])
    if is_cleared.any():
        clearing = verdicts.rows(compliant["result"].to_numpy()[states["cleared_by"][is_cleared]])
        cleared = alerts[is_cleared].reset_index(drop=True).assign(**clearing[_RESULT])
        cleared = cleared.assign(state=State.CLEARED, confirmed=True, doubt="")
        alerts = pd.concat([alerts.iloc[: -len(cleared)], cleared], ignore_index=True)
    return Alerts(alerts[before.columns], in_full(own.drop(worst.index)))
