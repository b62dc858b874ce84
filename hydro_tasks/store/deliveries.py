"""Appends deliveries, and answers what has been delivered before."""

import json
from dataclasses import asdict, dataclass
from datetime import UTC, datetime

from hydro_tasks.records.delivery import Layouts, Options, Reading
from hydro_tasks.store.database import Store


@dataclass(frozen=True)
class Earlier:
    """The latest reading of bytes that have been delivered before."""

    file_id: int
    file: str
    archived_as: str
    options: Options
    withdrawn: bool


def now() -> datetime:
    """The time as it is stored: UTC, with no zone."""
    return datetime.now(UTC).replace(tzinfo=None)


def earlier_delivery(store: Store, sha256: str) -> Earlier | None:
    rows = store.rows(
        """
        SELECT file_id, file, archived_as, options,
            delivery_id NOT IN (SELECT delivery_id FROM derived.deliveries_in_force)
        FROM deliveries WHERE sha256 = $sha256 ORDER BY delivery_id DESC LIMIT 1
        """,
        sha256=sha256,
    )
    if not rows:
        return None
    file_id, file, archived_as, options, withdrawn = rows[0]
    given = json.loads(options)
    return Earlier(
        file_id, file, archived_as, Options(**given | {"maps": tuple(given["maps"])}), withdrawn
    )


def known_layouts(store: Store) -> Layouts:
    """The units that the chemistry of earlier files has settled."""
    rows = store.rows("SELECT layouts FROM derived.deliveries_in_force ORDER BY delivery_id")
    return {layout: units for (text,) in rows for layout, units in json.loads(text).items()}


def append_delivery(
    store: Store,
    reading: Reading,
    sha256: str,
    archived_as: str,
    options: Options,
    file_id: int | None,
) -> None:
    """Store a reading whole or not at all. `file_id` is given for a new reading of known bytes."""
    with store.transaction():
        [(delivery_id,)] = store.rows("SELECT coalesce(max(delivery_id), 0) + 1 FROM deliveries")
        store.execute(
            """
            INSERT INTO deliveries VALUES (
                $delivery_id, $file_id, $file, $sha256, $archived_as, $now,
                $options, $notes, $layouts, 1, NULL
            )
            """,
            delivery_id=delivery_id,
            file_id=file_id or delivery_id,
            file=reading.sheets["file"].iloc[0],
            sha256=sha256,
            archived_as=archived_as,
            now=now(),
            options=json.dumps(asdict(options)),
            notes=json.dumps([asdict(note) for note in reading.notes]),
            layouts=json.dumps(reading.layouts),
        )
        for table in ("sheets", "records", "series", "results"):
            store.append(f"raw_{table}", getattr(reading, table).assign(delivery_id=delivery_id))
