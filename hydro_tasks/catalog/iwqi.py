"""Limits and weights of the irrigation water quality index (Meireles et al. 2010)."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Component:
    """One of the index's five inputs. `limits` start its four classes, best first."""

    weight: float
    limits: tuple[float, float, float, float]
    top_bound: float
    low_is_harmless: bool


# The rating at each of a component's limits, then at its top bound.
QUALITY_AT_LIMITS = (100.0, 85.0, 60.0, 35.0, 0.0)

COMPONENTS = {
    # Very fresh water hinders infiltration, so low EC is a real hazard.
    "ec_ds_m": Component(0.211, (0.2, 0.75, 1.5, 3), 5.16, low_is_harmless=False),
    "na_meq_l": Component(0.204, (2, 3, 6, 9), 18, low_is_harmless=True),
    "cl_meq_l": Component(0.194, (1, 4, 7, 10), 20, low_is_harmless=True),
    "hco3_meq_l": Component(0.202, (1, 1.5, 4.5, 8.5), 15.5, low_is_harmless=True),
    "sar": Component(0.189, (2, 3, 6, 12), 24, low_is_harmless=True),
}

# Restriction on use for irrigation, worst first, and the scores that part the classes.
CLASS_NAMES = ("severe", "high", "moderate", "low", "none")
CLASS_LIMITS = (40.0, 55.0, 70.0, 85.0)
