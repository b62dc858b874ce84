"""Renders a campaign's report, and its page for the lab."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from hydro_tasks.records.arrays import Floats
from hydro_tasks.records.report import HEADLINE_WELLS, Report
from hydro_tasks.reporting import corrections, diagrams, doubts, quality_section, summary, wording
from hydro_tasks.reporting.drawing import CLASS_COLOURS, CLASS_SIGNS
from hydro_tasks.reporting.group_section import cards, warning_lines
from hydro_tasks.reporting.language import Language
from hydro_tasks.reporting.limits_section import limit_rows, unchecked_lines
from hydro_tasks.reporting.map_views import open_parameters, overall_standings
from hydro_tasks.reporting.model_section import summarise
from hydro_tasks.reporting.network_section import Diagram, network_values
from hydro_tasks.reporting.origins import corrections_by_site
from hydro_tasks.reporting.pages import render
from hydro_tasks.reporting.well_pages import WellPages, ccme_text

WARNINGS_LISTED = 5
_NAMES_LISTED = 12
_CORRECTIONS_FOLDED = 1_000


def _diagrams(t: Language, report: Report) -> list[Diagram]:
    standings, in_use = overall_standings(report), report.wells[~report.wells["retired"]]
    drawn = []
    for name, draw, needs in (
        ("piper", diagrams.piper, "water_type"),
        ("stiff", lambda wells, *_: diagrams.stiff(wells, t), "water_type"),
        ("ussl", diagrams.ussl, "ussl_class"),
        ("wilcox", diagrams.wilcox, "wilcox_class"),
    ):
        if len(wells := in_use.dropna(subset=needs)):
            picture = draw(wells, standings[wells.index], t)
            drawn.append(Diagram(name, picture, len(in_use) - len(wells)))
    return drawn


def _quality(t: Language, report: Report) -> dict[str, Any]:
    return {
        "report": report,
        "labels": wording.site_labels(report.wells),
        "findings": quality_section.worded_findings(t, report),
        "notes": quality_section.reading_notes(t, report),
        "resample": quality_section.worded_resample(t, report),
    }


def _warnings(t: Language, report: Report) -> dict[str, Any]:
    found = report.warnings
    raised = summary.raised_warnings(found)
    return {
        "warnings": [
            (w.site, wording.warning_text(t, w)) for w in raised.head(WARNINGS_LISTED).itertuples()
        ],
        "warning_counts": found["kind"].value_counts().to_dict(),
        "group_warnings": warning_lines(t, report, report.group_trends, WARNINGS_LISTED),
        "courses": cards(t, report),
    }


def _corrections(t: Language, report: Report) -> dict[str, Any]:
    mended = corrections.worded(t, wording.site_labels(report.wells), report.revisions)
    return {
        "corrections": corrections.excerpt(t, mended, HEADLINE_WELLS),
        "all_corrections": corrections.excerpt(t, mended, _CORRECTIONS_FOLDED),
    }


def campaign_page(
    t: Language,
    report: Report,
    boundary: Sequence[Floats] = (),
    alerts_only: bool = False,
    with_well_pages: bool = True,
) -> str:
    """The whole report as one HTML page. `alerts_only` leaves out chemistry, quality and models."""
    wells = report.wells
    urgent = wells[wells["needs_action"]].head(HEADLINE_WELLS)
    card = None if alerts_only else report.model_card
    studies = [summarise(t, study) for study in (card.iwqi, card.alkalinity)] if card else []
    if not report.is_rated and not any(len(study.scores) for study in studies):
        studies = []
    drawn = [] if alerts_only else _diagrams(t, report)
    return render(
        "campaign/report.html",
        t,
        **_quality(t, report),
        **_warnings(t, report),
        **_corrections(t, report),
        alerts_only=alerts_only,
        verdict=summary.verdict(t, report),
        unproven=summary.unproven(t, report),
        unjudged=doubts.unjudged_lines(t, report, _NAMES_LISTED),
        questions=doubts.question_lines(t, report),
        passed=doubts.passed_lines(t, report, report.passed),
        unregulated=summary.unregulated_lines(t, report, report.alerts),
        changes=summary.change_counts(wells),
        entries=summary.entries(t, report, report.alerts, urgent, facts=2),
        corrected=corrections_by_site(t, report),
        causes=summary.cause_counts(t, report),
        groups=summary.group_table(t, report),
        wells=wells,
        site_causes=summary.causes_by_site(t, report),
        positions={site: position for position, site in enumerate(wells.index)},
        **network_values(t, report, boundary, list(urgent.index), drawn),
        open_parameters=open_parameters(t, report),
        diagrams=drawn,
        water_types=wells["water_type"].value_counts(),
        studies=studies,
        well_pages=WellPages(t, report).all() if with_well_pages else None,
        class_colours=CLASS_COLOURS,
        class_signs=CLASS_SIGNS,
        limit_sets=t.catalog.standards,
        limits=limit_rows(t, report.limits),
        unchecked=unchecked_lines(t, report.limits),
        ccme_text=partial(ccme_text, t),
        type_name=partial(diagrams.type_name, t),
    )


def site_page(t: Language, report: Report) -> str:
    """The page of a report's only site, which prints as its owner's sheet."""
    wells, [name] = WellPages(t, report), wording.site_labels(report.wells).values()
    sheet, pages = wells.sheet(0), wells.all()
    return render("campaign/site.html", t, report=report, name=name, sheet=sheet, well_pages=pages)


def lab_page(t: Language, report: Report) -> str:
    """The data-quality section alone, to forward to the lab."""
    return render("campaign/lab.html", t, **_quality(t, report))
