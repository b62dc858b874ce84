"""Which standards each site is held to."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cache

import numpy as np
import pandas as pd

from hydro_tasks.alerts.rules import ALWAYS_IN_FORCE, Profile, Rule, rules_of
from hydro_tasks.catalog.catalog import Catalog
from hydro_tasks.catalog.limits import uses_of
from hydro_tasks.catalog.words import name_key, site_key
from hydro_tasks.records.arrays import Booleans, Integers
from hydro_tasks.settings.alerts import AlertSettings


class Standards:
    """The rules in force in a network, and the sites that each is for.

    `sites` has the columns site, site_use and site_group. `names` has each name that a site has
    had, and `measured` the parameters that the network has results for.
    """

    def __init__(
        self,
        settings: AlertSettings,
        catalog: Catalog,
        sites: pd.DataFrame,
        names: Iterable[tuple[str, str]],
        measured: Collection[str],
    ) -> None:
        self.catalog, self._default_use = catalog, settings.default_use
        # A project's own standard that no setting mentions was put there to be used.
        unmentioned = {c for c, s in catalog.standards.items() if s.is_own} - settings.mentioned
        self._of_project = frozenset({*settings.of_project, *unmentioned})
        by_group = {name_key(g): tuple(own) for g, own in settings.standards_by_group.items()}
        by_name = {site_key(s): tuple(own) for s, own in settings.standards_by_site.items()}
        named = [(site_key(name), site) for name, site in names] if by_name else []
        by_site: dict[str, tuple[str, ...]] = defaultdict(tuple)
        for key, site in named:
            by_site[site] += by_name.get(key, ())

        profile = cache(self._profile)
        groups = sites["site_group"].fillna("")
        keys = {group: name_key(group) for group in groups.unique()}
        profiles = [
            profile(use, by_group.get(keys[group], ()), by_site.get(site, ()))
            for site, use, group in zip(
                sites["site"].tolist(), sites["site_use"].fillna("").tolist(), groups, strict=True
            )
        ]
        # The last is for what is no site, such as a blank.
        profiles.append(profile("", (), ()))
        numbers = {one: number for number, one in enumerate(dict.fromkeys(profiles))}
        self.profiles: list[Profile] = list(numbers)
        self._sites = pd.Index(sites["site"])
        self._numbers = np.array([numbers[one] for one in profiles])
        chosen = {code for one in self.profiles for code, _ in one}
        self.rules: list[Rule] = [
            rule
            for rule in rules_of(catalog, chosen, measured)
            if not rule.is_unregulated or any(map(rule.applies_to, self.profiles))
        ]
        site_keys = {key for key, _ in named}
        self.unmatched = [
            g for g in settings.standards_by_group if name_key(g) not in keys.values()
        ]
        self.unmatched += [s for s in settings.standards_by_site if site_key(s) not in site_keys]

    def _replacing(self, chosen: Iterable[str], by: tuple[str, ...]) -> set[str]:
        """A narrower choice takes the place of the standards for the same use."""
        replaced = {self.catalog.standards[code].use for code in by}
        return {c for c in chosen if self.catalog.standards[c].use not in replaced} | set(by)

    def _profile(
        self, stated_use: str, of_group: tuple[str, ...], of_site: tuple[str, ...]
    ) -> Profile:
        chosen = self._replacing(self._replacing(self._of_project, of_group), of_site)
        # A standard chosen for a site implies its use. A group's does so only if the site has none.
        telling = (*of_site, *(() if stated_use else of_group))
        uses = uses_of(stated_use or self._default_use) | {"mixed"}
        uses |= {self.catalog.standards[code].use for code in telling}
        return frozenset((code, use) for code in (*chosen, *ALWAYS_IN_FORCE) for use in uses)

    def profile_numbers(self, sites: "pd.Series[str] | pd.Index[str]") -> Integers:
        """Each site's place in `profiles`."""
        return np.asarray(self._numbers[self._sites.get_indexer(pd.Index(sites))])

    def applies(self, rule: Rule, profile_numbers: Integers) -> Booleans:
        return np.array([rule.applies_to(one) for one in self.profiles], bool)[profile_numbers]

    def protect_drinkers(self, sites: "pd.Series[str]") -> Booleans:
        """Whether a health limit is in force at each site, for what was measured or not."""
        limited = {(one.limit_set, one.use) for one in self.catalog.limits if one.is_for_health}
        protected = np.array([not limited.isdisjoint(one) for one in self.profiles])
        return np.asarray(protected[self.profile_numbers(sites)])
