"""Writes the report of one site, or of some groups, and finds those that were written before."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from hydro_tasks.reporting.saving import safe_name, save
from hydro_tasks.settings.project import Project
from hydro_tasks.store.alerts import site_particulars
from hydro_tasks.store.database import Store, open_store
from hydro_tasks.store.service import site_groups

if TYPE_CHECKING:
    from hydro_tasks.records.report import Report

_NAME = re.compile(r"(site|group)-([^.]*)\.[^.]*(?:\.([^.]+))?\.html")


@dataclass(frozen=True)
class Excerpt:
    campaign: str
    groups: tuple[str, ...]
    site: str | None = None  # the one of its group that it is about
    language: str | None = None

    @property
    def title(self) -> str:
        return self.site or ", ".join(self.groups)


def of_site(store: Store, campaign: str, site: str, language: str | None) -> Excerpt:
    group = site_particulars(store).set_index("site")["site_group"].fillna("")[site]
    return Excerpt(campaign, (group,), site, language)


def excerpt_report(store: Store, project: Project, excerpt: Excerpt) -> "Report | None":
    """None if it would have no sample."""
    from hydro_tasks.pipeline.telling.reports import load_report

    report = load_report(
        store, project, excerpt.campaign, excerpt.groups, for_workbook=False, site=excerpt.site
    )
    return None if report.wells.empty else report


def excerpt_page(project: Project, excerpt: Excerpt, report: "Report") -> str:
    from hydro_tasks.pipeline.telling.reports import boundary_of, language_of
    from hydro_tasks.reporting.campaign import campaign_page, site_page

    t = language_of(project, excerpt.language, report.noun)
    return site_page(t, report) if excerpt.site else campaign_page(t, report, boundary_of(project))


def write_excerpt(project: Project, excerpt: Excerpt) -> Path | None:
    """Gives its page, or None if it would have no sample."""
    from hydro_tasks.pipeline.telling.reports import language_of

    with open_store(project.database) as store:
        if (report := excerpt_report(store, project, excerpt)) is None:
            return None
    code = language_of(project, excerpt.language).code
    ending = "" if code == language_of(project).code else f".{code}"
    kind = "site" if excerpt.site else "group"
    folder = project.folder("reports") / f"{kind}s"
    folder.mkdir(exist_ok=True)
    page = excerpt_page(project, excerpt, report)
    stem = f"{kind}-{safe_name(excerpt.title)}.{safe_name(excerpt.campaign)}"
    return save(folder / f"{stem}{ending}.html", page)


def excerpt_files(project: Project, campaign: str) -> list[Path]:
    folder, name = project.root / "reports", safe_name(campaign)
    found = (p for k in ("site", "group") for p in folder.glob(f"{k}s/{k}-*.{name}.*html"))
    return sorted(path for path in found if _NAME.fullmatch(path.name))


def excerpts_made(
    store: Store, project: Project, campaign: str
) -> Iterator[tuple[Path, Excerpt | None]]:
    """Each of a campaign's, or None where its site or group no longer goes by that name."""
    if not (paths := excerpt_files(project, campaign)):
        return
    sites = {safe_name(site): site for site in site_particulars(store)["site"]}
    groups = sorted(filter(None, site_groups(store).values()))
    for path in paths:
        [(kind, name, language)] = _NAME.findall(path.name)
        if kind == "site":
            site = sites.get(name)
            yield path, of_site(store, campaign, site, language or None) if site else None
            continue
        among = tuple(g for g in groups if re.sub(r"[^\w-]+", "-", g.lower()).strip("-") in name)
        tried = (Excerpt(campaign, own, None, language or None) for own in (*zip(groups), among))
        yield path, next((one for one in tried if safe_name(one.title) == name), None)
