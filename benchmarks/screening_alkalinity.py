"""Leak-free alkalinity on held-out wells, beside the paper's tree on the same inputs."""

import numpy as np
import pandas as pd
from sklearn.model_selection import GroupKFold

from benchmarks.screening_projects import samples_from_arguments
from hydro_tasks.models.alkalinity import TARGET, training_arrays, tree_fold
from hydro_tasks.models.inputs import LEAK_FREE, matrix, usable
from hydro_tasks.models.screening.alkalinity import estimate_alkalinity

TUNING_ROWS = 2000
CASES = {
    "all other ions": LEAK_FREE,
    "EC, pH, hardness, chloride": ("ec_us_cm", "ph", "th_mg_l_caco3", "cl_mg_l"),
    "EC, pH": ("ec_us_cm", "ph"),
}


def held_out(samples: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    parts = []
    for fit, test in GroupKFold(5, shuffle=True, random_state=0).split(
        samples, groups=samples.site
    ):
        training, new = samples.iloc[fit], samples.iloc[test][names]
        tuning = np.sort(np.random.default_rng(0).permutation(len(fit))[:TUNING_ROWS])
        tree = tree_fold(*training_arrays(training, names), matrix(new, names), tuning)
        parts.append(estimate_alkalinity(training, new).assign(tree=tree["predicted"]))
    return pd.concat(parts).loc[samples.index].set_axis(["ours", "lower", "upper", "tree"], axis=1)


def main() -> None:
    samples = samples_from_arguments(__doc__).query("status != 'held'").dropna(subset=TARGET)
    truth, rows = samples[TARGET], {}
    for case, candidates in CASES.items():
        found = held_out(samples, usable(samples, candidates))
        errors = found[["ours", "tree"]].sub(truth, axis=0).dropna()
        rmse = np.sqrt((errors**2).mean())
        rows[case] = {
            "samples": len(errors),
            "RMSE, mg/L as CaCO3": rmse["ours"],
            "the tree's": rmse["tree"],
            "ratio": rmse["ours"] / rmse["tree"],
            "covered %": 100 * truth.between(found["lower"], found["upper"]).mean(),
        }
    print(pd.DataFrame(rows).T.to_string(float_format="{:.3f}".format))


if __name__ == "__main__":
    main()
