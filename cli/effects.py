"""Says what a decision did."""

from hydro_tasks.catalog.catalog import Catalog
from hydro_tasks.catalog.messages import word_result
from hydro_tasks.reporting.terminal import counted
from hydro_tasks.workspace.commands import Effect

_SOURCE = "written {as_written} in {file} {cell}"
_SENTENCES = {
    "released": "Released {samples}.",
    "held": "Held {samples}.",
    "corrected": f"{{sample}}: {{parameter}}, {_SOURCE}, is now {{now}}.{{others}}",
    "rejected": "{sample}: rejected {results}.",
    "resample": "{site} is on the resample list, until the lab has a later sample of it.",
    "columns_swapped": (
        '{file}: swapped "{header}" and "{other_header}". The same command swaps them back.'
    ),
    "column_ignored": '{file}: "{header}" is left out.',
    "column_used": '{file}: "{header}" is used again.',
    "withdrawn": "{file} is withdrawn, and stays in the archive.",
    "reinstated": "{file} is in use again.",
    "acknowledged": "Acknowledged at {site}: {parameters}.",
    "dismissed": "Dismissed {questions}.",
    "undone": 'Took back decision {decision_id}: {action}, for "{reason}".',
    "renamed": "{site} is now {name}. Files may use either name.",
    "merged": "{site} is now a part of {into}. Files may use either name.",
    "split": "{name} is a new site, with {samples} of {site}.",
    "retired": "{site} is retired, and keeps its history.",
    "in_use": "{site} is in use again.",
    "details_set": "{site} now has {details}.",
    "moved": "{sample} is now at {place}.",
    "bottles_swapped": "Swapped the bottles of {sample} and {other_sample}.",
}


def worded(effect: Effect, catalog: Catalog) -> str:
    shown = dict(effect.arguments)
    for name, value in effect.arguments.items():
        if name in ("samples", "results", "questions"):
            shown[name] = counted(value, name.removesuffix("s"))
        elif name in ("parameters", "place"):
            shown[name] = ", ".join(value)
        elif name == "details":
            shown[name] = " and ".join(f"the {k} {v}" if v else f"no {k}" for k, v in value.items())
        elif name == "others":
            rest = "; ".join(map(_SOURCE.format_map, value))
            shown[name] = rest and f" Still in force: {rest}. Name one with --cell."
        elif name == "value":
            result = shown["parameter"], shown["qualifier"], value
            shown["now"] = word_result(*result, catalog, shown["unit"])
    return _SENTENCES[effect.code].format_map(shown)
