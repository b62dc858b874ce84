"""Keeps a restored store from sending mail that has gone out already."""

from dataclasses import dataclass
from datetime import datetime

from hydro_tasks.store import mail
from hydro_tasks.store.database import Store

# Two reports with one digest tell the same reader of the same campaigns and the same open alerts.
_DIGESTS = """
    SELECT mail_id, queued_at, md5(concat(audience, campaigns, warnings, (
        SELECT string_agg((site, rule, measured_in, value, level, confirmed)::VARCHAR, ''
            ORDER BY site, rule, measured_in)
        FROM mail_alerts WHERE mail_alerts.mail_id = mail.mail_id AND NOT is_correction
    ))) AS digest
    FROM mail JOIN mail_news USING (mail_id)
"""


@dataclass(frozen=True)
class MailHistory:
    """What the store that is being replaced knows of mail, by the time that each was queued."""

    gone: list[tuple[datetime, str]]  # with the report's digest
    unsent: set[datetime]
    carried: list[str]  # digests from a restore before this one


def mail_history(store: Store) -> MailHistory:
    gone = store.rows(
        f"""SELECT queued_at, digest FROM ({_DIGESTS}) JOIN mail_outcomes USING (mail_id)
        WHERE outcome <> 'cancelled'"""
    )
    unsent = store.rows("SELECT queued_at FROM mail SEMI JOIN mail_queue USING (mail_id)")
    carried = store.rows("FROM mail_before_restore")
    return MailHistory(gone, {at for (at,) in unsent}, [digest for (digest,) in carried])


def take_over(store: Store, history: MailHistory | None) -> list[tuple[int, bytes]]:
    """End the restored queue's messages, but for those known to be unsent still.

    With no history, nobody can tell which went out, so they are given back for a person to judge.
    """
    in_doubt = []
    queued_at = dict(store.rows("SELECT mail_id, queued_at FROM mail"))
    with store.transaction():
        for mail_id, _, _ in mail.queued(store):
            if history is None:
                in_doubt.append((mail_id, mail.queued_message(store, mail_id)[1]))
                mail.finish(store, mail_id, "written")
            elif queued_at[mail_id] not in history.unsent:
                mail.finish(store, mail_id, "sent before")
        store.execute("UPDATE notices SET queued = true")
        if history:
            known = set(queued_at.values())
            later = [digest for at, digest in history.gone if at not in known]
            store.execute(
                "INSERT INTO mail_before_restore SELECT unnest($digests::VARCHAR[])",
                digests=later + history.carried,
            )
    store.execute("CHECKPOINT")  # The file is about to be moved, without its log.
    return in_doubt


def end_repeats(store: Store) -> None:
    """Take out of the queue each report that its reader had before a restore."""
    repeats = store.rows(
        f"""SELECT mail_id, digest FROM ({_DIGESTS} SEMI JOIN mail_queue USING (mail_id))
        SEMI JOIN mail_before_restore USING (digest)"""
    )
    for mail_id, digest in repeats:
        with store.transaction():
            mail.finish(store, mail_id, "sent before")
            store.execute("DELETE FROM mail_before_restore WHERE digest = $digest", digest=digest)
