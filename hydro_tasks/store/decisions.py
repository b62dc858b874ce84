"""Appends people's decisions, and finds what they are about."""

from collections.abc import Sequence

import pandas as pd

from hydro_tasks.store.database import Store
from hydro_tasks.store.deliveries import now


def append_decision(
    store: Store, action: str, reason: str, by: str, lines: pd.DataFrame, number: int = 0
) -> int:
    """Add a line for each thing that a decision is about. With no `number`, it is a new one."""
    [(last_line, last_decision)] = store.rows(
        "SELECT coalesce(max(line_no), 0), coalesce(max(decision_id), 0) FROM decisions"
    )
    [(newest_file_id,)] = store.rows("SELECT coalesce(max(file_id), 0) FROM deliveries")
    number = number or int(last_decision + 1)
    about = {
        "line_no": range(last_line + 1, last_line + 1 + len(lines)),
        "decision_id": number,
        "decided_at": now(),
        "decided_by": by,
        "action": action,
        "reason": reason,
        "newest_file_id": newest_file_id,
    }
    store.append("decisions", lines.assign(**about))
    return number


def hand_on(store: Store, file_id: int) -> None:
    """Before a file is withdrawn, tie its decisions to the later files that they now hold for."""
    store.execute(
        """
        INSERT INTO decisions BY NAME
        WITH followers AS (
            SELECT line_no, file_id, sheet_no, row_no, column_no FROM derived.sample_results
            WHERE line_no IS NOT NULL
            UNION
            SELECT moved_by, file_id, sheet_no, row_no, column_no FROM derived.record_samples
            JOIN raw_records USING (delivery_id, record_no) JOIN deliveries USING (delivery_id)
            WHERE moved_by > 0
        )
        SELECT decisions.* EXCLUDE (line_no, file_id, sheet_no, row_no, column_no),
            followers.* EXCLUDE (line_no),
            (SELECT max(line_no) FROM decisions)
                + row_number() OVER (ORDER BY decisions.line_no) AS line_no
        FROM decisions JOIN followers USING (line_no)
        WHERE decisions.file_id = $file_id AND followers.file_id <> $file_id
        """,
        file_id=file_id,
    )


def site_names(store: Store) -> pd.DataFrame:
    """Each `name` by which a site can be found, with its `rank`: the lowest is the surest."""
    return store.frame(
        """
        SELECT DISTINCT name, rank, site, site_id, retired FROM (
            SELECT site AS name, 1 AS rank, site FROM derived.sites UNION ALL
            SELECT known_as, 1, site FROM derived.site_names UNION ALL
            SELECT name, 2, site FROM derived.site_names UNION ALL
            SELECT site_name, 3, site FROM derived.sites WHERE site_name IS NOT NULL
        )
        JOIN derived.sites USING (site) ORDER BY rank, site
        """
    )


def site_labelled(store: Store, name: str) -> pd.DataFrame:
    return store.frame("SELECT site, site_id, retired FROM derived.sites WHERE site = $n", n=name)


def sample_list(store: Store, **wanted: object) -> pd.DataFrame:
    """In order, the samples with these values in these columns. None stands for any value.

    `holds` has the checks that hold a sample or, if it is released, that did.
    """
    wanted = {column: value for column, value in wanted.items() if value is not None}
    return store.frame(
        f"""
        SELECT sample_id, site, campaign, sampled_on, sampled_at, point, bottle, kind, status,
            coalesce(checks, '') AS holds, checks IS NOT NULL AS has_holds
        FROM derived.samples
        JOIN derived.campaigns USING (campaign)
        LEFT JOIN (
            SELECT sample_id, string_agg(DISTINCT "check", ' ') AS checks
            FROM derived.campaign_findings WHERE severity = 'hold' GROUP BY sample_id
        ) USING (sample_id)
        WHERE {" AND ".join(f"{column} = ${column}" for column in wanted)}
        ORDER BY campaign_order, sample_id
        """,
        **wanted,
    )


def sample_places(store: Store, sample_ids: Sequence[str]) -> pd.DataFrame:
    """Where the samples' records are in their files, and whether each has only field readings."""
    return store.frame(
        """
        SELECT file_id, sheet_no, row_no, column_no, sample_id, (delivery_id, record_no) NOT IN (
            SELECT (delivery_id, record_no)
            FROM derived.results JOIN derived.series USING (series_id, delivery_id)
            WHERE sample_id IN $ids AND NOT in_field
        ) AS in_field
        FROM derived.record_samples
        JOIN raw_records USING (delivery_id, record_no)
        JOIN deliveries USING (delivery_id)
        WHERE sample_id IN $ids
        ORDER BY ALL
        """,
        ids=list(sample_ids),
    )


def sample_results(store: Store, sample_ids: Sequence[str]) -> pd.DataFrame:
    """All results of some samples, superseded ones too."""
    return store.frame(
        """
        FROM derived.sample_results WHERE sample_id IN $ids
        ORDER BY file_id, sheet_no, row_no, column_no
        """,
        ids=list(sample_ids),
    )


def results_out_of_force(store: Store, parameter: str) -> pd.DataFrame:
    """A parameter's results in withdrawn files and ignored columns, with sites as written."""
    return store.frame(
        """
        SELECT site, sampled_on, campaign, file, as_written, unit,
            derived.cell_name(results.row_no, results.column_no) AS cell, why, reason
        FROM (
            SELECT file_id, header AS only_header, arg_max(action, line_no) AS why,
                arg_max(reason, line_no) AS reason
            FROM derived.decisions_in_force
            WHERE action IN ('withdraw', 'reinstate', 'ignore', 'use') GROUP BY ALL
        )
        JOIN derived.readings USING (file_id)
        JOIN raw_series USING (delivery_id)
        JOIN raw_results AS results USING (delivery_id, series_no)
        JOIN raw_records USING (delivery_id, record_no)
        WHERE parameter = $parameter
            AND (why = 'withdraw' OR (why = 'ignore' AND header = only_header))
        ORDER BY file_id, record_no
        """,
        parameter=parameter,
    )


def files(store: Store) -> pd.DataFrame:
    """Each delivered file, and whether it is in force."""
    return store.frame(
        """
        SELECT delivery AS file_id, arg_min(file, received_at) AS file,
            min(received_at) AS received_at, bool_or(in_force) AS in_force
        FROM derived.out_deliveries GROUP BY delivery ORDER BY delivery
        """
    )


def is_unchecked(store: Store, file_id: int) -> bool:
    """Whether a file has given no sample yet, and has no decision that others could follow."""
    return not store.rows(
        """SELECT 1 FROM derived.record_samples JOIN deliveries USING (delivery_id)
        WHERE file_id = $id UNION ALL SELECT 1 FROM decisions WHERE file_id = $id LIMIT 1""",
        id=file_id,
    )
