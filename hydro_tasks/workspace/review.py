"""What waits for a chemist, the evidence on it, and what has been decided.

Each query takes the groups that its asker is limited to, and gives nothing of any other.
"""

import json
from collections import Counter
from dataclasses import dataclass, replace
from itertools import groupby
from typing import NamedTuple

import numpy as np
import pandas as pd

from hydro_tasks.catalog.parameters import CORE_PARAMETERS
from hydro_tasks.chemistry import ions
from hydro_tasks.records.distances import points_km
from hydro_tasks.records.errors import NotFound
from hydro_tasks.records.review import (
    OF_OTHER_SITES,
    Doubtful,
    Evidence,
    Finding,
    Groups,
    Line,
    Row,
)
from hydro_tasks.store import review as stored
from hydro_tasks.store.database import Store
from hydro_tasks.store.discretion import GAP
from hydro_tasks.workspace import commands
from hydro_tasks.workspace.views import View

LISTS = ("held", "resample", "flagged")
_PLACES_COMPARED = 200
COMPARED = ("ph", "ec", *ions.BALANCE_IONS)
_SUMS = ("cations_meq_l", "anions_meq_l", "charge_balance_pct")
_COLUMNS = [*(CORE_PARAMETERS[code].column for code in COMPARED), *_SUMS]
SLIPS = ("likely_decimal", "likely_unit", "likely_swap")


class Place(NamedTuple):
    site: str
    campaign: str


@dataclass(frozen=True)
class Remedy:
    """What would undo a sample's likely cause."""

    commands: list[commands.Command]
    values: dict[str, float]  # as they would be, in the stored units
    other_site: str | None = None  # whose bottle it may be


@dataclass(frozen=True)
class Decision:
    """Of its lines, those that the asker may see."""

    lines: list[Line]
    is_whole: bool


def queue(view: View, groups: Groups) -> list[Doubtful]:
    def own() -> list[Doubtful]:
        sites = view.sites(groups)
        return [one for one in view.asked(stored.doubtful) if not groups or one.site in sites]

    return view.kept(("queue", groups), own)


def listed(view: View, groups: Groups, name: str) -> list[Doubtful]:
    """One of the `LISTS`."""
    return view.kept(
        ("list", groups, name), lambda: [s for s in queue(view, groups) if s.list == name]
    )


def causes(view: View, groups: Groups, name: str) -> Counter[str]:
    """The samples of a list, counted by their gravest check."""
    found = listed(view, groups, name)
    return view.kept(("causes", groups, name), lambda: Counter(s.checks[0] for s in found))


def counts(view: View, groups: Groups) -> dict[str, int]:
    found = {name: len(listed(view, groups, name)) for name in LISTS}
    return found | {"questions": len(questions(view, groups))}


def _discreet(view: View, findings: list[Finding], groups: Groups) -> list[Finding]:
    if not groups:
        return findings
    discreet = view.discretion(groups).row
    return [Finding(**discreet(f._asdict())) for f in findings if f.check not in OF_OTHER_SITES]


def findings_of(view: View, sample: Doubtful, groups: Groups) -> list[Finding]:
    found = view.asked(stored.findings_of_doubtful).get(sample.sample_id, [])
    return _discreet(view, found, groups)


def column_findings(view: View, groups: Groups) -> list[Finding]:
    """A whole column is not any one group's."""
    return [] if groups else view.asked(stored.findings_of_doubtful).get(None, [])


def _apart_km(rows: list[Row]) -> float:
    """The greatest distance between their sites, of those that have coordinates."""
    points = points_km(pd.DataFrame(rows[:_PLACES_COMPARED]))
    return float(np.nan_to_num(np.linalg.norm(points[:, None] - points, axis=2)).max())


def _grouped(rows: list[Row]) -> list[list[Row]]:
    """Sites that share a name are one question."""
    found: dict[str, list[Row]] = {}
    for row in rows:
        is_shared = row["check"] == "site_name_shared"
        key = json.loads(row["arguments"])["name"].casefold() if is_shared else row["question"]
        found.setdefault(key, []).append(
            row | {"other_site": json.loads(row["arguments"]).get("other_site")}
        )
    return [[rows[0] | {"apart_km": _apart_km(rows)}, *rows[1:]] for rows in found.values()]


def questions(view: View, groups: Groups) -> list[list[Row]]:
    def own() -> list[Row]:
        sites, found = view.sites(groups), view.asked(stored.questions)
        return [
            view.discretion(groups).row(row) if groups else row
            for row in found
            if not groups or (row["site"] in sites and row["check"] not in OF_OTHER_SITES)
        ]

    return view.kept(("questions", groups), lambda: _grouped(own()))


def _with_its_sites(
    store: Store, view: View, sample_id: str, groups: Groups
) -> tuple[Row, list[Row]]:
    """A sample, and all those of its site. Its id begins with its site, which spares a search."""
    sites = view.sites(groups)
    named = [sample_id[:end] for end, mark in enumerate(sample_id) if mark == "@"]
    likely = [site for site in named if site in sites]
    for site in likely + ([] if groups else [None]):
        if site := site or stored.site_of_blank(store, sample_id):
            of_site = stored.samples_of_site(store, site, _COLUMNS)
            for sample in (own for own in of_site if own["sample_id"] == sample_id):
                return sample, of_site
    raise NotFound


def place_of(view: View, sample_id: str, groups: Groups) -> Place:
    listed = view.kept(
        ("places", groups), lambda: {one.sample_id: one for one in queue(view, groups)}
    )
    if one := listed.get(sample_id):
        return Place(one.site, one.campaign)
    with view.store() as store:
        sample, _ = _with_its_sites(store, view, sample_id, groups)
    return Place(sample["site"], sample["campaign"])


def evidence(view: View, sample_id: str, groups: Groups) -> Evidence:
    with view.store() as store:
        found = stored.evidence(store, *_with_its_sites(store, view, sample_id, groups))
    for result in found.results if groups else ():
        result.update(view.discretion(groups).row(result))
        if not (result["is_known"] or result["qualifier"]) and result["value"] is None:
            result["as_written"] = GAP  # A remark can name any site.
    return replace(found, findings=_discreet(view, found.findings, groups))


def remedy(view: View, sample_id: str, findings: list[Finding], groups: Groups) -> Remedy | None:
    for finding in findings:
        given = json.loads(finding.arguments)
        if finding.check == "likely_bottles" and given["other_site"] in view.sites(groups):
            campaign = place_of(view, sample_id, groups).campaign
            swap = commands.SwapBottles(sample_id, given["other_site"], campaign)
            return Remedy([swap], {}, given["other_site"])
        if finding.check in SLIPS:
            values = {given["parameter"]: given["suggested"]}
            if finding.check == "likely_swap":
                values[given["other_parameter"]] = given["value"]
            typed = {c: f"{v:.10g} {CORE_PARAMETERS[c].unit}".strip() for c, v in values.items()}
            return Remedy([commands.Correct(sample_id, *one) for one in typed.items()], values)
    return None


def remedy_of(view: View, sample_id: str, groups: Groups) -> Remedy | None:
    findings = view.asked(stored.findings_of_doubtful).get(sample_id, [])
    return remedy(view, sample_id, findings, groups)


def ions_meq_l(sample: Row) -> dict[str, float]:
    """The ions of the balance that the sample has, negative for an anion."""
    found = {}
    for code, is_cation in zip(ions.BALANCE_IONS, ions.IS_CATION, strict=True):
        parameter = CORE_PARAMETERS[code]
        if (mg_l := sample[parameter.column]) is not None:
            found[code] = (1 if is_cation else -1) * mg_l / parameter.mg_per_meq
    return found


def ec_from_ions_us_cm(sample: Row) -> float:
    """The conductivity at which the check against the ions gives 1, to two figures."""
    cations, anions = (np.array([sample[name]], float) for name in _SUMS[:2])
    return float(f"{ions.ion_sum_to_ec(cations, anions, np.ones(1))[0]:.2g}")


def balance_with_pct(sample: Row, values: dict[str, float]) -> float | None:
    """The ion balance that these other values would give, if they bear on it."""
    if not values.keys() & set(ions.BALANCE_IONS):
        return None
    changed = sample | {CORE_PARAMETERS[code].column: value for code, value in values.items()}
    own = pd.DataFrame(
        {
            CORE_PARAMETERS[c].column: [changed[CORE_PARAMETERS[c].column]]
            for c in ions.BALANCE_IONS
        },
        dtype=float,
    )
    [balance_pct] = ions.charge_balance_pct(*ions.ion_sums_meq_l(ions.balance_ions_meq_l(own)))
    return None if np.isnan(balance_pct) else float(balance_pct)


def _discreet_line(view: View, line: Line, groups: Groups) -> Line:
    """Its details can hold a site's earlier group, or the site that a sample came from."""
    if not groups:
        return line
    return Line(**view.discretion(groups).row(line._asdict()))._replace(details="{}")


def log(view: View, groups: Groups) -> list[Decision]:
    """The newest first."""

    def own() -> list[Decision]:
        sites, found = view.sites(groups), []
        for _, grouped in groupby(view.asked(stored.decision_lines), lambda line: line.decision_id):
            lines = list(grouped)
            if seen := [
                _discreet_line(view, n, groups) for n in lines if not groups or n.site in sites
            ]:
                found.append(Decision(seen, len(seen) == len(lines)))
        return found

    return view.kept(("log", groups), own)


def log_of_site(view: View, site: str, groups: Groups) -> list[Decision]:
    def by_site() -> dict[str | None, list[Decision]]:
        found: dict[str | None, list[Decision]] = {}
        for decision in log(view, groups):
            for own in {line.site for line in decision.lines}:
                found.setdefault(own, []).append(decision)
        return found

    return view.kept(("log by site", groups), by_site).get(site, [])


def doubtful_at(view: View, site: str) -> list[Doubtful]:
    def by_site() -> dict[str, list[Doubtful]]:
        found: dict[str, list[Doubtful]] = {}
        for sample in queue(view, ()):
            found.setdefault(sample.site, []).append(sample)
        return found

    return view.kept("doubtful by site", by_site).get(site, [])


def samples_of(view: View, site: str) -> list[Row]:
    with view.store() as store:
        return stored.samples_of_site(store, site)
