"""The accounts, for an administrator."""

from starlette.responses import Response

from hydro_tasks.records.people import Person, Role
from hydro_tasks.workspace.accounts import LINK_DAYS, name_key

from ..routing import get, post
from ..visit import Done, Visit, required
from .settings import chosen_groups


def _role(visit: Visit) -> Role:
    return required(Role.__members__.get(visit.text("role").upper()))


def _other(visit: Visit) -> str:
    """Nobody can take their own rights away, so that an administrator always remains."""
    name = visit.text("name")
    if visit.session.stamp and name_key(name) == name_key(visit.person.name):
        raise visit.fault("not_yourself")
    return name


def _invited(visit: Visit, token: str) -> Done:
    address = visit.desk.address
    values = {
        "name": visit.text("name"),
        "invitation": f"{address}/join/{token}",
        "days": LINK_DAYS,
    }
    return Done(template="invited", values=values)


@get("/people", Role.ADMINISTRATOR)
def people(visit: Visit) -> Response:
    return visit.page(
        "people", accounts=visit.desk.accounts.all(), roles=list(Role), groups=visit.view.groups()
    )


@post("/people", Role.ADMINISTRATOR)
def add(visit: Visit) -> Done:
    person = Person(visit.text("name"), _role(visit), tuple(chosen_groups(visit)))
    return _invited(visit, visit.desk.accounts.add(person))


@post("/people/rights", Role.ADMINISTRATOR)
def change_rights(visit: Visit) -> Done:
    visit.desk.accounts.change_rights(_other(visit), _role(visit), tuple(chosen_groups(visit)))
    return visit.done("/people", "rights", name=visit.text("name"))


@post("/people/reset", Role.ADMINISTRATOR)
def reset(visit: Visit) -> Done:
    return _invited(visit, visit.desk.accounts.reset(_other(visit)))


@post("/people/remove", Role.ADMINISTRATOR)
def remove(visit: Visit) -> Done:
    visit.desk.accounts.remove(_other(visit))
    return visit.done("/people", "removed", name=visit.text("name"))
