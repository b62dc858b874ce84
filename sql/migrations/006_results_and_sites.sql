-- What tells samples apart, lasting ids for sites, and decisions with an author and an undo.

-- A file is read again, with the same answers, once a later reader can get more out of it.
ALTER TABLE deliveries ADD COLUMN reader_version INTEGER DEFAULT 1;
ALTER TABLE deliveries ADD COLUMN settings JSON;  -- those under [reading]; NULL if not kept

-- A record's kind can also be "named blank", where nothing but its name says so.
ALTER TABLE raw_records ADD COLUMN time_of_day_s INTEGER;
ALTER TABLE raw_records ADD COLUMN screen VARCHAR;
ALTER TABLE raw_records ADD COLUMN sample_depth_m DOUBLE;
ALTER TABLE raw_records ADD COLUMN bottle VARCHAR;  -- the lab's id of the sample
ALTER TABLE raw_records ADD COLUMN in_register BOOLEAN DEFAULT false;  -- a row of a sites file
ALTER TABLE raw_records ADD COLUMN retired BOOLEAN;  -- NULL where the row does not say
UPDATE raw_records SET in_register = true WHERE (delivery_id, sheet_no) NOT IN (
    SELECT (delivery_id, sheet_no) FROM raw_records WHERE has_results
);

-- A series' fraction can also be another part of the whole, such as "suspended" or "VI".
ALTER TABLE raw_series ADD COLUMN method VARCHAR DEFAULT '';
-- Whether an unknown column may be something measured in the water, which then goes unjudged.
ALTER TABLE raw_series ADD COLUMN is_analyte BOOLEAN DEFAULT false;
