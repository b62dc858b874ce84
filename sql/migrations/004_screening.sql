-- Facts of screening. Rows are only ever appended.

-- What was said of a field-only sample, kept to be set against the lab's result.
CREATE TABLE estimates (
    issue_no INTEGER NOT NULL,  -- a later issue supersedes an earlier one for its site and campaign
    issued_at TIMESTAMP NOT NULL,  -- UTC
    sample_id VARCHAR NOT NULL,
    site VARCHAR NOT NULL,
    campaign VARCHAR NOT NULL,
    estimate DOUBLE,  -- of iwqi_hazard; lower and upper bound its 90 % interval
    lower DOUBLE,
    upper DOUBLE,
    in_domain BOOLEAN NOT NULL,
    send_to_lab BOOLEAN NOT NULL,
    reason VARCHAR NOT NULL,
    decision_limit DOUBLE NOT NULL,
    p_change DOUBLE,
    p_severe DOUBLE,
    p_high DOUBLE,
    p_moderate DOUBLE,
    p_low DOUBLE,
    p_none DOUBLE,
    iwqi_estimate DOUBLE,
    iwqi_lower DOUBLE,
    iwqi_upper DOUBLE,
    iwqi_p_severe DOUBLE,
    iwqi_p_high DOUBLE,
    iwqi_p_moderate DOUBLE,
    iwqi_p_low DOUBLE,
    iwqi_p_none DOUBLE,
    main_driver VARCHAR NOT NULL,
    points_lost_ec DOUBLE,
    points_lost_na DOUBLE,
    points_lost_cl DOUBLE,
    points_lost_hco3 DOUBLE,
    points_lost_sar DOUBLE,
    history_points DOUBLE,
    widened_by DOUBLE,  -- above 1 where earlier intervals had proved too narrow
    readings VARCHAR NOT NULL,
    recipe VARCHAR NOT NULL
);

CREATE TABLE promotions (
    promotion_no INTEGER PRIMARY KEY,
    promoted_at TIMESTAMP NOT NULL,  -- UTC
    campaign VARCHAR NOT NULL,  -- the latest at the time
    reading_set VARCHAR NOT NULL,  -- meter or kit
    recipe VARCHAR NOT NULL,
    rmse DOUBLE NOT NULL,
    replaced VARCHAR NOT NULL,
    replaced_rmse DOUBLE NOT NULL,
    win_share DOUBLE NOT NULL
);

CREATE TABLE pins (
    pin_no INTEGER PRIMARY KEY,
    pinned_at TIMESTAMP NOT NULL,  -- UTC
    reading_set VARCHAR NOT NULL,
    recipe VARCHAR  -- NULL lifts the pin
);
