"""Converts a parameter from the unit and basis that a lab reports into its stored unit."""

import math
from dataclasses import dataclass

from hydro_tasks.catalog.files import read_rows
from hydro_tasks.catalog.parameters import PARAMETERS

UNITS = read_rows("units.csv")
BASES = {row["basis"]: row for row in read_rows("bases.csv")}


@dataclass(frozen=True)
class Unit:
    """A unit of `units.csv`, and the substance that a mass is expressed as. Either may be empty."""

    name: str = ""
    basis: str = ""

    def __str__(self) -> str:
        return f"{self.name} as {self.basis}".strip() if self.basis else self.name


def stored_unit(code: str) -> Unit:
    """The unit that a parameter is stored in, which is also its conventional one."""
    name, _, basis = PARAMETERS[code].unit.partition(" as ")
    return Unit(name or "pH units", basis)


def _basis_factor(code: str, basis: str) -> float:
    parameter = PARAMETERS[code]
    if basis.lower() in {"", code, stored_unit(code).basis.lower()} or (code, basis) == (
        "do",
        "O2",
    ):
        return 1.0
    row = BASES.get(basis)
    if row is None or code not in row["parameters"].split() or not parameter.molar_mass_g_mol:
        return math.nan
    # Carbonate bases count equivalents; the others count one atom for one ion.
    if row["charge"]:
        return parameter.mg_per_meq * float(row["charge"]) / float(row["molar_mass_g_mol"])
    return parameter.molar_mass_g_mol / float(row["molar_mass_g_mol"])


def conversion(code: str, unit: Unit) -> tuple[float, float] | None:
    """The factor and shift into the parameter's stored unit; None if `unit` cannot measure it."""
    parameter, own = PARAMETERS[code], stored_unit(code)
    own_quantity = next(row["quantity"] for row in UNITS if row["unit"] == own.name)
    scales = {own_quantity: 1.0}
    if own_quantity == "mass":
        # A millimole of alkalinity is one of acid, though CaCO3 takes two.
        mole_mg = parameter.mg_per_meq if "alkalinity" in code else parameter.molar_mass_g_mol
        scales = {
            "mass": _basis_factor(code, unit.basis),
            "equivalents": parameter.mg_per_meq,
            "moles": mole_mg or math.nan,
        }
    for row in UNITS:
        scale = scales.get(row["quantity"], math.nan)
        if row["unit"] == (unit.name or own.name) and not math.isnan(scale):
            return float(row["factor"]) * scale, float(row["shift"])
    return None
