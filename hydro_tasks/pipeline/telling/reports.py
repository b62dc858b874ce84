"""Gathers a campaign's report from the store, and writes its files."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from hydro_tasks.alerts.advice import advise
from hydro_tasks.alerts.outcomes import outcomes
from hydro_tasks.alerts.ranking import ranked, standings
from hydro_tasks.alerts.standards import Standards
from hydro_tasks.alerts.tested import limited_by_use, tested, unfit_to_drink
from hydro_tasks.alerts.verdicts import Verdicts
from hydro_tasks.catalog.parameters import CORE_PARAMETERS
from hydro_tasks.catalog.quantities import CORE_QUANTITIES
from hydro_tasks.chemistry.ccme import ccme_wqi
from hydro_tasks.chemistry.water_types import water_type
from hydro_tasks.pipeline.catalogs import catalog_of
from hydro_tasks.pipeline.judging.alerts import WARNINGS, standards_of, warnings_as_of
from hydro_tasks.pipeline.judging.clues import clues_of
from hydro_tasks.pipeline.judging.compliance import table_of_report
from hydro_tasks.pipeline.loading import refused
from hydro_tasks.pipeline.staleness import is_current
from hydro_tasks.progress import console
from hydro_tasks.records import frames
from hydro_tasks.records.arrays import Floats, among
from hydro_tasks.records.errors import UserError
from hydro_tasks.records.report import NEWS_STATES, Doubts, Report
from hydro_tasks.records.terms import Level, SampleKind, State, Status
from hydro_tasks.reporting.campaign import campaign_page, lab_page
from hydro_tasks.reporting.language import Language
from hydro_tasks.reporting.maps import read_boundary
from hydro_tasks.reporting.nouns import site_noun
from hydro_tasks.reporting.pages import render
from hydro_tasks.reporting.saving import file_stem, save
from hydro_tasks.reporting.summary import raised_warnings
from hydro_tasks.reporting.workbook import workbook
from hydro_tasks.settings.project import Project
from hydro_tasks.store import alerts as stored_alerts
from hydro_tasks.store import revisions, screening_section, trends
from hydro_tasks.store.database import Store
from hydro_tasks.store.discretion import Discretion
from hydro_tasks.store.models import load_model_card
from hydro_tasks.store.reports import Scope, is_rated, network_traits
from hydro_tasks.store.standings import site_standings

# A page of this size still opens at once on a phone.
MOST_VALUES = 1_000_000
MOST_SOURCE_CELLS = 400_000
MOST_FINDINGS = 2_000
# From this many, the analytes that were never found at a site share one line of its page.
UNDETECTED_FOLDED_FROM = 10


def language_of(project: Project, code: str | None = None, noun: str = "well") -> Language:
    code = code or project.settings.report.language
    return Language(code, project.root / "translations", catalog_of(project), noun)


def noun_of(store: Store, project: Project) -> str:
    """What the network's sites are called: well or site."""
    chosen = project.settings.report.call_sites
    return site_noun(*network_traits(store)) if chosen == "auto" else chosen.removesuffix("s")


def boundary_of(project: Project) -> list[Floats]:
    """The map's outlines. A fault in them is told, but must not keep alerts from their readers."""
    name = project.settings.report.boundary
    try:
        return read_boundary(project.root / name) if name else []
    except UserError as error:
        console().print(f"{error} The map is drawn without it.")
        return []


def _with_earlier_values(
    alerts: frames.NotedAlerts,
    earlier: frames.History,
    qualified: frames.CensoredValues,
    analytes: frames.Analytes,
) -> pd.DataFrame:
    """Add what each changed alert's quantity last `was`, where that is a plain, sound result."""
    earlier = earlier[(earlier["status"] != Status.HELD) & (earlier["kind"] == SampleKind.ROUTINE)]
    was, place = pd.Series(np.nan, alerts.index), ["site", "point"]
    changed = alerts[alerts["state"].isin([*NEWS_STATES, State.CLEARED]) & (alerts["part"] == "")]
    is_core, key = changed["parameter"].isin(CORE_QUANTITIES), [*place, "parameter"]
    whole = analytes[analytes["is_known"] & (analytes["part"] == "")]
    results = earlier[[*place, "sample_id", "latest"]].merge(whole, on="sample_id")
    found = changed[~is_core]
    last = found[key].merge(results.drop_duplicates(key, keep="last"), "left", key)
    last = last.set_axis(found.index)
    is_plain = last["qualifier"].eq("") & (last["latest"] < found["earliest"])
    was[found.index] = last["value"].where(is_plain)
    for code, found in changed[is_core].groupby("parameter"):
        if (column := CORE_QUANTITIES[str(code)].column) in earlier:
            results = earlier[[*place, "sample_id", "latest", column]].dropna()
            last = found[place].merge(results.drop_duplicates(place, keep="last"), "left", place)
            last = last.set_axis(found.index)
            censored = last["sample_id"].isin(
                qualified["sample_id"][qualified["parameter"] == code]
            )
            was[found.index] = last[column].where(~censored & (last["latest"] < found["earliest"]))
    return alerts.assign(was=was)


def _chart_limits(standards: Standards) -> list[dict[str, list[float]]]:
    limits: list[dict[str, list[float]]] = [{} for _ in standards.profiles]
    for profile, found in zip(standards.profiles, limits, strict=True):
        for rule in standards.rules:
            if rule.applies_to(profile) and not rule.is_unregulated:
                factor = standards.catalog.quantities[rule.parameter].shown_factor
                fixed = [band.limit * factor for band in rule.bands if not np.isnan(band.limit)]
                found[rule.parameter] = sorted({*found.get(rule.parameter, []), *fixed})
    return limits


def _standing(wells: pd.DataFrame, unjudged: frames.DoubtedResults) -> "pd.Series[str]":
    """Only a site with nothing open and nothing in doubt is clear."""
    is_open = wells["state"].notna() & (wells["state"] != State.CLEARED)
    cases = {
        "retired": wells["retired"],
        "act": wells["needs_action"],
        "unjudged": wells.index.isin(unjudged["site"]),
        "acknowledged": wells["state"] == "acknowledged",
        "note": is_open,
    }
    return pd.Series(np.select([*map(np.asarray, cases.values())], [*cases], "clear"), wells.index)


def _to_explain(
    wells: pd.DataFrame, alerts: frames.RankedAlerts, warnings: frames.Warnings
) -> pd.DataFrame:
    """The wells with an open alert or an early warning, unless their latest sample is held."""
    alerted = among(wells.index, alerts["site"][alerts["state"] != State.CLEARED])
    warned = among(wells.index, raised_warnings(warnings)["site"])
    has_ions = wells["cl_mg_l"].notna() | wells["f_mg_l"].notna()
    return wells.loc[has_ions & (alerted | warned) & (wells["last_status"] != Status.HELD)]


def _unfit_to_drink(
    store: Store, project: Project, standards: Standards, history: frames.History
) -> frames.UnfitToDrink:
    """An owner asks whether the water can be drunk even where it is listed for another use."""
    others = history[~standards.protect_drinkers(history["site"])]
    if others.empty:
        return pd.DataFrame({"site": [], "parameter": []}, dtype="str")
    as_drunk = standards_of(
        store, project, stored_alerts.site_particulars(store).assign(site_use="drinking")
    )
    evidence = stored_alerts.evidence_of(store, others, stored_alerts.all_series(store))
    settings = project.settings
    return unfit_to_drink(Verdicts(evidence, as_drunk, settings.index, settings.checks))


def load_report(
    store: Store,
    project: Project,
    campaign: str,
    groups: Sequence[str] = (),
    for_workbook: bool = True,
    site: str | None = None,
) -> Report:
    """The report of a campaign, as the store now knows it, for some groups or for all sites.

    `site` narrows its group to that site alone.
    """
    settings, scope = project.settings, Scope(store, campaign, groups, site)
    standards = standards_of(store, project)
    is_latest = campaign == stored_alerts.campaign_names(store)[-1]
    wells = scope.wells(settings.alerts.default_use)
    columns = [parameter.column for parameter in CORE_PARAMETERS.values()]
    width = max(int(wells[columns].notna().any().sum()), 1)
    history = scope.history(max(MOST_VALUES // (width * max(len(wells), 1)), 2), MOST_VALUES)
    history = history[history["site"].isin(wells.index)].reset_index(drop=True)
    qualified = scope.qualified()
    traced = history if len(history) * width <= MOST_SOURCE_CELLS else history[history["age"] == 1]
    traced_age = int(traced["age"].to_numpy().max(initial=1))
    sources = scope.sources(traced_age)
    analytes, undetected = scope.analytes(traced_age, UNDETECTED_FOLDED_FROM)

    noted, passed = scope.alerts(), scope.passed()
    findings, finding_count = scope.findings(MOST_FINDINGS, network_traits(store)[2])
    if groups:
        tables = (sources, analytes, noted, passed, findings)
        sources, analytes, noted, passed, findings = map(
            Discretion(store, scope.sites()).table, tables
        )
    earlier = history[history["campaign"] != campaign]
    alerts = ranked(_with_earlier_values(noted, earlier, qualified, analytes))
    standing = standings(alerts)
    series = stored_alerts.all_series(store)

    def judged(samples: frames.Samples) -> Verdicts:
        evidence = stored_alerts.evidence_of(store, samples, series)
        return Verdicts(evidence, standards, settings.index, settings.checks)

    of_history = judged(history)
    campaigns, by_parameter, standing_counts = site_standings(scope, outcomes(of_history))
    sampled = stored_alerts.samples_to_judge(store, campaign)
    verdicts = judged(
        sampled[sampled["site"].isin(wells.index) & (sampled["campaign"] == campaign)]
    )
    is_last = history["campaign"] == history["site"].map(wells["last_campaign"])
    missed = history[is_last & (history["campaign"] != campaign)]
    last_tests = [tested(verdicts), *([tested(judged(missed))] if len(missed) else [])]
    sampled_groups = verdicts.samples["site"].map(wells["site_group"]).fillna("")
    unread = (
        scope.unread_sheets(),
        scope.flagged_files(),
        refused.waiting_names(project) if is_latest else [],
        [] if groups else standards.unmatched,
    )

    open_acts = alerts.loc[
        alerts["level"].eq(Level.ACT) & alerts["state"].ne(State.CLEARED), "site"
    ]
    wells = wells.loc[standing.index.append(wells.index.difference(standing.index))].rename_axis(
        "site"
    )
    wells = wells.join(standing[["level", "state"]]).assign(
        **{
            flag: standing[flag].reindex(wells.index, fill_value=False)
            for flag in ("needs_action", "relieved", "is_news")
        },
        water_type=pd.Series(water_type(wells), wells.index).astype("str"),
        profile=standards.profile_numbers(wells.index),
        ccme=ccme_wqi(of_history.excursions(), history["site"]),
        fit_to_blend=wells["last_status"].ne(Status.HELD)
        & wells["iwqi_hazard"].notna()
        & ~wells["retired"]
        & ~wells.index.isin(open_acts),
    )
    wells["state"] = wells["state"].mask(wells["retired"], "retired")
    doubts = Doubts(scope.unjudged(), scope.questions(), *unread)
    wells["standing"] = _standing(wells, doubts.unjudged)
    wells = wells.join(advise(wells, settings.index, settings.report.blend_within_km))
    rated = ["iwqi_hazard", "iwqi_hazard_class", "ussl_class", "wilcox_class", "water_type"]
    wells[rated] = wells[rated].mask(wells["status"] == Status.HELD, axis=0)

    warnings = (
        trends.latest_warnings(store)
        if is_latest and is_current(WARNINGS, store, project)
        else trends.as_if_stored(store, warnings_as_of(store, campaign, settings.alerts, standards))
    )
    of_sites, own_groups = warnings["early_warnings"], set(wells["site_group"].fillna(""))
    group_trends, group_series = (
        warnings[name][warnings[name]["site_group"].isin(own_groups)]
        for name in ("group_trends", "group_series")
    )
    sites = scope.sites() if groups else None
    regulator = (
        table_of_report(store, project, standards, campaign, sites) if for_workbook else None
    )
    return Report(
        network=settings.network.name,
        synthetic=settings.network.synthetic,
        noun=noun_of(store, project),
        is_rated=is_rated(store),
        campaign=campaign,
        is_latest=is_latest,
        groups=tuple(groups),
        sites=scope.sites(),
        campaigns=campaigns,
        wells=wells[frames.WELLS.names],
        standings=by_parameter,
        standing_counts=standing_counts,
        history=history,
        history_is_cut=bool((history["site_sample_count"] > history["age"].max()).any())
        or len(traced) < len(history),
        qualified=qualified,
        sources=sources,
        analytes=analytes,
        undetected=undetected,
        tested=pd.concat(last_tests, ignore_index=True),
        unfit_to_drink=_unfit_to_drink(store, project, standards, history),
        limited=limited_by_use(standards),
        alerts=alerts,
        passed=passed,
        revisions=revisions.of_report(store, campaign, scope.sites(), groups),
        doubts=doubts,
        warnings=of_sites[of_sites["site"].isin(wells.index)],
        group_trends=group_trends,
        group_series=group_series,
        clues=clues_of(store, _to_explain(wells, alerts, of_sites)),
        limits=verdicts.tally(),
        chart_limits=_chart_limits(standards),
        ccme_by_group=ccme_wqi(verdicts.excursions(), sampled_groups),
        findings=findings,
        finding_count=finding_count,
        notes=scope.notes(),
        resample=scope.resample(),
        regulator=regulator,
        screening=screening_section.section(scope),
        model_card=load_model_card(store) if is_latest and not groups else None,
    )


def write_report(project: Project, report: Report, t: Language, campaigns: pd.DataFrame) -> Path:
    """Write the report, its workbook, its page for the lab and the index of all `campaigns`."""
    folder, stem = project.folder("reports"), file_stem(report.campaign)
    usual = language_of(project, noun=report.noun)
    if t.code != usual.code:
        stem += f".{t.code}"
    path = save(folder / f"{stem}.html", campaign_page(t, report, boundary_of(project)))
    save(folder / f"{stem}.xlsx", workbook(t, report))
    save(folder / f"{stem}.lab.html", lab_page(t, report))
    stems = campaigns["campaign"].map(file_stem)
    listed = campaigns.assign(stem=[s if (folder / f"{s}.html").exists() else "" for s in stems])
    save(
        folder / "index.html",
        render("campaign/index.html", usual, report=report, campaigns=listed),
    )
    return path
