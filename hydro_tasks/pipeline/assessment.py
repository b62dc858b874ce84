"""Brings sites, campaigns, samples and findings up to date with the facts and the settings."""

import hashlib
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING

from hydro_tasks.progress import progress
from hydro_tasks.settings.project import Project
from hydro_tasks.store import derived, samples
from hydro_tasks.store.clerk import Clerk
from hydro_tasks.store.database import Store

if TYPE_CHECKING:
    import pandas as pd

    from hydro_tasks.quality.assessment import Rules
    from hydro_tasks.quality.network import Network
    from hydro_tasks.records.arrays import Integers

_STAGE = "samples"
# Campaigns are checked together up to this size: enough to be quick, and little enough for memory.
_RECORDS_PER_BATCH = 100_000
_CAMPAIGN_TABLES = ("samples", "findings", "qualified_values", "record_samples", "unused_results")


def own_suites(root: Path) -> dict[str, str]:
    """The text of each suite in a project's `expectations/`, by its path in the project."""
    paths = sorted(
        p for p in (root / "expectations").glob("*") if p.suffix in {".yaml", ".yml", ".json"}
    )
    return {f"expectations/{p.name}": p.read_text("utf-8-sig", errors="replace") for p in paths}


def prepare(store: Store) -> None:
    """Lay out the derived tables, unless this version of the code already has."""
    if not derived.built_by_this_code(store):
        derived.reset(store)


def _inputs(project: Project) -> str:
    network = {"campaign_period", "campaign_dates", "site_aliases", "same_site_within_m"}
    settings = project.settings.model_dump_json(
        include={"network": network, "checks": True, "index": True}
    )
    return hashlib.sha256(f"{settings}{own_suites(project.root)}".encode()).hexdigest()


def lay_out_network(
    store: Store, project: Project, beside: "pd.DataFrame | None" = None
) -> "Network":
    """Sort the records into sites and campaigns.

    A preview is laid out `beside` the project's own records, which lend it their sites' names.
    Its campaigns need no dates.
    """
    import pandas as pd

    from hydro_tasks.quality.network import lay_out

    records = samples.records_in_force(store)
    if beside is not None and len(beside):
        known = beside.assign(has_results=False, delivery_id=-beside["delivery_id"])
        records = pd.concat([known, records], ignore_index=True)
    return lay_out(records, project.settings.network, _inputs(project), strict=beside is None)


def assess(store: Store, project: Project, beside: "pd.DataFrame | None" = None) -> None:
    """Check and score whichever campaigns are stale. With none, this costs next to nothing."""
    prepare(store)
    version = samples.facts_version(store) + _inputs(project)
    if samples.assessed_version(store) == version:
        return
    from hydro_tasks.catalog.parameters import PARAMETERS
    from hydro_tasks.quality.assessment import Rules
    from hydro_tasks.quality.network import decided_series
    from hydro_tasks.quality.suites import from_user

    own = [e for file, text in own_suites(project.root).items() for e in from_user(file, text)]
    network, decisions = lay_out_network(store, project, beside), samples.decisions(store)
    series = decided_series(samples.series_in_force(store), decisions)
    units = {code: parameter.unit for code, parameter in PARAMETERS.items()}
    series["stored_unit"] = series["parameter"].map(units).astype("str").fillna(series["unit"])
    releases = decisions[decisions["action"].isin(["release", "hold"])]
    with store.transaction():
        tables = {"sites": network.sites, "campaigns": network.campaigns, "series": series}
        samples.replace_tables(store, tables)
        _rebuild(store, network.records, series, Rules(project.settings, own, releases))
        samples.mark_assessed(store, version)


def _batches(records: "pd.DataFrame", stale: list[str]) -> list["Integers"]:
    """The rows of the stale campaigns' records in order, in parts of whole campaigns."""
    import numpy as np

    rows_of = records.groupby("campaign").indices
    ends = np.cumsum([len(rows_of[name]) for name in stale])
    parts = groupby(zip((ends - 1) // _RECORDS_PER_BATCH, stale, strict=True), itemgetter(0))
    return [np.concatenate([rows_of[name] for _, name in part]) for _, part in parts]


def _rebuild(store: Store, records: "pd.DataFrame", series: "pd.DataFrame", rules: "Rules") -> None:
    import pandas as pd

    from hydro_tasks.quality import history
    from hydro_tasks.quality.assessment import assess_batch
    from hydro_tasks.quality.samples import assemble

    stale = derived.stale_campaigns(store, _STAGE, "")
    derived.replace_campaigns(
        store, _STAGE, "", stale, dict.fromkeys(_CAMPAIGN_TABLES, pd.DataFrame())
    )
    sites = records.drop_duplicates("site_no").set_index("site")["site_no"]
    earlier = samples.site_history(store, history.COLUMNS, history.SAMPLES_REMEMBERED)
    memory = history.Memory(max(sites, default=0) + 1)
    memory.add(sites[earlier["site"]].to_numpy(), earlier[history.COLUMNS].to_numpy("float64"))
    batches = _batches(records, stale)
    parts = (records.take(rows) for rows in batches)
    with Clerk() as clerk:
        fetched = clerk.fetched(parts, lambda own: samples.results_of(store, own, series))
        for own, results in progress(fetched, "Checking samples", len(batches)):
            batch, names = assemble(own, series, results), list(own["campaign"].unique())
            if len(batch.samples):
                tables = assess_batch(batch, memory, rules)
                clerk.write(derived.replace_campaigns, store, _STAGE, "", names, tables)
