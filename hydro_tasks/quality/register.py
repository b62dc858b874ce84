"""The register of sites: each place that a file ever named, and the site that it now is.

A place's id follows from its name as first written, so it needs no table of its own and is the
same after any rebuild. Renaming and merging only point one place at another.
"""

import hashlib
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

from hydro_tasks.catalog.words import site_key
from hydro_tasks.quality.places import UNPLACED, group_numbers, number_places, positions_m
from hydro_tasks.records.arrays import Integers
from hydro_tasks.settings.reading import NetworkSettings

COORDINATES = ["latitude", "longitude", "x_m", "y_m"]


def site_id(key: str) -> str:
    return "S-" + hashlib.sha256(key.encode()).hexdigest()[:12]


class Merge(NamedTuple):
    """A person's decision that has made a place a part of another site."""

    site: int  # what it was a part of before
    line_no: int


@dataclass
class Register:
    """Lists with an entry for each place. A site is a place that points at itself."""

    ids: list[str]
    names: list[str]  # as written; places may share one
    labels: list[str]  # as shown
    points_at: list[int]
    numbers: dict[str, int]  # by id, and by the id that an alias would have
    numbers_by_name: dict[str, list[int]]  # by `site_key`
    aliases: dict[str, str]  # those in the settings, by the id that each would have
    merged: dict[int, Merge] = field(default_factory=dict)  # by place
    renamed: set[int] = field(default_factory=set)
    split_from: dict[int, int] = field(default_factory=dict)

    def site_of(self, place: int) -> int:
        while self.points_at[place] != place:
            place = self.points_at[place]
        return place

    def sites(self) -> Integers:
        """The site of each place."""
        return np.array([self.site_of(place) for place in range(len(self.ids))], dtype=np.int64)

    def find(self, known_id: object) -> int | None:
        place = self.numbers.get(str(known_id))
        return None if place is None else self.site_of(place)

    def join(self, place: int, other: int) -> None:
        """Make the first one's site a part of the other's."""
        self.points_at[self.site_of(place)] = self.site_of(other)

    def rename(self, site: int, name: str) -> None:
        """Files may use either name from now on."""
        self.labels[site] = name
        self.renamed.add(site)
        if site_key(name) != site_key(self.names[site]):
            for place in self.numbers_by_name.get(site_key(name), []):
                self.join(place, site)

    def named(self, name: str) -> int:
        """The site of this name, which is added if no file has named it yet."""
        key = site_key(name)
        if key not in self.numbers_by_name:
            self.numbers[site_id(key)] = number = len(self.ids)
            self.numbers_by_name[key] = [number]
            self.ids.append(site_id(key))
            self.names.append(name)
            self.labels.append(name)
            self.points_at.append(number)
            for place in self.numbers_by_name.get(site_key(site_id(key)), []):
                self.join(place, number)
        return self.site_of(self.numbers_by_name[key][0])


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


def _listed_places(own: pd.DataFrame) -> pd.DataFrame:
    """The places at which sites files now have a name. `own` are that name's records."""
    listed = own[own["in_register"]].groupby("place").last()
    is_latest = listed["file_id"] == listed["file_id"].max()
    # A later file moves or regroups a well. Where it does both, it lists another well.
    is_other = listed["east"].notna() & (listed["group"] >= 0)
    is_other &= ~listed["group"].isin([-1, *listed["group"][is_latest]])
    is_other &= bool((listed["group"][is_latest] >= 0).all())
    return listed.drop(listed.index[~(is_latest | is_other)])


def _follow_sites_files(register: Register, shared: pd.DataFrame) -> None:
    """A name that a sites file lists is at the places that it gives, whatever a lab types."""
    is_listed = shared["name"].isin(shared["name"][shared["in_register"]])
    for _, own in shared[is_listed].groupby("name"):
        listed = _listed_places(own)
        others = own.drop_duplicates("place").set_index("place").drop(listed.index)
        for place, east, north, group in others[["east", "north", "group"]].itertuples():
            gaps_m = np.hypot(listed["east"] - east, listed["north"] - north).dropna()
            fitting = listed.index[(listed["group"] == group) | (len(listed) == 1)]
            if len(gaps_m) or len(fitting) == 1:
                meant = gaps_m.idxmin() if len(gaps_m) else fitting[0]
                # The site that was delivered first keeps its id.
                elder, younger = sorted(register.site_of(int(p)) for p in (place, meant))
                register.join(younger, elder)


def _label(register: Register, places_in_force: Integers) -> None:
    """Number the sites that share a name, as in Kinondo and Kinondo (2)."""
    seen: Counter[str] = Counter()
    for site in np.unique(register.sites()[places_in_force]):
        name = register.names[site]
        seen[name] += 1
        if seen[name] > 1:
            register.labels[site] = f"{name} ({seen[name]})"
            while site_key(register.labels[site]) in register.numbers_by_name:
                register.labels[site] += "'"


def _in_order_of_arrival(records: pd.DataFrame, names: Integers, at: Integers) -> Integers:
    """Number the places as they were first delivered, in a file since withdrawn or not."""
    order = np.argsort(records["file_id"].to_numpy(), kind="stable")
    places = np.empty(len(records), dtype=np.int64)
    places[order] = pd.factorize((names * (at.max(initial=0) + 2) + at - UNPLACED)[order])[0]
    return places


def open_register(
    records: pd.DataFrame, settings: NetworkSettings
) -> tuple[Register, pd.DataFrame]:
    """The register before people's decisions, and each record's `place` and `is_unplaced`.

    `records` are all that were ever delivered, those `in_force` first.
    """
    written = records["site"].astype("str")
    written[written.isna()] = np.array(_stand_in_names(records[written.isna()]), dtype=object)
    spelling_of_record, spellings = pd.factorize(written)
    aliases = {site_key(alias): name for alias, name in settings.site_aliases.items()}
    meant = pd.Series([aliases.get(site_key(s), s) for s in spellings], dtype="str")
    name_of_spelling, keys = pd.factorize(meant.map(site_key))
    names = name_of_spelling[spelling_of_record]
    at = number_places(records, names, settings.same_site_within_m)
    places = _in_order_of_arrival(records, names, at)

    first = records[["file_id", "sheet_no", "row_no", "column_no"]].assign(name=names, place=places)
    first = first.sort_values("file_id", kind="stable").drop_duplicates("place")
    shown, ids = meant.groupby(name_of_spelling).first().to_numpy(dtype=object), []
    numbers_by_name: dict[str, list[int]] = {}
    for *cell, name, place in first.to_numpy().tolist():
        namesakes = numbers_by_name.setdefault(key := keys[name], [])
        ids.append(site_id(f"{key} {cell}" if namesakes else key))
        namesakes.append(place)
    numbers = {known: number for number, known in enumerate(ids)}
    alias_ids = {}
    for alias, name in settings.site_aliases.items():
        if site_key(name) in numbers_by_name:
            alias_ids[site_id(site_key(alias))] = alias
            numbers.setdefault(site_id(site_key(alias)), numbers_by_name[site_key(name)][0])
    own_names, itself = list(shown[first["name"]]), list(range(len(ids)))
    register = Register(
        ids, own_names, own_names.copy(), itself, numbers, numbers_by_name, alias_ids
    )

    # A row that gives a site's id for its name is at that very place, whoever shares its name.
    meant_places = np.array([numbers.get(name, own) for own, name in enumerate(own_names)], int)
    register.points_at, places = meant_places.tolist(), meant_places[places]

    in_force = records["in_force"].to_numpy()
    rows = in_force & (np.bincount(first["name"], minlength=1) > 1)[names]
    shared = records.loc[rows, ["in_register", "file_id"]].assign(
        name=names[rows], place=places[rows], group=group_numbers(records[rows])
    )
    shared[["east", "north"]] = positions_m(records[rows], names[rows])
    _follow_sites_files(register, shared)
    _label(register, pd.unique(places[in_force]))
    return register, records.assign(place=places, is_unplaced=at == UNPLACED)
