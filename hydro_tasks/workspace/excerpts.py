"""Makes the report of one site, or of some groups, to hand on. It tells nothing of other sites."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from hydro_tasks.intake.context import listed
from hydro_tasks.pipeline.stages import TO_REPORT, refresh
from hydro_tasks.pipeline.telling.excerpts import (
    Excerpt,
    excerpt_page,
    excerpt_report,
    of_site,
    write_excerpt,
)
from hydro_tasks.records.errors import NotFound, UserError
from hydro_tasks.settings.project import Project
from hydro_tasks.store.alerts import campaign_names
from hydro_tasks.store.database import Store, open_store
from hydro_tasks.store.service import site_groups
from hydro_tasks.workspace import selection
from hydro_tasks.workspace.access import publishing, reading


@contextmanager
def _as_of(project: Project, campaign: str | None) -> Iterator[tuple[Store, str]]:
    """The store, up to date, and the campaign that is named or else the latest."""
    with publishing(project), open_store(project.database) as store:
        refresh(store, project, TO_REPORT)
        if not (names := campaign_names(store)):
            raise UserError("There is no campaign yet. Load a file with: wellwatch run FILE")
        yield store, selection.named_campaign(store, campaign) or names[-1]


def _write(project: Project, excerpt: Excerpt) -> Path:
    if not (path := write_excerpt(project, excerpt)):
        raise UserError(
            f'"{excerpt.title}" has no sample in campaign {excerpt.campaign}, or before it.'
        )
    return path


def render_site(project: Project, name: str, campaign: str | None, language: str | None) -> Path:
    with _as_of(project, campaign) as (store, as_of):
        excerpt = of_site(store, as_of, selection.named_site(store, name).site, language)
    return _write(project, excerpt)


def render_groups(
    project: Project, names: Sequence[str], campaign: str | None, language: str | None
) -> Path:
    with _as_of(project, campaign) as (store, as_of):
        known = site_groups(store)
        for name in names:
            if name.strip().lower() not in known:
                others = listed([group for group in known.values() if group])
                hint = f"There are: {others}." if others else "No site is in a group."
                raise UserError(f'There is no group "{name}". {hint}')
        groups = sorted({known[name.strip().lower()] for name in names})
    return _write(project, Excerpt(as_of, tuple(groups), language=language))


def page_to_show(project: Project, excerpt: Excerpt) -> str:
    """With no groups, it is the whole report. Nothing is written, and no run is waited for."""
    with reading(project) as store:
        if excerpt.campaign not in campaign_names(store):
            raise NotFound
        if (report := excerpt_report(store, project, excerpt)) is None:
            raise NotFound
    return excerpt_page(project, excerpt, report)
