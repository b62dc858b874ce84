"""Records decisions on sites, and on where a sample belongs."""

import json
from datetime import date
from typing import Any

import pandas as pd

from hydro_tasks.catalog.words import name_key, site_key
from hydro_tasks.intake.context import listed
from hydro_tasks.intake.texts import tidy
from hydro_tasks.records.errors import UserError
from hydro_tasks.records.phrases import phrase
from hydro_tasks.records.terms import SampleKind
from hydro_tasks.store import decisions
from hydro_tasks.store.database import Store
from hydro_tasks.store.service import site_groups
from hydro_tasks.workspace import commands, selection
from hydro_tasks.workspace.commands import Effect
from hydro_tasks.workspace.decisions.signed import CELL, Signed


def _free_name(store: Store, name: str, owner: str | None = None) -> str:
    """A name that no site but the `owner` has, or has had."""
    name, names = tidy(name), decisions.site_names(store).query("rank < 3")
    if not site_key(name):
        raise UserError(phrase("decision.no_name"))
    taken = names["site"][
        (names["name"].map(site_key) == site_key(name)) & (names["site"] != owner)
    ]
    if len(taken):
        raise UserError(phrase("decision.name_taken", name=name, site=taken.iloc[0]))
    return name


def rename(command: commands.Rename, signed: Signed) -> Effect:
    site, site_id, _ = selection.named_site(signed.store, command.site)
    new_name = _free_name(signed.store, command.name, site)
    signed.record("rename", {"site_id": site_id}, name=new_name, was=site)
    return Effect("renamed", {"site": site, "name": new_name})


def merge(command: commands.Merge, signed: Signed) -> Effect:
    one, other = (
        selection.named_site(signed.store, given) for given in (command.site, command.into)
    )
    if one == other:
        raise UserError(phrase("decision.same_site", site=one.site))
    if other.retired and not one.retired:
        raise UserError(phrase("decision.into_retired", site=one.site, into=other.site))
    signed.record("merge", {"site_id": one.site_id}, into=other.site_id, was=one.site)
    return Effect("merged", {"site": one.site, "into": other.site})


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


def split(command: commands.Split, signed: Signed) -> Effect:
    store = signed.store
    site, site_id, _ = selection.named_site(store, command.site)
    details: dict[str, Any] = {"name": _free_name(store, command.name)}
    own = decisions.sample_list(store, site=site)
    lines = pd.DataFrame([{}])
    if command.samples:
        ids = [
            selection.only_sample(selection.named_samples(store, s, None, site), s)
            for s in command.samples
        ]
        own, lines = own[own["sample_id"].isin(ids)], decisions.sample_places(store, ids)[CELL]
    if command.point:
        details["point"] = _point(own, command.point)
        own = own[own["point"] == details["point"]]
    if command.from_day:
        details["from_day"] = command.from_day.isoformat()
        own = own[own["sampled_on"] >= pd.Timestamp(command.from_day)]
    signed.record("split", lines.assign(site_id=site_id), **details)
    return Effect("split", {"site": site, "name": details["name"], "samples": len(own)})


def retire(command: commands.Retire, signed: Signed) -> Effect:
    site, site_id, retired = selection.named_site(signed.store, command.site)
    if retired != command.undo:
        raise UserError(f"{site} is {'not retired' if command.undo else 'retired already'}.")
    signed.record("retire", {"site_id": site_id}, retired=not command.undo)
    return Effect("in_use" if command.undo else "retired", {"site": site})


def set_details(command: commands.SetDetails, signed: Signed) -> Effect:
    site, site_id, _ = selection.named_site(signed.store, command.site)
    if (group := command.group) is not None:
        group = site_groups(signed.store).get(tidy(group).lower(), tidy(group))
    details = {
        key: value for key, value in (("group", group), ("use", command.use)) if value is not None
    }
    signed.record("set", {"site_id": site_id}, **details)
    return Effect("details_set", {"site": site, "details": details})


def move(command: commands.Move, signed: Signed) -> Effect:
    store, details = signed.store, dict[str, Any]()
    sample = selection.named_sample(store, command.sample, command.campaign)
    lines, site = decisions.sample_places(store, [sample["sample_id"]])[CELL], sample["site"]
    if command.to_site is not None:
        site, site_id, _ = selection.named_site(store, command.to_site)
        lines = lines.assign(site_id=site_id)
    if command.day is not None:
        if command.day > date.today():
            raise UserError(phrase("decision.future", day=command.day))
        details["sampled_on"] = command.day.isoformat()
    if command.point is not None:
        there = decisions.sample_list(store, site=site)
        details["point"] = command.point and _point(there, command.point)
    if command.to_campaign is not None:
        details["campaign"] = tidy(command.to_campaign) or None
    was = f"{sample['site']}, {sample['sample_id'].removeprefix(sample['site'] + '@')}"
    signed.record("move", lines, **details, was=was)
    return Effect(
        "moved", {"sample": sample["sample_id"], "place": [site, *filter(None, details.values())]}
    )


def swap_bottles(command: commands.SwapBottles, signed: Signed) -> Effect:
    store, lines = signed.store, []
    pair = [
        selection.named_sample(store, given, command.campaign)
        for given in (command.sample, command.other_sample)
    ]
    ids = [sample["sample_id"] for sample in pair]
    if ids[0] == ids[1] or pair[0]["campaign"] != pair[1]["campaign"]:
        raise UserError(
            "Name two different samples of one campaign. For others, use wellwatch move."
        )
    if SampleKind.BLANK in {sample["kind"] for sample in pair}:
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
    return Effect("bottles_swapped", {"sample": ids[0], "other_sample": ids[1]})
