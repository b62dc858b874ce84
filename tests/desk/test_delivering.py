"""Files and field readings on their way in."""

import json
import time
from datetime import date
from functools import partial

import pytest

from hydro_tasks.pipeline.loading import deliveries
from hydro_tasks.records.delivery import Options
from tests.desk import rig, valley

pytestmark = pytest.mark.slow
AMBIGUOUS = "Well,Date,NO3 (mg/L),Qq\nOrchard,03/06/2024,71,3\nSchool,04/06/2024,4,25\n"


@pytest.fixture
def ana(desk):
    return rig.signed_in(desk, "Ana")


def run(network):
    """The steps of the run that the desk has asked for. Gives its mail."""
    receipts = list(deliveries.record_inbox(network.project, Options()))
    assert [receipt.details for receipt in receipts if receipt.refused] == []
    return network.run()


def test_a_file_is_loaded_with_the_answers_that_it_was_previewed_with(ana, desk, network):
    page = ana.upload("C:\\Users\\Ana\\june.csv", AMBIGUOUS)
    assert "03/06/2024 could be" in page.text
    assert not [action for action, _ in page.forms if action.endswith("/load")]
    path = page.path
    early = ana.send(page, f"{path}/answer", answer=json.dumps({"date_order": "day-first"}))
    page = ana.send(early, f"{path}/answer", header="Qq", meaning="as", unit="µg/L")
    assert "Nitrate 71 mg/L, over the WHO" in page.text
    assert "Arsenic 25 µg/L, over the WHO" in page.text
    assert "june.csv" not in set(network.table("deliveries")["file"])
    assert "nothing was loaded" in ana.send(early, f"{path}/load").text
    assert "Loading june.csv" in ana.send(page, f"{path}/load").text
    assert desk.runs_asked_for == [1]
    run(network)
    assert "june.csv is loaded" in ana.open(path).text
    june = network.table("results").query("file == 'june.csv'")
    assert set(june["sampled_on"].dt.strftime("%m-%d")) == {"06-03", "06-04"}
    assert {("Orchard", "no3"), ("School", "as")} <= network.open_alerts()
    assert "It is loaded already" in ana.upload("again.csv", AMBIGUOUS).text


def test_a_reissue_says_what_it_would_replace_and_which_alerts_would_end(ana, network):
    first = "Well,Date,NO3 (mg/L),Pb (µg/L)\nOrchard,2024-11-14,3,25\n"
    network.load(first)
    page = ana.upload("again.csv", first.replace("25", "2.5"))
    assert "would end: Orchard (Lead)." in page.text
    assert "earlier results Orchard 2024-11 Lead: 25 µg/L became 2.5 µg/L Load it" in page.text


def test_a_question_is_asked_wholly_in_the_persons_language(ana):
    ana.send(ana.open("/account"), "/account/language", language="fr")
    assert "03 juin" in ana.upload("june.csv", AMBIGUOUS).text


def test_a_refused_file_is_mended_and_another_is_set_aside(ana, network):
    network.load(june_csv=AMBIGUOUS)
    assert "2 refused files to mend" in ana.open("/").text
    page = ana.send(ana.open("/deliver"), "/refused/mend", {"name": "june.csv"})
    page = ana.send(page, f"{page.path}/answer", date_order="day-first")
    ana.send(page, f"{page.path}/load")
    run(network)
    ana.send(ana.open("/deliver"), "/refused/set-aside", {"name": "zebulon.csv"}, reason="A letter")
    assert "refused" not in ana.open("/").text
    assert "Ana: A letter" in (network.root / "refused/set aside/zebulon.csv.why.txt").read_text()


def test_a_file_is_never_served_as_a_page_and_its_text_stays_text(ana, network):
    script = "<script>alert(1)</script>"
    network.load(page_html=script)
    saved = ana.open("/refused/download", name="page.html").response
    assert saved.text == script
    assert saved.headers["content-type"] == "application/octet-stream"
    assert saved.headers["content-disposition"].startswith("attachment")
    page = ana.upload(
        "../<img src=x>.csv", f"Well,Date,NO3 (mg/L),{script}\n{script},2024-06-14,70,1\n"
    )
    assert script in page.text
    assert "<script>alert" not in page.response.text
    assert "<img" not in page.response.text


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("scan.pdf", b"%PDF-1.7\n%\xe2\xe3\xcf\xd3\n", "scan.pdf"),
        ("wide.csv", b"," * 2100, "2,000"),
        ("empty.csv", b"", "empty.csv"),
        (".hidden.csv", b"Well", "Rename it"),
    ],
)
def test_what_cannot_be_read_is_told_plainly(ana, name, content, said):
    page = ana.upload(name, content)
    assert (page.status, said in page.text) == (200, True)
    assert "Load it" not in page.text


def test_a_limited_editor_loads_their_own_wells_and_hands_over_the_rest(ana, desk, network):
    north = rig.signed_in(desk, "North", groups=["North"])
    assert "Load it" in north.upload("own.csv", valley.campaign("2024-11-14", ["School"])).text
    for text in (
        "Well,Date,NO3 (mg/L)\nSchool,2024-11-14,3\nZebulon,2024-11-14,1\n",
        "Well,Use\nZebulon,irrigation\n",
        valley.campaign("2023-11-14"),
    ):
        page = north.upload("mixed.csv", text)
        assert "has to load it" in page.text
        assert "87.6 mg/L" not in page.text
        north.post(f"{page.path}/load", page.form(f"{page.path}/discard"))
        assert not list(network.root.glob("inbox/*"))
    assert ana.open(page.path).status == 404
    north.send(page, f"{page.path}/hand-over")
    assert "mixed.csv" in ana.open("/deliver").text


def read_at(visitor, well, **readings):
    found = visitor.open("/field", search=well).links
    form = visitor.open(next(link for link in found if "/field/" in link))
    return visitor.send(form, form.path, **{"ec_unit": "mS/cm"} | readings)


def test_a_reading_reaches_the_chosen_well_of_a_name_and_the_next_does_not_replace_it(ana, network):
    network.load("Well,Group,Date,NO3 (mg/L)\nMill,East,2024-05-14,3\nMill,West,2024-05-14,4\n")
    before = set(network.table("sites")["site"])
    for well, strip in (("Mill (2)", "120"), ("Mill", "100"), ("Mill", "10")):
        time.sleep(1)  # A person takes longer than that.
        assert "are saved" in read_at(ana, well, no3=strip, no3_unit="mg/L as NO3").text
    run(network)
    assert set(network.table("sites")["site"]) == before
    over = network.table("exceedances").query("site.str.startswith('Mill')")
    assert set(zip(over["site"], over["value"], strict=True)) == {("Mill (2)", 120), ("Mill", 100)}


def test_a_reading_ends_none_of_the_doubts_that_the_labs_campaign_left(ana, network):
    network.load(
        "Well,Date,Sample type,Parameter,Result,Unit,Flag\n"
        "Orchard,2024-05-14,Sample,Lead,85,µg/L,R\nFB1,2024-05-14,Field blank,Lead,40,µg/L,\n",
        valley.campaign("2024-05-14", ["Orchard"], Orchard=180).replace("Orchard", "Pond"),
    )
    read_at(ana, "Quarry", ec="0.54", ph="7.8")
    run(network)
    doubts, today = ("Over a limit in a blank", "The lab rejected some"), ana.open("/").text
    assert [doubt for doubt in doubts if doubt not in today] == []
    assert "Pond Its last sample is held" in ana.open("/plan", budget=5).text
    network.load(valley.campaign(date.today().isoformat()))
    assert [doubt for doubt in doubts if doubt in ana.open("/").text] == []


def test_field_readings_are_kept_and_only_an_alert_among_them_is_mailed(ana, network):
    at = partial(read_at, ana)
    network.run()
    assert "no thousands mark" in at("Orchard", ec="high").text
    assert "750000 µS/cm” is not a possible" in at("Orchard", ec="750").text
    assert "give it as 0.0034 mS/cm" in at("Orchard", ec="3.4", ec_unit="µS/cm").text
    assert "Choose the unit" in at("Orchard", no3="20").text
    assert "Fill a bottle" in at("Orchard", ec="0,52", ph="7.9").text
    assert run(network) == []
    readings = network.table("results").query("origin == 'field'")
    assert readings.set_index("parameter")["value"].to_dict() == {"ec": 520, "ph": 7.9}
    at("Orchard", no3="5", no3_unit="mg/L as NO3", f="<0,5", f_unit="mg/L")
    assert run(network) == []
    # 20 mg/L as N is 88.5 as nitrate.
    assert "strip reads at or over" in at("Marsh", no3="20", no3_unit="mg/L as N", ec="0.08").text
    [mail] = run(network)
    assert "Nitrate (field test) 88.5" in mail.get_body(("plain",)).get_content()
