"""Carries a form's decision to the workspace, signed by whoever sent it."""

from collections.abc import Sequence

from hydro_tasks.workspace.commands import Command, Grounds, Signature
from hydro_tasks.workspace.deciding import decide_together

from . import wording
from .sessions import Notice
from .visit import Visit

_REASONS_OFFERED = 8


def decide(
    visit: Visit,
    commands: Sequence[Command],
    about: str,
    samples: Sequence[str] = (),
    sites: Sequence[str] = (),
    files: Sequence[str] = (),
) -> Notice:
    """`about` names what it is about. When this returns, it is on the disk, and pages show it."""
    reason, session = visit.text("reason"), visit.session
    signature = Signature(reason, visit.person.name, visit.groups)
    grounds = Grounds(visit.seen, tuple(samples), tuple(sites), tuple(files))
    outcome = decide_together(visit.view.project, commands, signature, grounds)
    visit.view = visit.desk.views.current(waits=True)
    if outcome.effect.code == "corrected" and len(commands) == 1:
        now, code = outcome.effect.arguments, outcome.effect.arguments["parameter"]
        value = wording.result(visit.t, code, now["qualifier"], now["value"], now["unit"])
        about += f" ({visit.t.parameter(code)} {value})"
    text = visit.t(f"desk.decided.{outcome.effect.code}", what=about)
    if outcome.effect.code == "undone":
        return Notice(text)
    session.reasons = list(dict.fromkeys([reason, *session.reasons]))[:_REASONS_OFFERED]
    return Notice(text, decision=outcome.number)
