-- Facts: what labs sent, and what people decided about it. Rows are only ever appended.

-- One reading of one file. Readings of the same bytes share a file_id; the latest is in force.
CREATE TABLE deliveries (
    delivery_id INTEGER PRIMARY KEY,
    file_id INTEGER NOT NULL,  -- a later file supersedes an earlier one
    file VARCHAR NOT NULL,
    sha256 VARCHAR NOT NULL,
    archived_as VARCHAR NOT NULL,  -- its folder under archive/
    received_at TIMESTAMP NOT NULL,  -- UTC
    options JSON NOT NULL,  -- as given on the command line
    notes JSON NOT NULL,  -- [{"code", "arguments"}]: what the reader chose or passed over
    layouts JSON NOT NULL  -- {layout: {header: unit}}: units that the file's chemistry settled
);

CREATE TABLE raw_sheets (
    delivery_id INTEGER NOT NULL,
    sheet_no INTEGER NOT NULL,
    file VARCHAR NOT NULL,
    sheet VARCHAR NOT NULL  -- empty for a text file
);

-- What a file says of one sample or site: a row, a certificate's column, or the rows of one bottle.
CREATE TABLE raw_records (
    delivery_id INTEGER NOT NULL,
    record_no INTEGER NOT NULL,
    sheet_no INTEGER NOT NULL,
    row_no INTEGER NOT NULL,  -- with column_no, the cell of the site's name, counted from 1
    column_no INTEGER NOT NULL,
    has_results BOOLEAN NOT NULL,
    site VARCHAR,
    campaign VARCHAR,
    sampled_on DATE,
    kind VARCHAR NOT NULL,  -- routine, duplicate or blank
    latitude DOUBLE,
    longitude DOUBLE,
    x_m DOUBLE,  -- projected coordinates, where their system is not known
    y_m DOUBLE,
    site_name VARCHAR,
    site_type VARCHAR,
    site_group VARCHAR,
    site_use VARCHAR,
    crop VARCHAR,
    depth_m DOUBLE
);

-- One thing measured in one way: a column of a wide table, or an analyte and unit of a long one.
CREATE TABLE raw_series (
    delivery_id INTEGER NOT NULL,
    series_no INTEGER NOT NULL,
    sheet_no INTEGER NOT NULL,
    header VARCHAR NOT NULL,
    parameter VARCHAR,  -- NULL where the catalog does not know it
    unit VARCHAR NOT NULL,  -- as read
    factor DOUBLE NOT NULL,  -- number * factor + shift is in the parameter's own unit
    shift DOUBLE NOT NULL,
    other_basis_factor DOUBLE,  -- where the basis is in doubt: the other reading over this one
    fraction VARCHAR NOT NULL,  -- dissolved, total or empty
    origin VARCHAR NOT NULL  -- field, lab or empty
);

CREATE TABLE raw_results (
    delivery_id INTEGER NOT NULL,
    record_no INTEGER NOT NULL,
    series_no INTEGER NOT NULL,
    row_no INTEGER NOT NULL,
    column_no INTEGER NOT NULL,
    number DOUBLE,  -- the limit, where censored; NULL where that is unknown or the cell unreadable
    qualifier VARCHAR NOT NULL,  -- <, > or empty
    as_written VARCHAR NOT NULL
);

-- A decision points at a place in a file, so it outlives a new reading and a renamed site.
CREATE TABLE decisions (
    decision_id INTEGER PRIMARY KEY,
    decided_at TIMESTAMP NOT NULL,  -- UTC
    action VARCHAR NOT NULL,  -- release, hold, correct, ignore, use, swap, withdraw or reinstate
    reason VARCHAR NOT NULL,
    file_id INTEGER NOT NULL,
    sheet_no INTEGER,
    row_no INTEGER,
    column_no INTEGER,
    number DOUBLE,
    qualifier VARCHAR,
    header VARCHAR,
    other_header VARCHAR,
    newest_file_id INTEGER NOT NULL  -- at the time: a release does not cover results that came later
);

-- The version of the code that built the schema "derived".
CREATE TABLE derived_from_code (fingerprint VARCHAR NOT NULL);
