"""The samples that models learn from, and what each run of a study found."""

import json
from dataclasses import asdict
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from hydro_tasks.records.model_card import (
    MODEL_NAMES,
    STUDY_NAMES,
    ModelCard,
    Reason,
    Scheme,
    StudyCard,
)
from hydro_tasks.store.database import Store

if TYPE_CHECKING:
    import pandas as pd

_RUN_TABLES = ("study_predictions", "study_scores", "study_shap", "study_runs")


def _scheduled_run(store: Store, study: str) -> tuple[int, Scheme | None, tuple[Reason, ...]]:
    rows = store.rows(
        "SELECT run_id, scheme, missing FROM study_runs WHERE study = $study AND kind = 'scheduled'",
        study=study,
    )
    if not rows:
        return 0, None, (Reason("not_trained"),)
    run_id, scheme, missing = rows[0]
    reasons = tuple(Reason(**reason) for reason in json.loads(missing))
    return run_id, Scheme(**json.loads(scheme)) if scheme else None, reasons


def _study_card(store: Store, study: str) -> StudyCard:
    run_id, scheme, missing = _scheduled_run(store, study)
    scores = store.frame(
        "SELECT * EXCLUDE (run_id, position) FROM study_scores WHERE run_id = $id ORDER BY position",
        id=run_id,
    )
    shap = store.frame(
        "SELECT * EXCLUDE run_id FROM study_shap WHERE run_id = $id ORDER BY rowid", id=run_id
    )
    pooled = scores["fold"].isna()
    return StudyCard(
        study, scheme, missing, scores[~pooled], scores[pooled].drop(columns="fold"), shap
    )


def load_model_card(store: Store) -> ModelCard:
    """The latest scheduled training, for the campaign report."""
    return ModelCard(_study_card(store, "iwqi"), _study_card(store, "alkalinity"))


def models_in_use(store: Store) -> list[str]:
    """A line for each study: its models and their errors, or why there are none."""
    lines = []
    for study, title in STUDY_NAMES.items():
        run_id, scheme, missing = _scheduled_run(store, study)
        if scheme is None:
            lines.append(f"{title}: no model. {missing[0]}")
            continue
        errors = store.rows(
            """
            SELECT model, rmse, validation FROM study_scores
            WHERE run_id = $id AND fold IS NULL AND model NOT IN ('bicarbonate', 'charge_balance')
            QUALIFY validation = min(validation) OVER () ORDER BY rmse, model
            """,
            id=run_id,
        )
        held_out = "campaigns" if errors[0][2] == "loco" else "wells"
        listed = "; ".join(f"{MODEL_NAMES[model]} {rmse:.1f}" for model, rmse, _ in errors)
        lines.append(
            f"{title}, from {scheme.samples_used:,} samples. RMSE on held-out {held_out}: {listed}"
        )
    return lines


def scheduled_fingerprint(store: Store, study: str) -> str | None:
    """What the latest scheduled run was made from; None where it is still to be made."""
    rows = store.rows(
        "SELECT fingerprint FROM study_runs WHERE study = $study AND kind = 'scheduled'",
        study=study,
    )
    return rows[0][0] if rows else None


def save_run(
    store: Store, card: StudyCard, predictions: "pd.DataFrame", kind: str, fingerprint: str | None
) -> None:
    """Put a run in the place of the study's last run of that `kind`: scheduled or full."""
    import pandas as pd

    scores = pd.concat([card.scores, card.pooled], ignore_index=True).reset_index(names="position")
    with store.transaction():
        [(run_id,)] = store.rows("SELECT coalesce(max(run_id), 0) + 1 FROM study_runs")
        for table in _RUN_TABLES:
            store.execute(
                f"""DELETE FROM {table} WHERE run_id IN (
                    SELECT run_id FROM study_runs WHERE study = $study AND kind = $kind
                )""",
                study=card.study,
                kind=kind,
            )
        store.execute(
            "INSERT INTO study_runs VALUES ($id, $study, $kind, $now, $made_from, $scheme, $missing)",
            id=run_id,
            study=card.study,
            kind=kind,
            now=datetime.now(UTC).replace(tzinfo=None),
            made_from=fingerprint,
            scheme=json.dumps(asdict(card.scheme)) if card.scheme else None,
            missing=json.dumps([asdict(reason) for reason in card.missing]),
        )
        store.append("study_predictions", predictions.assign(run_id=run_id))
        store.append("study_scores", scores.assign(run_id=run_id))
        store.append("study_shap", card.shap.assign(run_id=run_id))
