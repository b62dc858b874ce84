"""Decides which site each record belongs to, and gathers what is known of each site."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from hydro_tasks.catalog.words import site_key
from hydro_tasks.quality.places import check_coordinates, number_places
from hydro_tasks.settings.reading import NetworkSettings

DETAILS = ["site_name", "site_type", "site_group", "site_use", "crop", "depth_m"]
COORDINATES = ["latitude", "longitude", "x_m", "y_m"]
_LOOK_ALIKES = str.maketrans("oil", "011")
_SAME_SPOT_DEGREES = 0.02


def _stand_in_names(unnamed: pd.DataFrame) -> list[str]:
    """A name from the coordinates, or else from the place in the file."""
    columns = [*COORDINATES, "file", "sheet", "row_no", "column_no", "file_id"]
    names = []
    for lat, lon, x, y, file, sheet, row, column, number in unnamed[columns].to_numpy():
        if not np.isnan(lat):
            names.append(f"{lat:.4f} {lon:.4f}")
        elif not np.isnan(x + y):
            names.append(f"{x:.0f} {y:.0f}")
        else:
            names.append(" ".join(f"{file} #{number} {sheet} R{row}C{column}".split()))
    return names


def identify_sites(records: pd.DataFrame, settings: NetworkSettings) -> pd.DataFrame:
    """Give records, in the order of their delivery, their final `site`.

    Adds `site_no`, `is_named`, `name` (which places may share), `place_count` and
    `coordinate_fault`.
    """
    records = check_coordinates(records)
    is_named = records["site"].notna()
    written = records["site"].astype("str")
    written[~is_named] = np.array(_stand_in_names(records[~is_named]), dtype=object)
    spelling_of_record, spellings = pd.factorize(written)
    aliases = {site_key(alias): name for alias, name in settings.site_aliases.items()}
    meant = pd.Series([aliases.get(site_key(s), s) for s in spellings], dtype="str")
    name_of_spelling = pd.factorize(meant.map(site_key))[0]
    names = name_of_spelling[spelling_of_record]
    places = number_places(records, names, settings.same_site_within_m)

    shown = meant.groupby(name_of_spelling).first().to_numpy(dtype=object)
    taken = {site_key(name) for name in shown} if places.any() else set()
    width = places.max(initial=0) + 1
    site_of_record, pairs = pd.factorize(names * width + places)
    labels = []
    for name, place in zip(*np.divmod(pairs, width), strict=True):
        label = f"{shown[name]} ({place + 1})" if place else shown[name]
        while place and site_key(label) in taken:
            label += "'"
        labels.append(label)
    return records.assign(
        site=pd.Index(labels, dtype="str")[site_of_record],
        site_no=site_of_record,
        name=pd.Index(shown, dtype="str")[names],
        is_named=is_named,
        place_count=pd.Series(places).groupby(names).transform("max").to_numpy() + 1,
    )


def site_table(records: pd.DataFrame) -> pd.DataFrame:
    """One row a site. A sites file outranks a lab's, and a later file an earlier one."""
    wells = records[records["kind"] == "routine"]
    ranked = wells.sort_values("has_results", ascending=False, kind="stable")
    return ranked.groupby("site")[DETAILS + COORDINATES].last().reset_index()


def _signatures(name: str) -> Iterator[tuple[bool, str]]:
    """What a mistyped name shares with the right one, and whether it is only a slip of form."""
    key = re.sub(r"(?<!\d)\W|\W(?!\d)|_", "", site_key(name))
    yield True, re.sub(r"(?<!\d)0+(?=\d)", "", key)
    yield True, key.translate(_LOOK_ALIKES)
    if sum(letter.isalpha() for letter in key) >= 5:
        yield False, key
        yield from ((False, key[:i] + key[i + 1 :]) for i, c in enumerate(key) if c.isalpha())


def near_matches(records: pd.DataFrame) -> "pd.Series[str]":
    """For each record of a site whose name is nearly that of an earlier one, that site.

    Two sites that were sampled in one campaign, or that lie far apart, are simply two sites.
    """
    named = records[records["is_named"] & (records["kind"] == "routine")]
    first = named.drop_duplicates("name")
    spot = dict(zip(first["site"], first[["latitude", "longitude"]].to_numpy(), strict=True))
    owners: dict[tuple[bool, str], list[str]] = {}
    pairs = []
    for site in spot:
        for signature in dict.fromkeys(_signatures(site)):
            earlier = owners.setdefault(signature, [])
            pairs += [(site, other) for other in earlier[:5]]
            earlier.append(site)
    involved = named[named["site"].isin({site for pair in pairs for site in pair})]
    visits = involved.dropna(subset="campaign").drop_duplicates(["site", "campaign"])
    campaigns = visits.groupby("site")["campaign"].agg(frozenset).to_dict() if len(visits) else {}
    matches = {
        site: other
        for site, other in reversed(pairs)
        if not np.hypot(*(spot[site] - spot[other])) > _SAME_SPOT_DEGREES
        and set(campaigns.get(site, ())).isdisjoint(campaigns.get(other, ()))
    }
    numbers = dict(zip(first["site"], first["site_no"], strict=True))
    by_number = pd.Series(list(matches.values()), [numbers[s] for s in matches], dtype="str")
    return by_number.reindex(records["site_no"]).set_axis(records.index)
