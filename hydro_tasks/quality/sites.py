"""Gathers what is known of each site. People outrank sites files, and those the labs' files."""

import json

import numpy as np
import pandas as pd

from hydro_tasks.quality.register import COORDINATES, Register

DETAILS = ["site_name", "site_type", "site_group", "site_use", "crop", "depth_m"]
# Uses add up as bits.
_USES = {"irrigation": 1, "drinking": 2, "mixed": 3}


def with_named_blanks_settled(records: pd.DataFrame) -> pd.DataFrame:
    """A name such as Blanco 2 is a well's if any file shows that it is."""
    named = records["kind"] == "named blank"
    if not named.any():
        return records
    is_well = records["site_no"].isin(records["site_no"][records["kind"] == "routine"])
    is_well |= records["site_no"].isin(records["site_no"][records["in_register"]])
    return records.assign(kind=records["kind"].mask(named, np.where(is_well, "routine", "blank")))


def _decided(decisions: pd.DataFrame, register: Register, detail: str) -> pd.DataFrame:
    """By site, the `value` that a person last gave a detail, and the `file_id` then newest."""
    lines = decisions[decisions["action"].isin(["set", "retire"])]
    found = {}
    for known_id, text, file_id in lines[["site_id", "details", "newest_file_id"]].to_numpy():
        place, details = register.numbers.get(known_id), json.loads(text)
        if detail in details and place is not None and place not in register.merged:
            found[register.site_of(place)] = (details[detail], file_id)
    return pd.DataFrame(
        list(found.values()), pd.Index(list(found), dtype="int64"), ["value", "file_id"]
    )


def _uses(wells: pd.DataFrame, decided: pd.DataFrame, default_use: str) -> "pd.Series[str]":
    """The register sets a site's use. Whatever is delivered after that can only add to it."""
    stated = wells.loc[wells["site_use"].notna(), ["site_no", "file_id", "site_use"]]
    sets = wells["in_register"][stated.index] & ~wells["is_merged"][stated.index]
    set_in = stated["file_id"][sets].groupby(stated["site_no"]).max()
    since = (decided["file_id"] + 1).astype(float).combine_first(set_in.astype(float))
    adds = ~(stated["file_id"] < stated["site_no"].map(since))
    adds |= wells["is_merged"][stated.index] & ~stated["site_no"].isin(decided.index)
    # A site that was judged by the default before a lab stated any use keeps that as well.
    first_stated = stated.groupby("site_no")["file_id"].min().drop(since.index, errors="ignore")
    first_seen = wells.groupby("site_no")["file_id"].min()[first_stated.index]
    parts = [
        stated[adds].drop_duplicates(["site_no", "site_use"]).set_index("site_no")["site_use"],
        decided["value"],
        pd.Series(default_use, first_stated.index[first_seen < first_stated]),
    ]
    bits = pd.concat([part.map(_USES).astype("int64") for part in parts])
    summed = sum((bits & bit).groupby(level=0).max() for bit in (1, 2))
    return pd.Series(summed).map({bit: use for use, bit in _USES.items()}).astype("str")


def _retired_after(wells: pd.DataFrame, decided: pd.DataFrame) -> "pd.Series[float]":
    """For each retired site, the file that was the newest when it was retired."""
    stating = wells[wells["retired"].notna() & ~wells["is_merged"]]
    listed = stating.groupby("site_no")[["retired", "file_id"]].last()
    last = pd.concat([listed.rename(columns={"retired": "value"}), decided])
    last = last[~last.index.duplicated(keep="last")]
    return last["file_id"][last["value"].astype(bool)].astype(float)


def site_table(
    records: pd.DataFrame, register: Register, decisions: pd.DataFrame, default_use: str
) -> pd.DataFrame:
    """One row a site, by its number. A duplicate that is named for no well has one too."""
    sampled = records[records["kind"] != "blank"]
    wells = sampled[~sampled["is_moved"]]
    is_routine = wells["kind"] == "routine"
    rank = is_routine.astype(int) + 2 * ~wells["is_merged"] + 4 * wells["in_register"]
    ranked = wells.assign(site_type=wells["site_type"].where(is_routine))
    if not rank.is_monotonic_increasing:
        ranked = ranked.take(np.argsort(rank.to_numpy(), kind="stable"))
    numbers = np.unique(sampled["site_no"])
    sites = ranked.groupby("site_no")[DETAILS + COORDINATES].last().reindex(numbers)
    sites["site_use"] = _uses(wells, _decided(decisions, register, "use"), default_use)
    groups = _decided(decisions, register, "group")["value"].reindex(numbers)
    sites["site_group"] = sites["site_group"].mask(groups.notna(), groups).replace("", None)
    for new, old in register.split_from.items():
        if {new, register.site_of(old)} <= set(sites.index):
            inherited = sites.loc[register.site_of(old)].drop("site_name")
            sites.loc[new] = sites.loc[new].fillna(inherited)
    return sites.assign(
        site=pd.Index(register.labels, dtype="str")[numbers],
        site_id=pd.Index(register.ids, dtype="str")[numbers],
        retired_after=_retired_after(wells, _decided(decisions, register, "retired")),
        is_well=sites.index.isin(sampled["site_no"][sampled["kind"] == "routine"]),
    )


def site_names(register: Register, decisions: pd.DataFrame) -> pd.DataFrame:
    """Each id and `name` that a site ever had, with its present label."""
    known = [*zip(register.ids, register.names, strict=True), *register.aliases.items()]
    renamed = decisions[decisions["action"] == "rename"]
    known += [
        (known_id, json.loads(details)["name"])
        for known_id, details in renamed[["site_id", "details"]].to_numpy()
        if known_id in register.numbers
    ]
    sites = [register.site_of(register.numbers[known_id]) for known_id, _ in known]
    return pd.DataFrame(known, columns=["known_as", "name"], dtype="str").assign(
        site=[register.labels[site] for site in sites]
    )
