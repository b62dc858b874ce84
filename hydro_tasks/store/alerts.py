"""What alerts are made from, the alerts themselves, and their acknowledgements."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from hydro_tasks.catalog.limits import QUANTITIES
from hydro_tasks.records.errors import UserError
from hydro_tasks.store.database import Store
from hydro_tasks.store.deliveries import now

if TYPE_CHECKING:
    import pandas as pd

_OPEN = "campaign = (SELECT campaign FROM derived.latest_campaign) AND state <> 'cleared'"


def campaign_names(store: Store) -> list[str]:
    """All campaigns, oldest first."""
    rows = store.rows("SELECT campaign FROM derived.campaigns ORDER BY campaign_order")
    return [name for (name,) in rows]


def site_uses(store: Store) -> str:
    """A fingerprint of the uses that sites state, which a later file can change for the past."""
    [(uses,)] = store.rows(
        "SELECT sum(hash(site, site_use)) FROM derived.sites WHERE site_use IS NOT NULL"
    )
    return str(uses)


def routine_samples(store: Store, campaign: str, default_use: str) -> "pd.DataFrame":
    """A campaign's routine samples, held ones too, each with its site's use."""
    return store.frame(
        """
        SELECT samples.*, coalesce(site_use, $use) AS site_use
        FROM derived.samples LEFT JOIN derived.sites USING (site)
        WHERE campaign = $campaign AND kind = 'routine'
        """,
        campaign=campaign,
        use=default_use,
    )


def qualified_values(store: Store, campaigns: Sequence[str]) -> "pd.DataFrame":
    return store.frame(
        "FROM derived.qualified_values WHERE campaign IN (SELECT unnest($names::VARCHAR[]))",
        names=list(campaigns),
    )


def alerts_of(store: Store, campaign: str | None) -> "pd.DataFrame":
    """A campaign's rows of `derived.alerts`; with None, no rows."""
    return store.frame("FROM derived.alerts WHERE campaign = $campaign", campaign=campaign)


def sound_history(
    store: Store, first_order: int, last_order: int, parameters: Sequence[str], default_use: str
) -> "pd.DataFrame":
    """Each site's series, without held samples, or censored values, whose limits drift too."""
    columns = ", ".join(
        f"""CASE WHEN NOT list_contains(coalesce(censored, []), '{code}')
            THEN {QUANTITIES[code].column} END AS "{code}" """
        for code in dict.fromkeys(parameters)
    )
    return store.frame(
        f"""
        SELECT site, coalesce(site_use, $use) AS site_use, campaign_order, ordered_on,
            coalesce(sampled_on, ordered_on) AS day, {columns}
        FROM derived.site_samples LEFT JOIN derived.sites USING (site) LEFT JOIN (
            SELECT sample_id, list(parameter) AS censored FROM derived.qualified_values
            WHERE qualifier <> '' AND parameter IN (SELECT unnest($parameters::VARCHAR[]))
            GROUP BY sample_id
        ) USING (sample_id)
        WHERE status <> 'held' AND campaign_order BETWEEN $first AND $last
        """,
        first=first_order,
        last=last_order,
        parameters=list(parameters),
        use=default_use,
    )


def early_warnings_of(store: Store, campaign: str) -> "pd.DataFrame":
    """They are stored for the latest campaign only."""
    return store.frame("FROM derived.early_warnings WHERE campaign = $name", name=campaign)


def replace_early_warnings(store: Store, warnings: "pd.DataFrame") -> None:
    store.execute("DELETE FROM derived.early_warnings")
    store.append("derived.early_warnings", warnings)


def has_withdrawn_campaign(store: Store) -> bool:
    """Whether alerts were built for a campaign that is gone. If it was the last, none is stale."""
    gone = "FROM derived.built ANTI JOIN derived.campaigns USING (campaign) WHERE stage = 'alerts'"
    return bool(store.rows(gone))


def open_alert_counts(store: Store) -> dict[str, dict[str, int]]:
    """For each level, the open `alerts`, their `sites`, and how many are `acknowledged`."""
    counts = {
        level: dict.fromkeys(("alerts", "sites", "acknowledged"), 0) for level in ("act", "note")
    }
    for level, *numbers in store.rows(
        f"""SELECT level, count(*), count(DISTINCT site), count(acknowledged)
        FROM derived.noted_alerts WHERE {_OPEN} GROUP BY level"""
    ):
        counts[level] = dict(zip(counts[level], numbers, strict=True))
    return counts


def acknowledge(
    store: Store, site: str, parameter: str | None, note: str, worsened_by_pct: float
) -> list[str]:
    """Acknowledge a site's open alerts, or those of one parameter, and give their parameters."""
    sites = store.rows(
        "SELECT site FROM derived.sites WHERE lower(site) = lower(trim($site))", site=site
    )
    if not sites:
        raise UserError(f'There is no site "{site}". `wellwatch export alerts` lists their names.')
    [(site,), *_] = sites
    open_here = f"FROM derived.alerts WHERE {_OPEN} AND site = $site"
    found = sorted(p for (p,) in store.rows(f"SELECT DISTINCT parameter {open_here}", site=site))
    chosen = [code for code in found if parameter is None or code == parameter.lower()]
    if not chosen:
        raise UserError(
            f"{site} has no open alert"
            + (f" for {parameter}. It has: {', '.join(found)}." if found else ".")
        )
    store.execute(
        f"""
        INSERT INTO acknowledgements
        SELECT $now, site, rule, $note, campaign, (SELECT ordered_on FROM derived.latest_campaign),
            greatest(band, mark_band), mark_times * (1 + $margin / 100)
        {open_here} AND parameter IN (SELECT unnest($chosen))
        """,
        now=now(),
        site=site,
        note=note,
        chosen=chosen,
        margin=worsened_by_pct,
    )
    return chosen
