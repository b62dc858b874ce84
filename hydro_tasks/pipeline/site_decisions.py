"""Records decisions on sites, and on where a sample belongs. Each says what it did."""

import json
from collections.abc import Sequence
from datetime import date
from typing import Any

import pandas as pd

from hydro_tasks.catalog.words import name_key, site_key
from hydro_tasks.intake.context import listed
from hydro_tasks.intake.texts import tidy
from hydro_tasks.pipeline import selection
from hydro_tasks.pipeline.signed import CELL, Signed
from hydro_tasks.records.errors import UserError
from hydro_tasks.reporting.terminal import counted
from hydro_tasks.store import decisions
from hydro_tasks.store.database import Store
from hydro_tasks.store.service import site_groups


def _free_name(store: Store, name: str, owner: str | None = None) -> str:
    """A name that no site but the `owner` has, or has had."""
    name, names = tidy(name), decisions.site_names(store).query("rank < 3")
    if not site_key(name):
        raise UserError("A site's name cannot be empty.")
    taken = names["site"][
        (names["name"].map(site_key) == site_key(name)) & (names["site"] != owner)
    ]
    if len(taken):
        raise UserError(
            f'"{name}" is a name of the site {taken.iloc[0]}. Choose another or, if they are one '
            "well, use wellwatch merge or wellwatch move."
        )
    return name


def rename(signed: Signed, name: str, new_name: str) -> str:
    site, site_id, _ = selection.named_site(signed.store, name)
    new_name = _free_name(signed.store, new_name, site)
    signed.record("rename", {"site_id": site_id}, name=new_name)
    return f"{site} is now {new_name}. Files may use either name."


def merge(signed: Signed, name: str, into: str) -> str:
    one, other = (selection.named_site(signed.store, given) for given in (name, into))
    if one == other:
        raise UserError(f"Both names are the site {one.site} already.")
    if other.retired and not one.retired:
        raise UserError(
            f"{other.site} is retired, and would take {one.site} out of the headline. Merge them "
            "the other way round, or undo the retirement first."
        )
    signed.record("merge", {"site_id": one.site_id}, into=other.site_id)
    return f"{one.site} is now a part of {other.site}. Files may use either name."


def _point(known: pd.DataFrame, point: str) -> str:
    """One of the points that these samples have, however it is typed."""
    points = [own for own in known["point"].unique() if own]
    spellings = {name_key(form) for form in (point, f"{point} m", f"screen {point}")}
    for own in points:
        if name_key(own) in spellings:
            return str(own)
    raise UserError(
        f'There is no point "{point}" at that site. It has: {listed(points) or "none"}.'
    )


def split(
    signed: Signed,
    name: str,
    new_name: str,
    from_day: date | None,
    point: str | None,
    samples: Sequence[str],
) -> str:
    """Make a new site of some samples. By day or point, it takes those of later files too."""
    store = signed.store
    site, site_id, _ = selection.named_site(store, name)
    details: dict[str, Any] = {"name": _free_name(store, new_name)}
    own = selection.in_campaign(store, None).query("site == @site")
    lines = pd.DataFrame([{}])
    if samples:
        ids = [selection.only_sample(selection.named_samples(store, own, s), s) for s in samples]
        own, lines = own[own["sample_id"].isin(ids)], decisions.sample_places(store, ids)[CELL]
    if point:
        details["point"] = _point(own, point)
        own = own[own["point"] == details["point"]]
    if from_day:
        details["from_day"] = from_day.isoformat()
        own = own[own["sampled_on"] >= pd.Timestamp(from_day)]
    signed.record("split", lines.assign(site_id=site_id), **details)
    return f"{details['name']} is a new site, with {counted(len(own), 'sample')} of {site}."


def retire(signed: Signed, name: str, undo: bool) -> str:
    site, site_id, retired = selection.named_site(signed.store, name)
    if retired != undo:
        raise UserError(f"{site} is {'not retired' if undo else 'retired already'}.")
    signed.record("retire", {"site_id": site_id}, retired=not undo)
    return f"{site} is {'in use again' if undo else 'retired, and keeps its history'}."


def set_details(signed: Signed, name: str, group: str | None, use: str | None) -> str:
    site, site_id, _ = selection.named_site(signed.store, name)
    if group is not None:
        group = site_groups(signed.store).get(tidy(group).lower(), tidy(group))
    details = {key: value for key, value in (("group", group), ("use", use)) if value is not None}
    signed.record("set", {"site_id": site_id}, **details)
    said = " and ".join(
        f"the {key} {value}" if value else f"no {key}" for key, value in details.items()
    )
    return f"{site} now has {said}."


def move(
    signed: Signed,
    name: str,
    campaign: str | None,
    to_site: str | None = None,
    day: date | None = None,
    point: str | None = None,
    to_campaign: str | None = None,
) -> str:
    """Give a sample another site, day, point or campaign. An empty point stands for none."""
    store, details = signed.store, dict[str, Any]()
    sample = selection.named_sample(store, name, campaign)
    lines, site = decisions.sample_places(store, [sample["sample_id"]])[CELL], sample["site"]
    if to_site is not None:
        site, site_id, _ = selection.named_site(store, to_site)
        lines = lines.assign(site_id=site_id)
    if day is not None:
        if day > date.today():
            raise UserError(f"{day} is in the future. Give the day on which the sample was taken.")
        details["sampled_on"] = day.isoformat()
    if point is not None:
        there = selection.in_campaign(store, None).query("site == @site")
        details["point"] = point and _point(there, point)
    if to_campaign is not None:
        details["campaign"] = tidy(to_campaign) or None
    signed.record("move", lines, **details)
    where = ", ".join([site, *filter(None, details.values())])
    return f"{sample['sample_id']} is now at {where}."


def swap_bottles(signed: Signed, name: str, other_name: str, campaign: str | None) -> str:
    """Give each of two samples the other's lab results. Readings on a field sheet stay."""
    store, lines = signed.store, []
    pair = [selection.named_sample(store, given, campaign) for given in (name, other_name)]
    ids = [sample["sample_id"] for sample in pair]
    if ids[0] == ids[1] or pair[0]["campaign"] != pair[1]["campaign"]:
        raise UserError(
            "Name two different samples of one campaign. For others, use wellwatch move."
        )
    if "blank" in {sample["kind"] for sample in pair}:
        raise UserError("A blank has no site to swap with. Ask the lab for the file again.")
    for sample, other in (pair, pair[::-1]):
        places = decisions.sample_places(store, [sample["sample_id"]])
        bottled = places if places["in_field"].all() else places[~places["in_field"]]
        details = {"point": other["point"], "kind": other["kind"]}
        if pd.notna(other["sampled_on"]):
            hour = pd.Timedelta(other["sampled_at"]) if pd.notna(other["sampled_at"]) else None
            details["sampled_on"] = other["sampled_on"].date().isoformat()
            details["time_of_day_s"] = None if hour is None else hour.total_seconds()
        site_id = selection.named_site(store, other["site"]).site_id
        lines.append(bottled[CELL].assign(site_id=site_id, details=json.dumps(details)))
    signed.record("swap bottles", pd.concat(lines))
    return f"Swapped the bottles of {ids[0]} and {ids[1]}."
