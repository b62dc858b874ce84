"""Synthetic networks for the tests of screening."""

import numpy as np
import pandas as pd

from hydro_tasks.chemistry.scoring import complete, score
from hydro_tasks.demo import synthetic_network
from hydro_tasks.models.screening.estimates import Screener
from hydro_tasks.models.screening.visits import Visits
from hydro_tasks.settings.index import IndexSettings
from hydro_tasks.settings.screening import ScreeningSettings

METER = ["ec_us_cm", "ph"]
KIT = [*METER, "th_mg_l_caco3", "alkalinity_mg_l_caco3", "cl_mg_l"]
_NAMES = {
    "Well": "site",
    "Group": "site_group",
    "Latitude": "latitude",
    "Longitude": "longitude",
    "pH": "ph",
    "EC (µS/cm)": "ec_us_cm",
    **{f"{ion} (mg/L)": f"{ion.lower()}_mg_l" for ion in "Ca Mg Na K HCO3 Cl SO4 NO3".split()},
}
LAB = list(_NAMES.values())
IRRIGATION_ONLY = '[alerts]\ndefault_use = "irrigation"\n'


def network(wells=60, seed=1):
    """Four campaigns of full analyses, "2021" to "2024", at wells for irrigation only."""
    samples = complete(synthetic_network(seed, wells).rename(columns=_NAMES)[LAB])
    order = np.repeat([1, 2, 3, 4], wells)
    days = pd.to_datetime([f"{2020 + number}-06-01" for number in order])
    return samples.join(score(samples, IndexSettings())).assign(
        campaign=(2020 + order).astype(str),
        campaign_order=order,
        sampled_on=days,
        ordered_on=days,
        status="accepted",
        over_range=False,
        health_unknown=False,
    )


def split(samples):
    return samples.query("campaign_order < 4"), samples.query("campaign_order == 4")


def field(samples, readings):
    kept = ["site", "campaign_order", "sampled_on", "ordered_on", "latitude", "longitude"]
    return samples[[*kept, "status", "over_range", "health_unknown", *readings]]


def screener(history, recipe="neighbours", **settings):
    recipes = {"meter": recipe, "kit": recipe}
    return Screener(Visits.of(history), recipes, ScreeningSettings(**settings), IndexSettings())


def csv(samples, columns):
    return samples[list(dict.fromkeys(["site", "campaign", *columns]))].to_csv(index=False)
