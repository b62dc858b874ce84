"""The tables that users can take out of the store."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from hydro_tasks.records.errors import UserError
from hydro_tasks.store.database import Store

if TYPE_CHECKING:
    import pandas as pd


def table_names(store: Store) -> list[str]:
    views = store.rows("SELECT view_name FROM duckdb_views() WHERE schema_name = 'derived'")
    return sorted(name.removeprefix("out_") for (name,) in views if name.startswith("out_"))


def _view(store: Store, name: str) -> str:
    if name not in table_names(store):
        raise UserError(
            f'There is no table "{name}". Choose from: {", ".join(table_names(store))}.'
        )
    return f"derived.out_{name}"


def read_table(store: Store, name: str, most_rows: int | None = None) -> "pd.DataFrame":
    return store.frame(f"FROM {_view(store, name)} LIMIT $most", most=most_rows)


def read_parts(store: Store, name: str) -> Iterator["pd.DataFrame"]:
    return store.frames(f"FROM {_view(store, name)}")


def campaign_counts(store: Store) -> list[tuple[Any, ...]]:
    """The rows of the table `campaigns`, without the cost of importing pandas."""
    return store.rows("FROM derived.out_campaigns")


def near_matches(store: Store) -> dict[str, str]:
    """The sites that nearly have another's name, and were never sampled together with it."""
    rows = store.rows(
        """
        SELECT site, any_value(arguments ->> 'other_site') FROM derived.questions
        WHERE "check" = 'site_near_match' GROUP BY site ORDER BY site
        """
    )
    return dict(rows)


def held_samples(store: Store) -> list[str]:
    """Newest first."""
    rows = store.rows(
        """
        SELECT sample_id FROM derived.samples JOIN derived.campaigns USING (campaign)
        WHERE status = 'held' ORDER BY campaign_order DESC, sample_id
        """
    )
    return [sample_id for (sample_id,) in rows]


def open_questions(store: Store) -> list[tuple[str, str, str, str, str, str]]:
    """The id, site, check, arguments, file and cell of each, those that press first."""
    return store.rows(
        'SELECT question, site, "check", arguments, file, cell FROM derived.out_questions'
    )
