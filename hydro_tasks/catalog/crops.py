"""How much salt crops bear, from Table 4 of FAO Irrigation and Drainage Paper 29."""

import re
import unicodedata
from dataclasses import dataclass

from hydro_tasks.catalog.files import read_rows

YIELDS_PCT = (100, 90, 75, 50, 0)


@dataclass(frozen=True)
class Crop:
    """The water's conductivity at each of `YIELDS_PCT`. [dS/m]"""

    code: str
    ec_ds_m: tuple[float, ...]
    checked: bool


_ROWS = read_rows("crops.csv")
CROPS = {
    row["code"]: Crop(
        row["code"], tuple(float(row[f"ec_{pct}"]) for pct in YIELDS_PCT), row["checked"] == "yes"
    )
    for row in _ROWS
}


def _plain(name: str) -> str:
    return re.sub("[^a-z]", "", unicodedata.normalize("NFKD", name.casefold())).removesuffix("s")


_BY_NAME = {
    _plain(name): row["code"]
    for row in _ROWS
    for name in (row["code"], *row["other_names"].split("|"))
}


def crop_code(name: str) -> str | None:
    """The crop that an English, French or Spanish name stands for, if the table has it."""
    return _BY_NAME.get(_plain(name))
