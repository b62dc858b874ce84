-- The latest reading of each file, with the time at which the file first came.
CREATE VIEW derived.readings AS
SELECT * REPLACE (min(received_at) OVER (PARTITION BY file_id) AS received_at),
    file_id NOT IN (
        SELECT file_id FROM derived.decisions_in_force WHERE action IN ('withdraw', 'reinstate')
        GROUP BY file_id HAVING arg_max(action, line_no) = 'withdraw'
    ) AS in_force
FROM deliveries QUALIFY delivery_id = max(delivery_id) OVER (PARTITION BY file_id);

CREATE VIEW derived.deliveries_in_force AS FROM derived.readings WHERE in_force;

-- raw_series of those deliveries, after people's swaps, and without what they ignore.
CREATE TABLE derived.series AS
SELECT *, 0 AS file_id, 0 AS series_id,
    '' AS subject,  -- the parameter or, where that is unknown, what is left of the header
    '' AS stored_unit, 0::DOUBLE AS possible_min, 0::DOUBLE AS possible_max,
    '' AS part,  -- empty for the fraction and origin that limits are meant for
    true AS is_whole,  -- whether it takes in every part
    true AS in_field,
    true AS origin_is_open, true AS on_field_sheet, 0 AS preference,
    true AS gives_value  -- whether it can give its sample a value for indices and models
FROM raw_series LIMIT 0;

-- The records in force that have results, each at its site and in its campaign.
CREATE TABLE derived.records (
    delivery_id INTEGER, record_no INTEGER, file_id INTEGER, file VARCHAR, sheet_no INTEGER,
    sheet VARCHAR, row_no INTEGER, column_no INTEGER, bottle VARCHAR,
    campaign VARCHAR, site VARCHAR, point VARCHAR, kind VARCHAR, lineage VARCHAR, moved_by INTEGER,
    name VARCHAR,  -- the site's, which `place_count` sites share
    place_count INTEGER, is_named BOOLEAN, near_match VARCHAR, coordinate_fault VARCHAR,
    sampled_on TIMESTAMP, written_on TIMESTAMP, in_future BOOLEAN, time_of_day_s DOUBLE,
    earliest TIMESTAMP, latest TIMESTAMP
);

CREATE TABLE derived.record_questions (
    delivery_id INTEGER, record_no INTEGER, campaign VARCHAR, "check" VARCHAR, arguments VARCHAR
);

-- The record that each decision on a sample points at. A new reading can find the site's name in
-- another column, or in a certificate's other row.
CREATE VIEW derived.every_anchor AS
WITH lines AS (
    SELECT line_no, action, delivery_id, sheet_no, row_no, column_no
    FROM decisions JOIN derived.deliveries_in_force USING (file_id)
    WHERE action IN ('release', 'hold', 'move', 'swap bottles', 'split', 'resample')
        AND row_no IS NOT NULL
), sampled AS NOT MATERIALIZED (
    FROM raw_records SEMI JOIN lines USING (delivery_id, sheet_no) WHERE has_results
), fits AS (
    SELECT line_no, 1 AS doubt, min(record_no) AS record_no
    FROM lines JOIN sampled USING (delivery_id, sheet_no, row_no, column_no)
    GROUP BY line_no HAVING count(*) = 1
    UNION ALL
    SELECT line_no, 2, min(record_no) FROM lines JOIN sampled USING (delivery_id, sheet_no, row_no)
    GROUP BY line_no HAVING count(*) = 1
    UNION ALL
    SELECT line_no, 3, record_no FROM lines JOIN (
        SELECT delivery_id, sheet_no, column_no, min(record_no) AS record_no FROM sampled
        GROUP BY ALL HAVING count(*) = 1
    ) USING (delivery_id, sheet_no, column_no)
)
SELECT line_no, action, delivery_id, arg_min(record_no, doubt) AS record_no
FROM fits JOIN lines USING (line_no) GROUP BY ALL;

CREATE VIEW derived.anchors AS
FROM derived.every_anchor SEMI JOIN derived.decisions_in_force USING (line_no);

-- The corrections, rejections and releases in force. None of them bears on the layout.
CREATE TABLE derived.decided_records (
    line_no INTEGER, is_release BOOLEAN, delivery_id INTEGER, record_no INTEGER, campaign VARCHAR,
    site VARCHAR
);

CREATE TABLE derived.record_samples (
    delivery_id INTEGER,
    record_no INTEGER,
    sample_id VARCHAR,
    campaign VARCHAR,
    moved_by INTEGER  -- a line of `decisions`, or 0
);

-- The results that are not simply their sample's only one, as the lab gave it.
CREATE TABLE derived.result_marks (
    delivery_id INTEGER,
    record_no INTEGER,
    series_no INTEGER,
    row_no INTEGER,
    campaign VARCHAR,
    used BOOLEAN,
    superseded BOOLEAN,
    line_no INTEGER,  -- the correction or rejection that holds for it, or 0
    value DOUBLE  -- as corrected, in the stored unit
);

-- The last correction or rejection of each cell.
CREATE VIEW derived.cell_decisions AS
FROM derived.decisions_in_force WHERE action IN ('correct', 'reject')
QUALIFY line_no = max(line_no) OVER (PARTITION BY file_id, sheet_no, row_no, column_no);

CREATE MACRO derived.cell_name(row_no, column_no) AS
    CASE WHEN column_no > 702 THEN chr(65 + (column_no - 703) // 676) ELSE '' END
    || CASE WHEN column_no > 26 THEN chr(65 + (column_no - 27) // 26 % 26) ELSE '' END
    || chr(65 + (column_no - 1) % 26) || row_no;

-- A qualifier's place in QUALIFIERS.
CREATE MACRO derived.qualifier_no(sign) AS
    (CASE sign WHEN '<' THEN 1 WHEN '>' THEN 2 ELSE 0 END)::TINYINT;

-- The long table: every result of the files in force, as corrected. Alerts are raised from all
-- that are neither superseded nor rejected.
CREATE VIEW derived.results AS
SELECT
    sample_id, record_samples.campaign, series_id, raw.delivery_id, raw.record_no,
    raw.row_no, raw.column_no, as_written,
    CASE WHEN fix.line_no IS NULL THEN raw.number * factor + shift ELSE marks.value END AS value,
    CASE WHEN fix.line_no IS NULL THEN raw.qualifier ELSE coalesce(fix.qualifier, '') END
        AS qualifier,
    fix.line_no,
    coalesce(action = 'correct', false) AS corrected,
    coalesce(action = 'reject', false) AS rejected,
    coalesce(used, gives_value) AS used,
    coalesce(superseded, false) AS superseded
FROM raw_results AS raw
JOIN derived.series USING (delivery_id, series_no)
JOIN derived.record_samples USING (delivery_id, record_no)
LEFT JOIN derived.result_marks AS marks USING (delivery_id, record_no, series_no, row_no)
LEFT JOIN decisions AS fix ON fix.line_no = marks.line_no;

-- The same, with all that is known of each result's sample and source.
CREATE VIEW derived.sample_results AS
SELECT
    sample_id, site, results.campaign,
    coalesce(parameter, header) AS parameter,
    value,
    stored_unit AS unit,
    nullif(qualifier, '') AS qualifier,
    as_written, file,
    derived.cell_name(row_no, column_no) AS cell,
    nullif(sheet, '') AS sheet,
    header,
    series.unit AS unit_as_read,
    nullif(fraction, '') AS fraction,
    nullif(origin, '') AS origin,
    corrected,
    used AND NOT rejected AS used,
    nullif(method, '') AS method, sampled_on, sampled_at, nullif(point, '') AS point, rejected,
    superseded, line_no, file_id, series.sheet_no, row_no, column_no, factor, shift
FROM derived.results
JOIN derived.series USING (series_id)
JOIN derived.samples USING (sample_id)
JOIN raw_sheets
    ON (raw_sheets.delivery_id, raw_sheets.sheet_no) = (series.delivery_id, series.sheet_no);

-- The samples that are nothing but field readings, each delivered by itself from its well.
CREATE VIEW derived.spot_readings AS
WITH alone AS (
    SELECT delivery_id FROM raw_records SEMI JOIN (
        SELECT delivery_id FROM derived.series GROUP BY ALL HAVING bool_and(origin = 'field')
    ) USING (delivery_id)
    GROUP BY ALL HAVING count(*) = 1
)
SELECT sample_id FROM derived.record_samples
SEMI JOIN (FROM derived.record_samples SEMI JOIN alone USING (delivery_id)) USING (sample_id)
GROUP BY ALL HAVING bool_and(delivery_id IN (FROM alone));
