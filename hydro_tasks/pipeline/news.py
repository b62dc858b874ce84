"""Renders the current report when anything in it has changed, and queues the news."""

import hashlib
from pathlib import Path

from filelock import FileLock

from hydro_tasks.pipeline import refused
from hydro_tasks.records.errors import UserError
from hydro_tasks.settings.project import Project
from hydro_tasks.store.alerts import campaign_names
from hydro_tasks.store.database import Store, open_store
from hydro_tasks.store.reports import note_reported, reported_file, shown_fingerprint


def _fingerprint(store: Store, project: Project) -> str:
    digest = hashlib.sha256(
        (shown_fingerprint(store) + project.settings.model_dump_json()).encode()
    )
    digest.update(repr(refused.waiting_names(project)).encode())
    boundary = project.root / (project.settings.report.boundary or "")
    for path in [boundary, *sorted(project.root.glob("translations/*.toml"))]:
        if path.is_file():
            digest.update(path.read_bytes())
    return digest.hexdigest()


def queue_news(project: Project) -> Path | None:
    """Give the latest campaign's report, or None before the first campaign.

    Each reader gets at most one mail, and only with news. With nothing changed, nothing is written.
    """
    with FileLock(project.root / "news.lock"):
        with open_store(project.database) as store:
            names, fingerprint = campaign_names(store), _fingerprint(store, project)
            current = reported_file(store, fingerprint)
        if not names:
            return None
        if current and (path := project.root / "reports" / current).exists():
            return path

        # Only now is it worth importing what draws and words a report.
        from hydro_tasks.pipeline.letters import Letters

        letters = Letters(project, names[-1])
        path = letters.write_report()
        faults = []
        for reader in letters.readers:
            try:
                letters.queue_news(reader)
            except UserError as error:  # One reader's settings must not hold up the others' mail.
                faults.append(str(error))
        if faults:
            raise UserError("\n".join(faults))
        with open_store(project.database) as store:
            note_reported(store, fingerprint, path.name)
        return path
