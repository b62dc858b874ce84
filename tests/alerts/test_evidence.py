"""Which results are one sample, which replace others, and which can clear an alert."""

import pytest

from tests.network import Network, body

# Each case has its files in the order of arrival, and whether W1's alert is open in the end.
N, TIMED = "Well,Date,NO3 (mg/L)\n", "Well,Date,Time,NO3 (mg/L)\n"
DEEP, IDS = "Well,Date,Sample depth (m),NO3 (mg/L)\n", "Well,Date,Lab ID,NO3 (mg/L)\n"
TOTAL, DISSOLVED = "Well,Date,As total (mg/L)\n", "Well,Date,As dissolved (mg/L)\n"
METER, LAB = "Well,Date,pH,EC (uS/cm)\n", "Well,Date,EC (uS/cm),Ca (mg/L),F (mg/L)\n"
KINDS, LABS = "Well,Date,Sample type,NO3 (mg/L)\n", "Well,Date,Laboratory,NO3 (mg/L)\n"
FLAGS = "Well,Date,Parameter,Result,Unit,Flag\n"
METHOD = "Well,Date,Parameter,Result,Unit,Method\n"
CASES = {
    "a later hour": ([TIMED + "W,2025-01-10,08:00,90", TIMED + "W,2025-01-10,16:00,9"], False),
    "an earlier hour": ([TIMED + "W,2025-01-10,16:00,90", TIMED + "W,2025-01-10,08:00,9"], True),
    "minutes later": ([TIMED + "W,2025-01-10,08:00,90\nW,2025-01-10,08:05,9"], True),
    "a duplicate after it": ([KINDS + "W,2025-01-10,Sample,90\nW,2025-01-11,Duplicate,9"], True),
    "treated water": ([KINDS + "W,2025-01-10,Raw,90", KINDS + "W,2025-06-10,Treated,9"], True),
    "another lab": ([LABS + "W,2025-01-10,North,90", LABS + "W,2025-01-10,South,9"], True),
    "the same lab": ([LABS + "W,2025-01-10,North,90", LABS + "W,2025-01-10,north,9"], False),
    "treated under any header": (
        ["Well,Date,Stage,NO3\nW,2025-01-10,Raw,90\nW,2025-06-10,Finished water,9"],
        True,
    ),
    "a nought for no sample": (
        [N + "W,2025-01-10,90", FLAGS + "W,2025-06-10,NO3,0,mg/L,NS\nW,2025-06-10,Cl,9,mg/L,"],
        True,
    ),
    "a nought with a strange flag": (
        [N + "W,2025-01-10,90", FLAGS + "W,2025-06-10,NO3,0,mg/L,XQ"],
        True,
    ),
    "a figure for no sample": ([FLAGS + "W,2025-06-10,NO3,90,mg/L,NS"], True),
    "no hour": ([TIMED + "W,2025-01-10,08:00,90", N + "W,2025-01-10,9"], True),
    "the same hour again": (
        [TIMED + "W,2025-01-10,08:00,90", TIMED + "W,2025-01-10,08:00,9"],
        False,
    ),
    "nearly the depth": ([DEEP + "W,2025-01-10,15,90", DEEP + "W,2025-06-10,15.4,9"], False),
    "no depth": ([DEEP + "W,2025-01-10,15,90", N + "W,2025-06-10,9"], True),
    "a bare depth": (
        ["Well,Date,Depth,NO3\nW,2025-01-10,15,90", "Well,Date,Depth,NO3\nW,2025-06-10,80,9"],
        True,
    ),
    "the well's depth": (["Well,Date,Depth,NO3\nW,2025-01-10,45,90", N + "W,2025-06-10,9"], False),
    "another bottle": ([IDS + "W,2025-01-10,L-501,90", IDS + "W,2025-01-10,L-502,9"], True),
    "the same bottle": ([IDS + "W,2025-01-10,L-501,90", IDS + "W,2025-01-10,L-501,9"], False),
    "one of two again": ([N + "W,2025-01-10,90\nW,2025-01-10,9", N + "W,2025-01-10,9"], True),
    "an impossible reissue": ([N + "W,2025-01-10,90", N + "W,2025-01-10,-5"], True),
    "total after dissolved": (
        [DISSOLVED + "W,2025-01-10,0.08", TOTAL + "W,2025-06-10,0.001"],
        False,
    ),
    "dissolved twice": ([DISSOLVED + "W,2025-01-10,0.08", DISSOLVED + "W,2025-06-10,0.001"], False),
    "a test strip": ([N + "W,2025-01-10,90", "Well,Date,NO3 field (mg/L)\nW,2025-06-10,10"], True),
    "the lab after the meter": (
        [METER + "W,2025-01-10,7,4500", LAB + "W,2025-01-10,800,50,1"],
        True,
    ),
    "the meter after the lab": (
        [LAB + "W,2025-01-10,4500,50,1", METER + "W,2025-01-10,7,800"],
        True,
    ),
    "a day later at the lab": (
        [METER + "W,2025-01-10,7,4500", LAB + "W,2025-01-11,800,50,1"],
        True,
    ),
    "millisiemens": ([LAB + "W,2025-01-10,4500,50,1", METER + "W,2025-06-10,7,4.5"], True),
    "the meter in June": ([LAB + "W,2025-01-10,4500,50,1", METER + "W,2025-06-10,7,450"], False),
    "the lab's correction": (
        [LAB + "W,2025-01-10,4500,50,1", "Well,Date,EC\nW,2025-01-10,450"],
        False,
    ),
    "another method": (
        [METHOD + "W,2025-01-10,As,0.08,mg/L,ICP-MS", METHOD + "W,2025-01-10,As,0.001,mg/L,AAS"],
        True,
    ),
    "a second column": (["Well,Date,NO3 (mg/L),Nitrates (mg/L)\nW,2025-01-10,9,90"], True),
    "nitrate beside its sum": (["Well,Date,NO3 (mg/L),NOx (mg/L as N)\nW,2025-01-10,9,20"], True),
    "a year after a day in it": ([N + "W,2025-03-10,90", "Well,Year,NO3\nW,2025,9"], True),
    "a later sample that came first": (
        [
            "Well,Round,Date,NO3\nW,A,2024-01-10,9\nW,A,2024-01-20,9\nW,A,2024-06-10,9",
            "Well,Round,Date,NO3\nW,B,2024-03-10,90",
        ],
        False,
    ),
}


@pytest.fixture(scope="module")
def alerted(tmp_path_factory):
    """The wells with an open alert. Each case is a well of its name, in one project."""
    network = Network(tmp_path_factory.mktemp("cases"))
    network.load(
        *(
            text.replace("\nW,", f"\n{name},")
            for name, (files, _) in CASES.items()
            for text in files
        )
    )
    return {site for site, _ in network.open_alerts()}


@pytest.mark.parametrize("name", CASES)
@pytest.mark.slow
def test_only_like_evidence_takes_an_alert_away(alerted, name):
    assert (name in alerted) == CASES[name][1]


@pytest.mark.slow
def test_a_field_sheet_joins_the_lab_only_where_nothing_else_could(tmp_path):
    network = Network(tmp_path)
    field = (
        "Near,2025-01-10,7,800\nFar,2025-01-02,7,800\nTwo,2025-01-10,7,800\nTwo,2025-01-12,7,810\n"
    )
    lab = "".join(f"{well},2025-01-11,790,50,1\n" for well in ("Near", "Far", "Two"))
    network.load(METER + field, LAB + lab)
    assert network.table("samples")["site"].value_counts().to_dict() == {
        "Near": 1,
        "Far": 2,
        "Two": 3,
    }


@pytest.mark.slow
def test_a_loggers_readings_are_a_series(tmp_path):
    network = Network(tmp_path)
    network.load(
        "Well,Date,EC\n" + "".join(f"L1,2025-01-10 {h:02d}:00,{800 + h}\n" for h in range(24))
    )
    samples = network.table("samples")
    assert (set(samples["kind"]), set(samples["status"])) == ({"routine"}, {"accepted"})
    assert samples["sampled_at"].tolist() == [f"{hour:02d}:00:00" for hour in range(24)]
    assert samples["sample_id"].is_unique


@pytest.mark.parametrize(("second", "campaigns"), [("C", 1), ("A", 2)])
@pytest.mark.slow
def test_a_round_in_two_files_is_one_campaign_unless_it_returns(tmp_path, second, campaigns):
    network = Network(tmp_path)
    network.load(
        N + "A,2025-01-10,5\nB,2025-01-11,5\n", N + f"{second},2025-03-20,5\nD,2025-03-21,5\n"
    )
    assert len(network.table("campaigns")) == campaigns


@pytest.mark.slow
def test_only_a_declared_duplicate_is_unconfirmed_and_a_blind_one_is_told_too(tmp_path):
    network = Network(tmp_path)
    rows = (
        "A,Sample,5",
        "A,Duplicate,90",
        "B,Sample,5",
        "B,Sample,90",
        "C,Sample,80",
        "C,Duplicate,90",
    )
    lines = "".join(f"{row},2025-01-10\n" for row in (*rows, "DUP1,,95", "Field blank,Blank,70"))
    network.run("Well,Sample type,NO3 (mg/L),Date\n" + lines)
    alerts = network.table("alerts")
    assert dict(alerts[["site", "confirmed"]].to_numpy()) == {
        "A": False,
        "B": True,
        "C": True,
        "DUP1": False,
    }
    assert "DUP1 [New]" in network.told()
    assert "Over a limit in a blank" in network.told()


@pytest.mark.parametrize(("flag", "said"), [("R", "lab rejected"), ("XQ", "does not know")])
@pytest.mark.slow
def test_a_flag_that_may_hide_an_exceedance_is_told(tmp_path, flag, said):
    rows = f"W1,2025-01-10,As,0.004,mg/L,{flag}\nW1,2025-01-10,NO3,9,mg/L,"
    [mail] = Network(tmp_path).run(FLAGS + rows)
    assert said in body(mail)
