"""The mail queue, and the record of what each mail told whom."""

import json
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from hydro_tasks.records.mail import Told, Waiting
from hydro_tasks.store.database import Store
from hydro_tasks.store.deliveries import now

if TYPE_CHECKING:
    import pandas as pd

_TOLD_COLUMNS = [
    "site", "rule", "parameter", "measured_in", "sample_id", "value", "level", "band", "mark_times",
    "confirmed",
]  # fmt: skip

_MAIL_TO_AUDIENCE = """
    SELECT mail_id FROM mail_news LEFT JOIN mail_outcomes USING (mail_id)
    WHERE audience = $audience AND outcome IS DISTINCT FROM 'cancelled'
"""

# A campaign that was only renamed has taken no alert back. Nor has another sample of the same
# campaign corrected one, unless the alert is gone.
_CORRECTIONS = f"""
    WITH told AS (
        FROM mail_alerts WHERE mail_id IN ({_MAIL_TO_AUDIENCE})
        QUALIFY mail_id = max(mail_id) OVER (PARTITION BY site, rule, measured_in)
    ),
    standing AS (FROM derived.alerts WHERE state <> 'cleared' AND campaign = measured_in)
    SELECT DISTINCT
        told.site, told.rule, told.parameter, told.measured_in, told.value AS told_value,
        standing.sample_id, standing.value, standing.level, standing.band, standing.mark_times,
        standing.confirmed, told.confirmed AS told_confirmed, told.level AS told_level
    FROM told LEFT JOIN standing USING (site, rule, measured_in)
    WHERE told.value IS NOT NULL AND CASE
        WHEN standing.site IS NULL THEN
            told.measured_in IN (SELECT campaign FROM derived.campaigns)
            OR (told.site, told.rule, told.value) NOT IN (SELECT (site, rule, value) FROM standing)
        ELSE standing.sample_id = told.sample_id AND (
            abs(standing.value - told.value) > 1e-3 * abs(told.value)
            OR standing.level <> told.level OR standing.confirmed <> told.confirmed
        )
    END
    ORDER BY told_level, told.site, told.rule, told.measured_in
"""


def told_to(store: Store, audience: str) -> Told | None:
    """What a reader knows from the mail queued so far; None before the first."""
    last = store.rows(
        f"""SELECT mail_id, campaigns, warnings FROM mail_news
        WHERE mail_id IN ({_MAIL_TO_AUDIENCE}) ORDER BY mail_id DESC LIMIT 1""",
        audience=audience,
    )
    if not last:
        return None
    mail_id, campaigns, warnings = last[0]
    open_then = "FROM mail_alerts WHERE mail_id = $id AND NOT is_correction"
    cleared = store.frame(
        f"""
        SELECT alerts.*, NULL::VARCHAR AS acknowledged
        FROM derived.alerts JOIN ({open_then}) AS told USING (site, rule)
        JOIN derived.campaigns AS later ON later.campaign = alerts.campaign
        JOIN derived.campaigns AS earlier ON earlier.campaign = told.measured_in
        WHERE state = 'cleared' AND later.campaign_order > earlier.campaign_order
        ORDER BY later.campaign_order DESC
        """,
        id=mail_id,
    )
    return Told(
        campaigns=json.loads(campaigns),
        warnings=json.loads(warnings),
        alerts=store.frame(open_then, id=mail_id),
        cleared=cleared,
        corrections=store.frame(_CORRECTIONS, audience=audience),
    )


def queue(store: Store, address: str | None, subject: str, message: bytes) -> int:
    """Put a finished message in the queue, and give its id."""
    [(mail_id,)] = store.rows("SELECT coalesce(max(mail_id), 0) + 1 FROM mail")
    with store.transaction():
        store.execute(
            "INSERT INTO mail VALUES ($id, $now, $address, $subject)",
            id=mail_id,
            now=now(),
            address=address,
            subject=subject,
        )
        store.execute(
            "INSERT INTO mail_queue VALUES ($id, $bytes, NULL)", id=mail_id, bytes=message
        )
    return int(mail_id)


def note_told(
    store: Store,
    mail_id: int,
    audience: str,
    campaigns: Mapping[str, list[int]],
    warnings: Sequence[str],
    open_alerts: "pd.DataFrame",
    corrections: "pd.DataFrame",
) -> None:
    """Record what a queued message tells its reader."""
    store.execute(
        "INSERT INTO mail_news VALUES ($id, $audience, $campaigns, $warnings)",
        id=mail_id,
        audience=audience,
        campaigns=json.dumps(campaigns),
        warnings=json.dumps(list(warnings)),
    )
    for is_correction, alerts in ((False, open_alerts), (True, corrections)):
        if len(alerts):
            told = alerts[_TOLD_COLUMNS].assign(mail_id=mail_id, is_correction=is_correction)
            store.append("mail_alerts", told)


def queued(store: Store) -> list[tuple[int, str | None, str | None]]:
    """The id, address and audience of each message in the queue, oldest first."""
    return store.rows(
        """SELECT mail_id, address, audience
        FROM mail_queue JOIN mail USING (mail_id) LEFT JOIN mail_news USING (mail_id) ORDER BY 1"""
    )


def queued_message(store: Store, mail_id: int) -> tuple[str, bytes]:
    """Its subject, and the message itself."""
    [(subject, message)] = store.rows(
        "SELECT subject, message FROM mail_queue JOIN mail USING (mail_id) WHERE mail_id = $id",
        id=mail_id,
    )
    return subject, message


def finish(store: Store, mail_id: int, outcome: str) -> None:
    """Take a message out of the queue as sent, written or cancelled."""
    with store.transaction():
        store.execute(
            "INSERT INTO mail_outcomes VALUES ($id, $now, $outcome)",
            id=mail_id,
            now=now(),
            outcome=outcome,
        )
        store.execute("DELETE FROM mail_queue WHERE mail_id = $id", id=mail_id)


def defer(store: Store, mail_id: int, reason: str) -> None:
    store.execute(
        "UPDATE mail_queue SET last_error = $reason WHERE mail_id = $id", id=mail_id, reason=reason
    )


def unsent_mail(store: Store) -> list[Waiting]:
    """The messages still in the queue, oldest first."""
    rows = store.rows(
        """SELECT address, subject, last_error
        FROM mail_queue JOIN mail USING (mail_id) ORDER BY mail_id"""
    )
    return [Waiting(*row) for row in rows]
