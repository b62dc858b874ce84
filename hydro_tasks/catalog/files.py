"""Reads the catalog's data files."""

import csv
from importlib.resources import files


def read_rows(name: str) -> list[dict[str, str]]:
    """The rows of one of the catalog's CSV files."""
    with (files("hydro_tasks.catalog") / name).open(encoding="utf-8") as stream:
        return list(csv.DictReader(stream))
