"""The limits in force, as rules that each watch one quantity from one side."""

from collections import defaultdict
from dataclasses import dataclass

from hydro_tasks.catalog.limits import LIMIT_SETS, LIMITS, Limit
from hydro_tasks.chemistry.stability import CORROSIVE_LANGELIER, WEAK_BUFFER_MEQ_L_PH
from hydro_tasks.settings.alerts import AlertSettings

_STABILITY = (
    Limit("stability", "langelier", "min", CORROSIVE_LANGELIER, "note", "pipes", "yes"),
    Limit("stability", "buffering", "min", WEAK_BUFFER_MEQ_L_PH, "note", "pipes", "yes"),
)


@dataclass(frozen=True)
class Rule:
    """One set's limits on one side of one quantity. An alert is a rule broken at a site."""

    limit_set: str
    parameter: str
    side: str
    use: str  # the sites that it applies to; mixed for all
    bands: tuple[Limit, ...]  # mildest first

    @property
    def key(self) -> str:
        return f"{self.limit_set}:{self.parameter}:{self.side}:{self.use}"

    def applies_to(self, site_use: str) -> bool:
        return "mixed" in (site_use, self.use) or site_use == self.use

    @property
    def sign(self) -> int:
        """Times this, a higher value is always a worse one."""
        return 1 if self.side == "max" else -1


def rules_in_force(settings: AlertSettings) -> list[Rule]:
    """The rules of the chosen limit sets, of pH stability and of the user's own limits."""
    chosen = {*settings.irrigation_limits, *settings.drinking_limits}
    limits = [
        (limit, LIMIT_SETS[limit.limit_set]["use"])
        for limit in LIMITS
        if limit.limit_set in chosen and limit.level != "advice"
    ]
    limits += [(limit, "mixed") for limit in _STABILITY]
    limits += [
        (Limit("own", own.parameter, side, bound, own.level, "own", "yes"), own.use)
        for own in settings.own_limits
        for side, bound in (("max", own.max), ("min", own.min))
        if bound is not None
    ]
    bands = defaultdict(list)
    for limit, use in limits:
        bands[limit.limit_set, limit.parameter, limit.side, use].append(limit)
    return [
        Rule(*key, tuple(sorted(found, key=lambda band: band.limit, reverse=key[2] == "min")))
        for key, found in bands.items()
    ]


def health_parameters(settings: AlertSettings, use: str) -> set[str]:
    """What is limited for the sake of those who drink from a site of this use."""
    return {
        rule.parameter
        for rule in rules_in_force(settings)
        for band in rule.bands
        if rule.applies_to(use)
        and (
            band.concern == "health"
            or (band.concern, band.level, rule.use) == ("own", "act", "drinking")
        )
    }
