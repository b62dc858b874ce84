"""Mail to the operator, when something needs a person. Nothing is said twice in a day."""

import os
import time
from collections.abc import Collection, Sequence
from contextlib import suppress
from datetime import date, timedelta
from itertools import pairwise
from pathlib import Path

from hydro_tasks.pipeline import liveness
from hydro_tasks.pipeline.loading import inbox
from hydro_tasks.pipeline.telling import recipients
from hydro_tasks.pipeline.telling.notices import DAY, MONTH, Notice, letter, note, notice
from hydro_tasks.records.correspondence import Dispatch
from hydro_tasks.records.errors import UserError
from hydro_tasks.records.phrases import phrase
from hydro_tasks.reporting.saving import save
from hydro_tasks.settings.project import Project
from hydro_tasks.store import mail_queue as mail_store
from hydro_tasks.store import service as stored
from hydro_tasks.store.database import Store, open_store
from hydro_tasks.store.derived import built_by_this_code
from hydro_tasks.store.restoring import end_repeats

_CAMPAIGNS_REMEMBERED = 7
_GROUPS_LISTED, _SITES_LISTED = 40, 10
_LONGEST_PAUSE_OF_A_NEW_NETWORK = timedelta(days=365)


def _queue(store: Store, project: Project, unreachable: Collection[str | None] = ()) -> bool:
    """One mail to each operator, of all that is new. Gives whether there was any.

    If no operator can be reached, those who read of the whole network stand in.
    """
    operators, readers = (
        [address for address in addresses if address not in unreachable]
        for addresses in (recipients.operators(project), recipients.whole_readers(project))
    )
    with store.transaction():
        new = stored.take_notices(store)
        for address in (operators or readers) if new else ():
            mail_store.queue(store, address, *letter(project, address, new), mail_store.OPERATORS)
    return bool(new and (operators or readers))


def note_refusal(project: Project, file: str, faults: Sequence[str], digest: str) -> None:
    """The same file is news again if it is refused for another reason."""
    advice = [phrase("refusal.what_to_do"), phrase("refusal.where")]
    if url := project.settings.desk.url:
        advice.append(phrase("refusal.at_the_desk", url=f"{url}/deliver"))
    what = notice(phrase("refusal.headline", file=file), *faults, "", *advice)
    with open_store(project.database) as store:
        note(store, what, DAY, topic=repr((what, digest)))


def overdue(store: Store, project: Project) -> str | None:
    """Says that the next campaign should have come, if it should."""
    days = project.settings.service.overdue_after_days
    campaigns = stored.latest_campaigns(store, _CAMPAIGNS_REMEMBERED)
    if days == 0 or not campaigns:
        return None
    name, day = campaigns[0]
    if days:
        due = day + timedelta(days=days)
    else:
        pauses = [later - earlier for (_, later), (_, earlier) in pairwise(campaigns)]
        longest = max(pauses) if len(pauses) > 1 else _LONGEST_PAUSE_OF_A_NEW_NETWORK
        # Counting from the last delivery too keeps a newly loaded old history from being overdue.
        due = max(day, stored.last_delivery_at(store).date()) + 1.5 * longest
    if date.today() <= due:
        return None
    return phrase("overdue.text", campaign=name, due=due)


def unknown_groups(store: Store, project: Project) -> list[str]:
    """Says which recipients name a group that no site is in, and so miss its alerts."""
    wanted = [(r.address, group) for r in project.settings.mail.recipients for group in r.groups]
    known = stored.site_groups(store) if wanted else {}
    names = ", ".join(name for name in list(known.values())[:_GROUPS_LISTED] if name)
    return [
        phrase("group.text", address=address, group=group, groups=names or phrase("group.none"))
        for address, group in wanted
        if known and group.strip().lower() not in known
    ]


def uncovered_alerts(store: Store, project: Project) -> list[str]:
    """Says which sites have an open alert that is in no recipient's groups."""
    if not project.settings.mail.recipients:
        return []
    sites = stored.alerted_sites(store, recipients.uncovered(project, stored.site_groups(store)))
    more = f" and {len(sites) - _SITES_LISTED:,} more" * (len(sites) > _SITES_LISTED)
    told = "the operators" if project.settings.service.operators else "nobody but outbox/"
    problem = (
        f"No recipient's groups cover {', '.join(sites[:_SITES_LISTED])}{more}, whose open alerts "
        f"go to {told}. Give them a group with `wellwatch set`, or mend mail.recipients."
    )
    return [problem] if sites else []


def rejections(store: Store, project: Project) -> list[str]:
    """Says which of the addresses in use no mail has reached since one was refused."""
    listed = [*project.settings.service.operators]
    listed += (recipient.address for recipient in project.settings.mail.recipients)
    return [
        f"{phrase('mail.refused', address=mail.address)}. {mail.reason}. "
        + phrase("mail.given_up", address=mail.address)
        for mail in mail_store.refused_mail(store)
        if (mail.address or "").lower() in map(str.lower, listed)
    ]


def _note_silences(store: Store, project: Project) -> None:
    is_built = built_by_this_code(store)
    if is_built and (late := overdue(store, project)):
        note(store, notice(phrase("overdue.headline"), late, phrase("overdue.advice")), MONTH)
    for unknown in unknown_groups(store, project) if is_built else ():
        note(store, notice(phrase("group.headline"), unknown), MONTH)
    for entry in inbox.stuck(project, DAY.total_seconds()):
        note(store, notice(phrase("inbox.headline"), entry.why_left), MONTH)
    for code in beat.hindrances if (beat := liveness.heartbeat(project)) else ():
        note(store, notice(phrase("serve.headline"), phrase(code)), DAY)


def _failure(faults: Sequence[str]) -> Notice:
    return notice(phrase("run.headline"), *faults, "", phrase("run.next"))


def send_mail(project: Project, faults: Sequence[str] = (), is_idle: bool = False) -> Dispatch:
    """Queue what the operator has to hear, such as a run's `faults`, and send the queue.

    A service that `is_idle` leaves alone, for a while, mail that is stuck.
    """
    with open_store(project.database) as store:
        if faults:
            note(store, _failure(faults), DAY)
        _note_silences(store, project)
        _queue(store, project)
        end_repeats(store, bool(project.settings.mail.host))
        if not (waiting := mail_store.unsent_mail(store)):
            return Dispatch()
    from hydro_tasks.pipeline.telling.sending import is_backing_off, send_queued

    if is_idle and all(mail.reason for mail in waiting) and is_backing_off(project):
        return Dispatch()
    done = Dispatch()
    while True:  # Mail that fails makes notices, which go only to addresses that have not failed.
        done = done.then(send_queued(project))
        with open_store(project.database) as store:
            if not _queue(store, project, {mail.address for mail in done.rejected}):
                return done


def direct_mail_marker(project: Project) -> Path:
    """A file dated at the last direct mail, since even a full disk can set a file's time."""
    marker = liveness.private_folder(project.root) / "mailed-directly"
    if not marker.exists():
        marker.touch()
        os.utime(marker, (0, 0))
    return marker


def _mail_directly(project: Project, what: Notice) -> None:
    from hydro_tasks.reporting.smtp import Server

    marker = None
    with suppress(OSError):
        marker = direct_mail_marker(project)
    if marker and time.time() - marker.stat().st_mtime < DAY.total_seconds():
        return
    for number, address in enumerate(recipients.operators(project), 1):
        _, message = letter(project, address, [what])
        with suppress(UserError, OSError):
            if address and project.settings.mail.host:
                Server(project.settings.mail, project.root).send(address, message)
            else:
                save(project.folder("outbox") / f"failed-{time.time():.0f}-{number}.eml", message)
            if marker:
                marker.touch()


def report_failure(project: Project, faults: Sequence[str], store_works: bool = True) -> None:
    """Tell the operator now: through the queue, or else directly. This never raises."""
    if store_works:
        with suppress(Exception):
            send_mail(project, faults)
            return
    _mail_directly(project, _failure(faults))
