"""Carries out a person's decision, and rebuilds what follows from it."""

from collections.abc import Callable, Sequence
from typing import Any

from hydro_tasks.pipeline.stages import JUDGING, refresh
from hydro_tasks.records.errors import Conflict, NotFound
from hydro_tasks.records.phrases import phrase
from hydro_tasks.records.review import Groups
from hydro_tasks.settings.project import Project
from hydro_tasks.store import review
from hydro_tasks.store.database import Store
from hydro_tasks.store.decisions import is_unchecked
from hydro_tasks.store.exports import held_count
from hydro_tasks.workspace import commands
from hydro_tasks.workspace.access import writing
from hydro_tasks.workspace.commands import Command, Effect, Grounds, Outcome, Signature
from hydro_tasks.workspace.decisions import results as on_results
from hydro_tasks.workspace.decisions import sites as on_sites
from hydro_tasks.workspace.decisions.signed import Signed
from hydro_tasks.workspace.selection import named_file

_HANDLERS: dict[type[Command], Callable[[Any, Signed], Effect]] = {
    commands.Release: on_results.release,
    commands.Correct: on_results.correct,
    commands.Reject: on_results.reject,
    commands.Resample: on_results.resample,
    commands.SwapColumns: on_results.swap,
    commands.IgnoreColumn: on_results.ignore,
    commands.Withdraw: on_results.withdraw,
    commands.Acknowledge: on_results.acknowledge,
    commands.Dismiss: on_results.dismiss,
    commands.Undo: on_results.undo,
    commands.Rename: on_sites.rename,
    commands.Merge: on_sites.merge,
    commands.Split: on_sites.split,
    commands.Retire: on_sites.retire,
    commands.SetDetails: on_sites.set_details,
    commands.Move: on_sites.move,
    commands.SwapBottles: on_sites.swap_bottles,
}


def record(
    store: Store, project: Project, command: Command, signature: Signature, *more: Command
) -> tuple[int, Effect]:
    """Append a decision, and give its number and its first effect. Nothing is rebuilt."""
    signed = Signed(store, project, signature)
    effects = [_HANDLERS[type(one)](one, signed) for one in (command, *more)]
    return signed.number, effects[0]


def _takes_out_unchecked_file(store: Store, command: Command) -> bool:
    """That must work even where the file makes every rebuild fail."""
    if not isinstance(command, commands.Withdraw) or command.undo:
        return False
    return is_unchecked(store, named_file(store, command.file)[0])


def _require_unchanged(store: Store, grounds: Grounds, within: Groups) -> None:
    samples, sites = set(grounds.samples), set(grounds.sites)
    groups = {group.lower() for group in within}
    found = review.groups_of(store, grounds.samples, grounds.sites)
    if groups and not set(found.values()) <= groups:
        raise NotFound
    for line in review.decision_lines(store, grounds.seen.decision):
        if line.sample_id in samples or line.site in sites or line.file in grounds.files:
            about = {"what": line.site or line.file, "name": line.decided_by or "?"}
            raise Conflict(phrase("decision.decided_meanwhile", **about))
    for sample_id, site in review.delivered_since(store, grounds.seen):
        if sample_id in samples or site in sites:
            raise Conflict(phrase("decision.delivered_meanwhile", site=site))
    if (samples | sites) - found.keys():
        raise Conflict(phrase("decision.changed_meanwhile"))


def decide(project: Project, command: Command, signature: Signature) -> Outcome:
    """Samples and alerts follow at once. A decision that cannot be carried out is not kept."""
    return decide_together(project, [command], signature)


def decide_together(
    project: Project,
    wanted: Sequence[Command],
    signature: Signature,
    grounds: Grounds | None = None,
) -> Outcome:
    """Commands of one kind as one decision, which one undo takes back."""
    with writing(project, ()) as store:
        if not _takes_out_unchecked_file(store, wanted[0]):
            refresh(store, project, JUDGING)
        if grounds:
            _require_unchanged(store, grounds, signature.groups)
        with store.transaction():
            number, effect = record(store, project, wanted[0], signature, *wanted[1:])
            refresh(store, project, JUDGING)
        return Outcome(number, effect, held_count(store))
