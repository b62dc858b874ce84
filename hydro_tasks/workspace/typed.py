"""Figures that a person has typed into a form, with a decimal point or a decimal comma."""

import math
import re

from hydro_tasks.intake.cells.numbers import COMMA_OR_THOUSANDS, POINT_OR_THOUSANDS, read_cell
from hydro_tasks.records.delivery import QUALIFIERS
from hydro_tasks.records.errors import UserError
from hydro_tasks.records.phrases import phrase


def require_one_reading(text: str) -> None:
    """Whether 1.200 is over a thousand depends on where its writer went to school."""
    if read_cell(text).mark in (COMMA_OR_THOUSANDS, POINT_OR_THOUSANDS):
        decimal = re.sub(r"(?<=[.,]\d{3})", "0", text, count=1)
        whole = re.sub(r"[.,](?=\d{3})", "", text, count=1)
        raise UserError(phrase("decision.two_ways", text=text, whole=whole, decimal=decimal))


def typed_figure(text: str, can_be_thousands: bool = True) -> tuple[str, float]:
    """Its sign, and its number."""
    cell = read_cell(text)
    if cell.unit or not math.isfinite(cell.number):
        raise UserError(phrase("decision.unclear_figure", text=text))
    if can_be_thousands:
        require_one_reading(text)
    return QUALIFIERS[cell.qualifier], cell.number
