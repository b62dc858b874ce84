"""The latest report, worded once for all the pages that show a part of it."""

import time
from dataclasses import dataclass
from typing import Any

from markupsafe import Markup

from hydro_tasks.catalog.words import plain
from hydro_tasks.pipeline.telling.reports import boundary_of, load_report
from hydro_tasks.records.report import HEADLINE_WELLS, Report
from hydro_tasks.records.review import Groups, Site
from hydro_tasks.records.terms import Standing, State
from hydro_tasks.reporting import doubts, summary, wording
from hydro_tasks.reporting.language import Language
from hydro_tasks.reporting.map_views import overall_standings
from hydro_tasks.reporting.network_section import network_values
from hydro_tasks.reporting.pages import render
from hydro_tasks.reporting.well_pages import WellPages
from hydro_tasks.store.alerts import campaign_names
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
    state: str = ""
    is_news: bool = False
    causes: str = ""
    last_campaign: str = ""
    open_parameters: tuple[str, ...] = ()  # whose alerts nobody has acknowledged


def _searched(site: Site, causes: str = "") -> str:
    return plain(f"{site.site} {site.site_name} {site.site_group} {causes}")


def _wells(t: Language, report: Report, sites: dict[str, Site]) -> list[Well]:
    labels, causes = wording.site_labels(report.wells), summary.causes_by_site(t, report)
    alerts = report.alerts[report.alerts["state"] != State.CLEARED]
    is_open, alerted = (
        alerts["acknowledged"].isna() & ~alerts["retired"],
        dict[str, dict[str, bool]](),
    )
    for site, code, unseen in zip(
        alerts["site"].tolist(), alerts["parameter"].tolist(), is_open.tolist(), strict=True
    ):
        own = alerted.setdefault(site, {})
        own[code] = unseen or own.get(code, False)
    names = {code: t.parameter(code) for code in alerts["parameter"].unique()}
    table = report.wells.assign(
        standing=overall_standings(report), state=report.wells["state"].fillna("")
    )
    columns = table[["standing", "state", "needs_action", "is_news", "last_campaign"]]
    return [
        Well(
            sites[site],
            labels[site],
            _searched(
                sites[site],
                " ".join([causes.get(site, ""), *(names[c] for c in alerted.get(site, ()))]),
            ),
            position,
            standing,
            state,
            needs_action and is_news,
            causes.get(site, ""),
            last_campaign,
            tuple(code for code, unseen in alerted.get(site, {}).items() if unseen),
        )
        for position, (site, standing, state, needs_action, is_news, last_campaign) in enumerate(
            columns.itertuples(name=None)
        )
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
        self.by_name = [self.by_site[site] for site in sites]
        self.news = sum(well.is_news for well in self.wells)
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
