"""Decisions at the desk: on samples and wells, by two people, twice, and during a run."""

import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.desk import rig, valley
from tests.desk.valley import MARSH, SCHOOL, ZEBULON
from tests.service.rig import wait_for

pytestmark = pytest.mark.slow
DECIDE = "/review/decide"
A_RUN = """
import pathlib, sys
from hydro_tasks.pipeline import liveness
from hydro_tasks.settings.project import Project
from hydro_tasks.store.database import open_store
project = Project.load(pathlib.Path(sys.argv[1]))
with liveness.turn_to_run(project), open_store(project.database):
    liveness.begin_run(project), liveness.note_step(project, "judge")
    print(flush=True), sys.stdin.read()
"""


@pytest.fixture
def ana(desk):
    return rig.signed_in(desk, "Ana")


def sample(visitor, sample_id):
    return visitor.open("/review/sample", id=sample_id)


def statuses(network):
    return network.table("samples").set_index("sample_id")["status"]


def made_by(network, name):
    return network.table("decisions").query("decided_by == @name").drop_duplicates("decision")


def test_a_likely_cause_is_shown_with_its_effect_mended_and_taken_back(ana, network):
    page = sample(ana, SCHOOL)
    # By hand: 50.7 meq/L of cations against 13.0 of anions, and 12.4 with a tenth of the sodium.
    assert "The ion balance would go from 59.2 % to −2.6 %" in page.text
    assert "J3 · Na (mg/L) 980 mg/L" in page.text
    page = ana.send(page, DECIDE, action="remedy", reason="<b>slip</b>")
    assert "Corrected: School (Sodium 98 mg/L). It is now" in page.text
    assert "Zebulon" in page.response.url.params["id"]
    assert network.table("samples").set_index("sample_id").at[SCHOOL, "na_mg_l"] == 98
    assert "Sodium: 980 became 98 mg/L <b>slip</b> Ana" in ana.open("/log").text
    ana.send(page, "/log/undo")
    assert statuses(network)[SCHOOL] == "held"
    assert "Took back: Corrected School" in ana.open("/log").text


def correction(page, label):
    """The fields that choose the result which is offered under this label."""
    [key] = set(re.findall(rf'<option value="([^"]+)"[^>]*>{label}', page.response.text))
    return {"action": "correct", "result_to_correct": key, "reason": "My long reason"}


def test_a_typed_value_is_in_the_unit_that_the_page_shows_and_is_never_guessed(ana, network):
    arsenic = correction(page := sample(ana, MARSH), "Arsenic")
    for value, said in {
        "1,200": "1200 for",
        "1.200": "1.2000 for",
        "-30": "not a possible",
    }.items():
        refused = ana.send(page, DECIDE, **arsenic, value=value)
        assert said in refused.text
    assert 'value="My long reason"' in refused.response.text
    assert made_by(network, "Ana").empty
    page = ana.send(page, DECIDE, **arsenic, value="12,5")
    assert "Marsh (Arsenic 12.5 µg/L). It is still held" in page.text
    assert "Arsenic 12.5 µg/L (was 3), over the WHO" in ana.open("/").text


def test_of_the_same_cell_in_two_files_the_chosen_one_is_corrected(ana, network):
    network.load(
        lab_csv="Well,Date,Dissolved lead (µg/L)\nMarsh,2024-05-14,3\n",
        other_csv="Well,Date,Total lead (µg/L)\nMarsh,2024-05-14,4\n",
    )
    for was, now in ((3, 30), (4, 40)):
        lead = correction(page := sample(ana, MARSH), rf"Lead: {was}\s")
        ana.send(page, DECIDE, **lead, value=str(now))
    found = network.table("results").query("parameter == 'pb'").set_index("file")["value"]
    assert found.to_dict() == pytest.approx({"lab.csv": 0.03, "other.csv": 0.04})


def test_many_samples_are_one_decision_with_one_undo(ana, network):
    queue = ana.open("/review")
    page = ana.send(
        queue, DECIDE, action="reject", parameter="na", sample=[SCHOOL, MARSH], reason="Na"
    )
    assert set(network.table("results").query("rejected")["parameter"]) == {"na"}
    assert len(made_by(network, "Ana")) == 1
    assert "Rejected: 2 samples (Sodium)" in page.text
    assert ana.open("/log").text.count("2024-05 Sodium") == 2
    queue = ana.send(page, "/log/undo")
    page = ana.send(queue, DECIDE, action="release", every="yes", reason="Checked")
    assert "Released: 3 samples" in page.text
    assert "held" not in set(statuses(network))


def test_a_resample_stays_asked_for_until_the_lab_has_a_later_sample(ana, network):
    def asked():
        return list(network.table("resample").query("reason == 'asked for'")["site"])

    orchard = "Orchard@2023-11/2023-11-14"
    ana.send(sample(ana, orchard), DECIDE, action="resample", reason="Smelt odd")
    ana.send(sample(ana, MARSH), DECIDE, action="resample", reason="No balance")
    assert (asked(), statuses(network)[MARSH]) == (["Marsh", "Orchard"], "held")
    assert "Held 2 Resample asked for 2" in ana.open("/review").text
    assert "Orchard A person has asked for a new sample." in ana.open("/plan").text
    network.load("Well,Date,Field EC (µS/cm)\nOrchard,2024-11-14,520\n")
    network.load(valley.campaign("2024-11-14", ["Marsh"]))
    assert asked() == ["Orchard"]


def test_two_people_do_not_overwrite_each_other(ana, desk, network):
    omar = rig.signed_in(desk, "Omar")
    hers, his, other = sample(ana, SCHOOL), sample(omar, SCHOOL), sample(omar, ZEBULON)
    ana.send(hers, DECIDE, action="remedy", reason="Hers")
    page = omar.send(his, DECIDE, action="reject", reason="His")
    assert "Nothing was saved: Ana has just decided on School" in page.text
    assert "Hers Ana" in page.text
    assert made_by(network, "Omar").empty
    assert "Released: Zebulon" in omar.send(other, DECIDE, action="release", reason="His").text
    assert (
        "Rejected: School"
        in omar.send(sample(omar, SCHOOL), DECIDE, action="reject", reason="His").text
    )


def test_an_alert_that_came_after_the_page_is_not_acknowledged_unseen(ana, network):
    page = ana.open(
        next(link for link in ana.open("/wells", search="zebulon").links if "/wells/" in link)
    )
    network.load("Well,Date,NO3 (mg/L)\nZebulon,2024-11-14,400\n")
    told = ana.send(
        page, f"{page.path}/decide", action="acknowledge", parameter="no3", reason="Sign"
    )
    assert "new results have just come for Zebulon" in told.text
    assert "Nitrate 400" in told.text
    assert made_by(network, "Ana").empty


def test_a_double_click_decides_once_and_both_clicks_hear_of_it(ana, network):
    page = sample(ana, MARSH)

    def click(_=None):
        fields = page.form(DECIDE) | {"action": "move", "day": "2024-05-15", "reason": "Misdated"}
        return ana.client.post(DECIDE, data=fields, follow_redirects=False).headers["location"]

    with ThreadPoolExecutor(2) as pool:
        assert len({*pool.map(click, range(2)), click()}) == 1
    assert "Moved: Marsh" in ana.open("/log").text
    assert list(made_by(network, "Ana")["action"]) == ["move"]


def test_a_well_is_renamed_regrouped_merged_and_retired(ana, desk, network):
    north = rig.signed_in(desk, "North", groups=["north"])
    ids = network.table("sites").set_index("site")["site_id"]

    def change(site, **fields):
        page = ana.open(f"/wells/{ids[site]}")
        return ana.send(page, f"{page.path}/decide", reason="Surveyed", **fields)

    change("Orchard", action="rename", name="<i>Old</i> orchard")
    assert "<i>Old</i> orchard" in north.open("/wells", search="old").text
    assert "was Orchard" in ana.open("/log").text
    change("Marsh", action="regroup", group="Xanthe")
    assert north.open(f"/wells/{ids['Marsh']}").status == 404
    assert "Marsh" not in north.open("/wells").text + north.open("/review").text
    assert change("Quarry", action="merge", into="zebulon").path == f"/wells/{ids['Zebulon']}"
    change("Zebulon", action="retire")
    sites = network.table("sites").set_index("site")
    assert sites["retired"].to_dict() == {
        "<i>Old</i> orchard": False,
        "Marsh": False,
        "School": False,
        "Zebulon": True,
    }


def test_sites_that_share_a_name_are_one_question(ana, network):
    network.load(
        "Well,Latitude,Longitude,Date,NO3 (mg/L)\n"
        "Mill,36.0,7.0,2024-05-14,3\nMill,36.1,7.0,2024-05-14,4\n"
    )
    page = ana.open("/review/questions")
    # A tenth of a degree of latitude.
    assert "They are up to 11.1 km apart" in page.text
    page = ana.send(page, page.path, action="merge", site=["Mill", "Mill (2)"], reason="One well")
    assert "No question is open" in page.text
    assert list(network.table("sites")["site"]).count("Mill") == 1
    assert "Mill (2)" not in set(network.table("sites")["site"])


def test_a_run_holds_up_no_page_and_a_decision_is_confirmed_only_once_it_is_stored(ana, network):
    page = sample(ana, MARSH)
    command = [sys.executable, "-c", A_RUN, network.root]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as run:
        assert run.stdout.readline()
        fields = page.form(DECIDE) | {"action": "release", "reason": "Checked"}
        waiting = ana.client.post(DECIDE, data=fields)
        assert (waiting.status_code, "Not saved yet" in waiting.text) == (202, True)
        assert "A run is under way · Check samples" in ana.open("/").text
        assert {ana.open(path).status for path in ("/review", "/wells", "/log", "/deliver")} == {
            200
        }
        assert ana.open("/tables", table="alerts").status == 200
    assert "Released: Marsh" in ana.open(waiting.url.path).text
    assert statuses(network)[MARSH] != "held"


def test_a_kill_loses_no_decision_that_was_confirmed(network):
    command = [sys.executable, "-m", "hydro_tasks.cli", "-C", network.root, "desk", "--no-browser"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            link = wait_for(
                lambda: "".join(process.stderr.readline().partition("http")[1:]).strip()
            )
            owner = rig.Visitor(link.partition("/enter")[0])
            owner.open(link)
            page = owner.send(sample(owner, MARSH), DECIDE, action="release", reason="Checked")
        finally:
            process.kill()
    assert "Released: Marsh" in page.text
    assert statuses(network)[MARSH] != "held"
