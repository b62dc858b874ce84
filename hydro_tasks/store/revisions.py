"""Reads the revisions that a report, or a reader, is to be told of."""

from collections.abc import Collection, Sequence

from hydro_tasks.records import frames
from hydro_tasks.store.database import Store
from hydro_tasks.store.discretion import Discretion

# Past this many, only those that bear on an alert are read, and one of each cause.
MOST_READ = 2_000

# A changed unit is told once, and not for each site.
_ORDERED = f"""
    listed AS (
        SELECT *, least(old_level, new_level) AS level FROM chosen
        WHERE change <> 'unit' OR revision_no IN (
            SELECT min(revision_no) FROM chosen WHERE change = 'unit'
            GROUP BY edition, parameter, old_unit
        )
    ),
    causes AS (
        SELECT edition, cause, decision_id, file_id, count(*) AS alike, min(revision_no) AS first_no
        FROM listed GROUP BY ALL
    )
    SELECT listed.*, alike, (SELECT count(*) FROM listed) AS total,
        (SELECT count(*) FROM listed WHERE change IN ('value', 'added', 'removed')) AS results
    FROM listed JOIN causes USING (edition, cause)
    WHERE listed.decision_id IS NOT DISTINCT FROM causes.decision_id
        AND listed.file_id IS NOT DISTINCT FROM causes.file_id
        AND (level IS NOT NULL OR revision_no = first_no OR revision_no IN (
            SELECT revision_no FROM listed ORDER BY edition DESC, revision_no LIMIT {MOST_READ}
        ))
    ORDER BY revision_no
"""

# A site that has gone is still of the group that it had.
_THEIRS = """if(
    is_gone,
    $whole OR coalesce(lower(site_group), '') IN (SELECT lower(trim(unnest($groups::VARCHAR[])))),
    site IN (SELECT unnest($sites::VARCHAR[]))
)"""


def _read(
    store: Store, chosen: str, sites: Collection[str], groups: Sequence[str], **values: object
) -> frames.Revisions:
    [(site_count,)] = store.rows("SELECT count(*) FROM derived.sites")
    found = store.frame(
        f"""
        WITH theirs AS (FROM derived.explained_revisions WHERE {_THEIRS}), chosen AS ({chosen}),
        {_ORDERED}
        """,
        whole=not groups and len(sites) == site_count,
        groups=list(groups),
        sites=list(sites),
        **values,
    )
    if len(sites) == site_count:
        return found
    return Discretion(store, sites).table(found, also=["undone_reason"])


def of_report(
    store: Store, campaign: str, sites: Collection[str], groups: Sequence[str]
) -> frames.Revisions:
    """Those that a campaign's report names."""
    chosen = """
        FROM theirs SEMI JOIN (FROM derived.reported_revisions WHERE report = $campaign)
        USING (edition, campaign)
    """
    return _read(store, chosen, sites, groups, campaign=campaign)


def since(
    store: Store, edition: int, sites: Collection[str], groups: Sequence[str]
) -> frames.Revisions:
    """Those of later editions, less any two of which one takes the other back."""
    chosen = """
        SELECT * EXCLUDE (old_side, new_side) FROM (
            SELECT *,
                concat_ws('|', change IN ('added', 'held'), old_qualifier, old_value) AS old_side,
                concat_ws('|', change IN ('removed', 'released'), new_qualifier, new_value)
                    AS new_side
            FROM theirs WHERE edition > $edition
        )
        WINDOW same AS (
            PARTITION BY sample_id, parameter, part, least(old_side, new_side),
                greatest(old_side, new_side)
        )
        QUALIFY old_side = new_side
            OR row_number() OVER (same ORDER BY revision_no DESC)
                <= abs(sum(if(old_side < new_side, 1, -1)) OVER same)
    """
    return _read(store, chosen, sites, groups, edition=edition)
