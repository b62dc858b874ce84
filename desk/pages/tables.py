"""The tables to take away, and each campaign's report."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote

import pandas as pd
from starlette.responses import HTMLResponse, Response

from hydro_tasks.pipeline.telling.excerpts import Excerpt
from hydro_tasks.records.errors import NotFound, UserError
from hydro_tasks.records.people import Role
from hydro_tasks.records.tables import NoSuchFilter
from hydro_tasks.reporting.language import Language
from hydro_tasks.reporting.saving import file_stem
from hydro_tasks.store.views import campaigns_of_groups
from hydro_tasks.workspace import exports
from hydro_tasks.workspace.excerpts import page_to_show
from hydro_tasks.workspace.exports import Export

from ..proposals import parameter_choices
from ..routing import explained, get
from ..visit import Visit, required
from .files import download

_OF_THE_NETWORK = ("decisions", "revisions", "deliveries", "limits")
_FORMATS = ("xlsx", "csv", "geojson")
_ROWS_SHOWN = 100
# A report has its own scripts, so it is kept apart from the desk like another site's page.
_OF_REPORTS = (
    "sandbox allow-scripts allow-modals allow-forms; default-src 'none'; img-src data:; "
    "style-src 'unsafe-inline'; script-src 'unsafe-inline'; form-action 'none'; "
    "frame-ancestors 'none'"
)


@dataclass(frozen=True)
class _Written:
    folder: TemporaryDirectory[str]  # which is deleted once nothing holds it
    path: Path


def attachment(content: bytes, name: str) -> Response:
    headers = {"Content-Disposition": f"attachment; filename*=utf-8''{quote(name)}"}
    return Response(content, 200, headers, "application/octet-stream")


def report_page(visit: Visit, excerpt: Excerpt) -> Response:
    project = visit.view.project
    page = visit.slowly(excerpt, lambda: page_to_show(project, excerpt))
    return HTMLResponse(page, 200, {"Content-Security-Policy": _OF_REPORTS})


def _offered(visit: Visit) -> tuple[str, ...]:
    return exports.OF_SITES + (() if visit.groups else _OF_THE_NETWORK)


def _groups(visit: Visit) -> list[str]:
    own = {group.lower() for group in visit.groups}
    return [group for group in visit.view.groups() if not own or group.lower() in own]


def _wanted(visit: Visit) -> Export:
    """Names are looked up here, since the workspace's errors would suggest other groups' sites."""
    table, site, group, code = map(visit.text, ("table", "site", "group", "parameter"))
    if table not in _offered(visit) or (group and group not in _groups(visit)):
        raise NotFound
    if code and code not in visit.view.catalog.parameters:
        raise NotFound
    since, until = visit.day("since"), visit.day("until")
    if since and until and since > until:
        raise visit.fault("days_swapped")
    return Export(
        table,
        (visit.view.site_called(site, visit.groups).site,) if site else (),
        (group,) if group else (),
        (code,) if code else (),
        since.isoformat() if since else None,
        until.isoformat() if until else None,
        (visit.whole_number("in_a_row") or 0) * (table == "compliance"),
    )


def _cell(t: Language, value: object) -> str:
    if isinstance(value, bool):
        return t("column.yes" if value else "column.no")
    if isinstance(value, float):
        return t.figures(value, 6)
    return "" if value is None else str(value).removesuffix(" 00:00:00")


def _form(
    visit: Visit, status: int = 200, fault: str = "", first: pd.DataFrame | None = None
) -> Response:
    t, sites = visit.t, visit.view.sites(visit.groups)
    if first is not None and "parameter" in first:
        first = first.assign(parameter=first["parameter"].map(t.parameter, na_action="ignore"))
    return visit.page(
        "tables",
        status,
        tables=_offered(visit),
        groups=_groups(visit),
        sites=list(sites) if len(sites) <= 1000 else [],
        parameters=visit.view.kept(("parameters", t.code), lambda: parameter_choices(t)),
        formats=_FORMATS,
        fault=fault,
        headings=[] if first is None else list(first),
        rows=None
        if first is None
        else first.astype(object).where(first.notna(), None).to_numpy().tolist(),
        cell=partial(_cell, t),
    )


def _refused(visit: Visit, error: UserError) -> Response:
    if isinstance(error, NotFound):
        raise error
    is_of_filter = isinstance(error, NoSuchFilter)
    return _form(
        visit, 400, explained(visit, visit.fault("no_such_filter") if is_of_filter else error)
    )


@get("/tables", Role.READER)
def tables(visit: Visit) -> Response:
    if not visit.text("table"):
        return _form(visit)
    project, groups = visit.view.project, visit.groups
    try:
        wanted = _wanted(visit)
        if wanted.table == "regulator":  # It is a workbook, whose second sheet this is.
            wanted = replace(wanted, table="compliance")
        first = visit.slowly(
            ("first rows", wanted), lambda: exports.first_rows(project, wanted, _ROWS_SHOWN, groups)
        )
    except UserError as error:
        return _refused(visit, error)
    return _form(visit, first=first)


@get("/tables/download", Role.READER)
def download_table(visit: Visit) -> Response:
    project, groups = visit.view.project, visit.groups
    ending = "xlsx" if visit.text("table") == "regulator" else visit.text("format")
    if ending not in _FORMATS:
        raise NotFound

    def write() -> _Written:
        folder = TemporaryDirectory(prefix="wellwatch-")
        exports.export(
            project, wanted, path := Path(folder.name, f"{wanted.table}.{ending}"), groups
        )
        return _Written(folder, path)

    try:
        wanted = _wanted(visit)
        written = visit.slowly(("table", wanted, ending), write)
    except UserError as error:
        return _refused(visit, error)
    return download(written.path, written.path.name)


def _campaigns(visit: Visit) -> Counter[tuple[str, object]]:
    """The name and day of each that sampled this person's sites, with how many; newest first."""
    own, found = {group.lower() for group in visit.groups}, Counter[tuple[str, object]]()
    for campaign, day, group, sites in visit.view.asked(campaigns_of_groups):
        if not own or group in own:
            found[campaign, day] += sites
    return found


def _kept(visit: Visit, campaign: str, ending: str) -> Path | None:
    """A run's own file, which is of the whole network."""
    path = visit.view.project.root / "reports" / f"{file_stem(campaign)}{ending}"
    return path if not visit.groups and path.is_file() else None


def _campaign(visit: Visit) -> str:
    return required(next((c for c, _ in _campaigns(visit) if c == visit.exact("campaign")), None))


@get("/reports", Role.READER)
def reports(visit: Visit) -> Response:
    shown, foot = visit.paged(list(_campaigns(visit).items()))
    rows = [(name, day, sites, bool(_kept(visit, name, ".xlsx"))) for (name, day), sites in shown]
    return visit.page("reports", rows=rows, foot=foot)


@get("/reports/page", Role.READER)
def report(visit: Visit) -> Response:
    """It is made afresh, since the run's own lacks what has been decided since."""
    return report_page(visit, Excerpt(_campaign(visit), visit.groups, None, visit.t.code))


@get("/reports/workbook", Role.READER, all_groups=True)
def workbook(visit: Visit) -> Response:
    path = required(_kept(visit, _campaign(visit), ".xlsx"))
    return download(path, path.name)
