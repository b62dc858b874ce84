"""Settings of alerts and early warnings."""

from collections.abc import Callable
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from hydro_tasks.catalog.limits import LIMIT_SETS, QUANTITIES, quantity_code
from hydro_tasks.settings.section import Section

Use = Literal["irrigation", "drinking", "mixed"]

# These exist only as the shipped rules define them.
_NOT_SETTABLE = ("infiltration", "no3_no2", "langelier", "buffering")
_SETTABLE = [code for code in QUANTITIES if code not in _NOT_SETTABLE]


def _one_of(known: list[str], code_of: Callable[[str], str | None] = str.lower) -> AfterValidator:
    def checked(name: str) -> str:
        code = code_of(name)
        if code is None or code not in known:
            raise ValueError(f"use one of {', '.join(known)}")
        return code

    return AfterValidator(checked)


def _sets_for(use: Use) -> list[str]:
    return [code for code, about in LIMIT_SETS.items() if about["use"] == use]


ParameterCode = Annotated[str, _one_of(_SETTABLE, quantity_code)]
IrrigationSet = Annotated[str, _one_of(_sets_for("irrigation"))]
DrinkingSet = Annotated[str, _one_of(_sets_for("drinking"))]


class OwnLimit(Section):
    """A limit of the user's own, in the unit of the parameter's column in `samples`."""

    parameter: ParameterCode
    max: float | None = None
    min: float | None = None
    level: Literal["act", "note"] = "act"
    use: Use = "mixed"

    @model_validator(mode="after")
    def _bounded(self) -> Self:
        if self.max is None and self.min is None:
            raise ValueError("give a max, a min or both")
        if self.max is not None and self.min is not None and self.min > self.max:
            raise ValueError("min must not be above max")
        return self


class AlertSettings(Section):
    """Alerts and early warnings. A change applies to all samples at the next run."""

    irrigation_limits: list[IrrigationSet] = Field(default=["fao", "usda", "iwqi"])
    """For sites that irrigate: "fao" (FAO 29), "usda" (RSC) and "iwqi" (the index's class)."""

    drinking_limits: list[DrinkingSet] = Field(default=["who"])
    """For sites that people may drink from: any of "who", "eu" and "algeria"."""

    default_use: Use = "mixed"
    """The use of sites that state none: "irrigation", "drinking" or "mixed" (both)."""

    own_limits: list[OwnLimit] = Field(
        default=[], examples=[[{"parameter": "no3", "max": 37.5, "level": "note"}]]
    )
    """Your own limits, in the units of the samples table. Each has a parameter and a max or min,
    and may have a level ("act" or "note") and a use ("irrigation" or "drinking")."""

    worsened_by_pct: float = Field(default=25, gt=0)
    """An alert has worsened when it is this much higher than when it was last news."""

    fall_sigmas: float = Field(default=3, gt=0)
    """A fall in the index warns when it is this many times the network's own scatter."""

    trend_parameters: list[ParameterCode] = Field(
        default=["iwqi_hazard", "ec", "no3", "f", "water_level"]
    )
    """What is tested for trends. Each one more makes every trend a little harder to show."""
