"""Reads where in a well a row's water was taken: its screen and its sampling depth."""

import re

import numpy as np

from hydro_tasks.catalog.words import plain
from hydro_tasks.intake.context import Context
from hydro_tasks.intake.roles.tables import Table
from hydro_tasks.intake.samples.lengths import lengths_m
from hydro_tasks.intake.samples.rows import says
from hydro_tasks.intake.texts import Texts, each_text, joined, label
from hydro_tasks.records.arrays import Floats

_RANGE = re.compile(r"(\d+(?:[.,]\d+)?) ?m? ?(?:-|to|a) ?(\d+(?:[.,]\d+)?) ?m?")


def _screen(text: str) -> str:
    """One spelling for an interval, so that `10 - 15 m` and `10.0-15.0` are the same screen."""
    if found := _RANGE.fullmatch(plain(text[:100])):
        return "-".join(f"{float(end.replace(',', '.')):g}" for end in found.groups())
    return label(text)


def read_points(table: Table, context: Context) -> tuple[Texts, Floats]:
    """Each row's screen and sampling depth. A depth such as `10-15` or `deep` names a screen."""
    screens = each_text(table.field("screen"), _screen, context)
    # Water after treatment says nothing of the well's own, so it is a point by itself.
    treated = says(table, ("kind", "type"), "treated", context)
    screens[treated] = joined(screens[treated], np.full(treated.sum(), "treated", object), " / ")
    depths_m = np.full(len(table.rows), np.nan)
    is_open = np.ones(len(table.rows), dtype=bool)
    for column in table.columns("sample_depth"):
        codes = table.codes(column)
        given = is_open & ~(context.numbers.missing | context.numbers.missing_code)[codes]
        depths_m[given] = lengths_m(table, [column], context)[given]
        named = given & np.isnan(depths_m)
        screens[named] = joined(screens[named], each_text(codes[named], _screen, context), " / ")
        is_open &= ~given
    # A depth names a point, so two spellings of it must give the very same number.
    return screens, depths_m.round(4)
