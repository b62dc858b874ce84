-- Each study's latest scheduled run and latest full run. They can be rebuilt, but a full study
-- is slow, so they stand outside the schema "derived", which a change of code drops.

CREATE TABLE study_runs (
    run_id INTEGER NOT NULL,
    study VARCHAR NOT NULL,  -- iwqi or alkalinity
    kind VARCHAR NOT NULL,  -- scheduled or full
    finished_at TIMESTAMP NOT NULL,  -- UTC
    fingerprint VARCHAR,  -- of its data, settings and code; NULL where it must be tried again
    scheme JSON,  -- NULL where nothing was trained
    missing JSON NOT NULL  -- [{"code", "arguments"}]
);

CREATE TABLE study_predictions (
    run_id INTEGER NOT NULL,
    validation VARCHAR NOT NULL,
    model VARCHAR NOT NULL,
    fold VARCHAR NOT NULL,
    sample_id VARCHAR NOT NULL,
    site VARCHAR NOT NULL,
    campaign VARCHAR NOT NULL,
    observed DOUBLE NOT NULL,  -- index points, or mg/L as CaCO3
    predicted DOUBLE NOT NULL
);

CREATE TABLE study_scores (
    run_id INTEGER NOT NULL,
    position INTEGER NOT NULL,
    validation VARCHAR NOT NULL,
    model VARCHAR NOT NULL,
    fold VARCHAR,  -- NULL for all folds pooled
    n INTEGER NOT NULL,
    r2 DOUBLE,
    rmse DOUBLE NOT NULL,
    mae DOUBLE NOT NULL
);

CREATE TABLE study_shap (
    run_id INTEGER NOT NULL,
    model VARCHAR NOT NULL,
    sample_id VARCHAR NOT NULL,
    site VARCHAR NOT NULL,
    campaign VARCHAR NOT NULL,
    input VARCHAR NOT NULL,
    value DOUBLE,
    shap DOUBLE NOT NULL,
    base_value DOUBLE NOT NULL  -- with a sample's SHAP values, it adds up to the prediction
);
