"""Short names for the columns of `samples`."""

from hydro_tasks.catalog.parameters import PARAMETERS

_BY_COLUMN = {parameter.column: parameter for parameter in PARAMETERS.values()}
_INDICES = {"sar": "SAR", "iwqi": "IWQI"}


def input_name(column: str) -> str:
    """Such as "Chloride"."""
    return _BY_COLUMN[column].name if column in _BY_COLUMN else _INDICES.get(column, column)


def input_unit(column: str) -> str:
    """The unit that the column is stored in; empty where it has none."""
    return _BY_COLUMN[column].unit if column in _BY_COLUMN else ""
