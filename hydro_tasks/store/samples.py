"""Hands the facts to the checks, and keeps the sites, campaigns and series derived from them."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from itertools import accumulate, groupby
from math import ceil
from operator import itemgetter
from typing import TYPE_CHECKING

from hydro_tasks.records import frames
from hydro_tasks.store.alerts import campaign_names
from hydro_tasks.store.database import Store
from hydro_tasks.store.deliveries import OUTDATED

if TYPE_CHECKING:
    import pandas as pd


_ON_RESULTS = "('correct', 'reject', 'release', 'hold')"


def layout_facts(store: Store) -> tuple[object, list[tuple[int, ...]]]:
    """All that sites and campaigns rest on: some decisions, and each file's reading, by its id."""
    decided = store.rows(
        f"""SELECT sum(hash(line_no)) FROM derived.decisions_in_force
        WHERE action NOT IN {_ON_RESULTS}
            AND action NOT IN ('acknowledge', 'dismiss', 'resample')"""
    )
    return decided, store.rows(
        f"""SELECT file_id, max(delivery_id) AS latest, latest IN ({OUTDATED})
        FROM deliveries GROUP BY file_id ORDER BY file_id"""
    )


def laid_out_until(store: Store) -> tuple[int | None, datetime | None]:
    """The last file and the last day of the stored layout, unless a record has no day."""
    sql = """SELECT max(file_id), max(greatest(sampled_on, written_on)) FROM derived.records
        HAVING count(sampled_on) = count(*)"""
    return next(iter(store.rows(sql)), (None, None))


def summary(store: Store) -> "pd.DataFrame":
    """Of the laid out records that say the same of a site, the first and the last.

    Each has as its `weight` the number that it stands for.
    """
    return store.frame(
        """
        WITH alike AS (
            SELECT min(place) AS first, max(place) AS last, count(*) AS size FROM (
                SELECT file_id::BIGINT << 32 | record_no AS place, hash(
                    laid.site, point, raw.site, raw.kind, raw.campaign IS NULL, latitude, longitude,
                    x_m, y_m, site_name, site_type, site_group, site_use, crop, depth_m, screen,
                    sample_depth_m, in_register, retired, if(moved_by > 0, place, 0)
                ) AS said
                FROM derived.records AS laid JOIN raw_records AS raw USING (delivery_id, record_no)
            ) GROUP BY said
        )
        SELECT records.*, weight FROM derived.records JOIN (
            SELECT first AS place, 1 AS weight FROM alike
            UNION ALL SELECT last, size - 1 FROM alike WHERE size > 1
        ) ON place = file_id::BIGINT << 32 | record_no
        """
    )


def stored_layout(store: Store) -> tuple["pd.DataFrame", "pd.DataFrame"]:
    """The sites, and the campaigns in order."""
    campaigns = store.frame("FROM derived.campaigns ORDER BY campaign_order")
    return store.frame("FROM derived.sites"), campaigns


def decided_facts(store: Store) -> tuple[object, ...]:
    """Changes with the corrections, rejections and releases in force."""
    sql = f"SELECT sum(hash(line_no)) FROM derived.decisions_in_force WHERE action IN {_ON_RESULTS}"
    return store.rows(sql)[0]


def place_decisions(store: Store) -> None:
    """Find the record that each of those is about."""
    for is_release, lines in {
        True: "FROM derived.anchors WHERE action IN ('release', 'hold')",
        False: """FROM (FROM derived.cell_decisions JOIN derived.readings USING (file_id))
            JOIN raw_results USING (delivery_id, row_no, column_no)
            SEMI JOIN raw_series USING (delivery_id, series_no, sheet_no)""",
    }.items():
        store.execute(
            f"""INSERT INTO derived.decided_records
            SELECT line_no, {is_release}, delivery_id, record_no, campaign, site
            FROM (SELECT line_no, delivery_id, record_no {lines})
            JOIN derived.records USING (delivery_id, record_no)"""
        )


def anchors(store: Store) -> "pd.DataFrame":
    return store.frame("SELECT line_no, delivery_id, record_no FROM derived.anchors")


def all_records(store: Store, summary: "pd.DataFrame | None" = None) -> "pd.DataFrame":
    """Those of each file's latest reading, in the order of their delivery.

    Of a withdrawn file, only the first to name each place, which is all that sites' ids rest on.
    With a `summary`, that takes the place of the records which are laid out.
    A record's `decision` changes with any that is made on its file's columns.
    """
    sheets = store.frame(
        f"""
        SELECT delivery_id, sheet_no, file_id, raw_sheets.file, sheet, in_force,
            coalesce(on_file, 0) AS decision, received_at::DATE AS received_on,
            delivery_id IN ({OUTDATED}) AS is_outdated
        FROM raw_sheets JOIN derived.readings USING (delivery_id) LEFT JOIN (
            SELECT file_id, sum(line_no)::BIGINT AS on_file FROM derived.decisions_in_force
            WHERE header IS NOT NULL GROUP BY file_id
        ) USING (file_id)
        ORDER BY file_id
        """
    )
    withdrawn = ", ".join(map(str, sheets["delivery_id"][~sheets["in_force"]]))
    first_only = (
        withdrawn
        and f"""AND (delivery_id NOT IN ({withdrawn}) OR rowid IN (
            SELECT arg_min(rowid, record_no) FROM raw_records WHERE delivery_id IN ({withdrawn})
            GROUP BY delivery_id, site, site_group, latitude, longitude, x_m, y_m, in_register,
                if(site IS NULL AND coalesce(latitude, x_m) IS NULL, record_no, 0)
        ))"""
    )
    ids = sheets["delivery_id"].unique().tolist()
    # Joined in SQL, the records take four times the memory.
    sql = """
        SELECT * REPLACE (time_of_day_s::DOUBLE AS time_of_day_s, retired::DOUBLE AS retired)
        FROM ({}) WHERE delivery_id IN (SELECT unnest($ids::INTEGER[]))
        ORDER BY list_position($ids::INTEGER[], delivery_id), record_no
        """.format
    every = f"SELECT *, 1 AS weight FROM raw_records WHERE true {first_only}"
    if summary is None:
        return store.frame(sql(every), ids=ids).merge(sheets, how="left")
    some = f"""FROM raw_records JOIN summary USING (delivery_id, record_no) UNION ALL {every}
        AND NOT (has_results AND delivery_id IN (SELECT delivery_id FROM derived.records))"""
    with store.viewing("summary", summary[["delivery_id", "record_no", "weight"]]):
        return store.frame(sql(some), ids=ids).merge(sheets, how="left")


def delivered_values(store: Store, records: "pd.DataFrame") -> "pd.DataFrame":
    """The known results of a few records as delivered, each with its `record`'s label."""
    wanted = records[["delivery_id", "record_no"]].assign(record=records.index)
    with store.viewing("wanted", wanted):
        return store.frame(
            """
            SELECT DISTINCT record, parameter, number * factor + shift AS value
            FROM raw_results JOIN wanted USING (delivery_id, record_no)
            JOIN raw_series USING (delivery_id, series_no) WHERE parameter IS NOT NULL
            """
        )


def series_in_force(store: Store) -> "pd.DataFrame":
    return store.frame(
        """
        SELECT raw_series.*, file_id
        FROM raw_series JOIN derived.deliveries_in_force USING (delivery_id)
        ORDER BY file_id, series_no
        """
    )


def decisions(store: Store) -> frames.Decisions:
    """The lines of the decisions in force."""
    return store.frame("FROM derived.decisions_in_force ORDER BY line_no")


def qualified_values(store: Store) -> frames.CensoredValues:
    return store.frame("FROM derived.qualified_values ORDER BY sample_id, parameter")


def append_columns(store: Store, tables: Mapping[str, "pd.DataFrame"]) -> None:
    """Add to each derived table the columns of a frame that it has."""
    for table, frame in tables.items():
        columns = store.execute(f"FROM derived.{table} LIMIT 0").description
        store.append(f"derived.{table}", frame[[name for name, *_ in columns]])


def laid_out(store: Store, campaigns: Sequence[str]) -> frames.LaidOutRecords:
    """The records of some campaigns, each campaign's as they were delivered.

    A record's `release` is the last line that releases or holds its sample, or 0.
    """
    records = store.frame(
        """
        SELECT records.*, campaign_order - 1 AS "order", coalesce(release, 0) AS release
        FROM derived.records JOIN derived.campaigns USING (campaign) LEFT JOIN (
            SELECT delivery_id, record_no, max(line_no) AS release FROM derived.decided_records
            WHERE is_release GROUP BY ALL
        ) USING (delivery_id, record_no)
        WHERE campaign IN $names
        """,
        names=list(campaigns),
    )
    return records.sort_values(["order", "file_id", "record_no"], ignore_index=True)


def record_questions(store: Store, campaigns: Sequence[str]) -> "pd.DataFrame":
    sql = "SELECT * EXCLUDE (campaign) FROM derived.record_questions WHERE campaign IN $names"
    return store.frame(sql, names=list(campaigns))


def sampled_sites(store: Store, campaigns: Sequence[str]) -> "pd.Index[str]":
    sql = "SELECT DISTINCT site FROM derived.records WHERE campaign IN $names ORDER BY site"
    return store.frame(sql, names=list(campaigns)).set_index("site").index


def note_interleaving(store: Store, campaigns: Sequence[str]) -> None:
    """Such a campaign bears on the alerts of those before it, which their fingerprints omit."""
    store.execute(
        """
        INSERT INTO derived.interleaving
        WITH stays AS (
            SELECT site, campaign, min(earliest) AS first_at, max(earliest) AS last_at
            FROM derived.samples
            WHERE earliest >= (SELECT min(earliest) FROM derived.samples WHERE campaign IN $names)
            GROUP BY ALL
        )
        SELECT DISTINCT campaign FROM stays JOIN derived.campaigns USING (campaign)
        QUALIFY campaign IN $names AND first_at < max(last_at) OVER (
            PARTITION BY site ORDER BY campaign_order
            ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
        )
        """,
        names=list(campaigns),
    )


def in_batches(
    store: Store, campaigns: Sequence[str], most_records: int, most_results: int
) -> list[list[str]]:
    """Successive campaigns, in groups of about this size. No campaign is divided."""
    if len(campaigns) == 1:
        return [list(campaigns)]
    sql = """SELECT campaign, delivery_id, count(*) FROM derived.records
        WHERE campaign IN $names::VARCHAR[] GROUP BY ALL ORDER BY ALL"""
    sizes = store.rows(sql, names=list(campaigns))
    count = "SELECT delivery_id, count(*) FROM {} WHERE delivery_id >= $first GROUP BY ALL".format
    first = min((delivery_id for _, delivery_id, _ in sizes), default=0)
    results, records = (
        dict(store.rows(count(table), first=first)) for table in ("raw_results", "raw_records")
    )
    shares = dict.fromkeys(campaigns, 0.0)
    for campaign, delivery_id, size in sizes:
        results_each = results[delivery_id] / records[delivery_id]
        shares[campaign] += size * max(results_each / most_results, 1 / most_records)
    ends = (ceil(round(end, 9)) for end in accumulate(shares.values()))
    batches = groupby(zip(ends, campaigns, strict=True), itemgetter(0))
    return [[campaign for _, campaign in batch] for _, batch in batches]


def results_of(store: Store, records: "pd.DataFrame") -> "pd.DataFrame":
    """The records' results as delivered, each with its `record` and `series` as row numbers.

    `qualifier` is its place in `QUALIFIERS`, and `line_no` that of a decision on its cell, or 0.
    """
    wanted = records[["delivery_id", "record_no"]].assign(record=range(len(records)))
    with store.viewing("wanted", wanted):
        return store.frame(
            """
            SELECT record, series_id AS series, row_no, column_no, raw.number,
                derived.qualifier_no(raw.qualifier) AS qualifier,
                CASE WHEN raw.number IS NULL AND raw.qualifier = '' THEN as_written END AS text,
                coalesce(line_no, 0) AS line_no
            FROM raw_results AS raw
            JOIN wanted USING (delivery_id, record_no)
            JOIN derived.series USING (delivery_id, series_no)
            LEFT JOIN derived.cell_decisions USING (file_id, sheet_no, row_no, column_no)
            WHERE delivery_id BETWEEN $first AND $last AND record_no BETWEEN $top AND $bottom
            """,
            first=int(records["delivery_id"].min()),
            last=int(records["delivery_id"].max()),
            top=int(records["record_no"].min()),
            bottom=int(records["record_no"].max()),
        )


def site_history(
    store: Store, sites: "pd.Index[str]", columns: Sequence[str], most: int, before: str
) -> Iterator["pd.DataFrame"]:
    """Each site's usable samples `before` a campaign, oldest first: the last `most`, or more.

    `site_no` is its place in `sites`. Only those with too few of late cost a look at all campaigns.
    """
    names = campaign_names(store)
    names = names[: names.index(before)]
    wanted = sites.to_frame(index=False, name="site").assign(site_no=range(len(sites)))
    for campaigns in (names[-most - 1 :], names):
        if not campaigns or wanted.empty:
            return
        with store.viewing("wanted", wanted):
            found = store.frame(
                f"""
                SELECT site_no, {", ".join(columns)}
                FROM derived.samples JOIN wanted USING (site)
                JOIN derived.campaigns USING (campaign)
                WHERE kind = 'routine' AND derived.is_sound(status) AND campaign IN $campaigns
                ORDER BY campaign_order, sample_id
                """,
                campaigns=campaigns,
            )
        if campaigns == names:
            yield found
            return
        yield (enough := found[found.groupby("site_no")["site_no"].transform("size") >= most])
        wanted = wanted[~wanted["site_no"].isin(enough["site_no"])]
