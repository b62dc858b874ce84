"""Settings of the report."""

from pydantic import Field

from hydro_tasks.settings.section import Section


class ReportSettings(Section):
    """The report, its workbook and the mail's text."""

    language: str = "en"
    """Use "en" or "fr", with a country for its numbers and dates, as in "en-GB" or "fr-DZ".
    For another language, put its file in translations/ in this folder."""

    boundary: str | None = Field(default=None, examples=["aquifer.geojson"])
    """A GeoJSON file in this folder, in degrees, whose outlines are drawn on the map."""

    blend_within_km: float = Field(default=5, ge=0)
    """How far away a better well may be for the advice to suggest blending with it."""
