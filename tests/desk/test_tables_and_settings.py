"""Tables, the plan, settings, and the mail's links."""

import io
import re
import tomllib

import pandas as pd
import pytest

from hydro_tasks.records.people import Role
from hydro_tasks.settings.template import commented_settings
from tests.desk import rig, valley
from tests.network import body

pytestmark = pytest.mark.slow


@pytest.fixture
def chief(desk):
    return rig.signed_in(desk, "Chief", Role.ADMINISTRATOR)


def change(visitor, name, **fields):
    page = visitor.open("/settings")
    return visitor.post(f"/settings/{name}", page.form("/settings/standards") | fields)


def comments(network):
    return re.findall(r"#.*", (network.root / "wellwatch.toml").read_text())


def test_a_table_is_filtered_and_downloaded(chief):
    asked = {"table": "compliance", "parameter": "no3", "in_a_row": 2, "group": "North"}
    saved = chief.open("/tables/download", **asked, format="xlsx").response.content
    table = pd.read_excel(io.BytesIO(saved), engine="calamine")
    assert table[["site", "year", "maximum"]].to_numpy().tolist() == [["School", 2024, 62]]
    assert "School" in chief.open("/tables", **asked).text
    assert "cannot be filtered" in chief.open("/tables", table="sites", parameter="no3").text


def test_a_kept_plan_leads_the_list_in_the_field(chief, network):
    page = chief.open("/plan", budget=2)
    assert "Wells to sample: 2 of 5" in page.text
    assert chief.send(page, "/plan").text.count("In the plan") == 2
    assert network.table("plan")["sample"].sum() == 2
    assert "Visited so far: 0 of 2" in chief.open("/plan").text
    kept = chief.open("/plan/kept").response.content
    assert kept == (network.root / "plans" / "plan-1.xlsx").read_bytes()


BY_HAND = """
[mail]
recipients = [
    "mayor@example.org",  # since 2019
    "old@example.org",
]
[[alerts.own_limits]]
# The health board's.
parameter = "f"
max = 1.0
"""


@pytest.mark.parametrize(
    "text", [commented_settings({}), valley.SETTINGS + BY_HAND], ids=["new", "own"]
)
def test_settings_apply_at_once_and_keep_every_comment(chief, network, text):
    network.configure(text)
    before, had = comments(network), network.project.settings
    limit = {"parameter": "as", "max": "2,5", "level": "act", "use": "mixed"}
    assert "Choose the limit's unit" in change(chief, "limits", **limit).text
    change(chief, "limits", **limit, unit="µg/L")
    assert ("Marsh", "as") in network.open_alerts()
    assert "Marsh" in chief.open("/wells", search="arsenic").text
    change(chief, "recipients", address="ana@example.org", group="North", language="fr")
    change(chief, "recipients", address="it@example.org")
    change(chief, "recipients", remove=len(had.mail.recipients) + 2)
    change(chief, "standards", drinking=["who", "eu"], irrigation="fao", default_use="mixed")
    change(chief, "group-standards", group="Xanthe", standard="mexico")
    written = tomllib.loads((network.root / "wellwatch.toml").read_text())
    assert written["alerts"]["own_limits"][-1] == limit | {"max": 2.5, "unit": "µg/L"}
    assert written["alerts"]["drinking_limits"] == ["who", "eu"]
    assert written["alerts"]["standards_by_group"] == {"Xanthe": ["mexico"]}
    ana = {"address": "ana@example.org", "groups": ["North"], "language": "fr"}
    assert written["mail"]["recipients"] == [*(r.address for r in had.mail.recipients), ana]
    assert comments(network) == before


@pytest.mark.parametrize(
    "listed",
    [
        BY_HAND,
        '[[mail.recipients]]\naddress = "mayor@example.org"  # since 2019\n'
        '[[mail.recipients]]\naddress = "old@example.org"\n',
    ],
    ids=["list", "tables"],
)
def test_a_changed_recipient_keeps_its_place_and_its_comment(chief, network, listed):
    network.configure(valley.SETTINGS + listed)
    change(chief, "recipients", address="MAYOR@example.org", group="North")
    assert re.search("mayor@.*# since 2019", (network.root / "wellwatch.toml").read_text())
    assert [one.groups for one in network.project.settings.mail.recipients] == [["North"], []]


def test_settings_that_would_not_work_or_were_changed_meanwhile_are_not_written(chief, network):
    stale = chief.open("/settings")
    network.configure(text := valley.SETTINGS.replace('"Valley"', '"Vale"'))
    told = chief.send(stale, "/settings/network", name="Dale", language="en")
    assert "somebody has just changed the settings" in told.text
    arsenic = {"parameter": "as", "max": "1", "unit": "µg/L", "level": "act", "use": "mixed"}
    for name, fields, said in (
        ("standards", {"irrigation": "fao", "default_use": "mixed"}, "at least one standard"),
        ("standards", {"drinking": "us_secondary", "default_use": "mixed"}, "health limits"),
        ("group-standards", {"group": "North", "standard": "us_secondary"}, "health limits"),
        ("standards", {"drinking": "atlantis", "default_use": "mixed"}, "use one of"),
        ("recipients", {"address": "a@example.org\nBcc: b@example.org"}, "plain address"),
        ("limits", arsenic | {"unit": "NTU"}, "NTU"),
        ("limits", arsenic | {"max": "-1"}, "not a possible"),
        ("limits", arsenic | {"max": "1.500"}, "two ways"),
        ("limits", arsenic | {"min": "2"}, "Swap them"),
    ):
        page = change(chief, name, **fields)
        assert said in re.search(r'role="alert">\s*<p>(.*?)</p>', page.response.text, re.S)[1]
    assert (network.root / "wellwatch.toml").read_text() == text


def test_broken_settings_leave_the_pages_up_and_say_that_they_may_be_out_of_date(chief, network):
    network.configure("[alerts")
    assert "may be out of date" in chief.open("/").text
    network.configure(valley.SETTINGS)
    assert "may be out of date" not in chief.open("/").text


def test_the_mail_links_to_wells_and_questions_only_where_the_desk_has_an_address(chief, network):
    [plain] = network.run()
    assert "http" not in body(plain)
    network.configure(valley.SETTINGS + '[desk]\nurl = "https://wells.example.org/"')
    [mail] = network.run("Well,Date,NO3 (mg/L)\nOrchard,2024-11-14,70\nMarsh,2099-11-14,3\n")
    in_html = re.findall(
        r'href="https://wells.example.org(/[^"]*)', mail.get_body(("html",)).get_content()
    )
    assert in_html == re.findall(r"https://wells.example.org(/\S*)", body(mail))
    pages = [chief.client.get(path) for path in in_html]
    assert [page.status_code for page in pages] == [200] * len(pages)
    assert any("<title>Orchard" in page.text for page in pages)
    assert any("is after the file arrived" in page.text for page in pages[:-1])
