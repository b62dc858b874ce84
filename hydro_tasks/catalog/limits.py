"""The shipped limit sets, and the quantities that a limit can be set on."""

from dataclasses import dataclass

from hydro_tasks.catalog.files import read_rows
from hydro_tasks.catalog.iwqi import CLASS_LIMITS
from hydro_tasks.catalog.parameters import PARAMETERS


@dataclass(frozen=True)
class Limit:
    """One threshold, in its quantity's unit. A value equal to it complies."""

    limit_set: str
    parameter: str
    side: str  # max or min
    limit: float  # NaN where it depends on the sample
    level: str  # act, note, or advice, which raises no alert
    concern: str  # health, taste, irrigation, pipes or own
    checked: str  # against its source: yes, no, or earlier (an earlier edition)


@dataclass(frozen=True)
class Quantity:
    """A parameter or an index. Alerts of one `cause` are told and counted together."""

    column: str
    unit: str
    cause: str
    inputs: tuple[str, ...] = ()  # the parameters that it is computed from
    scale: float | None = None  # the excess that counts as twice the limit, if not the limit itself


LIMIT_SETS = {row["code"]: row for row in read_rows("limit_sets.csv")}
LIMITS = (
    *(
        Limit(
            r["limit_set"], r["parameter"], r["side"], float(r["limit"] or "nan"),
            r["level"], r["concern"], r["checked"],
        )
        for r in read_rows("limits.csv")
    ),
    # The classes of severe and of high restriction.
    *(Limit("iwqi", "iwqi_hazard", "min", s, "act", "irrigation", "yes") for s in CLASS_LIMITS[:2]),
)  # fmt: skip

# FAO 29, Table 1. From each SAR upward: the EC under which infiltration suffers severely, and
# the EC above which it does not suffer. [µS/cm]
INFILTRATION_EC_BY_SAR = {
    0: (200, 700),
    3: (300, 1200),
    6: (500, 1900),
    12: (1300, 2900),
    20: (2900, 5000),
}
# FAO 29, Table 1: from this much sodium or chloride, sprinkling can scorch leaves. [meq/L]
SPRINKLER_MEQ_L = 3.0

_CAUSES = {
    **dict.fromkeys(("ec", "tds", "cl", "so4"), "salinity"),
    **dict.fromkeys(("no3", "no2", "nox"), "nitrate"),
    **dict.fromkeys(("th", "ca", "mg"), "hardness"),
    "na": "sodium",
}
_SAR_INPUTS = ("na", "ca", "mg")
QUANTITIES = {
    **{c: Quantity(p.column, p.unit, _CAUSES.get(c, c)) for c, p in PARAMETERS.items()},
    "ph": Quantity("ph", "", "ph", scale=2),
    "sar": Quantity("sar", "", "sodium", _SAR_INPUTS),
    "rsc": Quantity("rsc_meq_l", "meq/L", "sodium", ("hco3", "co3", "ca", "mg")),
    "iwqi_hazard": Quantity("iwqi_hazard", "", "iwqi_hazard", ("ec", "cl", "hco3", *_SAR_INPUTS)),
    "infiltration": Quantity("ec_us_cm", "µS/cm", "infiltration", ("ec", *_SAR_INPUTS)),
    "no3_no2": Quantity("no3_no2", "", "nitrate"),
    "langelier": Quantity("langelier_index", "", "stability", scale=2),
    "buffering": Quantity("buffer_intensity_meq_l_ph", "meq/L/pH", "stability"),
}
_CODES_BY_NAME = {
    **{quantity.column: code for code, quantity in reversed(QUANTITIES.items())},
    **{p.name.partition(" (")[0].lower(): code for code, p in PARAMETERS.items()},
    **{code: code for code in QUANTITIES},
}


def quantity_code(name: str) -> str | None:
    """The code of a quantity, from that code, its column or its English name."""
    return _CODES_BY_NAME.get(name.strip().lower())
