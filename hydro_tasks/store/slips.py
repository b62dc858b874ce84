"""Hands suspected slips to their last test, and keeps those that pass it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from hydro_tasks.store.database import Store
from hydro_tasks.store.samples import replace_tables

if TYPE_CHECKING:
    import pandas as pd


def suspects(store: Store, columns: Sequence[str], most: int) -> "pd.DataFrame":
    """Each with its sample's `columns`, and as `usual_COLUMN` their medians at the same point.

    The medians are of the `most` other usable samples that are nearest in campaigns.
    """
    own = ", ".join(columns)
    medians = ", ".join(f"median({column}) AS usual_{column}" for column in columns)
    return store.frame(
        f"""
        WITH usable AS (
            SELECT sample_id, site, point, campaign_order, {own}
            FROM derived.samples JOIN derived.campaigns USING (campaign)
            WHERE kind <> 'blank' AND status NOT IN ('held', 'rejected')
        ), doubted AS (
            SELECT sample_id, site, point, campaign_order, {own}
            FROM derived.samples JOIN derived.campaigns USING (campaign)
            SEMI JOIN derived.suspected_slips USING (sample_id)
        ), nearest AS (
            SELECT doubted.sample_id, unnest(min_by(
                usable.sample_id,
                (abs(usable.campaign_order - doubted.campaign_order), usable.sample_id),
                {most}
            )) AS other_id
            FROM doubted JOIN usable USING (site, point)
            WHERE usable.sample_id <> doubted.sample_id
            GROUP BY doubted.sample_id
        ), usual AS (
            SELECT nearest.sample_id, {medians}
            FROM nearest JOIN usable ON usable.sample_id = other_id GROUP BY nearest.sample_id
        )
        SELECT suspected_slips.*, {own}, usual.* EXCLUDE (sample_id)
        FROM derived.suspected_slips JOIN doubted USING (sample_id)
        LEFT JOIN usual USING (sample_id)
        ORDER BY sample_id, arguments::VARCHAR
        """
    )


def keep_named(store: Store, named: "pd.DataFrame") -> None:
    """A named slip flags a sample that is otherwise accepted, and only while it is named."""
    replace_tables(store, {"named_slips": named})
    store.execute(
        """
        UPDATE derived.samples SET status = due.status FROM (
            SELECT DISTINCT sample_id, if(named_slips.cell IS NULL, 'accepted', 'flagged') AS status
            FROM derived.suspected_slips LEFT JOIN derived.named_slips USING (sample_id)
            WHERE status_without = 'accepted'
        ) AS due
        WHERE samples.sample_id = due.sample_id AND samples.status <> due.status
        """
    )
