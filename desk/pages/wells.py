"""The wells: a list to search, the map, and each one's page and sheet."""

from starlette.responses import Response

from hydro_tasks.catalog.words import plain
from hydro_tasks.pipeline.telling.excerpts import Excerpt
from hydro_tasks.records.people import Role
from hydro_tasks.workspace import commands, review

from .. import wording
from ..board import Well
from ..deciding import decide
from ..routing import get, post, redirect
from ..visit import Done, Visit, required
from .log import entries
from .tables import report_page

USES = (
    "mixed", "drinking", "irrigation", "livestock", "mixed livestock", "drinking livestock",
    "irrigation livestock",
)  # fmt: skip
# A longer list of names would slow the page more than it helps.
_MOST_OFFERED, _DECISIONS_SHOWN = 1000, 10


def offered_sites(visit: Visit) -> list[str]:
    sites = visit.view.sites(visit.groups)
    return list(sites) if visit.may_edit and len(sites) <= _MOST_OFFERED else []


def searched(visit: Visit, wells: list[Well]) -> list[Well]:
    """Those that have every word of the search. A well of just that name comes first."""
    wanted = plain(visit.text("search"))
    for word in wanted.split():
        wells = [well for well in wells if word in well.searched]
    return sorted(wells, key=lambda w: not w.searched.startswith(f"{wanted} ")) if wanted else wells


@get("/wells", Role.READER)
def wells(visit: Visit) -> Response:
    board = visit.board
    shown, foot = visit.paged(searched(visit, board.lists.get(visit.text("show"), board.wells)))
    return visit.page("wells", wells=shown, foot=foot, choices=["all", *board.lists], board=board)


@get("/map", Role.READER)
def network_map(visit: Visit) -> Response:
    return visit.page("map", board=visit.board)


@get("/wells/{site_id}", Role.READER)
def well(visit: Visit) -> Response:
    view, groups, site, board = visit.view, visit.groups, visit.site, visit.board
    if site.site_id != visit.request.path_params["site_id"]:
        return redirect(f"/wells/{site.site_id}")
    row, sheet, data = board.by_id.get(site.site_id), None, None
    if row and board.pages and row.position is not None:
        data = board.pages.one(row.position, sheet := board.pages.sheet(row.position))
    return visit.page(
        "well",
        board=board,
        seen=board.seen,
        site=site,
        well=row,
        sheet=sheet,
        well_data=data,
        doubtful=review.doubtful_at(view, site.site),
        decisions=entries(visit, review.log_of_site(view, site.site, groups)[:_DECISIONS_SHOWN]),
        sites=offered_sites(visit),
        uses=wording.uses(visit.t, USES),
    )


@get("/wells/{site_id}/samples", Role.READER)
def samples(visit: Visit) -> Response:
    shown, foot = visit.paged(review.samples_of(visit.view, (site := visit.site).site)[::-1])
    return visit.page("samples", site=site, samples=shown, foot=foot)


@get("/wells/{site_id}/sheet", Role.READER)
def sheet(visit: Visit) -> Response:
    site, latest = visit.site, required(visit.board.headline)["campaign"]
    return report_page(visit, Excerpt(latest, (site.site_group,), site.site, visit.t.code))


@post("/wells/{site_id}/decide", Role.EDITOR)
def decide_on_well(visit: Visit) -> Done:
    site, action, whole = visit.site, visit.text("action"), not visit.groups
    name, sites, wanted = site.site, [site.site], list[commands.Command]()
    match action:
        case "acknowledge":
            wanted += [commands.Acknowledge(name, code) for code in visit.exactly("parameter")]
        case "retire" | "unretire":
            wanted.append(commands.Retire(name, undo=action == "unretire"))
        case "merge":
            sites.append(visit.view.site_called(visit.text("into"), visit.groups).site)
            wanted.append(commands.Merge(*sites))
        case "use" if visit.text("use") in USES:
            wanted.append(commands.SetDetails(name, use=visit.text("use")))
        # Whether a name is free, or a group exists, is not for everybody to learn.
        case "rename" if whole:
            wanted.append(commands.Rename(name, visit.text("name")))
        case "regroup" if whole:
            wanted.append(commands.SetDetails(name, group=visit.text("group")))
    if not wanted:
        raise visit.fault("no_alert" if action == "acknowledge" else "no_action")
    return Done(f"/wells/{site.site_id}", decide(visit, wanted, name, sites=sites))
