"""One thing measured in one way, and the reading of its cells into numbers."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from hydro_tasks.catalog.parameters import MAJOR_IONS
from hydro_tasks.chemistry.units import Unit, conversion, stored_unit
from hydro_tasks.intake.context import Context
from hydro_tasks.intake.grids import EMPTY, Codes
from hydro_tasks.intake.headers import Header
from hydro_tasks.intake.numbers import COMMA, COMMA_OR_THOUSANDS, POINT, POINT_OR_THOUSANDS
from hydro_tasks.intake.tables import Table
from hydro_tasks.intake.unit_text import parse_unit
from hydro_tasks.records.arrays import Booleans, Floats, Integers
from hydro_tasks.records.delivery import BELOW

# A doubt about one of these stops the whole file.
ESSENTIAL = (*MAJOR_IONS, "alkalinity", "ec")
# An instrument gives a slightly negative figure for what it does not find. [mg/L]
_NOISE_BELOW_ZERO_MG_L = -0.1


@dataclass
class Series:
    """A column of a wide table, or the rows of a long one with one analyte and unit."""

    table: Table
    header: Header
    label_cell: str  # where its name is, for messages
    column: int
    positions: Integers  # of its cells among the table's rows
    flags: NDArray[np.int8] | None = None  # qualifiers that stand in another column
    limits: Codes | None = None  # and detection limits
    method: str = ""
    repeats: "Series | None" = None  # the preferred column of the same parameter
    other_basis_factor: float | None = None
    unit: Unit = field(init=False)  # this and the rest are set by `read_series`
    numbers: Floats = field(init=False)
    qualifiers: NDArray[np.int8] = field(init=False)

    @property
    def parameter(self) -> str | None:
        return self.header.meaning if self.header.is_parameter else None

    @property
    def is_analyte(self) -> bool:
        """Whether it has no known parameter, but may be something measured in the water."""
        return bool(self.header.analyte)

    @property
    def codes(self) -> Codes:
        return np.asarray(self.table.grid.codes[self.table.rows[self.positions], self.column])

    def scale(self, unit: Unit | None = None) -> tuple[float, float]:
        """The factor and shift into the parameter's stored unit."""
        found = conversion(self.parameter, unit or self.unit) if self.parameter else None
        return found or (1.0, 0.0)

    def map_option(self, unit: Unit | None = None) -> str:
        """The option that would state this series' parameter, by default in its usual unit."""
        code = self.parameter or self.header.unclear or ""
        return f'--map "{self.header.text}={code}:{unit or stored_unit(code)}"'

    def keep(self, kept: Booleans) -> None:
        self.positions = self.positions[kept]
        self.numbers, self.qualifiers = self.numbers[kept], self.qualifiers[kept]


def _decimal_marks(series: Series, in_file: set[int], context: Context) -> set[int]:
    """The column's own evidence comes first, then the file's, then the user's word."""
    codes = series.codes if series.limits is None else np.append(series.codes, series.limits)
    stated = {".": {POINT}, ",": {COMMA}}.get(context.settings.decimal_mark, set())
    for marks in (context.numbers.decimal_marks(codes), in_file, stated):
        if len(marks) == 1:
            return marks
    # Only a file that might use decimal commas can mean thousands by a point.
    shown = context.numbers.mark[codes]
    commas_possible = COMMA in in_file or series.table.grid.separator == ";"
    return set() if commas_possible or (shown == COMMA_OR_THOUSANDS).any() else {POINT}


def _unit_in_cells(series: Series, codes: Codes, context: Context) -> Booleans:
    """Take up a unit that only the cells state. Gives the cells that state a different one."""
    if not context.numbers.units or series.parameter is None:
        return np.zeros(len(codes), dtype=bool)
    stating = np.unique(codes[np.isin(codes, list(context.numbers.units))])
    units = {int(code): parse_unit(context.numbers.units[code]) or Unit() for code in stating}
    if not series.unit.name and len(set(units.values())) == 1:
        only = next(iter(units.values()))
        if conversion(series.parameter, only):
            series.unit = Unit(only.name, only.basis or series.unit.basis)
    own = Unit(series.unit.name or stored_unit(series.parameter).name, series.unit.basis)
    return np.isin(codes, [code for code, u in units.items() if u not in (own, Unit(own.name))])


def _read(series: Series, marks_in_file: set[int], context: Context) -> None:
    numbers, codes = context.numbers, series.codes
    marks = _decimal_marks(series, marks_in_file, context)
    series.unit = series.header.unit
    series.numbers, series.qualifiers = numbers.resolved(codes, marks), numbers.qualifier[codes]
    unsure = np.isin(numbers.mark[codes], (POINT_OR_THOUSANDS, COMMA_OR_THOUSANDS))
    if series.parameter and not marks and unsure.any():
        first = int(unsure.argmax())
        context.fault(
            series.table.grid.where(series.table.rows[series.positions[first]], series.column),
            f"{context.contents.texts[codes[first]]} could be {numbers.number[codes[first]]:g} or "
            f'{numbers.number[codes[first]] * 1000:g}. Add --decimal-mark "," or '
            '--decimal-mark ".", '
            "or set decimal_mark under [reading] in wellwatch.toml.",
        )
    series.numbers[_unit_in_cells(series, codes, context)] = np.nan
    # -99 mV is a real redox potential.
    missing = numbers.missing[codes] | (numbers.missing_code[codes] & (series.parameter != "orp"))
    series.numbers[missing] = np.nan
    if series.flags is not None:
        series.qualifiers = np.where(series.flags > 0, series.flags, series.qualifiers)
        missing &= series.flags == 0
    if series.parameter and stored_unit(series.parameter).name == "mg/L":
        mg_l = series.numbers * series.scale()[0]
        if series.parameter not in ESSENTIAL:
            series.qualifiers[(mg_l < 0) & (mg_l > _NOISE_BELOW_ZERO_MG_L)] = BELOW
    no_limit = (series.qualifiers == BELOW) & ~(series.numbers > 0)
    limits = series.limits if series.limits is not None else np.full(len(codes), EMPTY, np.int32)
    stated = numbers.resolved(limits[no_limit], marks)
    in_other_unit = _unit_in_cells(series, limits[no_limit], context)
    series.numbers[no_limit] = np.where((stated > 0) & ~in_other_unit, stated, np.nan)
    series.keep(~missing)


def read_series(all_series: list[Series], context: Context) -> None:
    """Give each series its numbers and qualifiers, and drop its missing cells."""
    marks: dict[str, set[int]] = {}
    for series in all_series:
        in_file = marks.setdefault(series.table.grid.file, set())
        if series.parameter:
            in_file |= context.numbers.decimal_marks(series.codes)
    for series in all_series:
        _read(series, marks[series.table.grid.file], context)


def check_units_are_clear(all_series: list[Series], context: Context) -> None:
    """A known name in an unknown unit stops the file, if the file cannot do without it."""
    present = {
        (id(series.table), series.parameter) for series in all_series if not series.header.is_part
    }
    for series in all_series:
        code, text = series.header.unclear, series.header.text
        if code is None or (id(series.table), code) in present or not len(series.positions):
            continue
        fix = series.map_option()
        if code in ESSENTIAL:
            context.fault(
                series.label_cell,
                f'the unit of "{text}" is not understood. '
                f'State it, as in {fix}, or leave the column out with --map "{text}=ignore".',
            )
        else:
            context.note("unit_unclear", header=text, fix=fix)
