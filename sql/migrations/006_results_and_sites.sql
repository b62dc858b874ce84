-- What tells samples apart, lasting ids for sites, and decisions with an author and an undo.

-- A file is read again, with the same answers, once a later reader can get more out of it.
ALTER TABLE deliveries ADD COLUMN settings JSON;  -- those under [reading]; NULL if not kept
-- A date in the future has become a question, and is no longer a note.
UPDATE deliveries SET notes = to_json(
    list_filter(notes::JSON[], lambda note: (note ->> 'code') <> 'dates_in_future')
) WHERE contains(notes, 'dates_in_future');
CREATE TABLE reader_checks (
    delivery_id INTEGER NOT NULL,
    reader_version INTEGER NOT NULL,
    agrees BOOLEAN NOT NULL  -- false where that reader could not be trusted with it
);

-- A record's kind can also be "named blank", where nothing but its name says so.
ALTER TABLE raw_records ADD COLUMN time_of_day_s INTEGER;
ALTER TABLE raw_records ADD COLUMN screen VARCHAR;
ALTER TABLE raw_records ADD COLUMN sample_depth_m DOUBLE;
ALTER TABLE raw_records ADD COLUMN bottle VARCHAR;  -- the lab's id of the sample
ALTER TABLE raw_records ADD COLUMN laboratory VARCHAR;
ALTER TABLE raw_records ADD COLUMN in_register BOOLEAN DEFAULT false;  -- a row of a sites file
ALTER TABLE raw_records ADD COLUMN retired BOOLEAN;  -- NULL where the row does not say
UPDATE raw_records SET in_register = true WHERE (delivery_id, sheet_no) NOT IN (
    SELECT (delivery_id, sheet_no) FROM raw_records WHERE has_results
);

-- A series' fraction can also be another part of the whole, such as "suspended" or "VI".
ALTER TABLE raw_series ADD COLUMN method VARCHAR DEFAULT '';
-- Whether an unknown column may be something measured in the water, which then goes unjudged.
ALTER TABLE raw_series ADD COLUMN is_analyte BOOLEAN DEFAULT false;

-- A decision has a line for each thing that it is about: a file, a column, a cell or a site.
ALTER TABLE decisions RENAME TO decisions_before;
CREATE TABLE decisions (
    line_no INTEGER PRIMARY KEY,
    decision_id INTEGER NOT NULL,
    decided_at TIMESTAMP NOT NULL,  -- UTC
    decided_by VARCHAR,  -- NULL where it was not kept
    action VARCHAR NOT NULL,
    reason VARCHAR NOT NULL,
    newest_file_id INTEGER NOT NULL,  -- at the time, which tells what its author had seen
    file_id INTEGER,
    sheet_no INTEGER,
    row_no INTEGER,
    column_no INTEGER,
    header VARCHAR,
    other_header VARCHAR,
    qualifier VARCHAR,
    number DOUBLE,
    parameter VARCHAR,  -- of a corrected cell; `number` is in that parameter's stored unit
    site_id VARCHAR,
    details JSON NOT NULL DEFAULT '{}'
);

-- A correction was kept in its column's unit, as that was read and swapped at the time.
INSERT INTO decisions BY NAME
WITH corrected AS (
    SELECT decision_id, delivery_id, list_reduce(
        (
            SELECT coalesce(list([swap.header, swap.other_header] ORDER BY decision_id DESC), [])
            FROM decisions_before AS swap
            WHERE swap.action = 'swap' AND swap.file_id = fix.file_id
                AND swap.decision_id < fix.decision_id
        ),
        lambda own, pair: [CASE own[1] WHEN pair[1] THEN pair[2] WHEN pair[2] THEN pair[1]
            ELSE own[1] END],
        [raw_series.header]
    )[1] AS meant, raw_series.series_no AS own_series_no
    FROM decisions_before AS fix
    JOIN deliveries USING (file_id)
    JOIN raw_results USING (delivery_id, row_no, column_no)
    JOIN raw_series USING (delivery_id, series_no, sheet_no)
    WHERE action = 'correct'
    QUALIFY row_number() OVER (
        PARTITION BY decision_id ORDER BY received_at <= decided_at DESC, delivery_id DESC
    ) = 1
),
units AS (
    SELECT decision_id, parameter, factor, shift
    FROM corrected JOIN raw_series USING (delivery_id) WHERE header = meant
    QUALIFY row_number() OVER (
        PARTITION BY decision_id ORDER BY series_no = own_series_no DESC, series_no
    ) = 1
)
SELECT decisions_before.* REPLACE (number * factor + shift AS number), parameter,
    decision_id AS line_no
FROM decisions_before LEFT JOIN units USING (decision_id);
DROP TABLE decisions_before;

-- Earlier rows know a site by its name alone. They get its id when sites are next laid out.
ALTER TABLE estimates ADD COLUMN site_id VARCHAR;
ALTER TABLE acknowledgements ADD COLUMN site_id VARCHAR;
ALTER TABLE acknowledgements ADD COLUMN decision_id INTEGER;
ALTER TABLE acknowledgements ADD COLUMN point VARCHAR;  -- NULL, like `part`, covers any
ALTER TABLE acknowledgements ADD COLUMN part VARCHAR;
ALTER TABLE acknowledgements ADD COLUMN over_until TIMESTAMP;  -- the last exceedance then

-- What a mail told besides alerts: what could not be judged, and questions. It is NULL until the
-- sites in `warnings` have their ids.
ALTER TABLE mail_news ADD COLUMN doubts JSON;

ALTER TABLE mail_alerts RENAME TO mail_alerts_before;
CREATE TABLE mail_alerts (
    mail_id INTEGER NOT NULL,
    told_as VARCHAR NOT NULL,  -- open, past, correction, or counted where it was not named
    result_key VARCHAR NOT NULL,  -- a later row with the same key takes this one's place
    site_id VARCHAR,
    site VARCHAR NOT NULL,  -- as it was called then
    point VARCHAR,
    part VARCHAR,
    rule VARCHAR NOT NULL,
    parameter VARCHAR NOT NULL,
    measured_in VARCHAR NOT NULL,
    sample_id VARCHAR,
    earliest TIMESTAMP,
    value DOUBLE,  -- NULL where a correction took the alert back
    level VARCHAR,
    band INTEGER,
    mark_times DOUBLE,
    confirmed BOOLEAN
);
INSERT INTO mail_alerts BY NAME
SELECT * EXCLUDE (is_correction), if(is_correction, 'correction', 'open') AS told_as,
    concat_ws('|', site, rule, measured_in) AS result_key
FROM mail_alerts_before;
DROP TABLE mail_alerts_before;

-- Whom a waiting message was written for: a reader's audience, "operators", or NULL for an
-- address that was named just once. It is cancelled if one of its sites is no longer theirs.
ALTER TABLE mail_queue ADD COLUMN written_for VARCHAR;
ALTER TABLE mail_queue ADD COLUMN site_ids VARCHAR[];
UPDATE mail_queue SET written_for = coalesce(
    (SELECT audience FROM mail_news WHERE mail_id = mail_queue.mail_id), 'operators'
);

ALTER TABLE mail_before_restore ADD COLUMN outcome VARCHAR DEFAULT 'sent before';
