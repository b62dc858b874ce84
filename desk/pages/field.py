"""At the well, on a phone: the readings, and whether to fill a bottle."""

import math
from datetime import datetime
from zoneinfo import ZoneInfo

from starlette.responses import Response

from hydro_tasks.records.people import Role
from hydro_tasks.workspace.at_the_well import INSTRUMENTS, Advice, as_file, keep_and_screen

from ..routing import get, post
from ..visit import Done, Visit
from .wells import searched

# Beside an alert, germs or a test that has found something, a chance would only talk that down.
_WITH_A_CHANCE = ("", "likely", "unproven", "due", "rising")


@get("/field", Role.EDITOR)
def choose(visit: Visit) -> Response:
    shown, foot = visit.paged(searched(visit, visit.board.to_visit))
    return visit.page("field", wells=shown, foot=foot, planned=visit.board.planned)


@get("/field/{site_id}", Role.EDITOR)
def readings_form(visit: Visit) -> Response:
    return visit.page(
        "readings", site=visit.site, instruments=INSTRUMENTS, units=visit.session.units
    )


def _reasons(visit: Visit, advice: Advice) -> list[str]:
    t, well = visit.t, advice.screened
    lines = [t("desk.field.in_plan")] * advice.is_planned
    if well is None:
        return [*lines, t("desk.field.no_advice")]
    if well["send_to_lab"]:
        keys = [f"sparing.reason.{well['health_reason']}"] * bool(well["health_reason"])
        if not (keys and well["reason"] == "health_limits"):
            keys.append(f"screening.reason.{well['reason']}")
        lines += [t("desk.field.because", reason=t(key)) for key in keys]
    elif not math.isnan(well["p_health"]) and not advice.fills_a_bottle:
        lines.append(f"{t('sparing.spared')}.")
    if well["p_health"] >= 0 and well["health_reason"] in _WITH_A_CHANCE:
        pct = min(round(100 * well["p_health"]), 99)
        lines.append(
            t("sparing.chance", value=pct)
            if well["p_health"] >= 0.01
            else t("sparing.chance_small")
        )
    if well["in_domain"] and math.isfinite(well["lower"] + well["upper"]):
        lines.append(
            t("desk.field.estimate", **{n: round(well[n]) for n in ("estimate", "lower", "upper")})
        )
    return lines


@post("/field/{site_id}", Role.EDITOR)
def readings(visit: Visit) -> Done:
    view, site = visit.view, visit.site
    typed = {
        one.parameter: (text, visit.text(f"{one.parameter}_unit"))
        for own in INSTRUMENTS.values()
        for one in own
        if (text := visit.text(one.parameter))
    }
    now = datetime.now(ZoneInfo(view.project.settings.service.timezone))
    advice = keep_and_screen(view, site, as_file(site, now, typed))
    visit.desk.runner.request()
    visit.session.units |= {code: unit for code, (_, unit) in typed.items()}
    values = {
        "fills": advice.fills_a_bottle,
        "reasons": _reasons(visit, advice),
        "findings": advice.findings,
    }
    return Done(template="advice", values={"site": site, **values})
