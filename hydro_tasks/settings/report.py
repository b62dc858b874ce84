"""Settings: The report."""

from hydro_tasks.settings.section import Section


class ReportSettings(Section):
    """The report."""
