"""Irrigation indices. Each takes arrays and gives NaN where it cannot be computed.

References
----------
Richards, L. A. (ed.), 1954. Diagnosis and Improvement of Saline and Alkali Soils.
USDA Agriculture Handbook 60.
"""

import numpy as np

from hydro_tasks.records.arrays import Floats


def ratio(numerator: Floats, denominator: Floats) -> Floats:
    """The quotient, and NaN unless the denominator is positive."""
    return numerator / np.where(denominator > 0, denominator, np.nan)


def _root(values: Floats) -> Floats:
    return np.sqrt(np.where(values >= 0, values, np.nan))


def sar(*, na_meq_l: Floats, ca_meq_l: Floats, mg_meq_l: Floats) -> Floats:
    """Sodium adsorption ratio, Na / sqrt((Ca + Mg) / 2), after Richards. [(meq/L)^0.5]"""
    return ratio(na_meq_l, _root((ca_meq_l + mg_meq_l) / 2))


def total_hardness(*, ca_mg_l: Floats, mg_mg_l: Floats) -> Floats:
    """Hardness from calcium and magnesium. [mg/L as CaCO3]"""
    return 2.497 * ca_mg_l + 4.118 * mg_mg_l


def rsc(*, hco3_meq_l: Floats, co3_meq_l: Floats, ca_meq_l: Floats, mg_meq_l: Floats) -> Floats:
    """Residual sodium carbonate, HCO3 + CO3 - Ca - Mg, after Richards. [meq/L]"""
    return hco3_meq_l + co3_meq_l - ca_meq_l - mg_meq_l


def sodium_pct(
    *,
    na_meq_l: Floats,
    k_meq_l: Floats,
    ca_meq_l: Floats,
    mg_meq_l: Floats,
    definition: str = "with_potassium",
) -> Floats:
    """Sodium's share of the cations. [%]

    `definition` is "with_potassium" (Na + K above the line) or "wilcox" (Na alone).
    """
    numerators = {"with_potassium": na_meq_l + k_meq_l, "wilcox": na_meq_l}
    if definition not in numerators:
        raise ValueError(f"unknown definition of Na %: {definition!r}")
    return 100 * ratio(numerators[definition], ca_meq_l + mg_meq_l + na_meq_l + k_meq_l)


def kelly_ratio(*, na_meq_l: Floats, ca_meq_l: Floats, mg_meq_l: Floats) -> Floats:
    """Kelly's ratio, Na / (Ca + Mg). [-]"""
    return ratio(na_meq_l, ca_meq_l + mg_meq_l)


def magnesium_hazard(*, ca_meq_l: Floats, mg_meq_l: Floats) -> Floats:
    """Magnesium's share of Ca + Mg. [%]"""
    return 100 * ratio(mg_meq_l, ca_meq_l + mg_meq_l)


def permeability_index(
    *, na_meq_l: Floats, hco3_meq_l: Floats, ca_meq_l: Floats, mg_meq_l: Floats
) -> Floats:
    """Doneen's permeability index, (Na + sqrt(HCO3)) / (Ca + Mg + Na). [%]"""
    return 100 * ratio(na_meq_l + _root(hco3_meq_l), ca_meq_l + mg_meq_l + na_meq_l)


def potential_salinity(*, cl_meq_l: Floats, so4_meq_l: Floats) -> Floats:
    """Doneen's potential salinity, Cl + SO4 / 2. [meq/L]"""
    return cl_meq_l + so4_meq_l / 2
