"""Records decisions on results, files and alerts."""

import json
import math
from typing import Any

import pandas as pd

from hydro_tasks.catalog.parameters import Parameter
from hydro_tasks.catalog.units import Unit, conversion, stored_unit
from hydro_tasks.catalog.words import means, plain
from hydro_tasks.intake.cells.numbers import COMMA_OR_THOUSANDS, read_cell, says_present
from hydro_tasks.intake.cells.unit_text import parse_unit
from hydro_tasks.intake.context import listed
from hydro_tasks.records.delivery import QUALIFIERS
from hydro_tasks.records.errors import UserError
from hydro_tasks.records.phrases import phrase
from hydro_tasks.records.terms import SampleKind, Status
from hydro_tasks.store import alerts, decisions, samples
from hydro_tasks.store.exports import open_questions
from hydro_tasks.workspace import commands, selection
from hydro_tasks.workspace.commands import Effect
from hydro_tasks.workspace.decisions.signed import CELL, Signed


def release(command: commands.Release, signed: Signed) -> Effect:
    store = signed.store
    campaign = selection.named_campaign(store, command.campaign)
    known = decisions.sample_list(store, campaign=campaign, has_holds=True)
    eligible = (known["status"] == Status.HELD) != command.undo
    if command.check:
        eligible &= known["holds"] == command.check
    state = "released" if command.undo else "held"
    chosen = [] if command.samples else list(known["sample_id"][eligible])
    for name in command.samples:
        own = selection.named_samples(store, name, campaign)
        own = own[own["sample_id"].isin(known["sample_id"][eligible])]
        if own.empty:
            raise UserError(
                f'"{name}" has no {state} sample. wellwatch status lists the held ones.'
            )
        chosen.append(selection.only_sample(own, name))
    if not chosen:
        checks = ", ".join(sorted(set(" ".join(known["holds"]).split()))) or "none"
        raise UserError(
            f'No sample is {state} for "{command.check}" alone. Checks that hold samples: {checks}.'
        )
    signed.record(
        "hold" if command.undo else "release", decisions.sample_places(store, chosen)[CELL]
    )
    return Effect("held" if command.undo else "released", {"samples": len(chosen)})


def _stored_value(parameter: Parameter, text: str, result: dict[Any, Any]) -> tuple[float, str]:
    """A typed value in the parameter's stored unit, and its qualifier."""
    # A project's parameter can have a unit that only its labs know.
    bare = text.removesuffix(f" {parameter.unit}")
    cell = read_cell(bare)
    if parameter.is_count and says_present(plain(text)):
        return 0, ">"
    if parameter.is_count and means(text, "germ_absent"):
        return math.nan, "<"
    if cell.mark == COMMA_OR_THOUSANDS or not (
        cell.missing or cell.qualifier or math.isfinite(cell.number)
    ):
        raise UserError(phrase("decision.unclear_value", text=text))
    if (
        not cell.unit
        and bare == text
        and math.isfinite(cell.number)
        and (result["factor"], result["shift"]) != (1, 0)
    ):
        raise UserError(
            phrase(
                "decision.which_unit",
                text=text,
                unit=result["unit_as_read"],
                other_unit=stored_unit(parameter),
            )
        )
    scale = conversion(parameter, parse_unit(cell.unit) or Unit())
    if scale is None:
        own = str(stored_unit(parameter))
        code = "decision.wrong_unit" if own else "decision.no_unit"
        raise UserError(phrase(code, unit=cell.unit, parameter=parameter.code, other_unit=own))
    return cell.number * scale[0] + scale[1], QUALIFIERS[cell.qualifier]


def _is_impossible(parameter: Parameter, value: float) -> bool:
    least, most = parameter.possible_min, parameter.possible_max
    return (least is not None and value < least) or (most is not None and value > most)


def _in_force(
    signed: Signed, sample_id: str, command: commands.Correct | commands.Reject
) -> pd.DataFrame:
    parameter, cell = command.parameter, command.cell
    results = decisions.sample_results(signed.store, [sample_id])
    results = results[~results["superseded"]]
    if command.sheet:
        results = results[results[["file_id", "sheet_no"]].eq(list(command.sheet)).all(axis=1)]
    if parameter:
        results = selection.results_for(results, parameter, signed.catalog)
    if results.empty:
        raise UserError(
            f"{sample_id} has no result for {parameter}. To add one, deliver a file that has it."
        )
    if cell and cell.upper() not in set(results["cell"]):
        raise UserError(f"{cell} is not among its cells: {listed(list(results['cell']))}.")
    return results[results["cell"] == cell.upper()] if cell else results


def correct(command: commands.Correct, signed: Signed) -> Effect:
    sample_id = selection.named_sample(signed.store, command.sample, command.campaign)["sample_id"]
    results = _in_force(signed, sample_id, command)
    result, *others = results.sort_values(["used", "file_id"], ascending=False).to_dict("records")
    code, unit = result["parameter"], result["unit"]
    known = signed.catalog.parameters.get(code)
    value, qualifier = _stored_value(known or Parameter(code, code, unit), command.value, result)
    if known and not qualifier and _is_impossible(known, value):
        raise UserError(phrase("decision.impossible", text=command.value))
    line = {key: result[key] for key in CELL} | {"parameter": known and code}
    signed.record("correct", line | {"number": value, "qualifier": qualifier}, unit=unit)
    source = ("as_written", "file", "cell")
    rest = [{key: other[key] for key in source} for other in others if pd.isna(other["line_no"])]
    now = {"parameter": code, "qualifier": qualifier, "value": value, "unit": unit}
    return Effect(
        "corrected",
        {"sample": sample_id, **now, **{key: result[key] for key in source}, "others": rest},
    )


def reject(command: commands.Reject, signed: Signed) -> Effect:
    sample_id = selection.named_sample(signed.store, command.sample, command.campaign)["sample_id"]
    results = _in_force(signed, sample_id, command)
    signed.record("reject", results[CELL])
    return Effect("rejected", {"sample": sample_id, "results": len(results)})


def resample(command: commands.Resample, signed: Signed) -> Effect:
    sample = selection.named_sample(signed.store, command.sample, command.campaign)
    if sample["kind"] == SampleKind.BLANK:
        raise UserError(phrase("decision.blank"))
    signed.record("resample", decisions.sample_places(signed.store, [sample["sample_id"]])[CELL])
    return Effect("resample", {"site": sample["site"]})


def swap(command: commands.SwapColumns, signed: Signed) -> Effect:
    store = signed.store
    file_id, name = selection.named_file(store, command.file)
    header, other = (
        selection.named_column(store, file_id, c, signed.catalog)
        for c in (command.column, command.other_column)
    )
    if header == other:
        raise UserError(f'Both names are the column "{header}". Name two different columns.')
    signed.record("swap", {"file_id": file_id, "header": header, "other_header": other})
    return Effect("columns_swapped", {"file": name, "header": header, "other_header": other})


def ignore(command: commands.IgnoreColumn, signed: Signed) -> Effect:
    file_id, name = selection.named_file(signed.store, command.file)
    header = selection.named_column(signed.store, file_id, command.column, signed.catalog)
    signed.record("use" if command.undo else "ignore", {"file_id": file_id, "header": header})
    return Effect(
        "column_used" if command.undo else "column_ignored", {"file": name, "header": header}
    )


def withdraw(command: commands.Withdraw, signed: Signed) -> Effect:
    file_id, name = selection.named_file(signed.store, command.file, in_force=not command.undo)
    decisions.hand_on(signed.store, file_id)
    signed.record("reinstate" if command.undo else "withdraw", {"file_id": file_id})
    return Effect("reinstated" if command.undo else "withdrawn", {"file": name})


def acknowledge(command: commands.Acknowledge, signed: Signed) -> Effect:
    site, site_id, _ = selection.named_site(signed.store, command.site)
    found = alerts.open_parameters(signed.store, site)
    wanted = command.parameter and selection.parameter_code(command.parameter, signed.catalog)
    chosen = [code for code in found if wanted in (None, code)]
    if not chosen:
        raise UserError(
            f"{site} has no open alert"
            + (f" for {command.parameter}. It has: {', '.join(found)}." if found else ".")
        )
    number = signed.record("acknowledge", pd.DataFrame({"site_id": site_id, "parameter": chosen}))
    alerts.acknowledge(
        signed.store, number, site, chosen, signed.reason, signed.settings.alerts.worsened_by_pct
    )
    return Effect("acknowledged", {"site": site, "parameters": chosen})


def dismiss(command: commands.Dismiss, signed: Signed) -> Effect:
    checks = {asked.question: asked.check for asked in open_questions(signed.store)}
    chosen = [
        *command.questions,
        *(question for question, own in checks.items() if own == command.check),
    ]
    unknown = [question for question in chosen if question not in checks]
    if unknown or not chosen:
        raise UserError(
            f"There is no open question {listed(unknown) or command.check}. "
            "wellwatch export questions lists them."
        )
    details = [json.dumps({"question": question}) for question in chosen]
    signed.record("dismiss", pd.DataFrame({"details": details}))
    return Effect("dismissed", {"questions": len(chosen)})


def undo(command: commands.Undo, signed: Signed) -> Effect:
    lines = samples.decisions(signed.store)
    numbers = lines["decision_id"]
    found = lines[numbers == (numbers.max() if command.decision is None else command.decision)]
    if found.empty:
        which = "decision" if command.decision is None else f"decision {command.decision}"
        raise UserError(f"No {which} is in force. wellwatch export decisions lists them.")
    last = found.iloc[0]
    signed.record("undo", {}, decision=int(last["decision_id"]))
    return Effect("undone", {key: last[key] for key in ("decision_id", "action", "reason")})
