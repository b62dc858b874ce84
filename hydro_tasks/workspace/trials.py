"""What loading a file would come to, tried on a copy of the store."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

from hydro_tasks.intake import reader
from hydro_tasks.intake.proposing import bare_table
from hydro_tasks.pipeline.loading import inbox
from hydro_tasks.pipeline.loading.deliveries import record
from hydro_tasks.pipeline.loading.reading import refusing_the_unreadable
from hydro_tasks.pipeline.loading.too_large import within_memory
from hydro_tasks.pipeline.stages import JUDGING, refresh
from hydro_tasks.records.delivery import Options
from hydro_tasks.records.errors import Refusal, UserError
from hydro_tasks.records.failures import in_words
from hydro_tasks.records.proposal import Proposal
from hydro_tasks.records.review import Consequences, Groups
from hydro_tasks.store import deliveries
from hydro_tasks.store import trials as stored
from hydro_tasks.store.views import sites
from hydro_tasks.workspace.access import trying
from hydro_tasks.workspace.views import View

if TYPE_CHECKING:
    from hydro_tasks.store.database import Store

Verdict = Literal["ready", "questions", "unreadable", "loaded", "withdrawn", "beyond_groups"]


@dataclass(frozen=True)
class Trial:
    verdict: Verdict
    proposal: Proposal | None = None
    faults: tuple[str, ...] = ()
    consequences: Consequences | None = None


def _proposal(view: View, files: Mapping[str, bytes], options: Options) -> Proposal:
    """A sheet with no table is shown too, so that its columns can be given their meanings."""
    layouts, settings = view.asked(deliveries.known_layouts), view.project.settings.reading
    with refusing_the_unreadable(next(iter(files))):
        found = reader.inspect(files, options, settings, layouts, view.catalog)
    if found.proposal.tables:
        return found.proposal
    bare = (bare_table(grid, found.context) for grid in found.grids[:1] if grid.codes.any())
    return replace(found.proposal, tables=tuple(bare))


def _stays_within(view: View, store: "Store", file_id: int, groups: Groups) -> bool:
    """A site that is new counts like another group's, or the answer would tell which exist."""
    placed = {(site.site, site.site_id, site.site_group) for site in sites(store)}
    before = {(site.site, site.site_id, site.site_group) for site in view.sites(()).values()}
    sampled = stored.sampled_sites(store, file_id)
    return placed == before and sampled is not None and sampled <= view.sites(groups).keys()


def _tried(view: View, files: Mapping[str, bytes], answers: Options, groups: Groups) -> Trial:
    project, sha256 = view.project, inbox.digest(files)
    with view.store() as store:
        earlier = deliveries.earlier_delivery(store, sha256)
    given = earlier.arrival.options if earlier else Options()
    proposal = _proposal(view, files, given.then(answers))
    if earlier and earlier.withdrawn:
        return Trial("beyond_groups" if groups else "withdrawn", proposal)
    if proposal.questions:
        return Trial("questions", proposal)
    with trying(project) as store:
        open_before = stored.alerts_to_act_on(store)
        record(store, project, files, answers, keep=False)
        try:
            refresh(store, project, JUDGING)
        except UserError as error:
            if groups:
                return Trial("beyond_groups", proposal)
            return Trial("unreadable", proposal, (in_words(error),))
        loaded = deliveries.earlier_delivery(store, sha256)
        assert loaded
        if groups and not _stays_within(view, store, loaded.arrival.file_id, groups):
            return Trial("beyond_groups", proposal)
        is_repeat = earlier is not None and loaded.delivery_id == earlier.delivery_id
        found = stored.consequences(store, loaded.arrival.file_id, open_before)
    return Trial("loaded" if is_repeat else "ready", proposal, (), found)


def trial(view: View, files: Mapping[str, bytes], answers: Options, groups: Groups) -> Trial:
    """Somebody who is limited to `groups` learns nothing from a file that goes beyond them."""
    try:
        return within_memory(next(iter(files)), lambda: _tried(view, files, answers, groups))
    except Refusal as refusal:
        if refusal.proposal and refusal.proposal.questions:
            return Trial("questions", refusal.proposal)
        return Trial("unreadable", refusal.proposal, tuple(refusal.faults))
    except UserError as error:
        return Trial("unreadable", None, (in_words(error),))
