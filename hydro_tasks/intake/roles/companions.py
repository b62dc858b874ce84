"""With a row per sample, finds the results that a column of units, flags or limits belongs to."""

from dataclasses import replace

from hydro_tasks.catalog.words import means, name_key
from hydro_tasks.intake.cells.flags import Effect, effect_of, scheme_of
from hydro_tasks.intake.context import mapping
from hydro_tasks.intake.names.headers import Header, parse_header
from hydro_tasks.intake.roles.profiles import Profile, Profiles
from hydro_tasks.intake.roles.tables import Table, is_unit

_MARKS = {"unit": "names_unit", "limit": "names_limit", "qualifier": "qualifier"}


def _role(profile: Profile) -> str | None:
    header = profile.header
    if header.meaning in _MARKS:
        return header.meaning
    if not (header.is_open or header.unclear or (header.is_parameter and header.rank >= 0)):
        return None
    is_yes_or_no = scheme_of(header.text) and set(profile.numbers) <= {0, 1}
    if profile.has_word("names_unit") and profile.is_text and profile.share(is_unit):
        return "unit"
    if header.is_parameter:
        return None
    if profile.has_word("names_limit") and profile.is_numeric and not is_yes_or_no:
        return "limit"
    is_flags = not len(profile.numbers) or is_yes_or_no
    return "qualifier" if is_flags and (profile.has_word("qualifier") or not profile.name) else None


def _stem(profile: Profile) -> list[str]:
    """The words that say what is measured. In "Cd flag" the first is no code."""
    first, *others = profile.name.split() or [""]
    marks = (*_MARKS.values(), "filler", "not_a_result")
    words = [word for word in others if not any(means(word, mark) for mark in marks)]
    is_mark = any(means(first, mark) for mark in marks) and not parse_header(first).is_parameter
    return words if is_mark or not first else [first, *words]


def _by_name(companion: Profile, results: list[Profile]) -> list[Profile]:
    if companion.header.of:
        return [r for r in results if name_key(r.header.text) == name_key(companion.header.of)]
    stem = _stem(companion)
    meaning = parse_header(" ".join(stem)).meaning

    def likeness(result: Profile) -> int:
        own = _stem(result)
        shared = min(len(own), len(stem))
        if meaning and result.header.meaning not in (meaning, None):
            return 0
        starts_alike = shared if own[:shared] == stem[:shared] else 0
        return 100 * (own == stem) + 10 * bool(meaning and result.header.meaning) + starts_alike

    best = max(results, key=lambda r: (likeness(r), -abs(r.column - companion.column)))
    return [best] if likeness(best) else []


def _by_place(one: Profile, alike: list[Profile], results: list[Profile]) -> list[Profile]:
    """Where the header says no more than "Unit" or "Flag"."""
    role = _role(one)
    left = [r for r in results if r.column < one.column][-1:]
    right = [r for r in results if r.column > one.column][:1]
    if len(alike) > 1 and alike[0].column < results[0].column:
        return right
    if len(alike) > 1 and (role != "qualifier" or alike[-1].column > results[-1].column):
        return left
    if role != "qualifier":
        return results if role == "unit" or len(results) == 1 else []
    effects = {effect_of(text, scheme_of(one.header.text)) for text in one.texts}
    if effects.isdisjoint({Effect.BELOW, Effect.ABOVE}):
        return results if Effect.REJECTED in effects else []
    beside = [r for r in right + left if abs(r.column - one.column) == 1] or right + left
    if len(beside) == 1 or not one.name:
        return beside[:1]
    header = one.header.text
    answers = [mapping(f"{header}=qualifier:{r.header.text}") for r in beside]
    one.context.ask(one.table.where(one.column), "qualifies_what", answers, header=header)
    return []


def with_companions(columns: Profiles) -> Table:
    """The table, where each column of results knows the columns that speak of it."""
    roles = {p.column: role for p in columns.all if (role := _role(p))}
    results = [
        p
        for p in columns.all
        if p.column not in roles
        and (p.header.is_parameter or p.header.unclear or (p.header.is_open and p.is_numeric))
    ]
    known = [r for r in results if not r.header.is_open or r.header.unit.name]
    if columns.table.is_long or columns.table.grid.transposed or not known:
        return columns.table
    companions = [p for p in columns.all if p.column in roles and len(p.distinct)]
    bare = [p for p in companions if not p.header.of and (p.header.meaning in _MARKS or not p.name)]
    found = []
    for one in companions:
        alike = [p for p in bare if roles[p.column] == roles[one.column]]
        is_bare = any(p is one for p in alike)
        targets = _by_place(one, alike, known) if is_bare else _by_name(one, results)
        found += [(one, target) for target in targets]
    beside: dict[int, list[int]] = {}
    for one, target in found:
        beside.setdefault(target.column, []).append(one.column)
        of = ", ".join(t.header.text for companion, t in found if companion is one)
        header = Header(one.header.text, roles[one.column], one.header.unit, of=of)
        columns.give(one, replace(header, found_by="neighbours"))
    return replace(columns.table, beside=beside)
