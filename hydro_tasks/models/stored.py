"""Fitted models as files of data, never pickles: XGBoost's own JSON, and skops for the rest."""

import base64
import json
import zipfile
from dataclasses import asdict
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd

from hydro_tasks.models.inputs import Preparation, matrix
from hydro_tasks.models.versions import library_versions
from hydro_tasks.records.arrays import Floats
from hydro_tasks.records.study import FittedModel

# The only types, beyond those that skops trusts, that a model's file may hold.
_TRUSTED = [
    "sklearn.tree._tree.Tree",
    "sklearn.neighbors._kd_tree.KDTree",
    "sklearn.metrics._dist_metrics.EuclideanDistance64",
    "sklearn.metrics._dist_metrics.ManhattanDistance64",
]


def encode(model: str, estimators: list[Any]) -> str:
    """The content of the file of a model that averages `estimators`, as text."""
    if model == "xgboost":
        content = estimators[0].get_booster().save_raw("json")
    else:
        import skops.io

        content = skops.io.dumps(estimators, compression=zipfile.ZIP_DEFLATED, compresslevel=1)
    return base64.b64encode(content).decode()


def fitted_model(
    model: str,
    result: dict[str, Any],
    samples: pd.DataFrame,
    target: str,
    inputs: Preparation | list[str],
    pooled: pd.DataFrame,
) -> FittedModel:
    """A final fit's file, with a record of its data, settings, libraries and scores."""
    names = inputs.inputs if isinstance(inputs, Preparation) else inputs
    file = "xgboost.json" if model == "xgboost" else f"{model}.skops"
    scores = pooled[pooled["model"] == model].drop(columns="model")
    record = {
        "model": model,
        "file": file,
        "target": target,
        "inputs": names,
        "preparation": asdict(inputs) if isinstance(inputs, Preparation) else None,
        "settings": result["settings"],
        "data": {
            "sha1": joblib.hash(matrix(samples, [*names, target]), "sha1"),
            "campaigns": samples["campaign"].unique().tolist(),
            "sample_ids": samples["sample_id"].tolist(),
        },
        "versions": library_versions(),
        "scores": json.loads(scores.to_json(orient="records")),
    }
    return FittedModel(file, base64.b64decode(result["file"]), record)


def predict(record_file: Path, samples: pd.DataFrame) -> Floats:
    """Apply a stored model, named by its record, to a table with the columns of `samples`."""
    record = json.loads(record_file.read_text("utf-8"))
    path = record_file.with_name(record["file"])
    if record["preparation"]:
        inputs = Preparation(**record["preparation"]).scaled(samples)
    else:
        inputs = matrix(samples, record["inputs"])
    if record["model"] == "xgboost":
        import xgboost

        booster = xgboost.Booster(model_file=path)
        return np.asarray(booster.inplace_predict(inputs), dtype=np.float64)
    import skops.io

    estimators = skops.io.load(path, trusted=_TRUSTED)
    return np.asarray(np.mean([one.predict(inputs) for one in estimators], axis=0))
