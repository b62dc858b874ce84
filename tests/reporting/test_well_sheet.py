"""A well's page and its owner's sheet, in Chromium and on paper. The network is synthetic."""

import csv
import re
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd
import pytest
from hydro_tasks.cli.main import cli
from typer.testing import CliRunner

from hydro_tasks.alerts.news import as_the_report_tells
from hydro_tasks.catalog.catalog import shipped
from hydro_tasks.pipeline.stages import WITH_WARNINGS, refresh
from hydro_tasks.pipeline.telling.reports import language_of, load_report
from hydro_tasks.records.correspondence import Reader
from hydro_tasks.records.errors import UserError
from hydro_tasks.reporting import summary
from hydro_tasks.reporting.campaign import campaign_page
from hydro_tasks.reporting.message import compose
from hydro_tasks.reporting.well_pages import WellPages
from hydro_tasks.reporting.well_sheet import Sheets
from hydro_tasks.store.database import open_store
from tests.browser import assert_usable, chromium, opened, printed
from tests.network import Network, body
from tests.projects import make_project, table
from tests.shared_files import shared

pytestmark = pytest.mark.slow

A4_PT = (595, 842)
PESTICIDES = [p.name for p in shipped().parameters.values() if p.hazard == "pesticide"][-90:]
CLEAN = {
    "Group": "North", "Use": "", "EC (uS/cm)": 820, "Ca (mg/L)": 80, "Mg (mg/L)": 24,
    "Na (mg/L)": 50, "HCO3 (mg/L as CaCO3)": 250, "Cl (mg/L)": 70, "SO4 (mg/L)": 48,
    "NO3 (mg/L as NO3)": 12, "F (mg/L)": 0.4, "As (µg/L)": 1.5, "Pb (µg/L)": "<1",
    "Mn (mg/L)": 0.01, "E. coli (MPN/100mL)": "Absent",
}  # fmt: skip
WELLS = {
    "Clean": {},
    "Poisoned": {"As (µg/L)": 300, "F (mg/L)": 4.2, "NO3 (mg/L as NO3)": 60},
    "Unswabbed": {"E. coli (MPN/100mL)": ""},
    "Coarse": {"As (µg/L)": "<50"},
    "Unbalanced": {"SO4 (mg/L)": 240},
    "Orchard": {"Use": "irrigation", "As (µg/L)": 90},
    "Mistyped": {"F (mg/L)": 31},
    "Sprayed": {"Group": "Yonder", **{f"{name} (µg/L)": 900 for name in PESTICIDES}},
    "Meadow": {"Use": "irrigation"},
    "Fouled": {"E. coli (MPN/100mL)": 40, "As (µg/L)": "<50"},
    "Leaden": {"Pb (µg/L)": 45},
}


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="module")
def network(tmp_path_factory):
    settings = '[network]\nsynthetic = true\n[alerts]\nstandards_by_group = {Yonder = ["eu"]}\n'
    network = Network(tmp_path_factory.mktemp("sheets"), settings)
    rows = [{"Well": name, "Campaign": "Spring 2024"} | CLEAN | own for name, own in WELLS.items()]
    network.load(lab_csv=pd.DataFrame(rows).to_csv(index=False))
    network.do("correct Mistyped f 3.1 --reason 'Point left out' --by Amina")
    network.do("acknowledge Poisoned as --note 'Owner was told'")
    network.do("acknowledge Sprayed pesticides --note 'Takes water from Clean'")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("hydro_tasks.reporting.campaign._diagrams", lambda *_: [])
        network.run()
    return network


def report_of(project, campaign, *groups):
    with open_store(project.database) as store:
        refresh(store, project, WITH_WARNINGS)
        return load_report(store, project, campaign, groups, for_workbook=False)


def sheets_of(project, report):
    return dict(zip(report.wells.index, Sheets(language_of(project), report), strict=True))


def show(page, site):
    page.fill("[name=search]", site)
    page.click(f"#well-table a:text-is('{site}')")
    page.wait_for_selector("dialog[open] .sheet")


def one_a4_page(page):
    [(size_pt, text)] = printed(page)
    assert size_pt == pytest.approx(A4_PT, abs=1)
    return text


def test_a_printed_well_is_one_page_that_warns_before_it_advises(browser, network):
    with opened(browser, network.report) as page:
        show(page, "Poisoned")
        text = one_a4_page(page)
        # Nitrate also breaks the limit on its sum with nitrite, and the other two FAO's limits.
        assert page.locator("dialog .lines li").count() == 3
        charts = page.locator("dialog figcaption").all_inner_texts()
        assert {name.split(",")[0] for name in charts[:3]} == {"Arsenic", "Fluoride", "Nitrate"}
        page.keyboard.press("Escape")
        page.wait_for_selector("#paper", state="detached")
    in_order = [
        "Synthetic data", "Poisoned", "Can I drink it? No", "Can I water crops with it? Ask",
        "Fluoride 4.2 mg/L, over the WHO health limit of 1.5", "Arsenic 300 µg/L, over",
        "Owner was told", "What should I do?", "least of all by infants",
        "Boiling does not remove metals", "Irrigation advice", "What was not tested?", "Pesticides",
    ]  # fmt: skip
    assert re.search(".*".join(map(re.escape, in_order)), text), text
    assert "Nitrate 60 mg/L" in text
    assert [name for name in WELLS if name in text] == ["Poisoned"]

    alone = Path(network.do("render --site poisoned").strip())
    with opened(browser, alone, 390) as page:
        assert_usable(page)
        assert one_a4_page(page) == text
    with opened(browser, alone, java_script_enabled=False) as page:
        assert "Arsenic 300" in page.inner_text(".lines")


def test_no_alert_for_action_is_dropped_to_fit_the_page(browser, network):
    alerts = network.table("alerts").query("site == 'Sprayed' and level == 'act'")
    names = {shipped().parameters[code].name for code in alerts["parameter"]}
    assert len(names) >= len(PESTICIDES)
    with opened(browser, network.report) as page:
        show(page, "Sprayed")
        text = one_a4_page(page)
    # A line can break at a name's hyphen.
    letters = partial(re.sub, r"\W", "")
    assert [name for name in names if letters(name) not in letters(text)] == []


def test_water_is_never_passed_on_what_is_not_known(network):
    sheets = sheets_of(network.project, report_of(network.project, "Spring 2024"))
    drinking = {site: sheet.answers[0] for site, sheet in sheets.items()}
    assert [site for site in WELLS if drinking[site].tone == "met"] == ["Clean"]
    for site, reason in {
        "Unswabbed": "Not tested: E. coli",
        "Coarse": "Could not be judged: Arsenic",
        "Unbalanced": "is held",
        "Meadow": "not held against the limits for drinking",
    }.items():
        assert (drinking[site].answer, reason in drinking[site].reasons[0]) == ("Not known.", True)
    assert "Arsenic" not in drinking["Coarse"].reasons[-1]
    assert "Within" not in " ".join(drinking["Unbalanced"].reasons)
    assert (sheets["Unbalanced"].answers[1].tone, sheets["Unbalanced"].advice) == ("unknown", [])
    assert "Germs" in sheets["Unswabbed"].untested[0]
    assert "Germs" not in sheets["Clean"].untested[0]


def test_a_well_for_irrigation_names_its_poison_and_boiling_is_not_trusted_in_doubt(network):
    sheets = sheets_of(network.project, report_of(network.project, "Spring 2024"))
    drinking, crops = sheets["Orchard"].answers
    assert (drinking.tone, "Arsenic" in drinking.reasons[0]) == ("stop", True)
    assert (crops.tone, "Arsenic" in crops.reasons[0]) == ("care", True)
    assert "another source" in sheets["Fouled"].actions[0]
    assert "Boil it" not in " ".join(sheets["Fouled"].actions)


def test_an_earlier_sheet_passes_no_water(network):
    report = replace(report_of(network.project, "Spring 2024"), is_latest=False)
    drinking = sheets_of(network.project, report)["Clean"].answers[0]
    assert (drinking.tone, "later results" in drinking.reasons[0]) == ("unknown", True)


def test_a_far_limit_does_not_flatten_a_breach(browser, network):
    with opened(browser, network.report) as page:
        show(page, "Leaden")
        # FAO allows 5,000 µg/L for crops, and WHO 10 for people.
        lines = page.locator("dialog figure:has-text('Lead') .limit-text")
        assert lines.all_text_contents() == ["10"]


def test_each_value_says_how_it_came_about(browser, network):
    with opened(browser, network.report) as page:
        show(page, "Mistyped")

        def cell(name):
            return " ".join(page.inner_text(f"dialog tr:has(th:text('{name},')) td").split())

        assert cell("Calcium") == "80 measured [1] F8: 80"
        assert cell("Lead") == "<1 measured [1] O8: <1"
        # 250 mg/L as CaCO3 x 61.017 / 50.04, and 2.497 x 80 + 4.118 x 24.
        assert cell("Bicarbonate") == "304.82 converted [1] I8: 250 mg/L as CaCO3"
        assert re.fullmatch(r"298\.\d+ computed", cell("Total hardness"))
        assert re.fullmatch(
            r"3\.1 corrected \[1\] M8: 31\.0 By Amina, on .*: Point left out", cell("Fluoride")
        )
        told = "Fluoride in Spring 2024 was corrected from 31.0 mg/L to 3.1 mg/L. By Amina"
        assert told in one_a4_page(page)
        assert told in " ".join(page.text_content(".entries li:has-text('Mistyped')").split())


def test_the_report_of_a_site_or_a_group_holds_no_other(network):
    before = network.report.read_bytes()
    for option, own in (("--site Clean", ["Clean"]), ("--group yonder", ["Sprayed"])):
        page = Path(network.do(f"render {option}").strip()).read_text("utf-8")
        assert [name for name in WELLS if re.search(rf"\b{name}\b", page)] == own
        assert [word for word in ("Amina", "Owner was told") if word in page] == []
    assert network.report.read_bytes() == before


def test_no_good_word_is_said_of_an_unsafe_well_or_an_unsampled_group(tmp_path):
    rows = [
        {"Well": name, "Date": f"{year}-05-14"} | CLEAN | own
        for year in range(2020, 2024)
        for name, own in (("Clean", {}), ("Far", {"Group": "Yonder"}), ("Fouled", {}))
    ]
    rows.append({"Well": "Fouled", "Date": "2024-05-14"} | CLEAN | {"E. coli (MPN/100mL)": 40})
    network = Network(tmp_path)
    network.load(pd.DataFrame(rows).to_csv(index=False))
    t, report = language_of(network.project), report_of(network.project, "2024-05")
    pages = WellPages(t, report)
    said = {site: str(pages.one(n, pages.sheet(n))) for n, site in enumerate(report.wells.index)}
    assert "CCME 100" in said["Clean"]
    assert not re.search(r"CCME \d", said["Fouled"])
    yonder = report_of(network.project, "2024-05", "Yonder")
    assert summary.verdict(t, yonder).startswith("Not sampled in this campaign")


def test_a_wrong_site_or_group_is_named(network):
    with pytest.raises(UserError, match='Did you mean "Clean"'):
        network.do("render --site Claen")
    with pytest.raises(UserError, match=r'no group "South".*North.*Yonder'):
        network.do("render --group South")
    both = ["-C", str(network.root), "render", "--site", "Clean", "--group", "North"]
    assert CliRunner().invoke(cli, both).exit_code == 2


def test_a_campaign_with_no_day_is_given_none(browser, network):
    assert network.table("campaigns")["ordered_on"].isna().all()
    texts = [body(network.mails()[0]), network.report.with_name("index.html").read_text("utf-8")]
    with opened(browser, network.report) as page:
        show(page, "Clean")
        texts.append(page.inner_text("body"))
    assert all("Spring 2024" in text for text in texts)
    assert not re.findall(r"\w+ \d+, 2024|2024-\d\d-\d\d", " ".join(texts))


@pytest.fixture(scope="module")
def telangana(tmp_path_factory):
    files = shared("data/telangana/*.csv")
    project = make_project(tmp_path_factory.mktemp("telangana"), files, maps=("sno=site",))
    return project, report_of(project, "Post-monsoon 2020")


_READ_EVERY_WELL = """count => Array.from({ length: count }, (_, position) => {
    history.replaceState(null, "", `#well-${position}`);
    dispatchEvent(new HashChangeEvent("hashchange"));
    const all = selector => [...document.querySelectorAll(`#well-body ${selector}`)];
    const texts = nodes => [...nodes].map(node => node.textContent);
    return [texts(all(".files li")), all(".cell").map(cell => texts(cell.parentNode.children))];
})"""


@pytest.mark.long
def test_every_cited_cell_of_telangana_holds_what_the_page_says(browser, telangana, tmp_path):
    project, report = telangana
    grids = {
        path.name: list(csv.reader(path.read_text("utf-8-sig").splitlines()))
        for path in shared("data/telangana/*.csv")
    }
    path = tmp_path / "report.html"
    path.write_text(campaign_page(language_of(project), report, alerts_only=True), "utf-8")
    with opened(browser, path) as page:
        # Nothing needs to be drawn, and that takes most of the time.
        page.add_style_tag(content="html { display: none; }")
        wells = page.evaluate(_READ_EVERY_WELL, len(report.wells))
    # The lab gives both as CaCO3, whose equivalent weight is 50.04.
    factors, compared = {"HCO": 61.017 / 50.04, "CO": 30.005 / 50.04}, 0
    for site, (files, cells) in zip(report.wells.index, wells, strict=True):
        for shown, how, source in cells:
            number, letter, line, holds = re.match(r"\[(\d)\] ([A-Z])(\d+): (\S+)", source).groups()
            grid, column = grids[files[int(number) - 1][4:]], ord(letter) - ord("A")
            row, header = grid[int(line) - 1], re.match("[A-Za-z]+", grid[0][column])[0]
            assert (row[0], row[column].strip()) == (site, holds)
            if how == "unreadable or impossible":
                assert (holds, shown) == ("8..05", "–")
            else:
                assert how == ("converted" if header in factors else "measured")
                expected = float(holds) * factors.get(header, 1)
                assert float(shown.replace(",", "")) == pytest.approx(expected, rel=2e-4)
            compared += 1
    assert compared > 14 * sum(len(grid) - 1 for grid in grids.values())


@pytest.mark.long
def test_the_labs_own_hardness_is_judged_in_telangana(telangana):
    alerts = table(telangana[0], "alerts").query("parameter == 'th' and state != 'cleared'")
    assert not alerts["value"].between(500, 500.1).any()
    assert (alerts["value"] > 500).sum() > 100


@pytest.mark.long
def test_a_suspected_swap_is_said_with_its_alerts(telangana):
    project, report = telangana
    t, sheets = language_of(project), sheets_of(project, report)
    [entry] = summary.entries(t, report, report.alerts, report.wells.loc[["183"]], facts=2)
    assert all("swapped with that of 37" in fact for _, fact in entry.facts)
    assert "Sample it again." in entry.actions
    mail = compose(t, report, as_the_report_tells(report), "w@example.org", Reader(None, ""), None)
    told = " ".join(body(mail).split())
    assert re.search(r"\(183\).{,200} swapped with that of 37", told)
    assert re.search(r"may have been swapped, so sample again: [^.]*\(37\)", told)
    latest = table(project, "alerts").query("site == '183' and campaign == 'Post-monsoon 2020'")
    assert set(latest["maybe_swapped_with"]) == {"37"}
    for site in ("183", "37"):
        assert "may have been swapped" in sheets[site].notices[0]
        assert not [answer for answer in sheets[site].answers if answer.tone == "met"]
    # The other well is in another district, whose name a district's report must not give.
    own = report_of(project, report.campaign, report.wells.at["183", "site_group"])
    [entry] = summary.entries(t, own, own.alerts, own.wells.loc[["183"]], facts=2)
    assert all("swapped with another well's" in fact for _, fact in entry.facts)
