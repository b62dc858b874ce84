"""The doubtful samples, the evidence on each, and the decisions that were made."""

from collections.abc import Sequence

from hydro_tasks.records.review import Doubtful, Evidence, Finding, Line, Row, Seen
from hydro_tasks.store.database import Store

_OTHERS_SHOWN = 9
_FINDING = 'sample_id, "check", severity, arguments::VARCHAR, file, cell'


def doubtful(store: Store) -> list[Doubtful]:
    """The newest first. What a person has released is no longer in doubt."""
    rows = store.rows(
        """
        WITH asked AS (SELECT sample_id FROM derived.resample_requests WHERE answered IS NULL)
        SELECT sample_id, site, campaign, sampled_on,
            if(sample_id IN (FROM asked), 'resample', status), coalesce(checks, [''])
        FROM derived.samples JOIN derived.campaigns USING (campaign) LEFT JOIN (
            SELECT sample_id,
                list("check" ORDER BY derived.finding_order(severity, "check")) AS checks
            FROM derived.findings WHERE severity <> 'note' OR "check" = 'released' GROUP BY ALL
        ) USING (sample_id)
        WHERE status = 'held' OR (status = 'flagged' AND 'released' NOT IN checks)
            OR sample_id IN (FROM asked)
        ORDER BY campaign_order DESC, site, sample_id
        """
    )
    return [Doubtful(*row)._replace(checks=tuple(row[-1])) for row in rows]


def findings_of_doubtful(store: Store) -> dict[str | None, list[Finding]]:
    """By sample, the gravest first. Under None are those of whole columns."""
    found: dict[str | None, list[Finding]] = {}
    for row in store.rows(
        f"""SELECT {_FINDING} FROM derived.findings WHERE severity <> 'note'
        ORDER BY derived.finding_order(severity, "check"), cell"""
    ):
        found.setdefault(row[0], []).append(Finding(*row))
    return found


def questions(store: Store) -> list[Row]:
    """The open ones, those that press first."""
    return store.records(
        """SELECT question, site, sample_id, campaign, "check", arguments::VARCHAR AS arguments,
            file, cell, latitude, longitude, x_m, y_m
        FROM derived.questions LEFT JOIN derived.sites USING (site)
        ORDER BY NOT presses, "check", site, question"""
    )


def site_of_blank(store: Store, sample_id: str) -> str | None:
    sql = "SELECT site FROM derived.samples WHERE kind = 'blank' AND sample_id = $id"
    return next((site for (site,) in store.rows(sql, id=sample_id)), None)


def samples_of_site(store: Store, site: str, columns: Sequence[str] = ()) -> list[Row]:
    """Oldest first, with these `columns` of derived.samples beside what tells them apart."""
    return store.records(
        f"""
        SELECT sample_id, site, campaign, sampled_on, point, kind, bottle, status,
            {", ".join(columns)}
        FROM derived.samples JOIN derived.campaigns USING (campaign)
        WHERE site = $site ORDER BY campaign_order, earliest, sample_id
        """,
        site=site,
    )


def _results(store: Store, sample_id: str, campaign: str) -> list[Row]:
    """Given the records' numbers, DuckDB skips most of the raw results."""
    at = {"id": sample_id, "campaign": campaign}
    records = store.rows(
        """SELECT delivery_id, record_no FROM derived.record_samples
        WHERE campaign = $campaign AND sample_id = $id ORDER BY ALL""",
        **at,
    )
    return [
        result
        for delivery_id, record_no in records
        for result in store.records(
            f"""
            SELECT coalesce(parameter, header) AS parameter, parameter IS NOT NULL AS is_known,
                header, as_written, series.unit AS unit_as_read, value, qualifier, corrected,
                rejected, (factor, shift) <> (1, 0) AS is_converted,
                file_id, sheet_no, file, sheet, derived.cell_name(row_no, column_no) AS cell,
                concat_ws(' ', file_id, sheet_no, cell, header) AS key
            FROM derived.results JOIN derived.series USING (series_id, delivery_id)
            JOIN raw_sheets USING (delivery_id, sheet_no)
            WHERE delivery_id = {delivery_id:d} AND record_no = {record_no:d}
                AND campaign = $campaign AND NOT superseded
            ORDER BY row_no, column_no
            """,
            campaign=campaign,
        )
    ]


def evidence(store: Store, sample: Row, of_site: list[Row]) -> Evidence:
    """`sample` is among the `samples_of_site`."""
    at = {"id": sample["sample_id"], "campaign": sample["campaign"]}
    of_sample = "campaign = $campaign AND sample_id = $id"
    first = min(of_site.index(sample) - _OTHERS_SHOWN // 2, len(of_site) - _OTHERS_SHOWN)
    findings = store.rows(
        f"""SELECT {_FINDING} FROM derived.findings WHERE {of_sample}
        ORDER BY derived.finding_order(severity, "check"), cell""",
        **at,
    )
    exceedances = store.records(
        f"""SELECT DISTINCT parameter, value, qualifier, in_words, "limit", side, level
        FROM derived.exceedances WHERE {of_sample} AND concern <> 'unregulated'
        ORDER BY level, parameter, "limit" """,
        **at,
    )
    return Evidence(
        sample,
        _results(store, sample["sample_id"], sample["campaign"]),
        [Finding(*row) for row in findings],
        of_site[max(first, 0) :][:_OTHERS_SHOWN],
        exceedances,
    )


def decision_lines(store: Store, after: int = 0) -> list[Line]:
    """Those of the decisions after this one, the newest first."""
    rows = store.rows(
        """
        WITH about AS (
            SELECT made.decision_id, made.decided_at, made.decided_by, made.action, made.reason,
                made.decided_within IS NOT NULL AS was_limited,
                NULL AS undoes, line_no
            FROM decisions AS made
            WHERE made.decision_id > $after AND made.action <> 'undo'
            UNION ALL
            SELECT made.decision_id, made.decided_at, made.decided_by, made.action, made.reason,
                made.decided_within IS NOT NULL AS was_limited,
                lines.action, lines.line_no
            FROM decisions AS made
            JOIN decisions AS lines ON lines.decision_id = (made.details ->> 'decision')::INTEGER
            WHERE made.decision_id > $after AND made.action = 'undo'
        ), placed AS (
            SELECT line_no, delivery_id, record_no, NULL AS as_written, NULL AS measured
            FROM derived.every_anchor SEMI JOIN about USING (line_no)
            UNION ALL
            SELECT line_no, delivery_id, record_no, as_written,
                coalesce(raw_series.parameter, raw_series.header)
            FROM (
                SELECT line_no, delivery_id, sheet_no, row_no, column_no
                FROM decisions SEMI JOIN about USING (line_no) JOIN derived.readings USING (file_id)
                WHERE action IN ('correct', 'reject')
            )
            JOIN raw_results USING (delivery_id, row_no, column_no)
            JOIN raw_series USING (delivery_id, series_no, sheet_no)
        ), sampled AS (
            SELECT line_no, as_written, measured, sample_id, records.campaign, site
            FROM placed JOIN derived.record_samples USING (delivery_id, record_no)
            JOIN derived.records USING (delivery_id, record_no)
        )
        SELECT about.* EXCLUDE (undoes, line_no),
            line_no IN (SELECT line_no FROM derived.decisions_in_force) AND undoes IS NULL, undoes,
            coalesce(sampled.site, site_ids.site), sample_id, campaign, file,
            coalesce(parameter, measured), as_written, qualifier, number,
            json_merge_patch(
                details, json_object('header', header, 'other_header', other_header)
            )::VARCHAR
        FROM about JOIN decisions USING (line_no) LEFT JOIN sampled USING (line_no)
        LEFT JOIN derived.site_ids USING (site_id)
        LEFT JOIN (SELECT file_id, file FROM derived.readings) USING (file_id)
        ORDER BY about.decision_id DESC, line_no
        """,
        after=after,
    )
    return [Line(*row) for row in rows]


def delivered_since(store: Store, seen: Seen) -> list[tuple[str, str]]:
    """The id and site of each sample that has results from a later delivery."""
    return store.rows(
        """SELECT DISTINCT sample_id, site FROM derived.record_samples
        JOIN derived.records USING (delivery_id, record_no) WHERE delivery_id > $delivery""",
        delivery=seen.delivery,
    )


def groups_of(store: Store, sample_ids: Sequence[str], sites: Sequence[str]) -> dict[str, str]:
    """Each of these samples and sites that exists, with its group in lower case."""
    return dict(
        store.rows(
            """
            SELECT name, coalesce(lower(site_group), '') FROM (
                SELECT sample_id AS name, site FROM derived.samples WHERE sample_id IN $ids
                UNION ALL SELECT site, site FROM derived.sites WHERE site IN $sites
            ) LEFT JOIN derived.sites USING (site)
            """,
            ids=["", *sample_ids],
            sites=["", *sites],
        )
    )
