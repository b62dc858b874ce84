"""Keeps other groups and their sites out of what a reader of some sites is shown."""

import json
import re
from collections.abc import Callable, Collection, Sequence
from functools import cache
from typing import TYPE_CHECKING

from hydro_tasks.store.database import Store

if TYPE_CHECKING:
    import pandas as pd

GAP = "[…]"


def sites_of_groups(store: Store, groups: Sequence[str]) -> frozenset[str]:
    rows = store.rows(
        "SELECT site FROM derived.sites WHERE lower(site_group) IN (SELECT lower(unnest($groups)))",
        groups=list(groups),
    )
    return frozenset(site for (site,) in rows)


class Discretion:
    """For a reader who may know of these sites alone."""

    def __init__(self, store: Store, sites: Collection[str]) -> None:
        self._sites, self.reason = sites, cache(self._reason)
        self._names: list[tuple[str, list[str]]] = store.rows(
            """
            SELECT name, list(DISTINCT lower(site_group)) FROM (
                SELECT site, site_group, lower(unnest([site, name, site_name, site_group])) AS name
                FROM derived.sites LEFT JOIN derived.site_names USING (site)
            )
            WHERE name <> '' GROUP BY name
            HAVING NOT bool_or(site IN (SELECT unnest($sites::VARCHAR[]))) ORDER BY len(name) DESC
            """,
            sites=list(sites),
        )
        self._authors_groups: dict[str, list[str]] = dict(
            store.rows(
                """SELECT reason, list_distinct(flatten(list(decided_within))) FROM decisions
                GROUP BY reason HAVING count(decided_within) = count(*)"""
            )
        )

    def _reason(self, text: str) -> str:
        """A decision's reason, with a gap for each other site or group that its author could know.

        A gap for a mere guess would tell its author that the guess was right.
        """
        written, within = text.lower(), self._authors_groups.get(text)
        named = "|".join(
            re.escape(name)
            for name, groups in self._names
            if name in written and (within is None or set(within) & set(groups))
        )
        return re.sub(rf"(?i)(?<![^\W_])(?:{named})(?![^\W_])", GAP, text) if named else text

    def site(self, site: str) -> str:
        return site if site in self._sites else GAP

    def arguments(self, stored: str) -> str:
        """Those of a finding, as JSON."""
        ways: dict[str, Callable[[str], str]] = {"other_site": self.site, "reason": self.reason}
        return json.dumps(
            {k: ways[k](v) if k in ways else v for k, v in json.loads(stored).items()}
        )

    def table(self, table: "pd.DataFrame", also: Sequence[str] = ()) -> "pd.DataFrame":
        """One whose rows are all of these sites. The columns in `also` are treated as reasons."""
        ways: dict[str, Callable[[str], str]] = {
            **dict.fromkeys(("reason", "acknowledged", *also), self.reason),
            "arguments": self.arguments,
            "maybe_swapped_with": self.site,
        }
        return table.assign(
            **{
                name: table[name].map(way, na_action="ignore").astype(table[name].dtype)
                for name, way in ways.items()
                if name in table
            }
        )
