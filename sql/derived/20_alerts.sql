-- Each alert in each campaign, from the one that opens it to the one that clears it.
CREATE TABLE derived.alerts (
    sample_id VARCHAR,
    site VARCHAR,
    campaign VARCHAR,
    sampled_on DATE,
    measured_in VARCHAR,  -- an earlier campaign, where it was not resampled
    rule VARCHAR,  -- with the site, what makes it one alert over time
    limit_set VARCHAR,
    parameter VARCHAR,
    side VARCHAR,  -- max or min
    cause VARCHAR,
    concern VARCHAR,
    level VARCHAR,  -- act or note
    checked VARCHAR,
    band INTEGER,  -- which of the rule's limits, from 0
    "limit" DOUBLE,
    value DOUBLE,
    qualifier VARCHAR,
    other_basis_value DOUBLE,  -- only where that reading gives another verdict
    times DOUBLE,  -- 1 at the rule's first limit, and higher the worse it is
    state VARCHAR,  -- new, worsened, ongoing, cleared or not resampled
    confirmed BOOLEAN,
    opened_in VARCHAR,
    raised_in VARCHAR,  -- the last campaign in which it was new or worsened
    mark_times DOUBLE,  -- what a later result must pass to have worsened
    mark_band INTEGER,
    sound_times DOUBLE,  -- the same, from confirmed results alone
    sound_band INTEGER
);

-- Censored results whose range spans a limit.
CREATE TABLE derived.undecided (
    sample_id VARCHAR, site VARCHAR, campaign VARCHAR, parameter VARCHAR
);

-- As of the latest campaign.
CREATE TABLE derived.early_warnings (
    site VARCHAR,
    campaign VARCHAR,
    kind VARCHAR,  -- fall, trend, no trend or too short
    parameter VARCHAR,
    value DOUBLE,  -- the latest
    change DOUBLE,
    results INTEGER,
    p_value DOUBLE,
    slope_per_year DOUBLE,
    "limit" DOUBLE,
    years_to_limit DOUBLE
);

-- What the current report and the queued news were made from.
CREATE TABLE derived.reported (fingerprint VARCHAR, file VARCHAR);

CREATE VIEW derived.latest_campaign AS
SELECT * FROM derived.campaigns ORDER BY campaign_order DESC LIMIT 1;

CREATE VIEW derived.noted_alerts AS
WITH covered AS (
    SELECT alerts.site, alerts.rule, alerts.campaign, arg_max(note, noted.rowid) AS acknowledged
    FROM derived.alerts
    JOIN acknowledgements AS noted USING (site, rule)
    JOIN derived.campaigns AS shown ON shown.campaign = alerts.campaign
    JOIN derived.campaigns AS raised ON raised.campaign = alerts.raised_in
    WHERE (shown.campaign = noted.campaign OR shown.ordered_on >= noted.ordered_on)
        AND (raised.campaign = noted.campaign OR raised.ordered_on <= noted.ordered_on)
        AND alerts.band <= noted.band AND alerts.times < noted.until_times
    GROUP BY ALL
)
SELECT * FROM derived.alerts LEFT JOIN covered USING (site, rule, campaign);

CREATE VIEW derived.out_alerts AS
SELECT
    sample_id, site, campaign, parameter, value, qualifier, "limit", side, limit_set, level, state,
    confirmed, concern, cause, checked AS limit_checked, measured_in, opened_in, acknowledged
FROM derived.noted_alerts JOIN derived.campaigns USING (campaign)
ORDER BY campaign_order, site, rule;

CREATE VIEW derived.out_trends AS
SELECT * FROM derived.early_warnings ORDER BY kind NOT IN ('fall', 'trend'), site, parameter, kind;

-- The sites to visit again after a campaign, and why.
CREATE MACRO derived.resample(as_of) AS TABLE
WITH visits AS (
    SELECT site, campaign, sample_id, status, campaign_order
    FROM derived.site_samples
    WHERE campaign_order - (SELECT campaign_order FROM derived.campaigns WHERE campaign = as_of)
        BETWEEN -2 AND 0
    QUALIFY campaign_order = max(campaign_order) OVER (PARTITION BY site)
),
reasons AS (
    SELECT site, 1 AS urgency, 'unconfirmed alert' AS reason, parameter FROM derived.alerts
    WHERE campaign = as_of AND NOT confirmed
    UNION ALL
    SELECT site, 2, 'held sample', NULL FROM visits WHERE status = 'held' AND campaign = as_of
    UNION ALL
    SELECT site, 3, 'alert not resampled', parameter FROM derived.alerts
    WHERE campaign = as_of AND state = 'not resampled' AND level = 'act' AND confirmed
    UNION ALL
    SELECT site, 4, 'cannot tell', parameter FROM derived.undecided WHERE campaign = as_of
    UNION ALL
    SELECT site, 5, 'missing from campaign', NULL FROM visits WHERE campaign <> as_of
    UNION ALL
    SELECT site, 5, 'missing from campaign', NULL
    FROM derived.sites ANTI JOIN derived.samples USING (site)
)
SELECT
    site, site_name, site_group, latitude, longitude, reason,
    string_agg(DISTINCT parameter, ' ' ORDER BY parameter) AS parameters, urgency
FROM reasons JOIN derived.sites USING (site)
GROUP BY site, site_name, site_group, latitude, longitude, urgency, reason
ORDER BY urgency, site;

CREATE VIEW derived.out_resample AS
FROM derived.resample((SELECT campaign FROM derived.latest_campaign));
