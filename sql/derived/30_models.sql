-- Each study's latest run that has results, scheduled or full.
CREATE VIEW derived.latest_study_runs AS
SELECT run_id, study FROM main.study_runs
WHERE scheme IS NOT NULL
QUALIFY run_id = max(run_id) OVER (PARTITION BY study);

CREATE VIEW derived.out_scores AS
SELECT study, validation, model, fold, r2, rmse, mae, n
FROM main.study_scores JOIN derived.latest_study_runs USING (run_id)
WHERE fold IS NOT NULL
ORDER BY study DESC, position;

CREATE VIEW derived.out_pooled_scores AS
SELECT study, validation, model, r2, rmse, mae, n
FROM main.study_scores JOIN derived.latest_study_runs USING (run_id)
WHERE fold IS NULL
ORDER BY study DESC, position;

CREATE VIEW derived.out_predictions AS
SELECT study, validation, model, fold, sample_id, site, campaign, observed, predicted
FROM main.study_predictions JOIN derived.latest_study_runs USING (run_id)
ORDER BY study DESC, validation, model, fold, sample_id;

CREATE VIEW derived.out_shap AS
SELECT study, model, sample_id, site, campaign, input, value, shap, base_value
FROM main.study_shap JOIN derived.latest_study_runs USING (run_id)
ORDER BY study DESC, model, sample_id, input;
