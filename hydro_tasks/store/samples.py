"""Hands the facts to the checks, and keeps the sites, campaigns and series derived from them."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from hydro_tasks.store.database import Store

if TYPE_CHECKING:
    import pandas as pd


def facts_version(store: Store) -> str:
    """Changes whenever a delivery or a decision is added."""
    return str(
        store.rows("SELECT (SELECT count(*) FROM deliveries), (SELECT count(*) FROM decisions)")
    )


def assessed_version(store: Store) -> str | None:
    """What `mark_assessed` last noted."""
    rows = store.rows("SELECT fingerprint FROM derived.assessed")
    return rows[0][0] if rows else None


def mark_assessed(store: Store, version: str) -> None:
    store.execute("DELETE FROM derived.assessed")
    store.execute("INSERT INTO derived.assessed VALUES ($version)", version=version)


def records_in_force(store: Store) -> "pd.DataFrame":
    """In the order of their delivery, each with the last `decision` that bears on it, or 0."""
    sheets = store.frame(
        """
        SELECT delivery_id, sheet_no, file_id, raw_sheets.file, sheet, on_file
        FROM raw_sheets JOIN derived.deliveries_in_force USING (delivery_id) LEFT JOIN (
            SELECT file_id, max(decision_id) AS on_file FROM decisions WHERE row_no IS NULL
            GROUP BY file_id
        ) USING (file_id)
        ORDER BY file_id
        """
    )
    decided = store.frame(
        """
        SELECT delivery_id, record_no, max(decision_id) AS on_record FROM (
            SELECT delivery_id, record_no, row_no, column_no FROM raw_records UNION ALL
            SELECT delivery_id, record_no, row_no, column_no FROM raw_results
        )
        JOIN (FROM decisions JOIN deliveries USING (file_id)) USING (delivery_id, row_no, column_no)
        GROUP BY ALL
        """
    )
    # Joined in SQL, the records take four times the memory.
    records = store.frame(
        """
        FROM raw_records WHERE delivery_id IN (SELECT unnest($ids::INTEGER[]))
        ORDER BY list_position($ids::INTEGER[], delivery_id), record_no
        """,
        ids=sheets["delivery_id"].unique().tolist(),
    )
    records = records.merge(sheets, how="left").merge(decided, how="left")
    on_file, on_record = (records.pop(name).fillna(0) for name in ("on_file", "on_record"))
    return records.assign(decision=on_file.clip(lower=on_record).astype("int32"))


def series_in_force(store: Store) -> "pd.DataFrame":
    return store.frame(
        """
        SELECT raw_series.*, file_id
        FROM raw_series JOIN derived.deliveries_in_force USING (delivery_id)
        ORDER BY file_id, series_no
        """
    )


def decisions(store: Store) -> "pd.DataFrame":
    return store.frame("FROM decisions ORDER BY decision_id")


def qualified_values(store: Store) -> "pd.DataFrame":
    return store.frame("FROM derived.qualified_values ORDER BY sample_id, parameter")


def replace_tables(store: Store, tables: Mapping[str, "pd.DataFrame"]) -> None:
    """Replace derived tables that are not built campaign by campaign."""
    with store.transaction():
        for table, frame in tables.items():
            store.execute(f"DELETE FROM derived.{table}")
            store.append(f"derived.{table}", frame)


def results_of(store: Store, records: "pd.DataFrame", series: "pd.DataFrame") -> "pd.DataFrame":
    """The records' results as corrected, each with its `record` and `series` as row numbers.

    `qualifier` is its place in `QUALIFIERS`.
    """
    wanted = records[["delivery_id", "record_no"]].assign(record=range(len(records)))
    numbered = series[["delivery_id", "series_no"]].assign(series=range(len(series)))
    with store.viewing("wanted", wanted), store.viewing("numbered", numbered):
        return store.frame(
            """
            SELECT record, series, row_no, column_no, number,
                (CASE qualifier WHEN '<' THEN 1 WHEN '>' THEN 2 ELSE 0 END)::TINYINT AS qualifier,
                CASE WHEN number IS NULL AND NOT corrected THEN as_written END AS text
            FROM derived.corrected_results
            JOIN wanted USING (delivery_id, record_no) JOIN numbered USING (delivery_id, series_no)
            WHERE delivery_id BETWEEN $first AND $last AND record_no BETWEEN $top AND $bottom
            """,
            first=int(records["delivery_id"].min()),
            last=int(records["delivery_id"].max()),
            top=int(records["record_no"].min()),
            bottom=int(records["record_no"].max()),
        )


def site_history(store: Store, columns: Sequence[str], most: int) -> "pd.DataFrame":
    """Each site's last usable samples, oldest first."""
    return store.frame(
        f"""
        SELECT site, {", ".join(columns)}
        FROM derived.samples JOIN derived.campaigns USING (campaign)
        WHERE kind = 'routine' AND status != 'held'
        QUALIFY row_number() OVER (
            PARTITION BY site ORDER BY campaign_order DESC, sample_id DESC
        ) <= $most
        ORDER BY campaign_order, sample_id
        """,
        most=most,
    )
