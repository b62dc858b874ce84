"""Empties the mail queue: over SMTP, or into outbox/ where there is no server or recipient."""

import re
from pathlib import Path

from filelock import FileLock

from hydro_tasks.records.mail import Dispatch, Waiting
from hydro_tasks.reporting import smtp
from hydro_tasks.reporting.saving import save
from hydro_tasks.settings.project import Project
from hydro_tasks.store import mail as stored
from hydro_tasks.store.database import open_store


def _write(project: Project, mail_id: int, address: str | None, message: bytes) -> Path:
    name = re.sub(r"[^\w.@-]", "_", address or "report")[:100]
    return save(project.folder("outbox") / f"{mail_id:04d}-{name}.eml", message)


def send_queued(project: Project) -> Dispatch:
    """Try each queued message once. What fails waits, with its reason, for the next call.

    A message leaves the queue only after the server has it, so a crash can repeat one, with the
    same Message-ID, but never lose it.
    """
    settings = project.settings.mail
    audiences = {reader.audience for reader in settings.readers}
    done, server_fault = Dispatch(), None
    with FileLock(project.root / "mail.lock"):
        with open_store(project.database) as store:
            queue = []
            for mail_id, address, audience in stored.queued(store):
                # A reader who was removed, or given other groups, must not get what waited.
                if audience is None or audience in audiences:
                    queue.append((mail_id, address))
                else:
                    stored.finish(store, mail_id, "cancelled")
        if not queue:
            return done
        for mail_id, address in queue:
            with open_store(project.database) as store:
                subject, message = stored.queued_message(store, mail_id)
            outcome, fault = "sent", None
            if not settings.host or not address:
                outcome = "written"
                done.written.append(_write(project, mail_id, address, message))
            elif not (fault := server_fault):
                try:
                    smtp.send(settings, project.root, address, message)
                    done.sent.append(address)
                except smtp.ServerUnusable as error:
                    fault = server_fault = str(error)
                except smtp.MessageRefused as error:
                    fault = str(error)
                    done.rejected.append(Waiting(address, subject, fault))
            with open_store(project.database) as store:
                if fault:
                    stored.defer(store, mail_id, fault)
                else:
                    stored.finish(store, mail_id, outcome)
        with open_store(project.database) as store:
            done.waiting.extend(stored.unsent_mail(store))
    return done
