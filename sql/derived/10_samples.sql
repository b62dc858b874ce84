-- Derived from facts, settings and code. The whole schema can be dropped and built again.

CREATE TABLE derived.built (stage VARCHAR, campaign VARCHAR, fingerprint VARCHAR);

-- The facts and settings that the samples were last assessed from.
CREATE TABLE derived.assessed (fingerprint VARCHAR);

CREATE TABLE derived.campaigns (
    campaign VARCHAR,
    campaign_order INTEGER,  -- from 1
    ordered_on DATE,
    fingerprint VARCHAR  -- of its facts and settings, and of all earlier campaigns
);

CREATE TABLE derived.sites (
    site VARCHAR,
    site_name VARCHAR,
    site_type VARCHAR,
    site_group VARCHAR,
    site_use VARCHAR,  -- irrigation, drinking, mixed or NULL
    crop VARCHAR,
    depth_m DOUBLE,
    latitude DOUBLE,
    longitude DOUBLE,
    x_m DOUBLE,  -- projected coordinates, where their system is not known
    y_m DOUBLE
);

CREATE TABLE derived.samples (
    sample_id VARCHAR,
    site VARCHAR,
    campaign VARCHAR,
    sampled_on DATE,
    kind VARCHAR,  -- routine, duplicate or blank
    status VARCHAR,  -- accepted, flagged or held
    stands_for_site BOOLEAN,  -- true of one routine sample for each site and campaign
    parameter_count INTEGER,
    alkalinity_measured BOOLEAN,  -- false where it comes from HCO3 and CO3
    {parameter_columns},
    cations_meq_l DOUBLE,
    anions_meq_l DOUBLE,
    charge_balance_pct DOUBLE,
    sar DOUBLE,
    rsc_meq_l DOUBLE,
    na_pct DOUBLE,
    wilcox_na_pct DOUBLE,
    kelly_ratio DOUBLE,
    magnesium_hazard_pct DOUBLE,
    permeability_index_pct DOUBLE,
    potential_salinity_meq_l DOUBLE,
    ussl_class VARCHAR,
    wilcox_class VARCHAR,
    iwqi DOUBLE,
    iwqi_class VARCHAR,
    iwqi_hazard DOUBLE,
    iwqi_hazard_class VARCHAR
);

-- The values in derived.samples that are not plain measurements.
CREATE TABLE derived.qualified_values (
    sample_id VARCHAR,
    campaign VARCHAR,
    parameter VARCHAR,
    qualifier VARCHAR,  -- <, > or empty
    bound DOUBLE,  -- the limit of a censored result; NULL where unknown
    other_basis_value DOUBLE  -- what the value is if the file meant the other basis, such as N
);

CREATE TABLE derived.findings (
    sample_id VARCHAR,  -- NULL, like site, for a fault of a whole column
    site VARCHAR,
    campaign VARCHAR,
    "check" VARCHAR,  -- its wording is in the catalog's messages
    severity VARCHAR,  -- hold, flag or note
    parameter VARCHAR,
    arguments JSON,
    file VARCHAR,
    sheet VARCHAR,
    cell VARCHAR
);

-- The one sample that stands for a site in a campaign.
CREATE VIEW derived.site_samples AS
SELECT samples.*, campaign_order, ordered_on
FROM derived.samples JOIN derived.campaigns USING (campaign)
WHERE stands_for_site;
