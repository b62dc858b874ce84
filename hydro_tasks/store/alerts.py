"""What alerts are made from, the alerts themselves, and their acknowledgements."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from hydro_tasks.records import frames
from hydro_tasks.records.comparisons import worsening_factor
from hydro_tasks.records.evidence import Evidence
from hydro_tasks.records.terms import Level
from hydro_tasks.store import derived
from hydro_tasks.store.database import Store
from hydro_tasks.store.deliveries import now

if TYPE_CHECKING:
    import pandas as pd


def campaign_names(store: Store) -> list[str]:
    """All campaigns, oldest first."""
    rows = store.rows("SELECT campaign FROM derived.campaigns ORDER BY campaign_order")
    return [name for (name,) in rows]


def site_fingerprint(store: Store, with_names: bool) -> str:
    """Changes with the sites' uses and retirements or, `with_names`, their groups and names too."""
    [(fingerprint,)] = store.rows(
        f"""SELECT sum(hash(site, site_use, retired, if({with_names}, site_group, NULL)))
        FROM derived.sites WHERE site_use IS NOT NULL OR retired OR {with_names}"""
    )
    return str(fingerprint)


def site_particulars(store: Store) -> "pd.DataFrame":
    return store.frame("SELECT site, site_use, site_group FROM derived.sites ORDER BY site")


def site_names(store: Store) -> list[tuple[str, str]]:
    """Each name that a site has or has had, with that site."""
    return store.rows(
        """SELECT name, site FROM derived.site_names WHERE name IS NOT NULL
        UNION SELECT site, site FROM derived.sites ORDER BY ALL"""
    )


def measured_parameters(store: Store) -> set[str]:
    rows = store.rows("SELECT DISTINCT parameter FROM derived.series WHERE parameter IS NOT NULL")
    return {code for (code,) in rows}


def all_series(store: Store) -> frames.Series:
    return store.frame("FROM derived.series ORDER BY series_id")


def interleaving(store: Store) -> set[str]:
    return {campaign for (campaign,) in store.rows("FROM derived.interleaving")}


def lab_campaigns(store: Store) -> set[str]:
    return {name for (name,) in store.rows("SELECT campaign FROM derived.lab_campaigns")}


def changed_sites(store: Store, campaigns: list[str], shared: str) -> list[str] | None:
    """Those whose alerts have other grounds now, which are noted. None stands for all sites."""
    now = """FROM (
        SELECT campaign, NULL AS site, md5(concat(fingerprint, $shared, (
            SELECT arg_max(fingerprint, campaign_order)
            FROM derived.campaigns SEMI JOIN derived.interleaving USING (campaign)
        ))) AS ground FROM derived.campaigns
        UNION ALL SELECT campaign, site, line_no::VARCHAR FROM derived.decided_records
        UNION ALL SELECT campaign, site, sample_id FROM derived.samples WHERE status = 'held'
    ) WHERE campaign IN $names"""
    before = "FROM derived.alert_grounds WHERE campaign IN $names"
    values = {"names": ["", *campaigns], "shared": shared}
    sql = f"SELECT DISTINCT site FROM (({now} EXCEPT {before}) UNION ({before} EXCEPT {now}))"
    sites = [site for (site,) in store.rows(sql, **values)]
    derived.clear(store, ["alert_grounds"], campaigns)
    store.execute(f"INSERT INTO derived.alert_grounds {now}", **values)
    return None if None in sites else sites


_AT_SITES = "($sites::VARCHAR[] IS NULL OR site IN (SELECT unnest($sites::VARCHAR[])))"


def samples_to_judge(store: Store, campaign: str, sites: list[str] | None = None) -> frames.Samples:
    """A campaign's samples, and those of other campaigns that are out of order with them.

    One of an earlier campaign was taken after one of them. One that `is_ahead` is of a later
    campaign, and was taken before one of either kind.
    """
    taken = f"FROM derived.samples WHERE campaign = $campaign AND {_AT_SITES}"
    if not interleaving(store):
        return store.frame(f"SELECT *, false AS is_ahead {taken}", campaign=campaign, sites=sites)
    return store.frame(
        f"""
        WITH taken AS ({taken}),
        own AS (SELECT site, min(latest) AS since FROM taken GROUP BY site),
        placed AS (
            SELECT campaign, campaign_order - (
                SELECT campaign_order FROM derived.campaigns WHERE campaign = $campaign
            ) AS step
            FROM derived.campaigns
        ),
        so_far AS MATERIALIZED (
            SELECT *, false AS is_ahead FROM taken
            UNION ALL
            SELECT samples.*, false FROM derived.samples JOIN own USING (site)
            WHERE earliest > since AND earliest > (SELECT min(since) FROM own)
                AND campaign IN (SELECT campaign FROM placed WHERE step < 0)
        ),
        wanted AS (
            FROM so_far UNION ALL
            SELECT samples.*, true FROM derived.samples
            JOIN (SELECT site, max(earliest) AS last_at FROM so_far GROUP BY site) USING (site)
            WHERE earliest < last_at AND earliest < (SELECT max(earliest) FROM so_far)
                AND campaign IN (SELECT campaign FROM placed WHERE step > 0)
        )
        FROM wanted
        """,
        campaign=campaign,
        sites=sites,
    )


def evidence_of(store: Store, samples: frames.Samples, series: frames.Series) -> Evidence:
    """These samples with every result in force that is known, or may be an analyte's."""
    samples = samples.reset_index(drop=True)
    with store.viewing("wanted", samples[["sample_id"]].assign(sample=samples.index)):
        results = store.frame(
            """
            SELECT sample, series_id AS series, value, used,
                derived.qualifier_no(qualifier) AS qualifier
            FROM derived.results JOIN wanted USING (sample_id)
            WHERE campaign IN $campaigns AND NOT superseded
                AND NOT (line_no IS NOT NULL AND value IS NULL AND qualifier = '')
            """,
            campaigns=["", *samples["campaign"].unique()],
        )
    return Evidence(samples, series, results)


def rows_of_campaign(
    store: Store, table: str, campaign: str | None, sites: list[str] | None = None
) -> "pd.DataFrame":
    """A campaign's rows of `alerts` or `unjudged`; with None, no rows."""
    sql = f"FROM derived.{table} WHERE campaign = $campaign AND {_AT_SITES}"
    return store.frame(sql, campaign=campaign, sites=sites)


def open_alert_counts(store: Store) -> dict[str, dict[str, int]]:
    """For each level, the open `alerts`, their `sites`, and how many are `acknowledged`."""
    counts: dict[str, dict[str, int]] = {
        level: dict.fromkeys(("alerts", "sites", "acknowledged"), 0) for level in Level
    }
    for level, *numbers in store.rows(
        """SELECT level, count(*), count(DISTINCT site), count(acknowledged)
        FROM derived.open_alerts GROUP BY level"""
    ):
        counts[level] = dict(zip(counts[level], numbers, strict=True))
    return counts


def unjudged_counts(store: Store) -> dict[str, int]:
    """For each reason, the sites in use that have something which could not be judged."""
    return dict(
        store.rows(
            """
            SELECT reason, count(DISTINCT site) FROM derived.out_unjudged
            LEFT JOIN derived.sites USING (site) WHERE level = 'act' AND retired IS NOT true
            GROUP BY reason ORDER BY reason
            """
        )
    )


def open_parameters(store: Store, site: str) -> list[str]:
    rows = store.rows(
        "SELECT DISTINCT parameter FROM derived.open_alerts WHERE site = $site", site=site
    )
    return sorted(parameter for (parameter,) in rows)


def acknowledge(
    store: Store,
    decision_id: int,
    site: str,
    parameters: Sequence[str],
    note: str,
    worsened_by_pct: float,
) -> None:
    """Cover a site's open alerts for these parameters, as they now stand."""
    store.execute(
        """
        INSERT INTO acknowledgements BY NAME
        SELECT $now AS acknowledged_at, $decision_id AS decision_id, $note AS note, site, site_id,
            rule, point, part, over_until, campaign,
            (SELECT ordered_on FROM derived.latest_campaign) AS ordered_on,
            greatest(band, mark_band) AS band, mark_times * $factor AS until_times
        FROM derived.open_alerts WHERE site = $site AND parameter IN $parameters
        """,
        now=now(),
        decision_id=decision_id,
        site=site,
        note=note,
        parameters=list(parameters),
        factor=worsening_factor(worsened_by_pct),
    )
