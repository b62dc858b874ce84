"""Appends people's decisions, and finds what they are about."""

from collections.abc import Sequence

import pandas as pd

from hydro_tasks.store.database import Store
from hydro_tasks.store.deliveries import now


def append_decisions(store: Store, action: str, reason: str, targets: pd.DataFrame) -> None:
    """One decision for each row of `targets`, which has a `file_id` and whatever else it needs."""
    [(last, newest_file_id)] = store.rows(
        "SELECT (SELECT coalesce(max(decision_id), 0) FROM decisions), max(file_id) FROM deliveries"
    )
    numbers = range(last + 1, last + 1 + len(targets))
    about = {
        "decided_at": now(),
        "action": action,
        "reason": reason,
        "newest_file_id": newest_file_id,
    }
    store.append("decisions", targets.assign(decision_id=numbers, **about))


def sample_list(store: Store) -> pd.DataFrame:
    """Every sample in order, with the checks that hold it or, if it is released, that did."""
    return store.frame(
        """
        SELECT sample_id, site, campaign, kind, status, coalesce(checks, '') AS holds
        FROM derived.samples
        JOIN derived.campaigns USING (campaign)
        LEFT JOIN (
            SELECT sample_id, string_agg(DISTINCT "check", ' ') AS checks
            FROM derived.findings WHERE severity = 'hold' GROUP BY sample_id
        ) USING (sample_id)
        ORDER BY campaign_order, sample_id
        """
    )


def sample_places(store: Store, sample_ids: Sequence[str]) -> pd.DataFrame:
    """Where each sample's last record is in its file."""
    return store.frame(
        """
        SELECT file_id, sheet_no, row_no, column_no
        FROM derived.record_samples
        JOIN raw_records USING (delivery_id, record_no)
        JOIN deliveries USING (delivery_id)
        WHERE sample_id IN (SELECT unnest($ids::VARCHAR[]))
        QUALIFY row_number() OVER (PARTITION BY sample_id ORDER BY file_id DESC, record_no DESC) = 1
        ORDER BY ALL
        """,
        ids=list(sample_ids),
    )


def sample_results(store: Store, sample_ids: Sequence[str], parameter: str) -> pd.DataFrame:
    """All results of a parameter in some samples, superseded ones too."""
    return store.frame(
        """
        FROM derived.sample_results
        WHERE sample_id IN (SELECT unnest($ids::VARCHAR[])) AND parameter = $parameter
        ORDER BY file_id, sheet_no, row_no, column_no
        """,
        ids=list(sample_ids),
        parameter=parameter,
    )


def results_out_of_force(store: Store, parameter: str) -> pd.DataFrame:
    """A parameter's results in withdrawn files and ignored columns, with sites as written."""
    return store.frame(
        """
        SELECT site, sampled_on, campaign, file, as_written, unit,
            derived.cell_name(results.row_no, results.column_no) AS cell, why, reason
        FROM (
            SELECT file_id, header AS only_header, arg_max(action, decision_id) AS why,
                arg_max(reason, decision_id) AS reason
            FROM decisions WHERE action IN ('withdraw', 'reinstate', 'ignore', 'use') GROUP BY ALL
        )
        JOIN (FROM deliveries QUALIFY delivery_id = max(delivery_id) OVER (PARTITION BY file_id))
            USING (file_id)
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
