"""Settings: Threshold alerts."""

from hydro_tasks.settings.section import Section


class AlertSettings(Section):
    """Threshold alerts."""
