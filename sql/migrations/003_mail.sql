-- Facts: what managers acknowledged, and mail with what it told whom.

-- It covers an alert until that is raised again, or is corrected to `until_times` or more.
CREATE TABLE acknowledgements (
    acknowledged_at TIMESTAMP NOT NULL,  -- UTC
    site VARCHAR NOT NULL,
    rule VARCHAR NOT NULL,
    note VARCHAR NOT NULL,
    campaign VARCHAR NOT NULL,  -- the latest one then
    ordered_on DATE NOT NULL,  -- that campaign's date, which outlives its name
    band INTEGER NOT NULL,
    until_times DOUBLE NOT NULL
);

CREATE TABLE mail (
    mail_id INTEGER PRIMARY KEY,
    queued_at TIMESTAMP NOT NULL,  -- UTC
    address VARCHAR,  -- NULL where no recipient was set
    subject VARCHAR NOT NULL
);

-- What a mail told. A report that was sent again on request has no row here.
CREATE TABLE mail_news (
    mail_id INTEGER PRIMARY KEY,
    audience VARCHAR NOT NULL,  -- the address and its groups
    campaigns JSON NOT NULL,  -- {campaign: [sites sampled, sites rated]}, as told
    warnings JSON NOT NULL  -- the early warnings told
);

CREATE TABLE mail_alerts (
    mail_id INTEGER NOT NULL,
    is_correction BOOLEAN NOT NULL,  -- otherwise, the alert was open when the mail was written
    site VARCHAR NOT NULL,
    rule VARCHAR NOT NULL,
    parameter VARCHAR NOT NULL,
    measured_in VARCHAR NOT NULL,
    sample_id VARCHAR,
    value DOUBLE,  -- NULL where a correction took the alert back
    level VARCHAR,
    band INTEGER,
    mark_times DOUBLE,
    confirmed BOOLEAN
);

CREATE TABLE mail_outcomes (
    mail_id INTEGER PRIMARY KEY,
    ended_at TIMESTAMP NOT NULL,  -- UTC
    outcome VARCHAR NOT NULL  -- sent, written or cancelled
);

-- The messages that have no outcome yet. A row leaves when its outcome is stored.
CREATE TABLE mail_queue (
    mail_id INTEGER NOT NULL,
    message BLOB NOT NULL,
    last_error VARCHAR
);
