"""What can be measured: each parameter's unit, column, molar mass and plausible range."""

from dataclasses import dataclass

from hydro_tasks.catalog.files import read_rows


@dataclass(frozen=True)
class Parameter:
    """One row of `parameters.csv`. Values are stored in `unit`, under `column`."""

    code: str
    name: str
    column: str
    unit: str
    molar_mass_g_mol: float | None
    charge: float | None
    possible_min: float | None
    possible_max: float | None
    usual_min: float | None
    usual_max: float | None

    @property
    def mg_per_meq(self) -> float:
        """The equivalent weight; NaN for what carries no charge."""
        if not self.molar_mass_g_mol or not self.charge:
            return float("nan")
        return self.molar_mass_g_mol / abs(self.charge)


def _parameter(row: dict[str, str]) -> Parameter:
    code, name, column, unit, *numbers = row.values()
    return Parameter(code, name, column, unit, *(float(n) if n else None for n in numbers))


PARAMETERS = {row["code"]: _parameter(row) for row in read_rows("parameters.csv")}

# A charge balance needs every major ion; a minor one counts where it was reported.
MAJOR_IONS = ("ca", "mg", "na", "hco3", "cl", "so4")
MINOR_IONS = ("k", "nh4", "co3", "no3", "f")
# Filtering a sample takes next to nothing of these out of it.
SOLUBLE = (*MAJOR_IONS, *MINOR_IONS, "no2", "nox", "po4", "sio2", "br")
# What a meter or a tape reads at the well, and what a field kit adds to that.
FIELD_READINGS = ("ph", "ec", "temperature", "do", "orp", "turbidity", "water_level", "tds")
KIT_READINGS = (*FIELD_READINGS, "alkalinity", "th", "cl")
