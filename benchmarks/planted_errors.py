"""Plants single errors in a network's clean samples, and counts what the checks make of them.

    python benchmarks/planted_errors.py FILE... [--map HEADER=NAME] [--rounds N] [--ions-only]

An error is one major ion or EC ten times off, either way. Each round plants one in a tenth of the
accepted samples, and puts the whole network through the reader and the checks again.
"""

import argparse

import numpy as np
import pandas as pd

import hydro_tasks
from hydro_tasks.catalog.parameters import MAJOR_IONS, PARAMETERS
from hydro_tasks.records.delivery import cell_name

SHARE_PLANTED = 0.1


def as_lab_file(seen, ions_only):
    """The network as one table in stated units, with only what the lab itself reported."""
    results = seen.results[seen.results["used"] & seen.results["qualifier"].isna()]
    values = results.pivot(index="sample_id", columns="parameter", values="value")
    values = values.drop(columns=["th", "tds"] if ions_only else [], errors="ignore")
    samples = seen.samples[seen.samples["kind"] == "routine"].set_index("sample_id")
    samples = samples.drop_duplicates(["site", "campaign"])
    table = samples[["site", "campaign"]].join(values.add_prefix("value "))
    return table.reset_index(drop=True)


def checked(table):
    codes = [name.removeprefix("value ") for name in table.columns[2:]]
    maps = {f"value {c}": f"{c}:{PARAMETERS[c].unit or 'pH units'}" for c in codes}
    seen = hydro_tasks.check(table, maps=maps)
    samples = table[["site", "campaign"]].merge(seen.samples, how="left")
    ratio = 50 * (samples["cations_meq_l"] + samples["anions_meq_l"]) / samples["ec_us_cm"]
    first = seen.findings.drop_duplicates("sample_id").set_index("sample_id")["cell"]
    return samples.assign(ratio=ratio, first_cell=samples["sample_id"].map(first))


def one_round(table, clean, codes, rng):
    accepted = np.flatnonzero((clean["status"] == "accepted") & clean["ratio"].notna())
    rows = rng.choice(accepted, int(SHARE_PLANTED * len(accepted)), replace=False)
    columns = table.columns.get_indexer([f"value {code}" for code in rng.choice(codes, len(rows))])
    edited = table.copy()
    for row, column, factor in zip(rows, columns, rng.choice([0.1, 10], len(rows)), strict=True):
        edited.iloc[row, column] *= factor
    before, after = clean.iloc[rows], checked(edited).iloc[rows]
    cells = [cell_name(row + 2, column + 1) for row, column in zip(rows, columns, strict=True)]
    moved_points = (after["charge_balance_pct"] - before["charge_balance_pct"]).abs()
    return pd.DataFrame(
        {
            "column": table.columns[columns],
            "large": (moved_points >= 15) | ((after["ratio"] / before["ratio"] - 1).abs() >= 0.15),
            "caught": after["status"] != "accepted",
            "named": after["first_cell"] == cells,
        }
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+")
    parser.add_argument("--map", action="append", default=[])
    parser.add_argument("--rounds", type=int, default=10)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--ions-only", action="store_true", help="drop the lab's hardness and TDS")
    parser.add_argument("--potassium", action="store_true", help="plant errors in K too")
    given = parser.parse_args()
    seen = hydro_tasks.check(*given.files, maps=dict(m.rsplit("=", 1) for m in given.map))
    table = as_lab_file(seen, given.ions_only)
    clean, rng = checked(table), np.random.default_rng(given.seed)
    codes = [*MAJOR_IONS, "ec", *["k"] * given.potassium]
    errors = pd.concat([one_round(table, clean, codes, rng) for _ in range(given.rounds)])
    large = errors[errors["large"]]
    shares = seen.samples["status"].value_counts(normalize=True)
    print(f"unedited: {shares.get('held', 0):.1%} held, {shares.get('flagged', 0):.1%} flagged")
    print(f"all {len(errors):,} errors: {errors['caught'].mean():.1%} held or flagged")
    print(
        f"the {len(large):,} large ones: {large['caught'].mean():.1%} held or flagged, "
        f"the right cell named first in {large['named'].mean():.1%}"
    )
    print(large.groupby("column")["named"].mean().round(3).to_dict())


if __name__ == "__main__":
    main()
