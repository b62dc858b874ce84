"""How a project stands."""

from hydro_tasks.pipeline.refresh import overview
from hydro_tasks.settings.project import Project
from hydro_tasks.store.database import Store
from hydro_tasks.store.exports import held_samples
from hydro_tasks.store.mail import unsent_mail
from hydro_tasks.store.models import models_in_use

_HELD_SHOWN = 10


def status_lines(store: Store, project: Project) -> list[str]:
    held = held_samples(store)
    return [
        project.settings.network.name,
        *overview(store),
        f"Held samples: {len(held):,}" + (" (wellwatch export findings says why)" if held else ""),
        *(f"  {sample_id}" for sample_id in held[:_HELD_SHOWN]),
        "Models in use:",
        *(f"  {line}" for line in models_in_use(store) or ["none"]),
        f"Unsent mail: {len(unsent_mail(store))}",
    ]
