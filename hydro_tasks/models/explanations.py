"""SHAP values of tree models."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from hydro_tasks.models.inputs import matrix
from hydro_tasks.records.arrays import Floats
from hydro_tasks.records.study import SAMPLE_KEYS


def explain(models: Sequence[Any], inputs: Floats) -> dict[str, Any]:
    """The exact SHAP `values` of the mean of `models`, and their `base_value`."""
    import shap

    explained = [shap.TreeExplainer(model)(inputs) for model in models]
    return {
        "values": np.mean([one.values for one in explained], axis=0, dtype=float).tolist(),
        "base_value": float(np.mean([one.base_values for one in explained], dtype=float)),
    }


def shap_table(
    model: str, samples: pd.DataFrame, names: Sequence[str], explained: dict[str, Any]
) -> pd.DataFrame:
    """A row for each sample and input, with the input's value as it was measured."""
    return pd.DataFrame(
        {
            "model": model,
            **{key: samples[key].repeat(len(names)).array for key in SAMPLE_KEYS},
            "input": np.tile(names, len(samples)),
            "value": matrix(samples, names).ravel(),
            "shap": np.ravel(explained["values"]),
            "base_value": explained["base_value"],
        }
    )
