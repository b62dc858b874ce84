-- Each alert in each campaign, from the one that opens it to the one that clears it. An alert that
-- comes and goes within a campaign has a row for each.
CREATE TABLE derived.alerts (
    sample_id VARCHAR,
    site VARCHAR,
    campaign VARCHAR,
    sampled_on DATE,
    sampled_at VARCHAR,
    earliest TIMESTAMP,
    measured_in VARCHAR,  -- an earlier campaign, where it was not resampled
    rule VARCHAR,  -- with the site, the point and the part, what makes it one alert over time
    point VARCHAR,
    part VARCHAR,
    episode VARCHAR,  -- the sample that opened it; it ends when it is cleared
    limit_set VARCHAR,  -- for what is unregulated, the set of the limit that is cited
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
    unit VARCHAR,
    in_words VARCHAR,  -- of a count with no figure: present, too many or absent
    members VARCHAR,  -- of a sum, those that were found
    applies_to VARCHAR,  -- "yearly mean", where the standard says so
    limit_fraction VARCHAR,
    other_basis_value DOUBLE,  -- only where that reading gives another verdict
    times DOUBLE,  -- 1 at the rule's first limit, and higher the worse it is
    confirmed BOOLEAN,
    doubt VARCHAR,  -- why it is not confirmed: held, duplicate, basis or computed
    state VARCHAR,  -- new, worsened, ongoing, cleared or not resampled
    stands BOOLEAN,  -- whether this row is how the campaign leaves the alert
    opened_in VARCHAR,
    opened_at TIMESTAMP,
    raised_in VARCHAR,  -- the last campaign in which it was new or worsened
    raised_at TIMESTAMP,
    over_until TIMESTAMP,  -- only a sample taken after this can clear it
    mark_times DOUBLE,  -- what a later result must pass to have worsened
    mark_band INTEGER,
    sound_times DOUBLE,  -- the same, from confirmed results alone
    sound_band INTEGER
);

-- The results over a limit that are not the one shown for their alert and campaign.
CREATE TABLE derived.other_exceedances AS
SELECT * EXCLUDE (
    state, stands, opened_in, opened_at, raised_in, raised_at, over_until, mark_times, mark_band,
    sound_times, sound_band
)
FROM derived.alerts;

-- The samples whose bottle is likely another site's. Not every reader may learn which site that
-- is, so `swapped_with` is empty until a report or an export fills it in.
CREATE VIEW derived.suspected_swaps AS
SELECT sample_id, '' AS swapped_with, min(arguments ->> 'other_site') AS other_site
FROM derived.campaign_findings WHERE "check" = 'likely_bottles' GROUP BY sample_id;

CREATE VIEW derived.exceedances AS
SELECT found.*, swapped_with FROM (
    FROM derived.other_exceedances UNION ALL BY NAME
    SELECT * EXCLUDE (
        state, stands, opened_in, opened_at, raised_in, raised_at, over_until, mark_times,
        mark_band, sound_times, sound_band
    )
    FROM derived.alerts WHERE state IN ('new', 'worsened', 'ongoing')
) AS found
LEFT JOIN derived.suspected_swaps USING (sample_id);

-- What could not be judged as of each campaign. It stays until a later result settles it.
CREATE TABLE derived.unjudged (
    sample_id VARCHAR,
    site VARCHAR,
    point VARCHAR,
    campaign VARCHAR,
    measured_in VARCHAR,
    latest TIMESTAMP,
    subject VARCHAR,
    parameter VARCHAR,  -- its code or, where it is unknown, its header
    reason VARCHAR,  -- unknown, unreadable, cannot tell, held, no limit, no standard, part only or blank
    level VARCHAR  -- of the gravest limit that it could be over
);

-- What each campaign's alerts were raised from: at a site, its decisions and held samples, and
-- with no site, all that the sites share. Where only some sites' rows change, only they are judged.
CREATE TABLE derived.alert_grounds (campaign VARCHAR, site VARCHAR, ground VARCHAR);

CREATE VIEW derived.latest_campaign AS
SELECT * FROM derived.campaigns ORDER BY campaign_order DESC LIMIT 1;

CREATE VIEW derived.noted_alerts AS
WITH covered AS (
    SELECT alerts.site, alerts.rule, alerts.point, alerts.part, episode, alerts.campaign,
        arg_max(note, noted.rowid) AS acknowledged
    FROM acknowledgements AS noted
    JOIN derived.site_ids USING (site_id)
    JOIN derived.alerts ON (alerts.site, alerts.rule) = (site_ids.site, noted.rule)
    JOIN derived.campaigns AS shown ON shown.campaign = alerts.campaign
    JOIN derived.campaigns AS raised ON raised.campaign = alerts.raised_in
    WHERE (shown.campaign = noted.campaign OR shown.ordered_on >= noted.ordered_on)
        AND (raised.campaign = noted.campaign OR raised.ordered_on <= noted.ordered_on)
        AND alerts.band <= noted.band AND alerts.times < noted.until_times
        AND coalesce(alerts.point = noted.point AND alerts.part = noted.part, true)
        AND coalesce(opened_at <= noted.over_until, true)
        AND (decision_id IS NULL
            OR decision_id IN (SELECT decision_id FROM derived.decisions_in_force))
    GROUP BY ALL
)
SELECT alerts.*, acknowledged, site_id, retired, swapped_with
FROM derived.alerts
LEFT JOIN derived.suspected_swaps USING (sample_id)
LEFT JOIN covered USING (site, rule, point, part, episode, campaign)
JOIN derived.sites USING (site);

-- The alerts that are open now, at sites that are in use.
CREATE VIEW derived.open_alerts AS
FROM derived.noted_alerts
WHERE campaign = (SELECT campaign FROM derived.latest_campaign)
    AND stands AND state <> 'cleared' AND NOT retired;

CREATE VIEW derived.out_alerts AS
SELECT
    sample_id, site, campaign, parameter, if(in_words = '', value, NULL) AS value, qualifier,
    "limit", side, limit_set, level, state,
    confirmed, concern, cause, checked AS limit_checked, measured_in, opened_in, acknowledged,
    stands AND state <> 'cleared' AS is_open, site_id, nullif(point, '') AS point,
    nullif(part, '') AS fraction, sampled_on, sampled_at, retired, unit,
    nullif(in_words, '') AS in_words, nullif(applies_to, '') AS applies_to,
    other_site AS maybe_swapped_with, nullif(doubt, '') AS doubt
FROM derived.noted_alerts JOIN derived.campaigns USING (campaign)
LEFT JOIN derived.suspected_swaps USING (sample_id)
ORDER BY campaign_order, site, rule, is_open, point, part, earliest, episode, state = 'cleared';

CREATE VIEW derived.out_exceedances AS
SELECT
    sample_id, site, campaign, parameter, if(in_words = '', value, NULL) AS value, qualifier,
    "limit", side, limit_set, level,
    confirmed, concern, site_id, nullif(point, '') AS point, nullif(part, '') AS fraction,
    sampled_on, sampled_at, unit, nullif(in_words, '') AS in_words,
    other_site AS maybe_swapped_with, nullif(doubt, '') AS doubt
FROM derived.exceedances JOIN derived.campaigns USING (campaign) JOIN derived.sites USING (site)
LEFT JOIN derived.suspected_swaps USING (sample_id)
WHERE concern <> 'unregulated'
ORDER BY campaign_order, site, rule, earliest, sample_id, part, value;

CREATE VIEW derived.out_unjudged AS
SELECT sample_id, site, measured_in AS campaign, nullif(point, '') AS point, parameter, reason, level
FROM derived.unjudged WHERE campaign = (SELECT campaign FROM derived.latest_campaign)
ORDER BY site, point, parameter, reason;

-- The samples that a person has asked to be taken again. One is `answered` by the first campaign
-- that has a later lab sample from the same point, delivered after the request.
CREATE VIEW derived.resample_requests AS
WITH asked AS (
    SELECT sample_id, site, point, latest, campaign_order, max(newest_file_id) AS newest_file_id
    FROM derived.anchors JOIN decisions USING (line_no, action)
    JOIN derived.record_samples USING (delivery_id, record_no)
    JOIN derived.samples USING (sample_id, campaign) JOIN derived.campaigns USING (campaign)
    WHERE action = 'resample' GROUP BY ALL
)
SELECT sample_id, site, campaign_order, (
    SELECT min(campaign_order)
    FROM derived.records AS later JOIN derived.campaigns USING (campaign)
    WHERE (later.site, later.point) = (asked.site, asked.point) AND later.kind <> 'blank'
        AND later.file_id > asked.newest_file_id
        AND (later.earliest > asked.latest OR campaign_order > asked.campaign_order)
        AND later.delivery_id IN (SELECT delivery_id FROM derived.series WHERE NOT in_field)
) AS answered
FROM asked;

-- The campaigns that a lab has analysed anything for.
CREATE VIEW derived.lab_campaigns AS
FROM derived.campaigns SEMI JOIN (
    FROM derived.record_samples
    SEMI JOIN (FROM derived.series WHERE NOT in_field) USING (delivery_id)
) USING (campaign);

-- The campaigns whose doubts count after one, since field readings alone settle none of them.
CREATE MACRO derived.since_last_lab(as_of) AS TABLE
WITH own AS (SELECT campaign_order AS last_order FROM derived.campaigns WHERE campaign = as_of)
SELECT campaign FROM derived.campaigns, own
WHERE campaign_order BETWEEN coalesce(
    (SELECT max(campaign_order) FROM derived.lab_campaigns, own WHERE campaign_order <= last_order),
    last_order
) AND last_order;

CREATE MACRO derived.asked_again(as_of_order) AS TABLE
SELECT DISTINCT site FROM derived.resample_requests
WHERE campaign_order <= as_of_order AND coalesce(answered > as_of_order, true);

-- The sites to visit again after a campaign, and why.
CREATE MACRO derived.resample(as_of) AS TABLE
WITH visits AS (
    SELECT site, campaign, sample_id, status, campaign_order
    FROM derived.site_samples
    WHERE campaign_order - (SELECT campaign_order FROM derived.campaigns WHERE campaign = as_of)
        BETWEEN -2 AND 0
    QUALIFY campaign_order = max(campaign_order) OVER (PARTITION BY site)
),
-- The last plan that was made for the campaign, if any was.
planned AS (
    SELECT site, bool_or(sample) AS sample FROM plans JOIN derived.site_ids USING (site_id)
    WHERE plan_no = (
        SELECT max(plan_no) FROM plans JOIN derived.campaigns ON campaign = after_campaign
        WHERE campaign_order + 1
            = (SELECT campaign_order FROM derived.campaigns WHERE campaign = as_of)
    )
    GROUP BY site
),
expected AS (
    SELECT site FROM visits
    UNION SELECT site FROM derived.sites ANTI JOIN derived.site_samples USING (site) WHERE is_well
    UNION SELECT site FROM planned WHERE sample
    EXCEPT SELECT site FROM planned WHERE NOT sample
),
reasons AS (
    SELECT site, 1 AS urgency, 'unconfirmed alert' AS reason, parameter FROM derived.alerts
    LEFT JOIN derived.suspected_swaps USING (sample_id)
    WHERE campaign = as_of AND stands AND (NOT confirmed OR swapped_with IS NOT NULL)
    UNION ALL
    SELECT site, 2, 'held sample', NULL FROM derived.site_samples
    WHERE status = 'held' AND campaign IN (FROM derived.since_last_lab(as_of))
    UNION ALL
    SELECT site, 2, 'asked for', NULL
    FROM derived.asked_again((SELECT campaign_order FROM derived.campaigns WHERE campaign = as_of))
    UNION ALL
    SELECT site, 3, 'alert not resampled', parameter FROM derived.alerts
    WHERE campaign = as_of AND state = 'not resampled' AND level = 'act' AND confirmed
    UNION ALL
    SELECT site, 4, 'cannot tell', parameter FROM derived.unjudged
    WHERE campaign = as_of AND reason = 'cannot tell' AND (level = 'act' OR measured_in = as_of)
    UNION ALL
    SELECT site, 5, 'missing from campaign', NULL
    FROM expected ANTI JOIN (FROM visits WHERE campaign = as_of) USING (site)
)
SELECT
    site, site_name, site_group, latitude, longitude, reason,
    string_agg(DISTINCT parameter, ' ' ORDER BY parameter) AS parameters, urgency
FROM reasons JOIN derived.sites USING (site) WHERE NOT retired
GROUP BY site, site_name, site_group, latitude, longitude, urgency, reason
ORDER BY urgency, site, reason;

CREATE VIEW derived.out_resample AS
FROM derived.resample((SELECT campaign FROM derived.latest_campaign));
