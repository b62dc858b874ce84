"""The desk in Chromium: from the first sign-in to the mail, and every page under axe."""

import re

import psutil
import pytest
from playwright.sync_api import expect

from hydro_tasks.records.people import Role
from hydro_tasks.workspace.projects import create
from tests.browser import assert_usable, chromium, printed
from tests.desk import rig, valley
from tests.service.rig import NEVER, living, serving, text_of, wait_for
from tests.smtp import smtp_server

pytestmark = pytest.mark.slow
expect.set_options(timeout=90_000)
# Its dates can be read two ways, and School's sodium has slipped.
MAY = """\
Well;Date;pH;EC (µS/cm);Ca (mg/L);Mg (mg/L);Na (mg/L);K (mg/L);HCO3 (mg/L);Cl (mg/L);SO4 (mg/L);NO3 (mg/L)
Orchard;06/05/2024;7,9;520;60;12,2;27,6;3,9;213;35,5;38,4;<0,5
School;06/05/2024;7,4;1210;112;29;980;5,1;305;178;96;62
Marsh;06/05/2024;7,2;3400;220;109;345;7,8;305;674;538;12
"""  # noqa: E501


@pytest.fixture(scope="module")
def browser():
    with chromium() as opened:
        yield opened


@pytest.fixture
def page(browser):
    """It may ask nothing of any other machine, and no script of its may fail."""
    page, faults = browser.new_page(viewport={"width": 1280, "height": 800}), []
    page.set_default_timeout(120_000)
    page.on(
        "request", lambda r: r.url.startswith(("http://127.0.0.1", "data:")) or faults.append(r.url)
    )
    page.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
    page.on("pageerror", faults.append)
    yield page
    page.close()
    assert faults == []


def press(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()


def follow(page, name):
    page.get_by_role("link", name=name).first.click()


def bring(page, name, text):
    file = {"name": name, "mimeType": "text/csv", "buffer": text.encode()}
    with page.expect_navigation():
        page.set_input_files("input[type=file]", file)


def test_a_new_project_goes_from_the_first_sign_in_to_the_mail(page, tmp_path, lay_out_prefect):
    with smtp_server() as mailbox:
        server = {"host": "127.0.0.1", "port": mailbox.port, "security": "none"}
        values = {
            "service": {"port": 0, "cron": NEVER},
            "models": {"scheduled": []},
            "mail": server,
        }
        project, log = create(tmp_path / "valley", values), tmp_path / "serve.log"
        lay_out_prefect(project.root)
        with serving(project, log) as served:
            page.goto(re.search(r"http\S+/join/\S+", log.read_text())[0])
            page.get_by_label("Your name").fill("Ana")
            for label in ("New password", "The new password again"):
                page.get_by_label(re.compile(f"^{label}")).fill(rig.PASSWORD)
            press(page, "Open the desk")

            follow(page, "Settings")
            page.get_by_text("Add or change a recipient").click()
            page.get_by_label("E-mail address").fill("mayor@example.org")
            page.keyboard.press("Enter")
            expect(page.get_by_role("status")).to_have_text("Saved.")

            follow(page, "Deliver")
            bring(page, "may.csv", MAY)
            press(page, "The day comes first: 31/12")
            expect(page.locator("main")).to_contain_text("Nitrate 62 mg/L, over the WHO")
            press(page, "Load it")
            expect(page.locator("main")).to_contain_text("the report is written")
            [first] = mailbox.to("mayor@example.org")
            assert "Unconfirmed" in text_of(first)

            follow(page, "See the verdict")
            expect(page.locator("h1")).to_have_text("2 of 3 wells need action")
            follow(page, "held sample to review")
            follow(page, "Review them one at a time")
            expect(page.locator("header")).to_contain_text("May 6, 2024")
            page.wait_for_load_state()
            page.keyboard.press("3")
            page.keyboard.press("Tab")
            page.keyboard.type("98")
            page.keyboard.press("Tab")
            page.keyboard.type("The lab's mail of 21 May\n")
            expect(page.get_by_role("status")).to_contain_text(
                "School (Sodium 98 mg/L). It is now accepted"
            )

            follow(page, "Today")
            press(page, "Run and send now")
            [second] = wait_for(lambda: mailbox.to("mayor@example.org")[1:])
            assert all(part in text_of(second) for part in ("Ana", "980", "mail of 21 May"))
            assert wait_for(lambda: len(served.runs("COMPLETED")) == 2)
            family = served.family()
        assert wait_for(lambda: not living(family), 30)
    assert "Traceback" not in log.read_text()
    assert not psutil.pid_exists(served.process.pid)


def pages_to_look_at(page, desk, network):
    """Opens each kind of page in turn."""
    site_id = network.table("sites").set_index("site")["site_id"]["Zebulon"]
    yield page.goto(f"{desk.address}/join/{desk.accounts.administrator_link()}")
    yield page.goto(f"{desk.address}/sign-in")
    page.fill("[name=name]", "Chief")
    page.fill("[name=password]", rig.PASSWORD)
    with page.expect_navigation():
        page.keyboard.press("Enter")
    for path in (
        "/", "/review", f"/review/sample?id={valley.SCHOOL}", "/review/questions", "/log", "/wells",
        "/map", f"/wells/{site_id}", f"/wells/{site_id}/samples", "/field", "/plan",
        "/tables?table=compliance", "/reports", "/files/1", "/settings", "/people", "/account",
        "/nowhere", f"/field/{site_id}",
    ):  # fmt: skip
        yield page.goto(desk.address + path)
    page.fill("[name=ec]", "1200")
    page.keyboard.press("Enter")
    yield page.wait_for_selector(".answer")
    yield page.goto(f"{desk.address}/deliver")
    bring(page, "may.csv", MAY)
    yield
    page.locator(".question button").first.click()
    yield page.wait_for_selector("form[action$=load]")
    with page.expect_navigation():
        page.locator("form[action$=load] button").first.click()
    yield


@pytest.mark.parametrize("language", ["en", "ar"])
def test_every_page_is_usable_on_a_phone_and_on_a_desktop(page, network, language):
    network.configure(f'{valley.SETTINGS}[report]\nlanguage = "{language}"')
    network.load("Well,Date,NO3 (mg/L)\nOrchard,2099-05-14,3\n")
    with rig.desk_of(network.project) as desk:
        rig.account(desk, "Chief", Role.ADMINISTRATOR)
        rig.account(desk, "Omar", groups=["North"])
        for _ in pages_to_look_at(page, desk, network):
            page.wait_for_load_state()
            assert page.get_attribute("html", "dir") == ("rtl" if language == "ar" else "ltr")
            page.evaluate("document.querySelectorAll('details').forEach(d => { d.open = true })")
            for width in (390, 1280):
                page.set_viewport_size({"width": width, "height": 800})
                assert_usable(page)


def test_a_wells_page_is_the_reports_and_prints_without_the_desks_buttons(page, desk, network):
    site_id = network.table("sites").set_index("site")["site_id"]["Zebulon"]
    page.goto(f"{desk.address}/enter/{desk.sessions.owners_link(rig.Person('Ana', Role.EDITOR))}")
    page.goto(f"{desk.address}/wells/{site_id}/sheet")
    alone = page.locator("#well-body table").inner_text()
    page.goto(f"{desk.address}/map")
    page.locator(f"#map a[href$='{site_id}']").click(force=True)
    if not page.url.endswith(site_id):
        page.locator(f"#map .near a[href$='{site_id}']").click()
    expect(page.locator("h1")).to_have_text("Zebulon")
    expect(page.locator("#well-body table")).to_have_text(alone, use_inner_text=True)
    text = " ".join(text for _, text in printed(page))
    assert "Nitrate 87.6" in text
    assert not [word for word in ("Sign out", "Settings", "Change this well") if word in text]
