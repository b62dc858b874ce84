"""One well's field readings: they are kept as a delivery, and say whether to fill a bottle."""

import csv
import io
import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from hydro_tasks.catalog.parameters import CORE_PARAMETERS
from hydro_tasks.pipeline.loading import inbox
from hydro_tasks.records.delivery import Options
from hydro_tasks.records.errors import UserError
from hydro_tasks.records.phrases import phrase
from hydro_tasks.records.review import Finding, Row, Site
from hydro_tasks.reporting.saving import safe_name
from hydro_tasks.store.views import kept_plan
from hydro_tasks.workspace.field_readings import screen_readings
from hydro_tasks.workspace.preview import preview_sources
from hydro_tasks.workspace.typed import typed_figure
from hydro_tasks.workspace.views import View


@dataclass(frozen=True)
class Instrument:
    parameter: str
    header: str  # in the file that is delivered
    units: tuple[str, ...]  # those that it may read in


INSTRUMENTS = {
    "meter": (
        Instrument("ec", "Field EC", ("µS/cm", "mS/cm")),
        Instrument("ph", "Field pH", ("",)),
        Instrument("temperature", "Field temperature", ("°C",)),
    ),
    "kit": (
        Instrument("th", "Field total hardness", ("mg/L as CaCO3",)),
        Instrument("alkalinity", "Field alkalinity", ("mg/L as CaCO3",)),
        Instrument("cl", "Field chloride", ("mg/L",)),
    ),
    "strips": (
        Instrument("no3", "Nitrate strip", ("mg/L as NO3", "mg/L as N")),
        Instrument("f", "Fluoride strip", ("mg/L",)),
    ),
}
# A lower figure is far more often a meter's mS/cm than water as pure as rain.
_LEAST_EC_US_CM = CORE_PARAMETERS["ec"].usual_min or 0
_BY_PARAMETER = {one.parameter: one for own in INSTRUMENTS.values() for one in own}


@dataclass(frozen=True)
class Advice:
    screened: Row | None  # its row of `screen`, if that could be worked out
    findings: list[Finding]
    is_planned: bool

    @property
    def fills_a_bottle(self) -> bool:
        """A reading that looks wrong spares no well, and nor does a lack of advice."""
        is_spared = self.screened is not None and not self.screened["send_to_lab"]
        return not is_spared or self.is_planned or bool(self.findings)


def _require_plausible(view: View, findings: Sequence[Finding]) -> None:
    """Whoever typed it is still at the well, and can look at the meter again."""
    for finding in findings:
        given = json.loads(finding.arguments)
        if finding.check == "impossible":
            unit = view.catalog.parameters[given["parameter"]].unit
            text = f"{given['value']:.10g} {unit}".strip()
            raise UserError(phrase("decision.impossible", text=text))


def as_file(
    site: Site, taken_at: datetime, readings: Mapping[str, tuple[str, str]]
) -> dict[str, bytes]:
    """`readings` has each parameter's figure as it was typed, and its unit."""
    # Wells can share a name, and a second reading of the same time would replace the first.
    row = {"Well ID": site.site_id, "Date": f"{taken_at:%Y-%m-%d}", "Time": f"{taken_at:%H:%M:%S}"}
    for code, (text, unit) in readings.items():
        if unit not in (instrument := _BY_PARAMETER[code]).units:
            raise UserError(phrase("decision.reading_unit", text=text))
        sign, number = typed_figure(text, can_be_thousands=unit not in ("mS/cm", ""))
        if unit == "µS/cm" and not sign and 0 < number < _LEAST_EC_US_CM:
            figures = {"text": text, "small": f"{number / 1000:.10g}"}
            raise UserError(phrase("decision.millisiemens", **figures))
        row[f"{instrument.header} ({unit})" if unit else instrument.header] = f"{sign}{number:.10g}"
    if not readings:
        raise UserError(phrase("decision.no_reading"))
    table = io.StringIO()
    csv.writer(table).writerows([row.keys(), row.values()])
    return {f"field-{safe_name(site.site)}-{taken_at:%Y%m%d-%H%M%S}.csv": table.getvalue().encode()}


def keep_and_screen(view: View, site: Site, files: Mapping[str, bytes]) -> Advice:
    """The readings are in the inbox before anything is estimated, so no fault loses them."""
    options = Options(decimal_mark=".")
    seen = preview_sources([files], options, view.project, to_screen=True)
    for receipt in seen.receipts:
        if receipt.refused:
            raise UserError(receipt.details[0])
    if list(seen.samples["site"]) != [site.site]:
        raise UserError(phrase("decision.other_site", site=site.site))
    _require_plausible(view, seen.doubts)
    inbox.put(view.project, files, options)
    screened: Row | None = None
    with suppress(UserError):
        [row] = screen_readings(seen, view.project).table.to_dict("records")
        screened = {str(name): value for name, value in row.items()}
    return Advice(screened, list(seen.doubts), (site.site, False) in view.asked(kept_plan))
