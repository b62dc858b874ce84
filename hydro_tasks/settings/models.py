"""Settings: The models."""

from hydro_tasks.settings.section import Section


class ModelSettings(Section):
    """The models."""
