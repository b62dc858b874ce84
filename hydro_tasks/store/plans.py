"""What sampling is planned from, and the plans as they were made."""

from typing import TYPE_CHECKING

from hydro_tasks.store.database import Store
from hydro_tasks.store.deliveries import now

if TYPE_CHECKING:
    import pandas as pd


def wells(store: Store) -> "pd.DataFrame":
    return store.frame(
        """SELECT site, site_name, site_use, site_group, latitude, longitude, x_m, y_m,
            is_well AND NOT retired AS in_use
        FROM derived.sites ORDER BY site"""
    )


def latest_samples(store: Store, before_order: int, visits: int) -> "pd.DataFrame":
    """The samples of each site's last so many campaigns before one."""
    return store.frame(
        """
        WITH chosen AS (
            SELECT sample_id, campaign_order
            FROM derived.samples JOIN derived.campaigns USING (campaign)
            SEMI JOIN derived.sites USING (site)
            WHERE campaign_order < $before AND kind <> 'blank' AND status <> 'rejected'
            QUALIFY dense_rank() OVER (PARTITION BY site ORDER BY campaign_order DESC) <= $visits
        )
        FROM derived.samples JOIN chosen USING (sample_id) ORDER BY campaign_order, sample_id
        """,
        before=before_order,
        visits=visits,
    )


def left_open(store: Store, campaign_order: int) -> "pd.DataFrame":
    """What a campaign left open, each with the sample that it comes from and that sample's day.

    Another sample alone would not settle what is `not_shown`, such as a non-detect with no limit.
    """
    return store.frame(
        """
        WITH as_of AS (SELECT campaign FROM derived.campaigns WHERE campaign_order = $order)
        SELECT site, parameter, concern = 'health' AS is_health,
            acknowledged IS NOT NULL AS is_acknowledged,
            if(confirmed AND swapped_with IS NULL, 'open_alert', 'unconfirmed_alert') AS reason,
            sample_id, sampled_on AS taken_on
        FROM derived.noted_alerts SEMI JOIN as_of USING (campaign)
        WHERE stands AND state <> 'cleared' AND (level = 'act' OR concern = 'health')
        UNION
        SELECT site, NULL, false, false, 'held_sample', sample_id, sampled_on
        FROM derived.site_samples
        WHERE status = 'held' AND campaign IN (FROM derived.since_last_lab((FROM as_of)))
        UNION
        SELECT site, NULL, false, false, 'asked_for', NULL, NULL FROM derived.asked_again($order)
        UNION
        SELECT site, parameter, false, false,
            if(reason IN ('cannot tell', 'unreadable'), 'cannot_tell', 'not_shown'),
            sample_id, latest::DATE
        FROM derived.unjudged SEMI JOIN as_of USING (campaign)
        WHERE level = 'act' AND reason NOT IN ('held', 'blank')
        ORDER BY ALL
        """,
        order=campaign_order,
    )


def follow_ups(store: Store, campaign_order: int) -> "pd.DataFrame":
    """The same, with one row for each site, reason and parameter."""
    found = left_open(store, campaign_order).drop(columns=["sample_id", "taken_on"])
    return found.drop_duplicates(ignore_index=True)


def worsening(store: Store) -> "pd.DataFrame":
    """The sites and parameters that have an early warning."""
    return store.frame(
        """SELECT DISTINCT site, parameter FROM derived.early_warnings
        WHERE kind IN ('fall', 'trend') ORDER BY ALL"""
    )


def last_number(store: Store) -> int:
    return int(store.rows("SELECT coalesce(max(plan_no), 0) FROM plans")[0][0])


def keep(store: Store, after_campaign: str, table: "pd.DataFrame") -> int:
    """Append a plan, unless it repeats the last. Gives its number."""
    columns = "rank, sample, reason, p_health, parameters"
    rows = f"""SELECT site_id, $after AS after_campaign, {columns}
        FROM incoming JOIN derived.sites USING (site)"""
    with store.viewing("incoming", table):
        last = last_number(store)
        kept = f"SELECT site_id, after_campaign, {columns} FROM plans WHERE plan_no = $last"
        changes = f"(({rows}) EXCEPT ({kept})) UNION ALL (({kept}) EXCEPT ({rows})) LIMIT 1"
        if not store.rows(changes, after=after_campaign, last=last):
            return last
        store.execute(
            f"""INSERT INTO plans BY NAME
            SELECT $last + 1 AS plan_no, $now AS made_at, * FROM ({rows})""",
            after=after_campaign,
            last=last,
            now=now(),
        )
    return last + 1
