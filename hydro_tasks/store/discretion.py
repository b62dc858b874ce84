"""Keeps other groups and their sites out of what a reader of some sites is shown."""

import json
import re
from collections.abc import Callable, Collection, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

from hydro_tasks.store.database import Store

if TYPE_CHECKING:
    import pandas as pd

GAP = "[…]"
_WORD = re.compile(r"[^\W_]+")


def sites_of_groups(store: Store, groups: Sequence[str]) -> frozenset[str]:
    rows = store.rows(
        "SELECT site FROM derived.sites WHERE lower(site_group) IN (SELECT lower(unnest($groups)))",
        groups=list(groups),
    )
    return frozenset(site for (site,) in rows)


class Discretion:
    """For a reader who may know of these sites alone."""

    def __init__(self, store: Store, sites: Collection[str]) -> None:
        self._sites, self._with_gaps = sites, cache(self._without_names)
        names = store.rows(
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
        self._names = [(name, "".join(_WORD.findall(name)), groups) for name, groups in names]
        self._authors_groups: dict[str, list[str]] = dict(
            store.rows(
                """SELECT reason, list_distinct(flatten(list(decided_within))) FROM decisions
                GROUP BY reason HAVING count(decided_within) = count(*)"""
            )
        )

    def reason(self, text: str) -> str:
        """A decision's reason, with a gap for each other site or group that its author could know.

        A gap for a mere guess would tell its author that the guess was right.
        """
        within = self._authors_groups.get(text)
        return self._with_gaps(text, tuple(within) if within else None)

    def _without_names(self, text: str, within: tuple[str, ...] | None = None) -> str:
        written = "".join(_WORD.findall(text.lower()))
        named = "|".join(
            # A name can be spaced in other ways, and a file's has other marks between the words.
            "|".join(filter(None, (re.escape(name), r"[\W_]*".join(letters))))
            for name, letters, groups in self._names
            if letters in written and (within is None or set(within) & set(groups))
        )
        return re.sub(rf"(?i)(?<![^\W_])(?:{named})(?![^\W_])", GAP, text) if named else text

    def site(self, site: str) -> str:
        return site if site in self._sites else GAP

    def arguments(self, stored: str) -> str:
        """Those of a finding, as JSON."""
        return json.dumps(self.row(json.loads(stored)))

    def _ways(self, also: Sequence[str] = ()) -> dict[str, Callable[[str], str]]:
        return {
            **dict.fromkeys(("reason", "acknowledged", *also), self.reason),
            **dict.fromkeys(("file", "sheet"), self._with_gaps),
            **dict.fromkeys(("other_site", "maybe_swapped_with"), self.site),
            "arguments": self.arguments,
        }

    def row(self, row: dict[str, Any]) -> dict[str, Any]:
        """One that is of these sites."""
        return row | {name: way(row[name]) for name, way in self._ways().items() if row.get(name)}

    def table(self, table: "pd.DataFrame", also: Sequence[str] = ()) -> "pd.DataFrame":
        """One whose rows are all of these sites. The columns in `also` are treated as reasons."""
        return table.assign(
            **{
                name: table[name].map(way, na_action="ignore").astype(table[name].dtype)
                for name, way in self._ways(also).items()
                if name in table
            }
        )
