"""Records a chemist's decisions as facts. Each gives back a sentence that says what it did."""

import math
from collections.abc import Sequence
from typing import Any

import pandas as pd

from hydro_tasks.chemistry.units import Unit, conversion, stored_unit
from hydro_tasks.intake.numbers import COMMA_OR_THOUSANDS, read_cell
from hydro_tasks.intake.unit_text import parse_unit
from hydro_tasks.pipeline import selection
from hydro_tasks.records.delivery import QUALIFIERS
from hydro_tasks.records.errors import UserError
from hydro_tasks.reporting.terminal import counted
from hydro_tasks.store import decisions
from hydro_tasks.store.database import Store


def _append(store: Store, action: str, reason: str, targets: pd.DataFrame | dict[str, Any]) -> None:
    if not reason.strip():
        raise UserError("Give a reason with --reason; it is kept with the decision.")
    rows = pd.DataFrame([targets]) if isinstance(targets, dict) else targets
    decisions.append_decisions(store, action, reason.strip(), rows)


def release(
    store: Store,
    names: Sequence[str],
    check: str | None,
    campaign: str | None,
    reason: str,
    undo: bool,
) -> str:
    """Release the named samples, or all that `check` alone holds. `undo` holds them again."""
    known = selection.in_campaign(store, campaign)
    eligible = (known["holds"] != "") & ((known["status"] == "held") != undo)
    if check:
        eligible &= known["holds"] == check
    state = "released" if undo else "held"
    chosen = [] if names else list(known["sample_id"][eligible])
    for name in names:
        own = selection.named_samples(known, name)
        if not eligible[own.index].any():
            raise UserError(
                f'"{name}" has no {state} sample. wellwatch status lists the held ones.'
            )
        chosen.append(selection.only_sample(own[eligible[own.index]], name))
    if not chosen:
        checks = ", ".join(sorted(set(" ".join(known["holds"]).split()))) or "none"
        raise UserError(
            f'No sample is {state} for "{check}" alone. Checks that hold samples: {checks}.'
        )
    _append(store, "hold" if undo else "release", reason, decisions.sample_places(store, chosen))
    return f"{'Held' if undo else 'Released'} {counted(len(chosen), 'sample')}."


def _stored_value(code: str, text: str, result: dict[Any, Any]) -> tuple[float, str]:
    """A typed value in the parameter's stored unit, and its qualifier."""
    cell = read_cell(text)
    if cell.mark == COMMA_OR_THOUSANDS or not (
        cell.missing or cell.qualifier or math.isfinite(cell.number)
    ):
        raise UserError(f'"{text}" is not clear as a value. Write it like 1570.5, "<0.5" or none.')
    if (
        not cell.unit
        and math.isfinite(cell.number)
        and (result["factor"], result["shift"]) != (1, 0)
    ):
        raise UserError(
            f"The lab's file gives this in {result['unit_as_read']}, so say which unit you mean: "
            f'"{text} {result["unit_as_read"]}" or "{text} {stored_unit(code)}".'
        )
    scale = conversion(code, parse_unit(cell.unit) or Unit())
    if scale is None:
        raise UserError(f"{cell.unit} is not a unit of {code}. Use {stored_unit(code)}.")
    return cell.number * scale[0] + scale[1], QUALIFIERS[cell.qualifier]


def correct(
    store: Store, name: str, campaign: str | None, parameter: str, text: str, reason: str
) -> str:
    code = selection.parameter_code(parameter)
    sample_id = selection.only_sample(
        selection.named_samples(selection.in_campaign(store, campaign), name), name
    )
    results = decisions.sample_results(store, [sample_id], code)
    if not results["used"].any():
        raise UserError(
            f"{sample_id} has no result for {code}. To add one, deliver a file that has it."
        )
    result = results[results["used"]].to_dict("records")[0]
    value, qualifier = _stored_value(code, text, result)
    place = {key: result[key] for key in ("file_id", "sheet_no", "row_no", "column_no")}
    number = (value - result["shift"]) / result["factor"]
    _append(store, "correct", reason, place | {"number": number, "qualifier": qualifier})
    now = (
        f"{qualifier}{value:g} {result['unit']}".strip()
        if math.isfinite(value)
        else "not detected"
        if qualifier
        else "left out"
    )
    source = "written {as_written} in {file} {cell}".format_map(result)
    return f"{sample_id}: {code}, {source}, is now {now}."


def swap(store: Store, file: str, column: str, other_column: str, reason: str) -> str:
    file_id, name = selection.named_file(store, file)
    header, other = (selection.named_column(store, file_id, c) for c in (column, other_column))
    if header == other:
        raise UserError(f'Both names are the column "{header}". Name two different columns.')
    _append(store, "swap", reason, {"file_id": file_id, "header": header, "other_header": other})
    return f'{name}: swapped "{header}" and "{other}". The same command swaps them back.'


def ignore(store: Store, file: str, column: str, reason: str, undo: bool) -> str:
    file_id, name = selection.named_file(store, file)
    header = selection.named_column(store, file_id, column)
    _append(store, "use" if undo else "ignore", reason, {"file_id": file_id, "header": header})
    return f'{name}: "{header}" is {"used again" if undo else "left out"}.'


def withdraw(store: Store, file: str, reason: str, undo: bool) -> str:
    file_id, name = selection.named_file(store, file, in_force=not undo)
    _append(store, "reinstate" if undo else "withdraw", reason, {"file_id": file_id})
    return f"{name} is {'in use again' if undo else 'withdrawn, and stays in the archive'}."
