"""Every route, walked by a stranger, by each role, and by a person of another group."""

import io
import re
import zipfile
from typing import NamedTuple
from urllib.parse import unquote_plus

import pytest
from hydro_tasks.desk.app import application

from hydro_tasks.records.people import Role
from hydro_tasks.workspace.exports import OF_SITES
from tests.desk import rig, valley
from tests.desk.valley import SCHOOL, SECRETS, ZEBULON

pytestmark = pytest.mark.slow
PEOPLE = {
    "stranger": None,
    "north reader": (Role.READER, ["North"]),
    "north editor": (Role.EDITOR, ["North"]),
    "reader": (Role.READER, []),
    "editor": (Role.EDITOR, []),
    "administrator": (Role.ADMINISTRATOR, []),
}
ANYBODY, SIGNED_IN = set(PEOPLE), set(PEOPLE) - {"stranger"}
WHOLE, EDITORS = {"reader", "editor", "administrator"}, {"north editor", "editor", "administrator"}
IN_CHARGE, ADMINISTRATOR = WHOLE & EDITORS, {"administrator"}


class Rule(NamedTuple):
    allowed: set
    asks: tuple = ({},)  # queries or fields; those of a form are too few for it to change anything
    status: int = 200


def on_samples(*actions, **fields):
    return tuple(
        {"sample": one, "action": a, **fields} for one in (SCHOOL, ZEBULON) for a in actions
    )


TABLES = (*({"table": name} for name in OF_SITES), {"table": "decisions"})
FILTERS = ({"table": "alerts", "site": "Zebulom"}, {"table": "alerts", "parameter": "as"})
RULES = {
    "GET /sign-in": Rule(ANYBODY),
    "POST /sign-in": Rule(ANYBODY, ({"name": "nobody", "password": "wrong"},), 401),
    "GET /enter/{token}": Rule(ANYBODY, status=404),
    "GET /join/{token}": Rule(ANYBODY, status=404),
    "POST /join/{token}": Rule(ANYBODY, status=404),
    "GET /static/{name}": Rule(ANYBODY),
    "GET /outcomes/{job}": Rule(SIGNED_IN, status=404),
    "GET /account": Rule(SIGNED_IN),
    "POST /account/password": Rule(SIGNED_IN),
    "POST /account/language": Rule(SIGNED_IN),
    "GET /": Rule(SIGNED_IN),
    "GET /run": Rule(SIGNED_IN),
    "POST /run": Rule(EDITORS),
    "GET /deliver": Rule(EDITORS),
    "POST /deliver": Rule(EDITORS),
    "GET /deliver/{upload}": Rule(EDITORS),
    "POST /deliver/{upload}/answer": Rule(EDITORS),
    "POST /deliver/{upload}/take-back": Rule(EDITORS),
    "POST /deliver/{upload}/load": Rule(EDITORS, ({"campaign": "not what was looked at"},)),
    "POST /deliver/{upload}/hand-over": Rule(EDITORS, status=404),
    "POST /deliver/{upload}/discard": Rule(EDITORS, status=404),
    "GET /refused/download": Rule(IN_CHARGE, ({"name": "zebulon.csv"},)),
    "POST /refused/mend": Rule(IN_CHARGE, ({"name": "../wellwatch.toml"},), 404),
    "POST /refused/set-aside": Rule(IN_CHARGE, ({"name": "zebulon.csv"},)),
    "GET /files/{file_id:int}": Rule(IN_CHARGE),
    "GET /files/{file_id:int}/download": Rule(IN_CHARGE),
    "POST /files/{file_id:int}/read-again": Rule(IN_CHARGE),
    "POST /files/{file_id:int}/decide": Rule(IN_CHARGE, ({"action": "withdraw"},)),
    "GET /review": Rule(SIGNED_IN, ({}, {"list": "flagged"}, {"list": "resample"})),
    "GET /review/sample": Rule(
        SIGNED_IN, ({"id": SCHOOL}, {"id": ZEBULON}, {"id": "Orchard@2024-05/2024-05-14"})
    ),
    "POST /review/decide": Rule(EDITORS, on_samples("release", "move", to_site="Quarri")),
    "GET /review/questions": Rule(SIGNED_IN),
    "POST /review/questions": Rule(EDITORS),
    "GET /log": Rule(SIGNED_IN),
    "POST /log/undo": Rule(EDITORS, ({"decision": 1}, {"decision": 3})),
    "GET /wells": Rule(SIGNED_IN, ({}, {"search": "arsenic"}, {"search": "zeb"}, {"show": "act"})),
    "GET /map": Rule(SIGNED_IN),
    "GET /wells/{site_id}": Rule(SIGNED_IN),
    "GET /wells/{site_id}/samples": Rule(SIGNED_IN),
    "GET /wells/{site_id}/sheet": Rule(SIGNED_IN),
    "POST /wells/{site_id}/decide": Rule(EDITORS, ({"action": "merge", "into": "Zebulom"},)),
    "GET /field": Rule(EDITORS, ({}, {"search": "quar"})),
    "GET /field/{site_id}": Rule(EDITORS),
    "POST /field/{site_id}": Rule(EDITORS),
    "GET /plan": Rule(SIGNED_IN),
    "GET /plan/sheet": Rule(SIGNED_IN),
    "GET /plan/kept": Rule(WHOLE, status=404),
    "POST /plan": Rule(IN_CHARGE),
    "GET /tables": Rule(SIGNED_IN, ({}, {"table": "results"}, *FILTERS)),
    "GET /tables/download": Rule(SIGNED_IN, tuple(t | {"format": "csv"} for t in TABLES + FILTERS)),
    "GET /reports": Rule(SIGNED_IN),
    "GET /reports/page": Rule(SIGNED_IN, ({"campaign": "2024-05"}, {"campaign": "2023-02"})),
    "GET /reports/workbook": Rule(WHOLE, ({"campaign": "2024-05"},), 404),
    "GET /settings": Rule(ADMINISTRATOR),
    "POST /settings/network": Rule(ADMINISTRATOR),
    "POST /settings/standards": Rule(ADMINISTRATOR),
    "POST /settings/group-standards": Rule(ADMINISTRATOR),
    "POST /settings/limits": Rule(ADMINISTRATOR),
    "POST /settings/recipients": Rule(ADMINISTRATOR),
    "GET /people": Rule(ADMINISTRATOR),
    "POST /people": Rule(ADMINISTRATOR, ({"role": "reader"},)),
    "POST /people/rights": Rule(ADMINISTRATOR, ({"role": "reader"},)),
    "POST /people/reset": Rule(ADMINISTRATOR),
    "POST /people/remove": Rule(ADMINISTRATOR),
    "POST /sign-out": Rule(SIGNED_IN),
}
# Those who are not looked at for secrets need show only that the door opens.
LOOKED_AT = ("stranger", "north editor", "administrator")


def contents(page):
    body = page.response.content
    if body.startswith(b"PK"):
        book = zipfile.ZipFile(io.BytesIO(body))
        return " ".join(book.read(name).decode() for name in book.namelist() if "shared" in name)
    # A picture's code can hold any letters, and its coordinates any digits.
    text = re.sub(
        r'base64,[^"]*|"[xy]":\[.*?\]|style="[^"]*"|"outline":\[.*?\]\]', "", body.decode()
    )
    # A form holds the address that was asked for, which tells its asker nothing.
    return unquote_plus(re.sub(r'name="(?:token|once|then|back)" value="[^"]*"', "", text))


class Walker:
    def __init__(self, desk, who, ids):
        self.who, self.ids, self.upload = who, ids, "0" * 32
        self.visitor = (
            rig.signed_in(desk, who, *PEOPLE[who]) if PEOPLE[who] else rig.Visitor(desk.address)
        )
        [self.token] = self.visitor.open("/").forms[0][1]["token"]
        if who in EDITORS:
            sent = self.visitor.upload("june.csv", "Well,Date,NO3 (mg/L)\nSchool,2024-06-14,3\n")
            self.upload = sent.path.rpartition("/")[2]

    def answers(self, route, rule):
        method, path = route.split()
        known = {
            "upload": self.upload if rule.status == 200 else "0" * 32,
            "file_id": 1,
            "name": "desk.css",
        }
        for site_id in self.ids if "{site_id}" in path else [None]:
            values = {"token": "x", "job": "x", "site_id": site_id, **known}
            address = path.replace(":int", "").format(**values)
            for asked in rule.asks if self.who in LOOKED_AT else rule.asks[:1]:
                if method == "GET":
                    yield asked, self.visitor.open(address, **asked)
                else:
                    fields = {"token": self.token, **asked}
                    yield asked, self.visitor.post(address, fields)


def test_every_route_lets_in_just_those_it_should_and_tells_nothing_of_other_groups(desk, network):
    routes = {f"{min(route.methods)} {route.path}" for route in application(desk).routes}
    assert routes == set(RULES), "A route has no rule here, or a rule has no route."
    sites = network.table("sites").set_index("site")["site_id"]
    decisions, shown = network.table("decisions"), {}
    for who in PEOPLE:
        walker, shown[who] = Walker(desk, who, [sites["School"], sites["Zebulon"]]), ""
        desk.guesses.was_right("nobody", "127.0.0.1")
        for route, rule in RULES.items():
            for number, (asked, page) in enumerate(walker.answers(route, rule)):
                said = (who, route, asked, page.status, page.text[:400])
                if who not in rule.allowed:
                    refusal = (page.status, page.path if who == "stranger" else None)
                    assert refusal in {(200, "/sign-in"), (403, None)}, said
                elif number == 0 and not (route == "GET /enter/{token}" and who in SIGNED_IN):
                    assert page.status == rule.status, said
                assert page.status < 500, said
                text = contents(page).lower()
                shown[who] += text
                if who not in WHOLE:
                    assert [word for word in (*SECRETS, "2023-02") if word in text] == [], said
    assert all(word in shown["administrator"] for word in SECRETS)
    assert "school" in shown["north reader"]
    assert "school" not in shown["stranger"]
    assert network.table("decisions").equals(decisions)


def test_another_groups_well_is_answered_for_exactly_like_one_that_does_not_exist(desk, network):
    ana = rig.signed_in(desk, "Ana", groups=["North"])
    sites = network.table("sites").set_index("site")["site_id"]
    school = ana.open(f"/wells/{sites['School']}")

    def told_of(name, site_id):
        pages = [
            ana.open(f"/wells/{site_id}"),
            ana.open("/review/sample", id=ZEBULON.replace("Zebulon", name)),
            ana.open("/tables", table="alerts", site=name),
            ana.send(school, f"{school.path}/decide", action="merge", into=name, reason="one"),
            ana.send(school, f"{school.path}/decide", action="rename", name=name, reason="one"),
            ana.upload("june.csv", f"Well,Date,NO3 (mg/L)\n{name},2024-06-14,3\n"),
        ]
        return [(page.status, page.text.replace(name, "NAME")) for page in pages]

    answers = told_of("Zebulon", sites["Zebulon"])
    assert answers == told_of("Ziggurat", "0123456789ab")
    assert "Somebody who works on the whole network has to load it" in answers[-1][1]


def test_a_guess_in_a_reason_is_not_confirmed_by_being_hidden(desk):
    ana = rig.signed_in(desk, "Ana", groups=["North"])
    page = ana.open("/review/sample", id=valley.MARSH)
    ana.send(page, "/review/decide", action="release", reason="Zebulon or Ziggurat")
    log = ana.open("/log").text
    assert "Zebulon or Ziggurat" in log
    assert "As at […] and […], in […]" in log
    assert "Zebulon or Ziggurat" in ana.open("/review/sample", id=valley.MARSH).text


def test_a_name_with_no_letter_is_blanked_too(desk, network):
    network.do("rename Quarry ★ --reason 'As on the map'")
    network.do("acknowledge School --note 'Fed from ★ since May'")
    assert (
        "Fed from […] since May" in rig.signed_in(desk, "Ana", groups=["North"]).open("/log").text
    )
