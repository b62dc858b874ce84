"""Settings: E-mail."""

from hydro_tasks.settings.section import Section


class MailSettings(Section):
    """E-mail."""
