"""Sorts all records into sites and campaigns, and fingerprints what each campaign rests on."""

import hashlib
from dataclasses import dataclass

import pandas as pd

from hydro_tasks.quality.campaigns import identify_campaigns, order_campaigns
from hydro_tasks.quality.sites import COORDINATES, DETAILS, identify_sites, near_matches, site_table
from hydro_tasks.settings.reading import NetworkSettings

_MEANING_COLUMNS = [
    "parameter",
    "unit",
    "factor",
    "shift",
    "other_basis_factor",
    "fraction",
    "origin",
]


@dataclass(frozen=True)
class Network:
    records: (
        pd.DataFrame
    )  # those with results, each with its final site, its campaign and its `order`
    sites: pd.DataFrame
    campaigns: pd.DataFrame


def _fingerprints(network: Network, seed: str) -> list[str]:
    records = network.records
    # Limits and advice depend on these details, so a change in them makes a campaign stale.
    details = network.sites.set_index("site")[["site_use", "crop", "site_group", "site_type"]]
    first = records.drop_duplicates("site_no").set_index("site_no")
    sites = first[["site", "place_count", "near_match"]].join(
        details.reindex(first["site"]).set_axis(first.index)
    )
    of_site = pd.util.hash_pandas_object(sites, index=False).loc[records["site_no"]]
    own = records[["delivery_id", "record_no", "decision", "coordinate_fault"]]
    hashes = pd.util.hash_pandas_object(own.assign(site=of_site.to_numpy()), index=False)
    sums = hashes.groupby(records["order"]).sum()
    fingerprints = []
    for campaign, own_sum in zip(network.campaigns["campaign"], sums, strict=True):
        seed = hashlib.sha256(f"{seed} {campaign} {own_sum}".encode()).hexdigest()
        fingerprints.append(seed)
    return fingerprints


def lay_out(records: pd.DataFrame, settings: NetworkSettings, inputs: str, strict: bool) -> Network:
    """`records` come in the order of their delivery; `inputs` stands for the settings in force."""
    records = identify_sites(records, settings)
    records["campaign"] = identify_campaigns(records, settings)
    records["near_match"] = near_matches(records)
    sampled = records.drop(columns=DETAILS + COORDINATES)[records["has_results"]]
    campaigns = order_campaigns(sampled, settings, strict)
    order = pd.Index(campaigns["campaign"]).get_indexer(pd.Index(sampled["campaign"]))
    network = Network(sampled.assign(order=order), site_table(records), campaigns)
    network.campaigns["fingerprint"] = _fingerprints(network, inputs)
    return network


def decided_series(series: pd.DataFrame, decisions: pd.DataFrame) -> pd.DataFrame:
    """The series after people's decisions to swap two columns, or to ignore one."""
    series, ignored = series.copy(), pd.Series(False, index=series.index)
    on_columns = decisions[decisions["action"].isin(["swap", "ignore", "use"])]
    for action, file_id, *headers in on_columns[
        ["action", "file_id", "header", "other_header"]
    ].to_numpy():
        one, other = ((series["file_id"] == file_id) & (series["header"] == h) for h in headers)
        if action != "swap":
            ignored[one] = action == "ignore"
        elif one.any() and other.any():
            for column in _MEANING_COLUMNS:
                ours, theirs = series[column][one].iloc[0], series[column][other].iloc[0]
                series.loc[one, column], series.loc[other, column] = theirs, ours
    return series[~ignored].reset_index(drop=True)
