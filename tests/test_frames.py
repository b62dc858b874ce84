"""Holds the frames of a real run to the tables that their signatures name."""

import gc
import sys
import threading
from contextlib import contextmanager
from datetime import date
from functools import cache
from importlib import import_module
from types import FunctionType
from typing import Annotated, get_args, get_origin

import pandas as pd
import pytest

from hydro_tasks.pipeline.modelling.training import retrain
from hydro_tasks.records import frames
from hydro_tasks.store.database import open_store
from tests.models.networks import lab_table
from tests.network import Network

# Modules that are imported only once they are needed, and so would not be watched.
LATE_IMPORTS = (
    "alerts.unjudged",
    "pipeline.telling.report_mail",
    "quality.assessment",
    "models.index_study",
)
KINDS = {"text": "O", "number": "f", "whole": "iu", "flag": "b", "day": "M", "objects": "O"}
SQL_KINDS = {
    "VARCHAR": "text", "JSON": "text", "DOUBLE": "number", "INTEGER": "whole", "BIGINT": "whole",
    "BOOLEAN": "flag", "DATE": "day", "TIMESTAMP": "day", "VARCHAR[]": "objects",
}  # fmt: skip
# Ten non-detects share a line of the report, and a date in the future raises a question.
PESTICIDES = "Aldrin Alachlor Carbofuran Chlordane Dieldrin Endrin Lindane Simazine Toxaphene DDT"
LATER = (
    "Well,Date,NO3 (mg/L),Atrazine (ug/L),Quuxol (mg/L),"
    + ",".join(f"{name} (ug/L)" for name in PESTICIDES.split())
    + "\n"
    + "".join(
        f"{sample},5,3{',<0.001' * 10}\n"
        for sample in ("W01,2025-11-01,300", "W01,2025-11-09,<3", "W02,2025-11-01,200")
    )
    + f"W03,{date.today().year + 1}-11-01,3,5,3{',<0.001' * 10}\n"
)


def declared(hint):
    return get_args(hint)[1] if get_origin(hint) is Annotated else None


@contextmanager
def watching():
    """Collects each frame that enters or leaves a function, or a record, under a table's name."""
    hints, seen = {}, []
    for function in gc.get_objects():
        if type(function) is FunctionType and str(function.__module__).startswith("hydro_tasks"):
            own = {name: declared(hint) for name, hint in function.__annotations__.items()}
            if own := {k: v for k, v in own.items() if isinstance(v, frames.Columns)}:
                hints[id(function.__code__)] = function.__qualname__, own

    def trace(call, event, value):
        if id(call.f_code) not in hints:
            return None
        where, own = hints[id(call.f_code)]
        call.f_trace_lines = False
        given = {"call": call.f_locals, "return": {"return": value}}.get(event, {})
        for name in own.keys() & given.keys():
            if given[name] is not None:
                seen.append((f"{where}: {name}", own[name], given[name].copy(deep=False)))
        return trace

    before = sys.gettrace()
    sys.settrace(trace)
    threading.settrace(trace)
    try:
        yield seen
    finally:
        sys.settrace(before)
        threading.settrace(before)


def faults(frame, columns, described):
    kinds = {name: kind for kind in KINDS for name in getattr(columns, kind).split()}
    if columns.stored:
        lacking = [*columns.without.split(), columns.key]
        kinds |= {n: SQL_KINDS[t] for n, t, *_ in described(columns.stored) if n not in lacking}
    if columns.key and frame.index.name != columns.key:
        yield f"is not indexed by {columns.key}"
    for name, kind in kinds.items():
        if name not in frame:
            yield f"lacks {name}"
        elif len(known := frame[name].dropna()):
            # Missing values turn whole numbers into floats, and flags into objects.
            if kind == "whole" and known.dtype.kind == "f" and (known % 1 == 0).all():
                continue
            if known.infer_objects().dtype.kind not in KINDS[kind]:
                yield f"has {name} as {frame[name].dtype}, not as {kind}"


def test_a_missing_column_a_wrong_type_and_a_wrong_index_are_found():
    columns = frames.Columns("stored", key="site", number="value")
    found = faults(pd.DataFrame({"value": ["1"]}), columns, lambda _: [("day", "DATE")])
    assert list(found) == ["is not indexed by site", "has value as str, not as number", "lacks day"]


@pytest.mark.slow
@pytest.mark.draws
def test_the_frames_of_a_run_are_as_declared(tmp_path, small_ensembles):
    for module in LATE_IMPORTS:
        import_module(f"hydro_tasks.{module}")
    network = Network(tmp_path, '[models]\nscheduled = ["xgboost"]\nwell_groups = 2')
    with watching() as seen:
        network.load(lab_table(wells=17, campaigns=2).to_csv(index=False))
        retrain(network.project)
        assert network.run(LATER)
        network.decide("set W01 --use irrigation")
        network.decide("correct W02 no3 100 --campaign 2025-11")
        assert network.run()

    with open_store(network.project.database) as store:
        described = cache(lambda table: store.rows(f"DESCRIBE {table}"))
        found = {
            f"{where} {fault}"
            for where, columns, frame in seen
            if frame.shape != (0, 0)
            for fault in faults(frame, columns, described)
        }
    assert sorted(found) == []
    filled = {columns for _, columns, frame in seen if len(frame)}
    tables = {name: declared(hint) for name, hint in vars(frames).items()}
    unseen = [name for name, columns in tables.items() if columns and columns not in filled]
    assert not unseen, f"This run fills no {', '.join(unseen)}."
