"""Standards, own limits and recipients, as forms over `wellwatch.toml`."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, get_args

from starlette.responses import Response

from hydro_tasks.catalog.limits import USES
from hydro_tasks.catalog.units import BASES, QUANTITY_OF, Unit
from hydro_tasks.records.errors import UserError
from hydro_tasks.records.people import Role
from hydro_tasks.records.phrases import phrase
from hydro_tasks.reporting.language import languages
from hydro_tasks.settings.alerts import Use
from hydro_tasks.settings.section import Section
from hydro_tasks.workspace.configuring import Name, change_settings, version
from hydro_tasks.workspace.typed import typed_figure

from .. import wording
from ..proposals import parameter_choices
from ..routing import get, post
from ..visit import Done, Visit


def _change(visit: Visit, section: str, changes: Mapping[Name, Any]) -> Done:
    change_settings(visit.view.project, changes, visit.text("version"))
    return visit.done(f"/settings#{section}", "settings")


def _kept(visit: Visit, entries: list[Any]) -> list[Section]:
    """All but the one that the form removes."""
    return [one for n, one in enumerate(entries, 1) if n != visit.whole_number("remove")]


def _written(entries: Sequence[Section]) -> list[dict[str, Any]]:
    return [entry.model_dump(exclude_defaults=True) for entry in entries]


def chosen_groups(visit: Visit) -> list[str]:
    """Those that are ticked, and one that has no site yet."""
    return list(dict.fromkeys([*visit.exactly("group"), *visit.texts("other_group")]))


@get("/settings", Role.ADMINISTRATOR)
def settings(visit: Visit) -> Response:
    view, t = visit.view, visit.t
    standards = view.catalog.standards.values()
    return visit.page(
        "settings",
        version=version(view.project.settings),
        standards={use: [s for s in standards if s.use in (use, "mixed")] for use in USES},
        uses=wording.uses(t, get_args(Use)),
        groups=view.groups(),
        languages=languages(view.project.root / "translations"),
        parameters=view.kept(("parameters", t.code), lambda: parameter_choices(t)),
        units=list(QUANTITY_OF),
        bases=list(BASES),
    )


@post("/settings/network", Role.ADMINISTRATOR)
def network(visit: Visit) -> Done:
    known, code = visit.view.project.settings.report.language, visit.text("language")
    if code != known and code not in languages(visit.view.project.root / "translations"):
        raise visit.fault("unreadable")
    if not (name := visit.text("name")):
        raise visit.fault("no_name")
    return _change(visit, "network", {("network", "name"): name, ("report", "language"): code})


def _require_health_limits(visit: Visit, chosen: list[str]) -> None:
    """Standards for taste alone would take the place of those for health."""
    catalog = visit.view.catalog
    for_drinking = {c for c, one in catalog.standards.items() if one.use == "drinking"} & {*chosen}
    for_health = {limit.limit_set for limit in catalog.limits if limit.is_for_health}
    if for_drinking and not for_drinking & for_health:
        raise visit.fault("no_drinking_standard")


@post("/settings/standards", Role.ADMINISTRATOR)
def standards(visit: Visit) -> Done:
    chosen: dict[Name, Any] = {("alerts", f"{use}_limits"): visit.exactly(use) for use in USES}
    if visit.view.project.settings.alerts.drinking_limits and not visit.exactly("drinking"):
        raise visit.fault("no_drinking_standard")
    _require_health_limits(visit, visit.exactly("drinking"))
    return _change(
        visit, "standards", chosen | {("alerts", "default_use"): visit.text("default_use")}
    )


@post("/settings/group-standards", Role.ADMINISTRATOR)
def group_standards(visit: Visit) -> Done:
    """With no standard, the group has the project's again."""
    group, chosen = visit.exact("group"), list(dict.fromkeys(visit.exactly("standard")))
    _require_health_limits(visit, chosen)
    by_group = visit.view.project.settings.alerts.standards_by_group
    others = {name: own for name, own in by_group.items() if name.lower() != group.lower()}
    wanted = others | ({group: chosen} if chosen else {})
    return _change(visit, "standards", {("alerts", "standards_by_group"): wanted})


def _new_limit(visit: Visit) -> dict[str, Any]:
    names = [*visit.texts("parameter"), *visit.texts("other_parameter")]
    if len(names) != 1:
        raise visit.fault("no_parameter")
    [name], unit = names, str(Unit(visit.text("unit"), visit.text("basis")))
    known = visit.view.catalog.parameters.get(visit.view.catalog.code_of(name) or "")
    # A limit that is taken in another unit than was meant would be off a thousandfold, unseen.
    if not visit.text("unit") and (unit or not known or known.unit):
        raise visit.fault("no_unit")
    limit: dict[str, Any] = {"parameter": name} | ({"unit": unit} if unit else {})
    bounds = {side: typed_figure(text)[1] for side in ("max", "min") if (text := visit.text(side))}
    if not bounds:
        raise visit.fault("no_bound")
    if bounds.get("min", -math.inf) > bounds.get("max", math.inf):
        raise visit.fault("bounds_swapped")
    least = min(bounds, key=lambda side: bounds[side])
    if known and known.possible_min == 0 and bounds[least] < 0:
        raise UserError(phrase("decision.impossible", text=visit.text(least)))
    return limit | bounds | {"level": visit.text("level"), "use": visit.text("use")}


@post("/settings/limits", Role.ADMINISTRATOR)
def own_limits(visit: Visit) -> Done:
    limits = _written(_kept(visit, visit.view.project.settings.alerts.own_limits))
    limits += [] if visit.text("remove") else [_new_limit(visit)]
    return _change(visit, "limits", {("alerts", "own_limits"): limits})


@post("/settings/recipients", Role.ADMINISTRATOR)
def recipients(visit: Visit) -> Done:
    """An address that is listed already gets what the form says."""
    mail, address = visit.view.project.settings.mail, visit.text("address")
    if visit.text("remove"):
        return _change(
            visit, "recipients", {("mail", "recipients"): _written(_kept(visit, mail.recipients))}
        )
    listed, code = mail.recipient_at(address), visit.text("language")
    if code and code not in languages(visit.view.project.root / "translations"):
        raise visit.fault("unreadable")
    details = {
        "groups": chosen_groups(visit),
        "alerts_only": bool(visit.text("alerts_only")),
        "language": code,
    }
    given = {name: value for name, value in details.items() if value}
    wanted = _written(mail.recipients)
    if listed:
        wanted[mail.recipients.index(listed)] = {"address": listed.address} | given
    else:
        wanted.append({"address": address} | given)
    return _change(visit, "recipients", {("mail", "recipients"): wanted})
