"""What one file has brought about."""

from hydro_tasks.records.review import Consequences, Finding, Row
from hydro_tasks.store.database import Store

_SAMPLES_LISTED = 200
_OF_FILE = """(
    SELECT DISTINCT sample_id FROM derived.record_samples
    JOIN derived.deliveries_in_force USING (delivery_id) WHERE file_id = $file
)"""


def sampled_sites(store: Store, file_id: int) -> set[str] | None:
    """None if the file says more of sites than their samples do."""
    listed = """FROM raw_records JOIN derived.deliveries_in_force USING (delivery_id)
        WHERE file_id = $file AND (in_register OR NOT has_results) LIMIT 1"""
    if store.rows(listed, file=file_id):
        return None
    sampled = "SELECT DISTINCT site FROM derived.records WHERE file_id = $file AND kind <> 'blank'"
    return {site for (site,) in store.rows(sampled, file=file_id)}


def alerts_to_act_on(store: Store) -> set[tuple[str, str]]:
    """The site and the parameter of each that is open."""
    return set(store.rows("SELECT site, parameter FROM derived.open_alerts WHERE level = 'act'"))


def _replaced(store: Store, file_id: int) -> list[Row]:
    """The earlier results in whose place the file has another value."""
    reissued = store.rows(
        f"""SELECT DISTINCT campaign FROM derived.result_marks
        JOIN derived.record_samples USING (delivery_id, record_no, campaign)
        SEMI JOIN {_OF_FILE} USING (sample_id) WHERE superseded""",
        file=file_id,
    )
    if not reissued:
        return []
    return store.records(
        """
        WITH compared AS (
            SELECT site, campaign, parameter, unit,
                arg_max(reading, file_id) FILTER (superseded AND file_id <> $file) AS was,
                any_value(reading) FILTER (NOT superseded AND file_id = $file) AS now
            FROM (
                SELECT *,
                    {'qualifier': coalesce(qualifier, ''), 'value': round(value, 9)} AS reading
                FROM derived.sample_results WHERE campaign IN $campaigns
            )
            GROUP BY sample_id, site, campaign, parameter, unit, fraction, origin
        )
        FROM compared WHERE was IS NOT NULL AND now IS NOT NULL AND was IS DISTINCT FROM now
        ORDER BY ALL
        """,
        file=file_id,
        campaigns=[campaign for (campaign,) in reissued],
    )


def consequences(store: Store, file_id: int, open_before: set[tuple[str, str]]) -> Consequences:
    own = f"SEMI JOIN {_OF_FILE} USING (sample_id)"
    campaigns = store.records(
        f"""SELECT campaign, count(*) AS samples, count(*) FILTER (status = 'held') AS held,
            count(*) FILTER (status = 'flagged') AS flagged,
            list(DISTINCT site) FILTER (kind <> 'blank') AS wells
        FROM derived.samples {own} JOIN derived.campaigns USING (campaign)
        GROUP BY campaign, campaign_order ORDER BY campaign_order""",
        file=file_id,
    )
    samples = store.records(
        f"""SELECT sample_id, site, campaign, sampled_on, status, ec_us_cm, charge_balance_pct
        FROM derived.samples {own}
        ORDER BY status <> 'held', status <> 'flagged', campaign, site LIMIT {_SAMPLES_LISTED}""",
        file=file_id,
    )
    findings = store.rows(
        """SELECT sample_id, "check", severity, arguments::VARCHAR, file, cell FROM derived.findings
        WHERE severity <> 'note' AND sample_id IN $ids
        ORDER BY derived.finding_order(severity, "check"), cell""",
        ids=["", *(sample["sample_id"] for sample in samples)],
    )
    alerts = store.frame(
        f"""SELECT *, 'NaN'::DOUBLE AS was FROM derived.noted_alerts {own}
        WHERE campaign = measured_in AND state <> 'not resampled'
        ORDER BY state = 'cleared', level, concern <> 'health', times DESC, site""",
        file=file_id,
    )
    unjudged = store.rows(
        f"""SELECT DISTINCT reason, parameter, site FROM derived.unjudged {own}
        WHERE campaign = measured_in AND level = 'act' ORDER BY ALL""",
        file=file_id,
    )
    [(to_act_on,)] = store.rows(
        f"SELECT count(DISTINCT site) FROM derived.open_alerts {own} WHERE level = 'act'",
        file=file_id,
    )
    found = [Finding(*row) for row in findings]
    sampled = {site for campaign in campaigns for site in campaign["wells"] or ()}
    ended = sorted(one for one in open_before - alerts_to_act_on(store) if one[0] in sampled)
    replaced = _replaced(store, file_id)
    return Consequences(
        campaigns, samples, found, alerts, to_act_on, unjudged, sampled, ended, replaced
    )
