"""Finds the sample, parameter, file or column that a person names on the command line."""

import difflib
from pathlib import PurePath

import pandas as pd

from hydro_tasks.catalog.parameters import PARAMETERS
from hydro_tasks.catalog.words import name_key, site_key
from hydro_tasks.intake.context import listed
from hydro_tasks.intake.headers import parse_header
from hydro_tasks.quality.campaigns import campaign_key
from hydro_tasks.records.errors import UserError
from hydro_tasks.store import decisions, samples
from hydro_tasks.store.database import Store


def in_campaign(store: Store, campaign: str | None) -> pd.DataFrame:
    """The samples of a campaign, or all."""
    known = decisions.sample_list(store)
    if campaign is None:
        return known
    names = list(known["campaign"].unique())
    wanted = [name for name in names if campaign_key(name) == campaign_key(campaign)]
    if not wanted:
        raise UserError(
            f'There is no campaign "{campaign}". The latest are: {listed(names[::-1])}.'
        )
    return known[known["campaign"].isin(wanted)]


def named_samples(known: pd.DataFrame, name: str) -> pd.DataFrame:
    """The sample with this id, or all those of the site with this name."""
    sites = list(known["site"].unique())
    found = known[known["sample_id"] == name]
    if found.empty:
        found = known[known["site"].isin([s for s in sites if site_key(s) == site_key(name)])]
    if found.empty:
        close = difflib.get_close_matches(name, sites, n=1)
        hint = f'Did you mean "{close[0]}"?' if close else "wellwatch export samples lists them."
        campaigns = known["campaign"].unique()
        within = f" in campaign {campaigns[0]}" if len(campaigns) == 1 else ""
        raise UserError(f'No sample or site{within} is called "{name}". {hint}')
    return found


def only_sample(found: pd.DataFrame, name: str) -> str:
    if len(found) > 1:
        marked = found["sample_id"].mask(found["status"] == "held", found["sample_id"] + " (held)")
        ids = "\n  ".join(marked.tail(12))
        raise UserError(
            f'"{name}" has {len(found)} such samples. Add --campaign, or give an id:\n  {ids}'
        )
    return str(found["sample_id"].iloc[0])


def parameter_code(name: str) -> str:
    code = name.lower() if name.lower() in PARAMETERS else parse_header(name).meaning
    if code is None or code not in PARAMETERS:
        raise UserError(f'"{name}" is not a parameter. Use one of: {", ".join(PARAMETERS)}.')
    return code


def named_file(store: Store, name: str, in_force: bool = True) -> tuple[int, str]:
    """The number and name of a delivered file that is in force, or of a withdrawn one."""
    files = decisions.files(store)
    files = files[files["in_force"] == in_force]
    found = files[(files["file"] == PurePath(name).name) | (files["file_id"].astype(str) == name)]
    if len(found) == 1:
        return int(found["file_id"].iloc[0]), str(found["file"].iloc[0])
    rows = (found if len(found) else files).tail(12).to_dict("records")
    choices = "".join(
        f"\n  {r['file_id']}: {r['file']} ({r['received_at']:%Y-%m-%d %H:%M} UTC)" for r in rows
    )
    state = "loaded" if in_force else "withdrawn"
    raise UserError(
        f'{len(found) or "No"} {state} files are called "{name}". Give one by its number:{choices}'
    )


def named_column(store: Store, file_id: int, name: str) -> str:
    """A header of the file, named by itself or by its parameter."""
    series = samples.series_in_force(store)
    series = series[series["file_id"] == file_id]
    found = series["header"][series["header"].map(name_key) == name_key(name)]
    if found.empty:
        found = series["header"][
            series["parameter"] == (parse_header(name).meaning or name.lower())
        ]
    if found.nunique() != 1:
        raise UserError(
            f'"{name}" is not one of its columns: {listed(list(series["header"]), 60)}.'
        )
    return str(found.iloc[0])
