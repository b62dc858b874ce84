"""A reader's language: its sentences, and its way of writing numbers and dates."""

import math
import re
import string
import tomllib
from collections import ChainMap
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import date
from functools import cache, lru_cache
from importlib.resources import files
from pathlib import Path
from typing import Any

from babel import Locale, UnknownLocaleError
from babel.dates import format_date
from babel.lists import format_list
from babel.numbers import format_decimal

from hydro_tasks.catalog import messages
from hydro_tasks.catalog.catalog import Catalog, shipped
from hydro_tasks.catalog.parameters import CORE_PARAMETERS
from hydro_tasks.catalog.questions import IN_NOTES, WORDING
from hydro_tasks.records.errors import UserError
from hydro_tasks.records.model_card import MODEL_NAMES, REASONS, STUDY_NAMES, VALIDATION_NAMES
from hydro_tasks.reporting import direction
from hydro_tasks.settings.reading import NetworkSettings

MISSING = "–"
_NOUN = re.compile(r"@([Ww])ell(s?)(?![A-Za-z])")
_SHIPPED = Path(str(files("hydro_tasks.reports"))) / "translations"


def _flatten(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield prefix + key, str(value)


def read_translation(path: Path) -> dict[str, str]:
    """A translation file's sentences, under dotted keys."""
    try:
        return dict(_flatten(tomllib.loads(path.read_text("utf-8-sig"))))
    except ValueError as error:
        raise UserError(f"{path}: {error}. Mend that line, and save it as UTF-8.") from None


def translation_files(language: str, folder: Path = _SHIPPED) -> list[Path]:
    """A language is one file, such as `de.toml`, or one for each part, such as `de.news.toml`."""
    return sorted(folder.glob(f"{language}.*toml"))


def languages(own_folder: Path) -> dict[str, str]:
    """The code of each language that has a translation, and its name in itself."""
    found = {}
    for path in (path for f in (_SHIPPED, own_folder) for path in translation_files("*", f)):
        with suppress(UnknownLocaleError, ValueError):
            code = path.name.partition(".")[0]
            found[code] = (Locale.parse(code).display_name or code).capitalize()
    return found


def _placeholders(sentence: str) -> set[tuple[str | None, ...]]:
    return {field[1:] for field in string.Formatter().parse(sentence) if field[1] is not None}


@cache
def _english() -> dict[str, str]:
    """The English files, and the English that other parts of Wellwatch need for themselves."""
    tables = {
        "parameter": {code: parameter.name for code, parameter in CORE_PARAMETERS.items()},
        "message": messages.ENGLISH,
        "model_name": MODEL_NAMES,
        "model_reason": REASONS,
        "question": {code: {p: parts[p] for p in IN_NOTES} for code, parts in WORDING.items()},
        "study": STUDY_NAMES,
        "validation": VALIDATION_NAMES,
    }
    parts = [read_translation(path) for path in translation_files("en")]
    return dict(ChainMap(*parts, dict(_flatten(tables))))


@cache
def _citation_phrases() -> re.Pattern[str]:
    """Finds the phrases of the table `citation`, the longest first, each under its key."""
    phrases = {s: k.partition(".")[2] for k, s in _english().items() if k.startswith("citation.")}
    longest_first = sorted(phrases, key=len, reverse=True)
    return re.compile("|".join(rf"\b(?P<{phrases[s]}>{re.escape(s)})\b" for s in longest_first))


def _checked_sentences(path: Path) -> Iterator[tuple[str, str]]:
    for key, sentence in read_translation(path).items():
        general = re.sub(r"\.(zero|one|two|few|many)$", ".other", key)
        english = _english().get(general, _english().get(key))
        try:
            sound = english is None or _placeholders(sentence) <= _placeholders(english)
        except ValueError:
            sound = False
        if not sound:
            raise UserError(f"{path}: {key} must keep the names in braces of: {english}")
        yield key, sentence


@lru_cache(maxsize=100)
def _sentences_in(path: Path, _content: bytes) -> dict[str, str]:
    """A file is checked again only once its content has changed."""
    return dict(_checked_sentences(path))


def _with_noun(sentences: dict[str, str], words: dict[str, str], noun: str) -> dict[str, str]:
    def fitting(mark: re.Match[str]) -> str:
        word = words[f"noun.{noun}.{'plural' if mark[2] else 'singular'}"]
        return word.capitalize() if mark[1] == "W" else word

    return {key: _NOUN.sub(fitting, sentence) for key, sentence in sentences.items()}


@lru_cache(maxsize=100_000)
def _decimal(value: float, pattern: str, locale: Locale) -> str:
    return format_decimal(value, pattern, locale).replace("-", "−")


_date = lru_cache(maxsize=10_000)(format_date)


class Language:
    """Call it with a key and values to get a sentence. What a file lacks is said in English."""

    def __init__(
        self,
        code: str = "en",
        own_folder: Path | None = None,
        catalog: Catalog | None = None,
        noun: str = "well",
    ) -> None:
        """`code` is such as `fr` or `fr-DZ`. A file in `own_folder` goes before a shipped one.

        `noun` is "well" or "site", for what the sentences call a site.
        """
        try:
            self.locale = Locale.parse(code.replace("-", "_"))
        except (UnknownLocaleError, ValueError):
            raise UserError(f'"{code}" is not a language. Use a code such as "fr".') from None
        self.code = str(self.locale).replace("_", "-")
        self.direction = self.locale.text_direction  # "ltr" or "rtl", as in HTML's `dir`
        self.is_right_to_left = self.direction == "rtl"
        self._whole_part = self.locale.decimal_formats[None].pattern.partition(".")[0]
        name = self.locale.language
        paths = [path for f in (_SHIPPED, own_folder) if f for path in translation_files(name, f)]
        if not paths:
            raise UserError(
                f'There is no translation for "{code}". Copy the files {_SHIPPED / "fr.*.toml"} to '
                f'translations/ in the project\'s folder, put "{name}" for "fr" in their names, '
                "and translate them."
            )
        own = dict(ChainMap(*(_sentences_in(p, p.read_bytes()) for p in reversed(paths))))
        # Where a language has one form for every number, the number 1 must not get English.
        singulars = {key.replace(".other", ".one") for key in own if key.endswith(".other")}
        english = {k: s for k, s in _english().items() if k not in singulars}
        self.sentences = _with_noun(english, english, noun) | _with_noun(own, english | own, noun)
        if self.is_right_to_left:
            # A unit is isolated as a whole, with its number.
            self.sentences = {
                key: s if key.startswith("unit.") else direction.with_isolated_values(s)
                for key, s in self.sentences.items()
            }
        # The notice would be untrue of English, and of a language that a project brings.
        self.is_model_translated = name != "en" and bool(translation_files(name))
        self.catalog = catalog or shipped()
        for key, name in self._catalog_names():
            self.sentences.setdefault(key, name.replace("{", "{{").replace("}", "}}"))

    def _catalog_names(self) -> Iterator[tuple[str, str]]:
        for code, parameter in self.catalog.parameters.items():
            name = parameter.translations.get(self.locale.language, parameter.name)
            yield f"parameter.{code}", name
        for code, standard in self.catalog.standards.items():
            yield f"set.{code}", standard.name
            yield f"source.{code}", standard.source

    def network(self, name: str) -> str:
        """A network's own name, or else the default one in this language."""
        return self("unnamed.network") if name == NetworkSettings().name else name

    def parameter(self, code: str) -> str:
        """A parameter's name. A code that the catalog lacks is shown as it is written."""
        return self(f"parameter.{code}") if f"parameter.{code}" in self.sentences else code

    def __call__(self, key: str, /, **values: Any) -> str:
        """The sentence under `key`. The value `n` picks among its plural forms, if it has any."""
        if key not in self.sentences:
            form = f"{key}.{self.locale.plural_form(values['n'])}"
            key = form if form in self.sentences else f"{key}.other"
        return self.sentences[key].format_map(
            {name: v if isinstance(v, str) else self.number(v) for name, v in values.items()}
        )

    def first_key(self, *keys: str) -> str:
        """The first of these keys that has a sentence."""
        return next(key for key in keys if key in self.sentences)

    def section(self, name: str) -> dict[str, str]:
        """The unfilled sentences of one table of the file."""
        start = f"{name}."
        return {k.removeprefix(start): s for k, s in self.sentences.items() if k.startswith(start)}

    def number(self, value: float | None, decimals: int | None = None, trim: bool = False) -> str:
        """Format with so many decimals, or else three figures. `trim` drops trailing zeros."""
        if value is None or not math.isfinite(value):
            return MISSING
        digit = "#" if trim or decimals is None else "0"
        if decimals is None:
            decimals = max(0, 2 - math.floor(math.log10(abs(value)))) if value else 0
        pattern = f"{self._whole_part}.{digit * decimals}".rstrip(".")
        return _decimal(round(float(value), decimals) + 0.0, pattern, self.locale)

    def figures(self, value: float, digits: int) -> str:
        """Format with up to so many significant figures, however small the value is."""
        if not value or not math.isfinite(value):
            return self.number(value)
        return self.number(value, max(0, digits - 1 - math.floor(math.log10(abs(value)))), True)

    def unit(self, unit: str) -> str:
        """A unit of the catalog, such as "mg/L as CaCO3" or "per 100 mL", in this language."""
        measure, _, basis = unit.partition(" as ")
        if measure.startswith("per "):
            measure = self.sentences["unit.per"].format(volume=measure.removeprefix("per "))
        return self.sentences["unit.as"].format(unit=measure, basis=basis) if basis else measure

    def citation(self, source: str) -> str:
        """A limit's place in its standard, such as "Annex I, Part B", in this language."""
        text = _citation_phrases().sub(lambda found: self(f"citation.{found.lastgroup}"), source)
        return text.replace(", ", self.sentences["list.comma"])

    def quantity(self, figure: str, unit: str) -> str:
        """A written number, with its sign if it has one, and its unit, as one piece of text."""
        return self.isolated(f"{figure}\u00a0{self.unit(unit)}" if unit else figure)

    def isolated(self, text: str) -> str:
        """A name, cell or number that is put beside words, and not into a sentence's braces."""
        return direction.isolated(text) if self.is_right_to_left else text

    def listed(self, items: Iterable[str]) -> str:
        """Such as "a, b, c", or with semicolons where an item has a comma."""
        items, comma = list(items), self.sentences["list.comma"]
        has_comma = any(comma[0] + " " in item for item in items)
        between = self.sentences["list.semicolon"] if has_comma else comma
        return between.join(map(self.isolated, items))

    def some(self, names: Sequence[str], most: int) -> str:
        """Such as "a, b and 12 more"."""
        listed = self.listed(names[:most])
        more = len(names) - most
        return self("doubt.and_more", names=listed, count=more) if more > 0 else listed

    def date(self, day: date) -> str:
        # Arabic's medium form is all digits, whose order a reader could take either way.
        return _date(day, "long" if self.is_right_to_left else "medium", self.locale)

    def join(self, items: Iterable[str]) -> str:
        """Such as "a, b and c"."""
        return format_list([*map(self.isolated, items)], locale=self.locale)
