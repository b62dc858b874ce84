"""The limits in force, as rules that each watch one quantity from one side."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from datetime import date
from functools import cache

from hydro_tasks.catalog.catalog import Catalog, shipped
from hydro_tasks.catalog.limits import UNREGULATED, Limit
from hydro_tasks.chemistry.stability import CORROSIVE_LANGELIER, WEAK_BUFFER_MEQ_L_PH
from hydro_tasks.records.terms import Level

# These apply beside whichever standards are chosen.
ALWAYS_IN_FORCE = ("stability", "own", UNREGULATED)
_STABILITY = (
    Limit("stability", "langelier", "min", CORROSIVE_LANGELIER, Level.NOTE, "pipes", "yes"),
    Limit("stability", "buffering", "min", WEAK_BUFFER_MEQ_L_PH, Level.NOTE, "pipes", "yes"),
)

# The standards of a site, each with a use that it counts for there.
Profile = frozenset[tuple[str, str]]


@dataclass(frozen=True)
class Rule:
    """One set's limits on one side of one quantity. An alert is a rule broken at a site."""

    limit_set: str
    parameter: str
    side: str
    use: str  # the sites that it applies to; mixed for all
    fraction: str
    bands: tuple[Limit, ...]  # mildest first
    unless: Profile = frozenset()  # it gives way to any of these
    cited: Limit | None = None  # for what is unregulated, the strictest limit that is shipped
    # The members of a sum that have the same limit by themselves, which says all when one is alone.
    not_alone: frozenset[str] = frozenset()

    @property
    def key(self) -> str:
        return f"{self.limit_set}:{self.parameter}:{self.side}:{self.use}:{self.fraction}".strip(
            ":"
        )

    def applies_to(self, profile: Profile) -> bool:
        return (self.limit_set, self.use) in profile and self.unless.isdisjoint(profile)

    @property
    def sign(self) -> int:
        """1 for a maximum and -1 for a minimum, so that a higher product is always worse."""
        return 1 if self.side == "max" else -1

    @property
    def is_for_action(self) -> bool:
        return any(band.level == Level.ACT for band in self.bands)

    @property
    def is_unregulated(self) -> bool:
        """Whether it stands in where a site's standards have no limit."""
        return self.limit_set == UNREGULATED


@cache
def _strictest_shipped() -> dict[str, Limit]:
    """For each parameter, the lowest limit that protects drinkers today."""
    limits = [
        limit
        for limit in shipped().limits
        if (limit.side, limit.concern, limit.first_day) == ("max", "health", date.min)
    ]
    return {limit.parameter: limit for limit in sorted(limits, key=lambda limit: -limit.limit)}


def _cited(code: str, catalog: Catalog) -> Limit | None:
    """A substance's own strictest limit or, failing that, what would fill a sum by itself."""
    strictest = _strictest_shipped()
    shares = [
        replace(strictest[total], limit=strictest[total].limit / catalog.sums[total][code])
        for total in catalog.parameters[code].counts_in
        if total in strictest
    ]
    return strictest.get(code) or min(shares, key=lambda share: share.limit, default=None)


@cache
def _who_guidelines() -> dict[str, Limit]:
    """Some standards count signs of pollution as hazards, which these do not."""
    return {
        limit.parameter: limit
        for limit in shipped().limits
        if (limit.limit_set, limit.side, limit.concern) == ("who", "max", "health")
    }


def _stand_ins(catalog: Catalog, rules: list[Rule], measured: Collection[str]) -> Iterator[Rule]:
    """A man-made chemical is noted when it is found, and any other hazard when it is high."""
    limited: dict[str, set[tuple[str, str]]] = defaultdict(set)
    # A limit for crops or for taste says nothing of whether people may drink.
    for_drinkers: dict[str, set[tuple[str, str]]] = defaultdict(set)
    for rule in (rule for rule in rules if rule.side == "max"):
        limited[rule.parameter].add((rule.limit_set, rule.use))
        protects = rule.is_for_action or any(band.is_for_health for band in rule.bands)
        if protects and rule.use in ("drinking", "mixed"):
            for_drinkers[rule.parameter].add((rule.limit_set, rule.use))
    for code, parameter in catalog.parameters.items():
        if code not in measured:
            continue
        cited = _who_guidelines().get(code) if parameter.column else _cited(code, catalog)
        if parameter.man_made or (parameter.hazard == "germ" and not cited):
            threshold, uses = 0.0, ["mixed"]
        elif cited:
            threshold = cited.limit
            uses = ["drinking"] if parameter.column else ["drinking", "livestock"]
        else:
            continue
        earlier: Profile = frozenset()
        for use in uses:
            covering = for_drinkers if use == "drinking" else limited
            unless = earlier.union(*(covering[name] for name in (code, *parameter.counts_in)))
            band = Limit(UNREGULATED, code, "max", threshold, Level.NOTE, UNREGULATED, "yes", use)
            yield Rule(UNREGULATED, code, "max", use, "", (band,), unless, cited)
            earlier |= {(UNREGULATED, use)}


def _limited_alike(of_sum: Limit, catalog: Catalog) -> frozenset[str]:
    weights = {"no3": 1.0} if of_sum.parameter == "nox" else catalog.sums.get(of_sum.parameter)
    if not weights:
        return frozenset()
    return frozenset(
        one.parameter
        for one in catalog.limits
        if one.parameter in weights
        and (one.limit_set, one.side, one.level) == (of_sum.limit_set, of_sum.side, of_sum.level)
        and math.isclose(one.limit * weights[one.parameter], of_sum.limit, rel_tol=1e-3)
    )


def rules_of(catalog: Catalog, chosen: Collection[str], measured: Collection[str]) -> list[Rule]:
    """The rules of the `chosen` standards that the `measured` parameters can break."""
    sums = {
        total for total, members in catalog.sums.items() if not members.keys().isdisjoint(measured)
    }
    sums |= {outer for inner in sums for outer in catalog.parameters[inner].counts_in}
    bands = defaultdict(list)
    for limit in (*catalog.limits, *_STABILITY):
        code = limit.parameter
        can_break = code in measured or code in sums or catalog.quantities[code].column
        if limit.limit_set in chosen and limit.level != "advice" and can_break:
            bands[limit.limit_set, code, limit.side, limit.use, limit.fraction].append(limit)

    def mildness(band: Limit) -> float:
        return (1 if band.side == "max" else -1) * (0 if math.isnan(band.limit) else band.limit)

    rules = [
        Rule(*key, tuple(sorted(found, key=mildness)), not_alone=_limited_alike(found[0], catalog))
        for key, found in bands.items()
    ]
    return [*rules, *_stand_ins(catalog, rules, measured)]
