"""The report of the irrigation index study."""

from pathlib import Path

import pandas as pd

from hydro_tasks.records.study import Study
from hydro_tasks.reporting.drawing import Picture
from hydro_tasks.reporting.language import Language
from hydro_tasks.reporting.maps import class_map
from hydro_tasks.reporting.studies import fit_figures, folder, shap_figures
from hydro_tasks.reporting.studies.folder import drawn
from hydro_tasks.reporting.studies.labels import input_label

WELLS_DRAWN = 3


def _fit_figures(study: Study) -> dict[str, Picture]:
    figures = {}
    for validation, rows in study.predictions.groupby("validation", sort=False):
        scores = study.card.pooled[study.card.pooled["validation"] == validation]
        figures[f"{validation}_agreement"] = drawn(
            "Reconstructed against computed IWQI for each model",
            (8, 4.8),
            fit_figures.agreement,
            *(rows, scores, "model", ("Computed IWQI", "Reconstructed IWQI")),
        )
        figures[f"{validation}_distributions"] = drawn(
            "Histograms of computed and reconstructed IWQI for each model",
            (8, 4.8),
            fit_figures.distributions,
            rows,
        )
    return figures


def _shap_figures(study: Study) -> dict[str, Picture]:
    shap, wells = study.card.shap, study.tables["well_explanations"].head(WELLS_DRAWN)
    importance = shap_figures.importance(shap)
    height = max(3, 1 + 0.35 * len(importance))
    return {
        "shap_beeswarm": drawn(
            "SHAP value of each input in each sample", (4.8, height), shap_figures.beeswarm, shap
        ),
        "shap_bar": drawn(
            "Mean absolute SHAP value of each input",
            (4.8, height),
            shap_figures.bars,
            *(importance, "Mean |SHAP value|, index points"),
        ),
        "shap_decision": drawn(
            "Each sample's path from the average to its reconstruction",
            (4.8, height),
            shap_figures.decision,
            *(shap, "Reconstructed IWQI"),
        ),
        "shap_dependence": drawn(
            "SHAP value against measured value for each input",
            (7.5, 2.2 * -(-len(importance) // 3)),
            shap_figures.dependence,
            *(shap, input_label),
        ),
        "shap_lowest_wells": drawn(
            "What each input adds or takes away in the wells with the lowest index",
            (7, height),
            shap_figures.waterfalls,
            wells,
        ),
    }


def write(into: Path, study: Study, samples: pd.DataFrame, network: str, convention: str) -> Path:
    """Write the page, its tables and its figures. Gives the page's path."""
    figures = {
        "correlation_matrix": drawn(
            "Correlation of every pair of parameters",
            (7.5, 6),
            fit_figures.correlation_matrix,
            study.tables["correlation_matrix"],
        ),
        **_fit_figures(study),
        **_shap_figures(study),
    }
    latest = samples.drop_duplicates("site", keep="last")
    if index_map := class_map(latest.assign(iwqi_hazard_class=latest["iwqi_class"]), Language()):
        figures["index_map"] = index_map
    best = study.card.pooled.sort_values("rmse").groupby("validation").first()
    return folder.write(
        into,
        "studies/iwqi.html",
        study.tables,
        figures,
        input_label,
        card=study.card,
        best={name: best.loc[name] for name in study.card.pooled["validation"].unique()},
        network=network,
        convention=convention,
    )
