"""The small tables that many pages share."""

from collections.abc import Sequence
from datetime import date

from hydro_tasks.records.review import Row, Seen, Site
from hydro_tasks.store.database import Store


def seen(store: Store) -> Seen:
    return Seen(
        *store.rows(
            """SELECT (SELECT coalesce(max(decision_id), 0) FROM decisions),
                (SELECT coalesce(max(delivery_id), 0) FROM deliveries)"""
        )[0]
    )


def fingerprint(store: Store, stages: Sequence[str]) -> str:
    """Changes with the facts and with what these stages built, but not with models or mail."""
    built = "SELECT sum(hash(built)) FROM derived.built AS built WHERE stage IN $stages"
    plans = "SELECT max(plan_no) FROM plans"
    return str((seen(store), store.rows(built, stages=list(stages)), store.rows(plans)))


def sites(store: Store) -> list[Site]:
    rows = store.rows(
        """SELECT site, site_id, coalesce(site_name, ''), coalesce(site_group, ''),
            coalesce(site_use, ''), retired
        FROM derived.sites ORDER BY site"""
    )
    return [Site(*row) for row in rows]


def labels_by_id(store: Store) -> dict[str, str]:
    return dict(store.rows("FROM derived.site_ids UNION SELECT site_id, site FROM derived.sites"))


def campaigns_of_groups(store: Store) -> list[tuple[str, date | None, str, int]]:
    """Each campaign with its day, each group that it sampled, and its sites there; newest first."""
    return store.rows(
        """
        SELECT campaign, dated_on, coalesce(lower(site_group), ''), count(DISTINCT site)
        FROM derived.samples JOIN derived.sites USING (site) JOIN derived.campaigns USING (campaign)
        GROUP BY ALL ORDER BY any_value(campaign_order) DESC
        """
    )


def files(store: Store) -> list[Row]:
    """Each delivered file, newest first."""
    return store.records(
        """SELECT file_id, file, received_at, archived_as, in_force, (
            SELECT list(DISTINCT header ORDER BY header) FROM raw_series
            WHERE delivery_id = readings.delivery_id
        ) AS headers
        FROM derived.readings ORDER BY file_id DESC"""
    )


def file_ids_by_digest(store: Store) -> dict[str, int]:
    return dict(store.rows("SELECT sha256, file_id FROM derived.deliveries_in_force"))


def kept_plan(store: Store) -> list[tuple[str, bool]]:
    """The sites that the last plan wants sampled, and whether each has been since."""
    return store.rows(
        """
        SELECT site, site IN (
            SELECT site FROM derived.samples JOIN derived.campaigns USING (campaign)
            WHERE campaign_order > (
                SELECT any_value(campaign_order) FROM plans
                JOIN derived.campaigns ON campaign = after_campaign
                WHERE plan_no = (SELECT max(plan_no) FROM plans)
            )
        ) AS is_visited
        FROM plans JOIN derived.site_ids USING (site_id)
        WHERE sample AND plan_no = (SELECT max(plan_no) FROM plans)
        GROUP BY ALL ORDER BY is_visited, min(rank)
        """
    )
