"""Settings of the quality checks."""

from pydantic import Field, field_validator

from hydro_tasks.settings.section import Section


class CheckSettings(Section):
    """The quality checks. A change applies to all samples at the next run."""

    ion_balance_pct: float = Field(default=10, gt=0, le=100)
    """A sample is held when its charge balance is further from zero than this."""

    ion_balance_meq_l: float = Field(default=0.2, ge=0)
    """Dilute water passes while its cations and anions differ by no more than this."""

    ion_sum_to_ec_hold: tuple[float, float] = (0.5, 2.0)
    """A sample is held when 100 x mean ion sum / EC is outside this band."""

    ion_sum_to_ec_flag: tuple[float, float] = (0.8, 1.25)
    """A sample is flagged when 100 x mean ion sum / EC is outside this band."""

    tds_to_ec: tuple[float, float] = (0.5, 0.9)
    """A sample is flagged when TDS / EC is outside this band."""

    hardness_pct: float = Field(default=10, gt=0)
    """How far measured hardness may be from that of Ca and Mg."""

    alkalinity_pct: float = Field(default=10, gt=0)
    """How far measured alkalinity may be from HCO3 + CO3."""

    carbonate_pct: float = Field(default=5, gt=0)
    """The most carbonate, as a share of alkalinity, that water below pH 8.3 may have."""

    duplicate_pct: float = Field(default=20, gt=0)
    """How far a field duplicate may be from its sample, as a relative difference."""

    jump_sigmas: float = Field(default=4, gt=0)
    """A value is flagged this many of the network's standard changes from the site's history."""

    @field_validator("ion_sum_to_ec_hold", "ion_sum_to_ec_flag", "tds_to_ec")
    @classmethod
    def _rising(cls, band: tuple[float, float]) -> tuple[float, float]:
        if not 0 <= band[0] < band[1]:
            raise ValueError("give the lower bound first, and neither below zero")
        return band
