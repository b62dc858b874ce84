"""Parts a table that holds several: a site in each column, or a certificate's blocks."""

from dataclasses import replace

import numpy as np

from hydro_tasks.intake.context import Context, listed
from hydro_tasks.intake.names.headers import Header
from hydro_tasks.intake.roles.profiles import Profiles
from hydro_tasks.intake.roles.tables import SITE_FIELDS, Table
from hydro_tasks.intake.samples.rows import LAB_CONTROLS, says


def parameter_in_title(table: Table, context: Context) -> Header | None:
    above = table.grid.codes[: table.header_row]
    texts = [*context.contents.texts[above[above != 0]], table.grid.sheet]
    named = [header for text in texts if (header := context.glossary.read(text)).is_parameter]
    return named[0] if len({header.meaning for header in named}) == 1 else None


def sites_across(table: Table, context: Context) -> list[Table]:
    """Dates run down and wells across, with the parameter in a column or in the title."""
    if (
        table.grid.transposed
        or table.has_parameters
        or table.columns(*SITE_FIELDS, "latitude", "x")
    ):
        return [table]
    columns = Profiles(table, context)
    wells = [p for p in columns.open if p.header.text and p.is_numeric]
    wells = [p for p in wells if not (p.header.unit.name or p.is_called("derived"))]
    in_title = parameter_in_title(table, context)
    if len(wells) < 2 or not table.columns("date") or not (in_title or table.columns("analyte")):
        return [table]
    # Beside a column of names, the numbers are rather what was measured at those.
    if any(
        p.is_text and not p.is_called("names_comment") and p.column < wells[0].column
        for p in columns.open
    ):
        return [table]
    wells += [p for p in columns.open if p.is_text and context.numbers.is_result[p.distinct].all()]
    if any(p.is_called("names_value") for p in wells):
        return [table]
    context.note("sites_from_headers", sites=listed([p.header.text for p in wells]))
    tables = []
    for well in wells:
        header = Header(well.header.text, "value", found_by="neighbours")
        if in_title and not table.columns("analyte"):
            header = replace(in_title, found_by="title")
        own = table.without({p.column for p in wells}).with_header(well.column, header)
        tables.append(replace(own, one_site=well.header.text))
    return tables


def certificate_blocks(table: Table, context: Context) -> list[Table]:
    """Labels that come again under the results start a block with samples of its own."""
    if not table.grid.transposed:
        return [table]
    labels = {*SITE_FIELDS, "date", "kind"}
    starts, seen, has_results = [0], set[str | None](), False
    for column, header in enumerate(table.headers):
        if has_results and header.meaning in labels & seen and table.codes(column).any():
            starts, seen, has_results = [*starts, column], set(), False
        seen.add(header.meaning)
        has_results |= header.is_parameter
    if not has_results:
        starts = starts[:-1] or starts
    everything, blocks = range(len(table.headers)), list[Table]()
    for start, end in zip(starts, [*starts[1:], len(everything)], strict=True):
        block = table.without(set(everything) - set(everything[start:end]))
        block = block.keeping(np.asarray(table.grid.codes[table.rows, start:end].any(axis=1)))
        # Among its controls, a lab lists other clients' samples that it analysed twice.
        is_controls = says(block, ("kind",), "lab_control", context).any()
        if blocks and is_controls and not block.columns("site", "site_name"):
            context.note("rows_lab_control", count=len(block.rows))
            for column in everything[start:end]:
                context.ledger.enter(table.grid, block.rows, column, LAB_CONTROLS)
        else:
            blocks.append(block)
    return blocks
