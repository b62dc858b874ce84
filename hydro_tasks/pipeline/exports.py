"""The public tables, as users get them."""

import json
from typing import TYPE_CHECKING

from hydro_tasks.catalog.messages import word
from hydro_tasks.records.errors import UserError
from hydro_tasks.store.database import Store
from hydro_tasks.store.exports import read_table

if TYPE_CHECKING:
    import pandas as pd


def public_table(store: Store, name: str) -> "pd.DataFrame":
    """A table by its public name, with findings put into words."""
    table = read_table(store, name)
    if name == "findings":
        pairs = zip(table["check"], table["arguments"], strict=True)
        table["arguments"] = [word(check, json.loads(arguments)) for check, arguments in pairs]
        table = table.rename(columns={"arguments": "message"})
    return table


def with_coordinates(store: Store, table: "pd.DataFrame") -> "pd.DataFrame":
    """The table with its sites' latitude and longitude, for a map."""
    if "site" not in table:
        raise UserError("That table has no sites to put on a map. Use .csv, .xlsx or .parquet.")
    if "latitude" in table:
        return table
    return table.merge(
        read_table(store, "sites")[["site", "latitude", "longitude"]], on="site", how="left"
    )
