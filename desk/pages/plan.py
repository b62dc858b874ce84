"""The next campaign's plan, within a budget."""

from starlette.responses import Response

from hydro_tasks.pipeline.staleness import digest
from hydro_tasks.records.errors import Conflict
from hydro_tasks.records.people import Role
from hydro_tasks.records.phrases import phrase
from hydro_tasks.records.plan import Plan
from hydro_tasks.reporting.field_sheet import explained, field_sheet
from hydro_tasks.workspace.planning import keep_plan, make_plan, sheet_in_use

from ..routing import get, post
from ..visit import Done, Visit, required
from .tables import attachment


def _plan(visit: Visit) -> Plan:
    project, budget, groups = visit.view.project, visit.whole_number("budget"), visit.groups
    return visit.slowly(("plan", budget), lambda: make_plan(project, budget, groups))


def _version(plan: Plan) -> str:
    return digest(plan.after_campaign, plan.table["site"][plan.table["sample"]].tolist())


@get("/plan", Role.READER)
def plan(visit: Visit) -> Response:
    if visit.board.headline is None:
        return visit.page("plan", plan=None)
    made = _plan(visit)
    chosen, left = (made.table[made.table["sample"] == is_chosen] for is_chosen in (True, False))
    places, foot = visit.paged(list(range(len(chosen))))
    return visit.page(
        "plan",
        plan=made,
        version=_version(made),
        rows=explained(visit.t, chosen.iloc[places]).to_dict("records"),
        foot=foot,
        left_open=left["site"][left["open_alert"]].tolist(),
        known=(known := visit.view.sites(visit.groups)),
        visited=[is_done for site, is_done in visit.board.planned.items() if site in known],
    )


@get("/plan/sheet", Role.READER)
def sheet(visit: Visit) -> Response:
    is_synthetic = visit.view.project.settings.network.synthetic
    return attachment(field_sheet(visit.t, _plan(visit), is_synthetic), "plan.xlsx")


@get("/plan/kept", Role.READER, all_groups=True)
def kept_sheet(visit: Visit) -> Response:
    path = required(sheet_in_use(visit.view))
    return attachment(path.read_bytes(), path.name)


@post("/plan", Role.EDITOR, all_groups=True)
def keep(visit: Visit) -> Done:
    if _version(made := _plan(visit)) != visit.text("version"):
        raise Conflict(phrase("decision.changed_meanwhile"))
    keep_plan(visit.view.project, made)
    return visit.done("/field", "plan_kept")
