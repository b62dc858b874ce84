"""Tells a lab's rejection of a result from a verdict on the water, which uses the same words."""

from hydro_tasks.catalog.words import means
from hydro_tasks.intake.cells.flags import Effect, effect_of, scheme_of
from hydro_tasks.intake.context import listed, mapping
from hydro_tasks.intake.names.headers import Header
from hydro_tasks.intake.roles.profiles import Profile, Profiles

_OF_VALIDITY = ("valid", "invalid")


def _speaks_of_results(profile: Profile) -> bool:
    if profile.is_called("names_verdict"):
        return False
    if scheme_of(profile.header.text) in _OF_VALIDITY and not profile.is_named_only_as_flags:
        return False
    is_status = profile.has_word("names_status") or profile.has_word("names_flag")
    return profile.is_called("names_validation") or (is_status and profile.table.is_long)


def settle_statuses(columns: Profiles) -> None:
    """To drop the samples that failed a standard would hide just what matters, so doubt asks."""
    for profile in columns.open + columns.having("status", "qualifier"):
        header, scheme = profile.header, scheme_of(profile.header.text)
        if header.mapped or profile.is_called("names_comment") or profile.is_called("names_well"):
            continue
        words = [text for text in profile.texts if means(text, "rejected")]
        if scheme in _OF_VALIDITY:
            words = [text for text in profile.texts if effect_of(text, scheme) == Effect.REJECTED]
        if words and not _speaks_of_results(profile):
            answers = [mapping(f"{header.text}={role}") for role in ("ignore", "qualifier")]
            about = {"header": header.text, "codes": listed(words, most=4)}
            place = columns.table.where(profile.column)
            columns.context.ask(place, "may_be_verdict", answers, None, **about)
            columns.give(profile, Header(header.text, mapped=True))
        elif words and header.meaning == "status":
            columns.assign(profile, "qualifier")
