"""The latest report, worded once for all the pages that show a part of it."""

import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import pandas as pd
from markupsafe import Markup

from hydro_tasks.catalog.words import plain
from hydro_tasks.pipeline.telling.reports import boundary_of, load_report
from hydro_tasks.records.report import HEADLINE_WELLS, Report
from hydro_tasks.records.review import Groups, Site
from hydro_tasks.records.terms import Level, Standing, State
from hydro_tasks.reporting import doubts, summary, wording
from hydro_tasks.reporting.language import Language
from hydro_tasks.reporting.map_views import overall_standings
from hydro_tasks.reporting.network_section import network_values
from hydro_tasks.reporting.pages import render
from hydro_tasks.reporting.well_pages import WellPages
from hydro_tasks.store.alerts import campaign_names
from hydro_tasks.store.views import kept_plan
from hydro_tasks.workspace.views import View

_NAMES_LISTED = 8


@dataclass(frozen=True)
class Well:
    """A row of the list of wells."""

    site: Site
    label: str
    searched: str  # all that it can be found by, in plain letters
    position: int | None = None  # in the report, unless it has no sample
    standing: str = Standing.UNTESTED
    news: str = ""  # new or worsened
    causes: str = ""
    last_campaign: str = ""
    open_parameters: tuple[str, ...] = ()  # whose alerts nobody has acknowledged


_LISTS: dict[str, Callable[[Well], bool]] = {
    "act": lambda well: well.standing in (Standing.HEALTH, Standing.ACT),
    "news": lambda well: bool(well.news),
    "unjudged": lambda well: well.standing == Standing.UNJUDGED,
    "note": lambda well: well.standing == Standing.NOTE,
    "clear": lambda well: well.standing == Standing.CLEAR,
}


def _searched(site: Site, *more: str) -> str:
    return plain(" ".join([site.site, site.site_name, site.site_group, *more]))


def _lists_by_site(alerts: pd.DataFrame, column: str) -> dict[str, list[str]]:
    found = defaultdict(list)
    for site, value in alerts[["site", column]].drop_duplicates().to_numpy(object).tolist():
        found[site].append(value)
    return dict(found)


def _news(alerts: pd.DataFrame) -> dict[str, str]:
    """Whether a site's alerts for action were new or worse when it was last sampled.

    They stay news until its next sample, though another well's may begin a new campaign.
    """
    raised = alerts[alerts["level"].eq(Level.ACT) & alerts["raised_in"].eq(alerts["measured_in"])]
    is_new = raised["opened_in"].eq(raised["measured_in"]).groupby(raised["site"]).any()
    return {str(site): State.NEW if own else State.WORSENED for site, own in is_new.items()}


def _wells(t: Language, report: Report, sites: dict[str, Site]) -> list[Well]:
    labels, causes = wording.site_labels(report.wells), summary.causes_by_site(t, report)
    alerts = report.alerts[report.alerts["state"] != State.CLEARED]
    unseen = alerts[alerts["acknowledged"].isna() & ~alerts["retired"]]
    alerted, to_acknowledge = (_lists_by_site(own, "parameter") for own in (alerts, unseen))
    name_of, news = cache(t.parameter), _news(unseen)
    rows = zip(
        report.wells.index, overall_standings(report), report.wells["last_campaign"], strict=True
    )
    return [
        Well(
            sites[site],
            labels[site],
            _searched(sites[site], causes.get(site, ""), *map(name_of, alerted.get(site, ()))),
            position,
            standing,
            news.get(site, ""),
            causes.get(site, ""),
            last_campaign,
            tuple(to_acknowledge.get(site, ())),
        )
        for position, (site, standing, last_campaign) in enumerate(rows)
    ]


def _headline(t: Language, report: Report) -> dict[str, Any]:
    wells = report.wells
    urgent = wells[wells["needs_action"]].head(HEADLINE_WELLS)
    return {
        "campaign": report.campaign,
        "previous": report.campaigns.index[-2] if len(report.campaigns) > 1 else None,
        "verdict": summary.verdict(t, report),
        "unproven": summary.unproven(t, report),
        "changes": summary.change_counts(wells),
        "entries": summary.entries(t, report, report.alerts, urgent, facts=2),
        "corrected": {},
        "passed": doubts.passed_lines(t, report, report.passed)[:HEADLINE_WELLS],
        "unregulated": summary.unregulated_lines(t, report, report.alerts)[:HEADLINE_WELLS],
        "unjudged": doubts.unjudged_lines(t, report, _NAMES_LISTED),
    }


class Board:
    """`headline` is None while these groups have no sample."""

    def __init__(self, view: View, groups: Groups, t: Language) -> None:
        began = time.monotonic()
        self.view_number, self.seen = view.number, view.seen
        self.headline: dict[str, Any] | None = None
        self.pages: WellPages | None = None
        self.wells: list[Well] = []
        self.map, self.history_is_cut = Markup(), False
        sites = view.sites(groups)
        with view.store() as store:
            latest = campaign_names(store)[-1:] if sites else []
            reports = [load_report(store, view.project, name, groups, False) for name in latest]
        if reports and not reports[0].wells.empty:
            self._word(view, t, reports[0], sites)
        sampled = {well.site.site for well in self.wells}
        self.wells += [
            Well(s, s.site, _searched(s)) for s in sites.values() if s.site not in sampled
        ]
        self.by_id = {well.site.site_id: well for well in self.wells}
        self.by_site = {well.site.site: well for well in self.wells}
        in_use = [well for well in self.wells if not well.site.retired]
        self.lists = {name: list(filter(is_in, in_use)) for name, is_in in _LISTS.items()}
        # In the field, the plan's wells come first, and those that are still to visit before all.
        self.planned = dict(view.asked(kept_plan))
        rank = {site: place for place, site in enumerate(self.planned)}
        self.to_visit = sorted(
            in_use, key=lambda w: (rank.get(w.site.site, len(rank)), w.site.site)
        )
        self.built_in_s = time.monotonic() - began

    def _word(self, view: View, t: Language, report: Report, sites: dict[str, Site]) -> None:
        self.headline, self.wells = _headline(t, report), _wells(t, report, sites)
        self.pages, self.history_is_cut = WellPages(t, report), report.history_is_cut
        values = network_values(t, report, boundary_of(view.project), (), ())
        values["map_data"] |= {
            "linked": True,
            "names": [well.label for well in self.wells],
            "links": [f"/wells/{well.site.site_id}" for well in self.wells],
        }
        shown = {"report": report, "wells": report.wells, "entries": (), "well_pages": True}
        self.map = Markup(render("desk/map_part.html", t, **shown, **values))
