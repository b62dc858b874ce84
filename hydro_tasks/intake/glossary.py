"""The synonym table, with the user's mappings in front of it."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from hydro_tasks.catalog.parameters import PARAMETERS
from hydro_tasks.catalog.words import name_key, plain
from hydro_tasks.chemistry.units import Unit, conversion
from hydro_tasks.intake.headers import IGNORE, MEANINGS, Header, parse_header
from hydro_tasks.intake.parts import fraction_in
from hydro_tasks.intake.unit_text import LONGEST_HEADER, parse_unit, split_unit
from hydro_tasks.records.errors import UserError


class Glossary:
    """Mappings on the command line outrank those in the settings."""

    def __init__(self, from_settings: Mapping[str, str], from_options: Iterable[str]) -> None:
        self._maps: dict[str, tuple[str, Unit | None, str]] = {}
        self.crs: str | None = None
        self.unused: dict[str, str] = {}
        for header, target in from_settings.items():
            self._add(header, target)
        for option in from_options:
            header, equals, target = option.rpartition("=")
            if not equals or not header.strip():
                raise UserError(
                    f'--map "{option}" must look like "HEADER=NAME" or "HEADER=NAME:UNIT".'
                )
            self._add(header, target)
            self.unused[name_key(header)] = header

    def _add(self, header: str, target: str) -> None:
        name, _, unit_text = (part.strip() for part in target.partition(":"))
        named = parse_header(name)
        meaning = name.lower() if name.lower() in MEANINGS else named.meaning
        if meaning is None:
            raise UserError(
                f'The mapping "{header}={target}" names nothing that Wellwatch knows. '
                f"Use one of: {', '.join(sorted(MEANINGS))}."
            )
        unit = named.unit if named.unit != Unit() and meaning != "ph" else None
        if unit_text and meaning in {"x", "y"}:
            self.crs = unit_text
        elif unit_text:
            unit = parse_unit(unit_text)
            if unit is None or (meaning in PARAMETERS and conversion(meaning, unit) is None):
                raise UserError(
                    f'The mapping "{header}={target}": {unit_text} is not a unit of {meaning}. '
                    'Units look like "mg/L", "meq/L", "mg/L as CaCO3" or "µS/cm".'
                )
        self._maps[name_key(header)] = (meaning, unit, named.fraction)

    def read(self, text: str, unit_text: str = "") -> Header:
        """What a header means."""
        header = parse_header(text, unit_text)
        key = name_key(text[:LONGEST_HEADER])
        if key not in self._maps:
            return header
        self.unused.pop(key, None)
        meaning, unit, fraction = self._maps[key]
        if meaning == IGNORE:
            return Header(text, unit=header.unit, mapped=True)
        stated = unit is not None
        if unit is None:
            in_header = split_unit(plain(text).replace("_", " "))[1]
            in_cell = parse_unit(unit_text) or Unit()
            unit = Unit(in_cell.name or in_header.name, in_cell.basis or in_header.basis)
            unit = header.unit if header.meaning == meaning else unit
        if meaning in PARAMETERS and conversion(meaning, unit) is None:
            return Header(text, unit=unit, unclear=meaning)
        return replace(
            header,
            meaning=meaning,
            unit=unit,
            fraction=fraction or (fraction_in(meaning, text) if meaning in PARAMETERS else ""),
            rank=-1,
            mapped=stated or meaning not in PARAMETERS,
            open_basis=header.open_basis and not stated,
            unclear=None,
        )

    def knows(self, text: str) -> bool:
        return self.read(text).meaning is not None
