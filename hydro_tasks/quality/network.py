"""Sorts all records into sites and campaigns, and fingerprints what each campaign rests on."""

import hashlib
from dataclasses import dataclass

import pandas as pd

from hydro_tasks.quality.campaigns import identify_campaigns, order_campaigns
from hydro_tasks.quality.sites import identify_sites, near_matches, site_table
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
    records: pd.DataFrame  # those with results, each with its final site and campaign
    sites: pd.DataFrame
    campaigns: pd.DataFrame


def _fingerprints(
    records: pd.DataFrame, sites: pd.DataFrame, order: list[str], decisions: pd.DataFrame, seed: str
) -> list[str]:
    # Limits and advice depend on these details, so a change in them makes a campaign stale.
    details = sites.set_index("site")[["site_use", "crop", "site_group", "site_type"]]
    latest_decision = decisions.groupby("file_id")["decision_id"].max()
    own = records[
        ["delivery_id", "record_no", "site", "place_count", "near_match", "coordinate_fault"]
    ]
    own = own.assign(
        details=pd.util.hash_pandas_object(details)
        .reindex(records["site"], fill_value=0)
        .to_numpy(),
        decision=latest_decision.reindex(records["file_id"], fill_value=0).to_numpy(),
    )
    sums = pd.util.hash_pandas_object(own, index=False).groupby(records["campaign"]).sum()
    fingerprints = []
    for campaign in order:
        seed = hashlib.sha256(f"{seed} {campaign} {sums[campaign]}".encode()).hexdigest()
        fingerprints.append(seed)
    return fingerprints


def lay_out(
    records: pd.DataFrame,
    decisions: pd.DataFrame,
    settings: NetworkSettings,
    inputs: str,
    strict: bool,
) -> Network:
    """`records` come in the order of their delivery; `inputs` stands for the settings in force."""
    records = identify_sites(records, settings)
    records["campaign"] = identify_campaigns(records, settings)
    records["near_match"] = near_matches(records).reindex(records["site"]).array
    sites = site_table(records)
    records = records[records["has_results"]]
    campaigns = order_campaigns(records, settings, strict)
    order = list(campaigns["campaign"])
    campaigns["fingerprint"] = _fingerprints(records, sites, order, decisions, inputs)
    return Network(records, sites, campaigns)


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
