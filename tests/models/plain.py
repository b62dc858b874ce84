"""Both papers' protocols as anyone would write them with scikit-learn, sharing no product code.

They are the oracle of the tests, and the other side of the benchmarks.
"""

import numpy as np
from sklearn.ensemble import GradientBoostingRegressor, RandomForestRegressor
from sklearn.feature_selection import RFECV
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score
from sklearn.neighbors import KNeighborsRegressor
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVR
from sklearn.tree import DecisionTreeRegressor
from xgboost import XGBRegressor

COMPONENTS = ["ec_us_cm", "na_mg_l", "cl_mg_l", "hco3_mg_l", "sar"]
SEARCHES = {
    "knn": (
        KNeighborsRegressor(),
        {
            "n_neighbors": [3, 5, 7, 9],
            "weights": ["uniform", "distance"],
            "metric": ["euclidean", "manhattan"],
        },
    ),
    "svr": (SVR(), {"C": [1, 10, 100], "epsilon": [0.1, 0.2, 0.5], "gamma": ["auto", "scale"]}),
    "random_forest": (
        RandomForestRegressor(random_state=0),
        {
            "n_estimators": [100, 200],
            "max_depth": [10, 20, None],
            "max_features": ["sqrt"],
            "min_samples_leaf": [1, 2],
        },
    ),
    "gradient_boosting": (
        GradientBoostingRegressor(random_state=0),
        {"n_estimators": [100, 200], "learning_rate": [0.05, 0.1], "max_depth": [3, 5]},
    ),
    "xgboost": (
        XGBRegressor(random_state=0),
        {
            "n_estimators": [100, 200],
            "learning_rate": [0.05, 0.1],
            "max_depth": [4, 6],
            "subsample": [0.8],
            "colsample_bytree": [0.8],
        },
    ),
}


def vif(inputs, name):
    others = inputs.drop(columns=name)
    r2 = LinearRegression().fit(others, inputs[name]).score(others, inputs[name])
    return 1 / (1 - r2) if r2 < 0.9999 else np.inf


def sedrata_fold(train, test, candidates, trees=100):
    """The selected inputs, and each model's settings and predictions for `test`."""
    medians = train[candidates].median()
    known, new, target = (
        train[candidates].fillna(medians),
        test[candidates].fillna(medians),
        train.iwqi,
    )
    derived = {"ca_mg_l", "mg_mg_l", "tds_mg_l"}
    pool = [name for name in candidates if not (vif(known, name) == np.inf and name in derived)]
    rfecv = RFECV(RandomForestRegressor(trees, random_state=0), cv=5, scoring="r2")
    selected = list(rfecv.fit(known[pool], target).get_feature_names_out())

    def scaled(names):
        scaler = MinMaxScaler().fit(known[names])
        return scaler.transform(known[names]), scaler.transform(new[names])

    inputs, new_inputs = scaled(COMPONENTS)
    results = {"linear": ({}, LinearRegression().fit(inputs, target).predict(new_inputs))}
    inputs, new_inputs = scaled(selected)
    for model, (estimator, grid) in SEARCHES.items():
        if "n_estimators" in grid:
            grid = {**grid, "n_estimators": [trees, 2 * trees]}
        search = GridSearchCV(estimator, grid, cv=3, scoring="r2").fit(inputs, target)
        results[model] = (search.best_params_, search.predict(new_inputs))
    return selected, results


def medea_tree(splits, leaf, parent):
    return DecisionTreeRegressor(
        max_leaf_nodes=splits + 1, min_samples_leaf=leaf, min_samples_split=parent, random_state=0
    )


MEDEA_FOLDS = GroupKFold(5, shuffle=True, random_state=0)


def medea_score(inputs, target, sites, sizes):
    """The mean validation RMSE of one agent's tree."""
    scores = cross_val_score(
        medea_tree(*sizes),
        inputs,
        target,
        groups=sites,
        cv=MEDEA_FOLDS,
        scoring="neg_root_mean_squared_error",
    )
    return round(-scores.mean(), 7)
