"""What every decision has: a reason, an author, and a number by which it can be undone."""

import getpass
import json
from typing import Any

import pandas as pd

from hydro_tasks.pipeline.catalogs import catalog_of
from hydro_tasks.records.errors import UserError
from hydro_tasks.records.phrases import phrase
from hydro_tasks.settings.project import Project
from hydro_tasks.store.database import Store
from hydro_tasks.store.decisions import append_decision
from hydro_tasks.workspace.commands import Signature

# A decision points at a place in a file, so that it outlives a new reading and a renamed site.
CELL = ["file_id", "sheet_no", "row_no", "column_no"]


def _login() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        raise UserError("Say who decides with --by; it is kept with the decision.") from None


class Signed:
    """A decision that is about to be made."""

    def __init__(self, store: Store, project: Project, signature: Signature) -> None:
        self.reason, self.by = signature.reason.strip(), (signature.by or "").strip() or _login()
        if not self.reason:
            raise UserError(phrase("decision.reason"))
        self.store, self.settings, self.catalog = store, project.settings, catalog_of(project)
        self.number, self._groups = 0, [group.lower() for group in signature.groups]

    def record(self, action: str, lines: pd.DataFrame | dict[str, Any], **details: Any) -> int:
        """`lines` are the things that it is about, in the columns of `decisions`."""
        rows = pd.DataFrame([lines]) if isinstance(lines, dict) else lines
        if details:
            rows = rows.assign(details=json.dumps(details, ensure_ascii=False))
        if self._groups:
            rows = rows.assign(decided_within=pd.Series([self._groups] * len(rows), rows.index))
        self.number = append_decision(self.store, action, self.reason, self.by, rows, self.number)
        return self.number
