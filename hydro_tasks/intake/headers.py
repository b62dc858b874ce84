"""What a header says: the parameter or field, its unit and basis, its fraction and origin."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache

from hydro_tasks.catalog.files import read_rows
from hydro_tasks.catalog.parameters import PARAMETERS
from hydro_tasks.catalog.words import means, name_key, plain
from hydro_tasks.chemistry.units import BASES, UNITS, Unit, conversion
from hydro_tasks.records.errors import UserError

IGNORE = "ignore"
_LONGEST_HEADER = 200
# In the names of these, "total" and "dissolved" do not speak of filtering.
_WHOLE_SAMPLE = {"ph", "ec", "temperature", "do", "tds", "tss", "th", "alkalinity", "toc", "doc"}

_FORMULAS = {name.lower(): name for name in (*BASES, "NO3", "NO2", "NH4", "PO4", "SO4", "SiO2")} | {
    name.lower(): name
    for name in ("CO3", "O2", "Mg", "Na", "K", "Cl", "F", "B", "Fe", "CaO", "P2O5")
}
_FORMULA = "|".join(sorted(_FORMULAS, key=len, reverse=True))
_PER = r"(?: ?/ ?| per |[ .·⋅*]?)"
_PLACEHOLDERS = {
    "{per_litre}": rf"{_PER}(?:l|lt|litre|liter|dm3)(?: ?\^?-1)?",
    "{per_cm}": rf"{_PER}cm(?: ?\^?-1)?",
    "{per_metre}": rf"{_PER}m(?: ?\^?-1)?",
}


def _unit_pattern(pattern: str) -> re.Pattern[str]:
    for placeholder, spelled in _PLACEHOLDERS.items():
        pattern = pattern.replace(placeholder, spelled)
    return re.compile(rf"(?:(?<![a-z])|(?=[°%]))(?:{pattern})(?![a-z/])")


_UNIT_PATTERNS = [(row["unit"], _unit_pattern(row["pattern"])) for row in UNITS if row["pattern"]]
_INNER_BASIS = re.compile(rf"(?<![a-z])([mu]?g) ?(?:de |of )?(?!mg)({_FORMULA}) ?/ ?l\b")
_BASIS = re.compile(rf"(?<=.)\b(?:as|en|como|de) +({_FORMULA})\b(?:\d?[+-])?|\b(caco3)\b")
_REFERENCE_TEMPERATURE = re.compile(
    r"(?:@|\b(?:at|a)\b)? ?\b(20|25|105|110|180) ?(?:°|deg)? ?c\b|@ ?(2[05])"
)


@dataclass(frozen=True)
class Header:
    """`meaning` is a parameter's code, a field such as `site`, or None where it is not known."""

    text: str
    meaning: str | None = None
    unit: Unit = Unit()
    fraction: str = ""
    origin: str = ""
    rank: int = 0  # among several columns for one field, the lowest is taken
    open_basis: bool = False  # labs use this name for the ion and for its element alike
    at_20_c: bool = False
    mapped: bool = False
    unclear: str | None = None  # the parameter that it names, in a unit that is not understood

    @property
    def is_parameter(self) -> bool:
        return self.meaning in PARAMETERS


def _key(name: str) -> str:
    """Letters and digits, and the sign of a charge at the end."""
    charge = re.search(r"([+-])[\s\d)]{0,2}$", name)
    return re.sub(r"[^a-z0-9]", "", name) + (charge[1] if charge else "")


_SYNONYMS: dict[str, list[tuple[str, str, int]]] = {}
for _row in read_rows("synonyms.csv"):
    for _rank, _spelling in enumerate(_row["spellings"].split("|")):
        _entry = (_row["meaning"], _row["basis"], _rank)
        _SYNONYMS.setdefault(_key(plain(_spelling)), []).append(_entry)
MEANINGS = {entry[0] for entries in _SYNONYMS.values() for entry in entries} | {IGNORE}


def split_unit(text: str) -> tuple[str, Unit]:
    """Take the unit and basis out of `plain` text; give back what is left, and them."""
    name = basis = ""
    if inner := _INNER_BASIS.search(text):
        basis, text = inner[2], text.replace(inner[0], f"{inner[1]}/l")
    matches = [(found, unit) for unit, p in _UNIT_PATTERNS if (found := p.search(text))]
    if matches:
        found, name = max(matches, key=lambda match: len(match[0][0]))
        before, after = text[: found.start()], text[found.end() :]
        if trailing := re.match(rf" ?-?({_FORMULA})\b", after):
            basis, after = trailing[1], after[trailing.end() :]
        if basis:
            before = re.sub(r"(?<=.)\bas $", "", before)
        text = f"{before} ; {after}"
    if stated := _BASIS.search(text):
        basis, text = stated[1] or stated[2], text.replace(stated[0], " ")
    return text, Unit(name, _FORMULAS.get(basis, ""))


def parse_unit(text: str) -> Unit | None:
    """The unit that a cell holds and nothing else, such as `(mg/L as N)`; None if it is not one."""
    text = _REFERENCE_TEMPERATURE.sub("", plain(text[:_LONGEST_HEADER])).strip("()[] ")
    if text in _FORMULAS and len(text) > 2:
        return Unit(basis=_FORMULAS[text])
    rest, unit = split_unit(f"; {text}" if text.startswith("as ") else text)
    return None if re.search(r"\w", re.sub(r"\b(as|en|in)\b", "", rest)) else unit


def _look_up(name: str, unit: Unit) -> tuple[str, str, int] | None:
    key = _key(name.strip(" ;([,"))
    for candidate in (key, key.rstrip("+-"), re.sub(r"\d?[+-]$", "", key)):
        for meaning, basis, rank in _SYNONYMS.get(candidate, ()):
            # Th, Ce, Mo and Y are also elements; a trace unit shows when they are meant.
            if basis == "symbol" and unit.name in {"µg/L", "ng/L"}:
                continue
            if meaning in PARAMETERS or unit.name in {"", "m", "ft"}:
                return meaning, basis, rank
    return None


def _identify(rest: str, unit: Unit) -> tuple[tuple[str, str, int] | None, bool]:
    """The synonym that a header's words give, and whether any word is left unexplained."""
    words = [word for word in re.split(r"[\s,;:()\[\]]+", rest) if word]
    for dropped in ((), ("field", "lab", "filler"), ("dissolved", "total")):
        words = [w for w in words if not any(means(w.strip("."), kind) for kind in dropped)]
        if found := _look_up(" ".join(words), unit):
            return found, False
    if any(means(word, "not_a_result") or means(word, "qualifier") for word in words[1:]):
        return None, False
    # "Calcium Ca", "Dissolved oxygen (DO)", "Sulfate - turbidimetric", "Date (dd/mm/yyyy)"
    each = {found and found[0] for found in (_look_up(word, unit) for word in words)}
    if len(each) == 1 and each <= PARAMETERS.keys():
        return _look_up(words[-1], unit), False
    first, *others = re.split(r"[(\[;]| - | by | par ", rest, maxsplit=1)
    if others and (found := _identify(first, unit)[0]):
        second = _identify(others[0], unit)[0]
        if second and second[0] == found[0]:
            return second, False
        if found[0] in PARAMETERS and _key(others[0]) in {"n", "p", "s"}:
            return (found[0], _key(others[0]).upper(), 0), False
        return found, bool(re.search(r"[a-z]", others[0]))
    return None, False


def _which(text: str, *meanings: str) -> str:
    words = re.findall(r"in situ|on site|sur place|[a-z]+", text)
    return next((kind for kind in meanings if any(means(word, kind) for word in words)), "")


def fraction_in(text: str, code: str) -> str:
    """`dissolved` or `total`, where a text says so of a parameter that has fractions."""
    if code in _WHOLE_SAMPLE:
        return ""
    letter = {"d": "dissolved", "f": "dissolved", "t": "total"}.get(plain(text))
    return letter or _which(plain(text), "dissolved", "total")


def origin_in(text: str) -> str:
    """`field` or `lab`, where a name says just one of them."""
    origins = {_which(plain(text), origin) for origin in ("field", "lab")} - {""}
    return origins.pop() if len(origins) == 1 else ""


@lru_cache(maxsize=20_000)
def parse_header(text: str, unit_text: str = "") -> Header:
    """Read a header, with the text of its unit cell if it has one."""
    if len(text) > _LONGEST_HEADER or not re.search(r"[^\W\d]", text):
        return Header(text)
    spelled = plain(text).replace("_", " ")
    reference = _REFERENCE_TEMPERATURE.search(f"{spelled} {plain(unit_text)}")
    rest, unit = _REFERENCE_TEMPERATURE.sub(" ", spelled), Unit()
    if "%" in rest or not _look_up(rest, unit):
        rest, unit = split_unit(rest)
    in_cell = parse_unit(unit_text) if not means(unit_text or "-", "missing") else Unit()
    if in_cell:
        unit = Unit(in_cell.name or unit.name, in_cell.basis or unit.basis)
    if not re.search(r"\w", rest):
        rest, unit = unit.basis.lower(), Unit(unit.name)  # "mg/L Ca"
    found, unexplained = _identify(re.sub(r"in situ|on site|sur place", "field", rest), unit)
    if found is None:
        return Header(text, unit=unit if unit.name else Unit(unit_text[:_LONGEST_HEADER]))
    meaning, implied_basis, rank = found
    if meaning not in PARAMETERS:
        return Header(text, meaning, unit, rank=rank)
    if meaning == "ph" and unit.name not in {"%", "mV"}:
        unit, in_cell, unexplained = Unit("pH units"), Unit(), False
    if implied_basis in BASES and not unit.basis:
        unit = replace(unit, basis=implied_basis)
    if unit.name == "%" or (implied_basis == "symbol" and conversion(meaning, unit) is None):
        return Header(text, unit=unit)
    if in_cell is None or (unexplained and not unit.name) or conversion(meaning, unit) is None:
        return Header(text, unit=Unit(unit_text or unit.name), unclear=meaning)
    return Header(
        text,
        meaning,
        unit,
        fraction=fraction_in(spelled, meaning),
        origin=origin_in(spelled),
        open_basis=implied_basis == "open" and not unit.basis,
        at_20_c=meaning == "ec" and reference is not None and "20" in reference.groups(),
    )


class Glossary:
    """The synonym table, with the user's mappings in front of it."""

    def __init__(self, from_settings: Mapping[str, str], from_options: Iterable[str]) -> None:
        self._maps: dict[str, tuple[str, Unit | None]] = {}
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
        self._maps[name_key(header)] = (meaning, unit)

    def read(self, text: str, unit_text: str = "") -> Header:
        """What a header means."""
        header = parse_header(text, unit_text)
        key = name_key(text[:_LONGEST_HEADER])
        if key not in self._maps:
            return header
        self.unused.pop(key, None)
        meaning, unit = self._maps[key]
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
            rank=-1,
            mapped=stated or meaning not in PARAMETERS,
            open_basis=header.open_basis and not stated,
            unclear=None,
        )

    def knows(self, text: str) -> bool:
        return self.read(text).meaning is not None
