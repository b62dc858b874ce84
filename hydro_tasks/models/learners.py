"""The Sedrata paper's six models, their grids, and tuning by R² on three inner folds."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.ensemble import GradientBoostingRegressor, RandomForestRegressor
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold, ParameterGrid
from sklearn.neighbors import KNeighborsRegressor
from sklearn.svm import SVR

from hydro_tasks.models import ensembles
from hydro_tasks.models.ensembles import SEED, Candidate
from hydro_tasks.models.metrics import tuning_r2
from hydro_tasks.records.arrays import Floats, Integers

TUNING_FOLDS = 3

_BOOSTING: dict[str, Sequence[Any]] = {"n_estimators": [100, 200], "learning_rate": [0.05, 0.1]}
GRIDS: dict[str, dict[str, Sequence[Any]]] = {
    "xgboost": {**_BOOSTING, "max_depth": [4, 6], "subsample": [0.8], "colsample_bytree": [0.8]},
    "gradient_boosting": {**_BOOSTING, "max_depth": [3, 5]},
    "random_forest": {
        "n_estimators": [100, 200],
        "max_depth": [10, 20, None],
        "max_features": ["sqrt"],
        "min_samples_leaf": [1, 2],
    },
    "knn": {
        "n_neighbors": [3, 5, 7, 9],
        "weights": ["uniform", "distance"],
        "metric": ["euclidean", "manhattan"],
    },
    "svr": {"C": [1, 10, 100], "epsilon": [0.1, 0.2, 0.5], "gamma": ["auto", "scale"]},
    "linear": {},
}
_SHARED_WORK = {
    "xgboost": ensembles.xgboosted,
    "gradient_boosting": ensembles.boosted,
    "random_forest": ensembles.forests,
}


def estimator(model: str, settings: Candidate) -> Any:
    """The library's own estimator, with the paper's seed."""
    if model == "xgboost":
        from xgboost import XGBRegressor

        return XGBRegressor(random_state=SEED, n_jobs=1, **settings)
    if model == "gradient_boosting":
        return GradientBoostingRegressor(random_state=SEED, **settings)
    if model == "random_forest":
        return RandomForestRegressor(random_state=SEED, **settings)
    return {"knn": KNeighborsRegressor, "svr": SVR, "linear": LinearRegression}[model](**settings)


def _predict_each(
    model: str, grid: Sequence[Candidate], inputs: Floats, target: Floats, new: Floats
) -> Floats:
    with ensembles.unchecked():
        if model in _SHARED_WORK:
            return _SHARED_WORK[model](grid, inputs, target, new)
        return np.array([estimator(model, one).fit(inputs, target).predict(new) for one in grid])


def tune(model: str, inputs: Floats, target: Floats) -> dict[str, Any]:
    """The settings that `GridSearchCV` would choose. The inputs must have no gaps."""
    grid: list[dict[str, Any]] = list(ParameterGrid(GRIDS[model]))
    if len(grid) == 1:
        return grid[0]
    scores = [
        tuning_r2(target[test], _predict_each(model, grid, inputs[fit], target[fit], inputs[test]))
        for fit, test in KFold(TUNING_FOLDS).split(inputs)
    ]
    return grid[int(np.mean(scores, axis=0).argmax())]


def tune_and_predict(
    model: str, inputs: Floats, target: Floats, new: Floats, tuning: Integers | None = None
) -> dict[str, Any]:
    """Tune on the rows `tuning`, or on all; fit on all. Gives `settings` and `predicted`."""
    rows = slice(None) if tuning is None else tuning
    settings = tune(model, inputs[rows], target[rows])
    [predicted] = _predict_each(model, [settings], inputs, target, new)
    return {"settings": settings, "predicted": predicted.tolist()}
