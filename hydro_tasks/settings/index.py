"""Settings of the irrigation water quality index."""

from typing import Literal

from pydantic import Field, field_validator

from hydro_tasks.catalog.iwqi import COMPONENTS
from hydro_tasks.settings.section import Section


class IndexSettings(Section):
    """The irrigation water quality index. A change applies to all samples at the next run."""

    convention: Literal["linear", "midpoint"] = "linear"
    """How `iwqi` rates a value within its class: "linear" or "midpoint"."""

    top_bounds: dict[str, float] = Field(
        default={name: component.top_bound for name, component in COMPONENTS.items()}
    )
    """The value at which each component's rating reaches 0."""

    @field_validator("top_bounds")
    @classmethod
    def _above_the_last_limit(cls, bounds: dict[str, float]) -> dict[str, float]:
        for name, bound in bounds.items():
            if name not in COMPONENTS:
                raise ValueError(f"{name} is not one of {', '.join(COMPONENTS)}")
            if bound <= COMPONENTS[name].limits[-1]:
                raise ValueError(f"{name} must be above {COMPONENTS[name].limits[-1]}")
        return bounds
