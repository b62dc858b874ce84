"""Tables as files, read back by other libraries."""

import csv
import io
import json

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hydro_tasks.records.errors import UserError
from hydro_tasks.reporting.files import write_csv, write_table

NAMES = st.text('ab é,"\n;', min_size=1).filter(lambda name: name[0] in "abé")


@given(st.lists(st.tuples(NAMES, st.floats(1e-90, 1e11) | st.floats(-1e5, -1e-5)), min_size=1))
def test_csv_gives_back_its_text_and_twelve_figures(rows):
    table, stream = pd.DataFrame(rows, columns=["site", "value"]), io.BytesIO()
    write_csv([table[:1], table[1:]], stream)
    header, *read = csv.reader(io.StringIO(stream.getvalue().decode(), newline=""))
    assert header == ["site", "value"]
    assert [name for name, _ in read] == [name for name, _ in rows]
    assert [float(value) for _, value in read] == pytest.approx(table["value"], rel=1e-11, abs=0)


def test_csv_is_as_a_person_would_type_it():
    table = pd.DataFrame(
        {
            "site": ["P1", None],
            "day": pd.to_datetime(["2024-05-14", None]),
            "value": [0.1 + 0.2, 1570.0],
            "used": [True, False],
        }
    )
    write_csv([table], stream := io.BytesIO())
    assert stream.getvalue() == b"site,day,value,used\nP1,2024-05-14,0.3,True\n,,1570,False\n"


@pytest.mark.parametrize("ending", ["csv", "xlsx", "parquet", "geojson"])
def test_the_parts_of_a_table_make_one_file_or_leave_the_old_one(tmp_path, ending):
    def part(site, value):
        return pd.DataFrame({"site": [site], "value": [value], "latitude": 1.0, "longitude": 2.0})

    def failing():
        yield part("P3", 1.0)
        raise UserError("stopped")

    path = tmp_path / f"table.{ending}"
    write_table([part("P1", float("nan")), part("Aïn", 2.5)], path)
    with pytest.raises(UserError):
        write_table(failing(), path)
    read = {
        "csv": pd.read_csv,
        "xlsx": lambda p: pd.read_excel(p, engine="openpyxl"),
        "parquet": pd.read_parquet,
        "geojson": lambda p: pd.DataFrame(
            feature["properties"] for feature in json.loads(p.read_bytes())["features"]
        ),
    }[ending](path)
    assert read[["site", "value"]].fillna(0).to_numpy().tolist() == [["P1", 0], ["Aïn", 2.5]]
    assert list(tmp_path.iterdir()) == [path]
