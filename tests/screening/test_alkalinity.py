import numpy as np
import pandas as pd
import pytest

from hydro_tasks.models.screening.alkalinity import estimate_alkalinity
from tests.screening.networks import METER, network

pytestmark = pytest.mark.filterwarnings("error")
SAMPLES = network(400)
HISTORY, NEW_WELLS = SAMPLES[SAMPLES["site"] < "W280"], SAMPLES[SAMPLES["site"] >= "W280"]
TRUTH = NEW_WELLS["alkalinity_mg_l_caco3"]


@pytest.mark.parametrize(("inputs", "share_of_spread"), [(SAMPLES.columns, 0.3), (METER, 0.85)])
def test_it_is_accurate_and_covered_on_wells_that_it_never_saw(inputs, share_of_spread):
    estimate, lower, upper = estimate_alkalinity(HISTORY, NEW_WELLS[inputs]).to_numpy().T
    assert np.sqrt(np.mean((estimate - TRUTH) ** 2)) < share_of_spread * TRUTH.std()
    assert TRUTH.between(lower, upper).mean() == pytest.approx(0.9, abs=0.05)


def test_nothing_that_restates_alkalinity_is_read():
    leaks = dict.fromkeys(["hco3_mg_l", "co3_mg_l", "tds_mg_l", "p_alkalinity_mg_l_caco3"], 1.0)
    spoilt = NEW_WELLS.assign(**leaks, alkalinity_mg_l_caco3=1.0)
    pd.testing.assert_frame_equal(
        estimate_alkalinity(HISTORY.assign(**leaks), spoilt),
        estimate_alkalinity(HISTORY, NEW_WELLS),
    )


@pytest.mark.parametrize(
    ("history", "inputs"), [(HISTORY.head(0), METER), (HISTORY.head(15), METER), (HISTORY, ["ph"])]
)
def test_with_too_little_to_go_on_there_is_no_estimate(history, inputs):
    assert estimate_alkalinity(history, NEW_WELLS[inputs]).isna().all(axis=None)
