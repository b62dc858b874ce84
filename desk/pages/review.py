"""Doubtful samples, one at a time or many at once, and the questions about sites."""

from collections import Counter
from dataclasses import replace
from typing import Any

from starlette.responses import Response

from hydro_tasks.catalog.parameters import CORE_PARAMETERS
from hydro_tasks.intake.cells.numbers import read_cell
from hydro_tasks.records.errors import Conflict, NotFound
from hydro_tasks.records.people import Role
from hydro_tasks.records.phrases import phrase
from hydro_tasks.records.review import Doubtful, Evidence, Finding, Row
from hydro_tasks.store.views import files
from hydro_tasks.workspace import commands, review
from hydro_tasks.workspace.commands import Command
from hydro_tasks.workspace.review import LISTS
from hydro_tasks.workspace.typed import require_one_reading

from .. import wording
from ..deciding import decide
from ..routing import get, post
from ..visit import Done, Visit, link, required
from .log import entries
from .wells import offered_sites


def _places(visit: Visit) -> dict[str, tuple[str, int]]:
    """Each doubtful sample's list, and its place there."""
    return visit.view.kept(
        ("places in lists", visit.groups),
        lambda: {
            s.sample_id: (name, n)
            for name in LISTS
            for n, s in enumerate(review.listed(visit.view, visit.groups, name))
        },
    )


def sample_link(sample_id: str) -> str:
    return link("/review/sample", id=sample_id)


def _chosen_list(visit: Visit) -> str:
    return name if (name := visit.text("list")) in LISTS else LISTS[0]


def _matching(visit: Visit) -> list[Doubtful]:
    found, check = review.listed(visit.view, visit.groups, _chosen_list(visit)), visit.text("check")
    matching = [sample for sample in found if sample.checks[0] == check] if check else found
    # A page whose filter has been worked off shows the rest. A form never reaches beyond it.
    return matching or (found if visit.form is None else [])


def _gist(findings: list[Finding]) -> list[Finding]:
    """The gravest finding, and its likely cause."""
    return [f for place, f in enumerate(findings) if not place or f.check.startswith("likely")]


@get("/review", Role.READER)
def queue(visit: Visit) -> Response:
    view, groups, name = visit.view, visit.groups, _chosen_list(visit)
    shown, foot = visit.paged(_matching(visit))
    in_force = {f["file"]: f["file_id"] for f in reversed(view.asked(files)) if f["in_force"]}
    return visit.page(
        "review",
        tabs=review.counts(view, groups),
        chosen=name,
        rows=[(sample, _gist(review.findings_of(view, sample, groups))) for sample in shown],
        has_remedies=any(check in review.SLIPS for sample in shown for check in sample.checks),
        foot=foot,
        causes=review.causes(view, groups, name),
        parameters=[(code, visit.t.parameter(code)) for code in review.COMPARED],
        columns=[(f, in_force.get(f.file or "")) for f in review.column_findings(view, groups)],
        sites=offered_sites(visit),
    )


def _balance(visit: Visit, found: Evidence, remedy: review.Remedy | None) -> dict[str, Any]:
    """Each side's ions, with their widths in a bar, and the balance that the remedy would give."""
    ions = review.ions_meq_l(found.sample)
    sides = [{c: abs(v) for c, v in ions.items() if v * sign > 0} for sign in (1, -1)]
    widest = max(sum(side.values()) for side in sides)
    values = remedy.values if remedy else {}
    return {
        "ec_from_ions_us_cm": review.ec_from_ions_us_cm(found.sample),
        "ended": [
            over
            for over in found.exceedances
            if over["parameter"] in values
            and (values[over["parameter"]] <= over["limit"]) == (over["side"] == "max")
        ],
        "sides": [[(c, v, 100 * v / widest) for c, v in side.items()] for side in sides],
        "balance_after_pct": review.balance_with_pct(found.sample, values),
    }


def _blames_ec(found: Evidence) -> bool:
    """Ions that balance each other but miss the EC point at that."""
    checks = {finding.check for finding in found.findings}
    return "ion_sum_against_ec" in checks and "ion_balance" not in checks


def _suspects(found: Evidence) -> list[Row]:
    """The results that the findings point at."""
    cells = {(finding.file, finding.cell) for finding in found.findings}
    blames_ec = _blames_ec(found)
    named = [r for r in found.results if (r["file"], r["cell"]) in cells]
    return [
        r for r in found.results if blames_ec and r["parameter"] == "ec" and r not in named
    ] + named


@get("/review/sample", Role.READER)
def sample(visit: Visit) -> Response:
    view, groups, sample_id = visit.view, visit.groups, visit.exact("id")
    found = review.evidence(view, sample_id, groups)
    remedy = review.remedy(view, sample_id, found.findings, groups)
    name, place = _places(visit).get(sample_id, ("", 0))
    listed, site = review.listed(visit.view, visit.groups, name), found.sample["site"]
    columns = {code: CORE_PARAMETERS[code].column for code in review.COMPARED}
    decided = review.log_of_site(view, site, groups)
    return visit.page(
        "sample",
        evidence=found,
        sample=found.sample,
        site=view.sites(groups).get(site),
        remedy=remedy,
        list_name=name,
        position=(place + 1, len(listed)),
        earlier=sample_link(listed[place - 1].sample_id) if listed and place else None,
        later=sample_link(listed[place + 1].sample_id) if listed[place + 1 :][:1] else None,
        compared={
            c: column
            for c, column in columns.items()
            if any(o[column] is not None for o in found.others)
        },
        suspects=_suspects(found),
        blames_ec=_blames_ec(found),
        short=wording.short,
        decisions=entries(
            visit, [d for d in decided if any(n.sample_id == sample_id for n in d.lines)]
        ),
        sites=offered_sites(visit),
        **_balance(visit, found, remedy),
    )


def _on_result(visit: Visit, sample_id: str, action: str) -> Command:
    """A value with no unit of its own is in the unit that the page shows for that cell."""
    results = review.evidence(visit.view, sample_id, visit.groups).results
    if not (wanted := visit.exact(f"result_to_{action}")):
        raise visit.fault("no_result")
    result = required(next((r for r in results if r["key"] == wanted), None))
    place = {"cell": result["cell"], "sheet": (result["file_id"], result["sheet_no"])}
    if action == "reject":
        return commands.Reject(sample_id, result["parameter"], **place)
    if not (value := visit.text("value")):
        raise visit.fault("no_value")
    typed = read_cell(value)
    if result["parameter"] == "ph":  # No pH is in the thousands.
        value = value.replace(",", ".")
    else:
        require_one_reading(value)
    if result["is_converted"] and not typed.unit and any(map(str.isdigit, value)):
        value += f" {result['unit_as_read']}"
    return commands.Correct(sample_id, result["parameter"], value, **place)


def _commands(visit: Visit, action: str, ids: list[str]) -> tuple[list[Command], list[str]]:
    """The commands, and the sites that they reach beyond these samples."""
    view, groups, first = visit.view, visit.groups, ids[0]
    match action:
        case "release":
            return [commands.Release(tuple(ids))], []
        case "resample":
            return [commands.Resample(one) for one in ids], []
        case "reject" if not visit.exact("result_to_reject"):
            code = visit.text("parameter") or None
            if code and code not in review.COMPARED:
                raise NotFound
            return [commands.Reject(one, code) for one in ids], []
        case "reject" | "correct" if len(ids) == 1:
            return [_on_result(visit, first, action)], []
        case "move":
            name, day, campaign = visit.text("to_site"), visit.day("day"), visit.text("campaign")
            if not (name or day or campaign):
                raise visit.fault("no_place")
            site = view.site_called(name, groups).site if name else None
            return [commands.Move(one, site, day, None, campaign or None) for one in ids], []
        case "split" if not groups and len(ids) == 1:
            site = review.place_of(view, first, groups).site
            return [commands.Split(site, visit.text("name"), samples=(first,))], []
        case "remedy":
            remedies = [review.remedy_of(view, one, groups) for one in ids]
            found = [one for one in remedies if one and (len(ids) == 1 or not one.other_site)]
            if len(found) < len(ids):
                if visit.seen != view.seen:
                    raise Conflict(phrase("decision.changed_meanwhile"))
                raise visit.fault("no_remedy", n=len(ids) - len(found))
            others = [one.other_site for one in found if one.other_site]
            return [command for one in found for command in one.commands], others
    raise visit.fault("no_action")


def _place(visit: Visit, sample_id: str) -> review.Place:
    """A sample that has been moved since the page was made is gone, like one that never was."""
    try:
        return review.place_of(visit.view, sample_id, visit.groups)
    except NotFound:
        raise Conflict(phrase("decision.changed_meanwhile")) from None


@post("/review/decide", Role.EDITOR)
def decide_on_samples(visit: Visit) -> Done:
    t, ids = visit.t, list(dict.fromkeys(visit.exactly("sample")))
    if visit.text("every"):
        if visit.seen != visit.view.seen:  # The list may have samples that its page had not.
            raise Conflict(phrase("decision.changed_meanwhile"))
        ids = [one.sample_id for one in _matching(visit)]
    if not ids:
        raise visit.fault("no_sample")
    sites = [_place(visit, one).site for one in ids]
    name, place = _places(visit).get(ids[0], ("", 0))
    listed = review.listed(visit.view, visit.groups, name)
    following = [one.sample_id for one in listed[place + 1 :] + listed[:place]]
    wanted, others = _commands(visit, visit.text("action"), ids)
    about = sites[0] if len(ids) == 1 else t("desk.review.samples", n=len(ids))
    if isinstance(first := wanted[0], commands.Reject) and first.parameter:
        about += f" ({t.parameter(first.parameter)})"
    notice = decide(visit, wanted, about, ids, others)
    if not visit.text("one_at_a_time"):
        return Done(visit.back, notice)
    now = _places(visit)
    if visit.text("action") in ("remedy", "correct") or visit.exact("result_to_reject"):
        status = review.evidence(visit.view, ids[0], visit.groups).sample["status"]
        notice = replace(notice, text=f"{notice.text} {t(f'desk.review.now.{status}')}")
    if name and now.get(ids[0], ("",))[0] == name:
        return Done(sample_link(ids[0]), notice)
    if upcoming := next((one for one in following if now.get(one, ("",))[0] == name), None):
        return Done(sample_link(upcoming), notice)
    site = visit.view.sites(visit.groups).get(sites[0])
    return Done(
        f"/wells/{site.site_id}" if site and not name else link("/review", list=name), notice
    )


@get("/review/questions", Role.READER)
def questions(visit: Visit) -> Response:
    view, groups = visit.view, visit.groups
    asked = review.questions(view, groups)
    if wanted := visit.text("id"):  # The mail links to one.
        asked = [rows for rows in asked if any(row["question"] == wanted for row in rows)]
    shown, foot = visit.paged(asked)
    return visit.page(
        "questions",
        tabs=review.counts(view, groups),
        chosen="questions",
        asked=shown,
        foot=foot,
        known=view.sites(groups),
    )


@post("/review/questions", Role.EDITOR)
def answer(visit: Visit) -> Done:
    view, groups, wanted = visit.view, visit.groups, visit.exactly("question")
    rows = [
        row for own in review.questions(view, groups) for row in own if row["question"] in wanted
    ]
    if not wanted or Counter(row["question"] for row in rows) != Counter(wanted):
        raise Conflict(phrase("decision.changed_meanwhile"))
    if visit.text("action") == "dismiss":
        notice = decide(visit, [commands.Dismiss(tuple(wanted))], rows[0]["site"] or "")
        return Done("/review/questions", notice)
    sites = list(
        dict.fromkeys(
            view.site_called(name, groups).site
            for name in [*visit.exactly("into"), *visit.exactly("site")]
        )
    )
    if len(sites) < 2:
        raise visit.fault("merge_two")
    merges = [commands.Merge(site, sites[0]) for site in sites[1:]]
    return Done("/review/questions", decide(visit, merges, sites[0], sites=sites))
