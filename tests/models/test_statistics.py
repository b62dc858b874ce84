import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics as reference

from hydro_tasks.models import statistics
from hydro_tasks.models.index_tables import class_errors
from hydro_tasks.models.metrics import adjusted_r2, scores

# The Sedrata paper's Table 4: R² in each held-out campaign.
TABLE_4 = pd.DataFrame(
    {
        "xgboost": [0.684, 0.741, 0.624, 0.879],
        "gradient_boosting": [0.668, 0.724, 0.512, 0.854],
        "random_forest": [0.657, 0.673, 0.573, 0.821],
        "svr": [0.364, 0.680, 0.769, 0.643],
        "knn": [0.589, 0.747, 0.665, 0.759],
        "linear": [0.112, 0.651, 0.755, 0.733],
    }
)


def score(observed, predicted):
    table = pd.DataFrame({"observed": observed, "predicted": predicted, "fold": "a"})
    return scores(table, ["fold"]).iloc[0]


def test_rmse_and_mae_are_not_the_papers_misprinted_formulas():
    found = score([11.0, 8.0, 13.0], [10.0, 10.0, 10.0])
    assert (found["rmse"], found["mae"]) == pytest.approx((2.160, 2), abs=5e-4)


@given(st.integers(0, 1000), st.integers(3, 50))
def test_scores_are_the_libraries(seed, count):
    observed, predicted = np.random.default_rng(seed).uniform(1, 100, (2, count))
    expected = [
        stats.pearsonr(observed, predicted).statistic,
        reference.r2_score(observed, predicted),
        reference.root_mean_squared_error(observed, predicted),
        reference.mean_absolute_error(observed, predicted),
        100 * reference.mean_absolute_percentage_error(observed, predicted),
    ]
    found = score(observed, predicted)[["r", "r2", "rmse", "mae", "mape_pct"]]
    assert found.tolist() == pytest.approx(expected)


def test_what_cannot_be_computed_is_empty():
    assert np.isnan(score([0.1, 0.1, 0.1], [1.0, 2.0, 3.0])["r2"])
    assert score([0.0, 10.0], [1.0, 11.0])["mape_pct"] == pytest.approx(10)
    adjusted = adjusted_r2(pd.Series([0.9, 0.9]), pd.Series([31, 11]), pd.Series([10, 10]))
    assert adjusted.tolist() == pytest.approx([0.85, np.nan], nan_ok=True)


def test_the_summary_gives_the_papers_table_5():
    summary = statistics.summarise(TABLE_4.melt(var_name="model", value_name="r2"), ["r2"])
    xgboost, linear = (summary.set_index("model").loc[name] for name in ("xgboost", "linear"))
    assert [*xgboost[["mean", "sd"]], *linear[["mean", "sd"]]] == pytest.approx(
        [0.732, 0.109, 0.563, 0.304], abs=1e-3
    )
    # Student's t at 97.5 % with 3 degrees of freedom is 3.182.
    assert xgboost["upper_95"] == pytest.approx(0.732 + 3.182 * 0.109 / 2, abs=1e-3)
    assert xgboost["iqr"] == pytest.approx(stats.iqr(TABLE_4["xgboost"]))


def test_paired_tests_give_the_papers_table_6_and_correct_it():
    tests = statistics.paired_tests(TABLE_4, "xgboost", 25 / 75)
    # The paper tested its scores before rounding them to Table 4's three decimals.
    published_t = np.array([1.833, 5.796, 1.147, 1.092, 1.151])
    assert tests["t"].tolist() == pytest.approx(published_t, rel=0.01)
    assert tests["p"].tolist() == pytest.approx([0.164, 0.010, 0.335, 0.355, 0.333], abs=0.005)
    assert tests["t_corrected"].tolist() == pytest.approx(published_t * (3 / 7) ** 0.5, rel=0.01)
    # The paper's one significant difference does not survive.
    assert tests["p_corrected_holm"].min() > 0.05


def test_holm_as_worked_by_hand():
    adjusted = statistics.holm(pd.Series([0.01, 0.04, np.nan, 0.03, 0.005]))
    assert adjusted.tolist() == pytest.approx([0.03, 0.06, np.nan, 0.06, 0.02], nan_ok=True)


def test_descriptive_statistics_leave_gaps_out():
    values = np.random.default_rng(0).lognormal(size=40)
    [row] = statistics.describe(pd.DataFrame({"ph": [*values, np.nan]})).to_dict("records")
    expected = (40, stats.skew(values, bias=False), stats.kurtosis(values, bias=False))
    assert (row["n"], row["skewness"], row["kurtosis"]) == pytest.approx(expected)


def test_class_errors_count_each_direction():
    predictions = pd.DataFrame(
        {"observed": [54.9, 55.0, 60.0, 30.0], "predicted": [55.0, 54.9, 69.0, 56.0]}
    ).assign(validation="loco", model="knn")
    assert class_errors(predictions).iloc[0, 2:].tolist() == [75, 50, 25, 25]
