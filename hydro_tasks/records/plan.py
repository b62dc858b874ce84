"""A sampling plan, as it passes from the planner to those who show it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

# What an earlier campaign can leave open at a well, the most urgent first.
FOLLOW_UPS = ("unconfirmed_alert", "held_sample", "asked_for", "open_alert", "cannot_tell")


@dataclass(frozen=True)
class Trial:
    """The new exceedances among a past campaign's wells, and how many each choice would find."""

    wells: int
    budget: int
    follow_ups: int  # the part of the budget that each choice spends on what was left open
    exceedances: int
    by_model: int
    by_nearness: int
    by_chance: float  # on average


@dataclass(frozen=True)
class Plan:
    """`table` has a row for each site in use, in the order of `rank`."""

    table: "pd.DataFrame"
    after_campaign: str
    by_model: bool  # or else by nearness to the limit
    # How well each foretold new exceedances in past campaigns; NaN where that cannot be said.
    model_auc: float
    nearness_auc: float
    replayed_campaign: str | None
    trial: Trial | None
