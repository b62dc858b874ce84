-- The latest reading of each file that is not withdrawn.
CREATE VIEW derived.deliveries_in_force AS
SELECT * FROM (
    FROM deliveries QUALIFY delivery_id = max(delivery_id) OVER (PARTITION BY file_id)
)
WHERE file_id NOT IN (
    SELECT file_id FROM decisions WHERE action IN ('withdraw', 'reinstate')
    GROUP BY file_id HAVING arg_max(action, decision_id) = 'withdraw'
);

-- raw_series of those deliveries, after people's swaps, and without what they ignore.
CREATE TABLE derived.series AS
SELECT *, 0 AS file_id, '' AS stored_unit FROM raw_series LIMIT 0;

CREATE TABLE derived.record_samples (
    delivery_id INTEGER,
    record_no INTEGER,
    sample_id VARCHAR,
    campaign VARCHAR
);

-- Results that do not give their sample its value. Only a superseded one leaves the export.
CREATE TABLE derived.unused_results (
    delivery_id INTEGER,
    record_no INTEGER,
    series_no INTEGER,
    campaign VARCHAR,
    superseded BOOLEAN
);

CREATE VIEW derived.corrected_results AS
SELECT
    delivery_id, record_no, series_no, file_id, sheet_no, row_no, column_no, as_written,
    CASE WHEN fix.decision_id IS NULL THEN raw.number ELSE fix.number END AS number,
    coalesce(fix.qualifier, raw.qualifier) AS qualifier,
    fix.decision_id IS NOT NULL AS corrected
FROM raw_results AS raw
JOIN derived.series USING (delivery_id, series_no)
LEFT JOIN (
    FROM decisions WHERE action = 'correct'
    QUALIFY decision_id = max(decision_id) OVER (PARTITION BY file_id, sheet_no, row_no, column_no)
) AS fix USING (file_id, sheet_no, row_no, column_no);

CREATE MACRO derived.cell_name(row_no, column_no) AS
    CASE WHEN column_no > 702 THEN chr(65 + (column_no - 703) // 676) ELSE '' END
    || CASE WHEN column_no > 26 THEN chr(65 + (column_no - 27) // 26 % 26) ELSE '' END
    || chr(65 + (column_no - 1) % 26) || row_no;

CREATE VIEW derived.sample_results AS
SELECT
    sample_id, site, record_samples.campaign,
    coalesce(parameter, header) AS parameter,
    number * factor + shift AS value,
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
    parameter IS NOT NULL AND superseded IS NULL AS used,
    coalesce(superseded, false) AS superseded,
    results.file_id, results.sheet_no, row_no, column_no, factor, shift
FROM derived.corrected_results AS results
JOIN derived.series USING (delivery_id, series_no)
JOIN derived.record_samples USING (delivery_id, record_no)
JOIN derived.samples USING (sample_id)
JOIN raw_sheets ON (raw_sheets.delivery_id, raw_sheets.sheet_no) = (results.delivery_id, results.sheet_no)
LEFT JOIN derived.unused_results AS unused
    ON (unused.delivery_id, unused.record_no, unused.series_no)
    = (results.delivery_id, results.record_no, results.series_no);
