"""Plans the next campaign, and keeps a plan with its field sheet and its map."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path

import numpy as np

from hydro_tasks.models.screening.outlook import Outlook, replays
from hydro_tasks.models.screening.plan import Planner, contest, trial
from hydro_tasks.pipeline.modelling.limit_history import limit_history
from hydro_tasks.pipeline.stages import WITH_WARNINGS
from hydro_tasks.pipeline.telling.reports import language_of
from hydro_tasks.records.errors import UserError
from hydro_tasks.records.plan import Plan
from hydro_tasks.records.review import Groups
from hydro_tasks.reporting.field_sheet import explained, field_sheet
from hydro_tasks.reporting.files import write_table
from hydro_tasks.reporting.saving import save
from hydro_tasks.settings.project import Project
from hydro_tasks.store import plans as stored
from hydro_tasks.store.alerts import campaign_names
from hydro_tasks.store.discretion import GAP, sites_of_groups
from hydro_tasks.workspace.access import reading, writing
from hydro_tasks.workspace.views import View

_COLUMNS = [
    "site", "rank", "sample", "reason", "p_health", "p_new", "parameter", "parameters",
    "open_alert", "adds_least", "like", "nearness", "campaigns_missed", "site_name", "site_group",
    "latitude", "longitude",
]  # fmt: skip


@dataclass(frozen=True)
class KeptPlan:
    number: int
    field_sheet: Path
    geojson: Path


def make_plan(project: Project, budget: int | None = None, groups: Groups = ()) -> Plan:
    """Choose `budget` sites for the next campaign, or all that need it. Nothing is stored.

    With `groups`, it chooses among their sites, and names no other.
    """
    if budget is not None and budget < 0:
        raise UserError("The budget is a number of analyses, and cannot be under 0.")
    settings = project.settings.screening
    with reading(project, WITH_WARNINGS) as store:
        if not (campaigns := campaign_names(store)):
            raise UserError("A plan needs at least one campaign. Load it with: wellwatch run FILE")
        order = len(campaigns) + 1
        history = limit_history(store, project, order, date.today(), other_limits=True)
        pending, trends = stored.follow_ups(store, order - 1), stored.worsening(store)
        past = list(replays(history))
        pending_then = stored.follow_ups(store, past[0].outlook.order - 1) if past else pending
        sites = history.wells["site"]
        known = sites.isin(sites_of_groups(store, groups) if groups else sites)
    wells = np.flatnonzero(history.wells["in_use"] & known)
    if not len(wells):
        raise UserError("Every site is retired, so there is nothing to plan.")
    model_auc, nearness_auc = contest(past)
    by_model = bool(model_auc > nearness_auc)
    table = Planner(Outlook(history, order), pending, trends, settings).plan(
        wells, budget, by_model
    )
    replayed, tried = None, None
    table["like"] = table["like"].mask(table["like"].isin(sites[~known]), GAP)
    if past and not groups:
        # Today's trends have seen the replayed campaign, so the replay goes without any.
        planner = Planner(past[0].outlook, pending_then, trends[:0], settings)
        replayed = campaigns[past[0].outlook.order - 1]
        tried = trial(planner, past[0], int(table["sample"].sum()))
    table = table[_COLUMNS].round(dict.fromkeys(("p_health", "p_new", "nearness"), 4))
    return Plan(
        table.reset_index(drop=True),
        campaigns[-1],
        by_model,
        model_auc,
        nearness_auc,
        replayed,
        tried,
    )


def _files_of(project: Project, number: int) -> KeptPlan:
    stem = project.folder("plans") / f"plan-{number}"
    return KeptPlan(number, stem.with_suffix(".xlsx"), stem.with_suffix(".geojson"))


def sheet_in_use(view: View) -> Path | None:
    """The field sheet of the last plan that was kept, unless somebody has deleted it."""
    path = _files_of(view.project, view.asked(stored.last_number)).field_sheet
    return path if path.is_file() else None


def keep_plan(project: Project, plan: Plan) -> KeptPlan:
    """Make it the plan of the next campaign, in the place of any earlier one."""
    t = language_of(project)
    with writing(project) as store, store.transaction():
        if campaign_names(store)[-1:] != [plan.after_campaign]:
            raise UserError("The campaigns have changed since this plan was made. Plan again.")
        number = stored.keep(store, plan.after_campaign, plan.table)
        kept = _files_of(project, number)
        # A plan that nobody can take to the field must not excuse any well.
        save(kept.field_sheet, field_sheet(t, plan, project.settings.network.synthetic))
        write_table([explained(t, plan.table)], kept.geojson)
    return kept
