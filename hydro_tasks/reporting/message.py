"""Writes the e-mail: a subject that states the news, a short body, and the report attached."""

import io
import re
import zipfile
from dataclasses import dataclass
from email.message import EmailMessage
from email.utils import make_msgid

import css_inline
import pandas as pd

from hydro_tasks.catalog.limits import UNREGULATED
from hydro_tasks.records.correspondence import News, Reader
from hydro_tasks.records.report import HEADLINE_WELLS, NEWS_STATES, Report
from hydro_tasks.records.terms import Level, State
from hydro_tasks.reporting import corrections, doubts, summary, wording
from hydro_tasks.reporting.charts import class_shares_png, shares_alt
from hydro_tasks.reporting.corrections import Corrections
from hydro_tasks.reporting.drawing import one_line
from hydro_tasks.reporting.envelope import new_message
from hydro_tasks.reporting.files import write_csv
from hydro_tasks.reporting.group_section import warning_lines
from hydro_tasks.reporting.language import Language
from hydro_tasks.reporting.pages import render
from hydro_tasks.settings.reading import NetworkSettings

# Encoding adds 37 %, so an attachment of this size keeps the whole mail under 10 MB.
LARGEST_ATTACHMENT_BYTES = 7_000_000
_CAMPAIGNS_CHARTED = 5
_WARNINGS_LISTED = 3
_NAMES_LISTED = 5
_LARGEST_PLAIN_LIST_BYTES = 100_000
_TYPES = {"html": ("text", "html"), "csv": ("text", "csv"), "zip": ("application", "zip")}

# Each heading's key has a list of lines, and each line is a site and a sentence.
Lists = dict[str, list[tuple[str, str]]]


@dataclass(frozen=True)
class Attachment:
    name: str
    content: bytes


def attachment(name: str, text: str, zipped_from_bytes: int | None = None) -> Attachment | None:
    """A file as it is, or zipped where it is large; None where even that is too large."""
    content = text.encode()
    if len(content) <= (zipped_from_bytes or LARGEST_ATTACHMENT_BYTES):
        return Attachment(name, content)
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    fits = packed.tell() <= LARGEST_ATTACHMENT_BYTES
    return Attachment(name.rpartition(".")[0] + ".zip", packed.getvalue()) if fits else None


def _news_items(t: Language, report: Report, news: News, mended: Corrections) -> list[str]:
    """What changed, in a few words each."""
    changes, standings = summary.change_counts(news.standings), news.standings
    counts: dict[str, int] = {state: changes[state] for state in (*NEWS_STATES, State.CLEARED)}
    # Of the ways to count the corrections, the subject has the gravest.
    ways = {"corrected": mended.alerts, "results": mended.results, "revised": mended.total}
    counts.update([(way, count) for way, count in ways.items() if count][:1])
    if not news.first:
        counts["confirmed"] = len(news.confirmed)
    acted_on = news.passed["level"] == Level.ACT
    counts["passed"] = news.passed["site"][acted_on & news.passed["is_over"]].nunique()
    if sum(counts.values()) == counts.get("results", 0) + counts.get("revised", 0):
        counts["peaked"] = news.passed["site"].nunique()
        counts["noted"] = int((standings["is_news"] & ~standings["needs_action"]).sum())
        counts["warned"] = len(news.warnings) + len(news.group_warnings)
    items = [t(f"subject.{kind}", n=count) for kind, count in counts.items() if count]
    if not (counts["new"] or counts["worsened"]):
        still = int(report.wells["needs_action"].sum())
        if still and news.first:
            return [t("subject.open", n=still), *items]
        items = items or [t("subject.nothing")]
        if still:
            items.append(t("subject.still", n=still))
        elif report.doubts:
            items.append(t("subject.unjudged"))
    return items


def _counted(t: Language, counts: list[tuple[str, int]], most: int) -> str:
    return t.some([t("mail.counted", name=name, count=count) for name, count in counts], most)


def _totals(t: Language, report: Report) -> list[str]:
    """With these, each site that has an open alert in the table of alerts is accounted for."""
    wells, causes = report.wells, summary.cause_counts(t, report)
    lines = [t("mail.by_cause", counts=_counted(t, causes, HEADLINE_WELLS))] if causes else []
    by_group = wells.loc[wells["needs_action"], "site_group"].fillna("").value_counts()
    groups = [(one_line(str(g), 60) or t("network.ungrouped"), n) for g, n in by_group.items()]
    if len(groups) > HEADLINE_WELLS:
        rest = sum(count for _, count in groups[HEADLINE_WELLS - 1 :])
        groups[HEADLINE_WELLS - 1 :] = [(t("mail.other_groups"), rest)]
    if len(groups) > 1:
        lines.append(t("mail.by_group", counts=_counted(t, groups, HEADLINE_WELLS)))
    still = report.alerts[report.alerts["state"] != State.CLEARED]
    acts = still[still["level"] == Level.ACT].drop_duplicates("site")
    in_use = acts[~acts["retired"]]
    noted = still[~still["retired"] & ~still["site"].isin(acts["site"])]
    others = {
        "mail.acknowledged": len(in_use) - int(wells["needs_action"].sum()),
        "mail.retired": len(acts) - len(in_use),
        "headline.noted": noted["site"].nunique(),
    }
    return lines + [t(key, n=count) for key, count in others.items() if count]


def _cleared(t: Language, news: News, labels: dict[str, str]) -> list[str]:
    alerts, relieved = news.alerts, news.standings.index[news.standings["relieved"]]
    ended = alerts["state"].eq(State.CLEARED) & alerts["level"].eq(Level.ACT) & ~alerts["retired"]
    partly = alerts["site"][ended & ~alerts["site"].isin(relieved)].unique()
    swapped = alerts["site"][ended & alerts["swapped_with"].notna()].unique()
    groups = {
        "mail.all_cleared": relieved,
        "mail.partly_cleared": partly,
        "fact.cleared_by_swap": swapped,
    }
    return [
        t(key, sites=t.some([labels[site] for site in sites], _NAMES_LISTED))
        for key, sites in groups.items()
        if len(sites)
    ]


def _paragraphs(t: Language, report: Report, news: News) -> list[tuple[str, list[str]]]:
    """What follows the headline wells: headings, each with its lines."""
    labels = wording.site_labels(report.wells)
    warnings = [
        t("mail.warning", site=group, text=text)
        for group, text in warning_lines(t, report, news.group_warnings, _WARNINGS_LISTED)
    ]
    warnings += [
        t("mail.warning", site=labels[str(w.site)], text=wording.warning_text(t, w))
        for w in summary.raised_warnings(news.warnings).head(_WARNINGS_LISTED).itertuples()
    ]
    if (unlisted := len(news.warnings) + len(news.group_warnings) - len(warnings)) > 0:
        warnings.append(t("mail.unlisted", count=unlisted))
    confirmed = [
        t("mail.warning", site=labels[str(a.site)], text=wording.alert_fact(t, a))
        for a in news.confirmed.head(HEADLINE_WELLS).itertuples()
    ]
    if (unlisted := len(news.confirmed) - len(confirmed)) > 0:
        confirmed.append(t("mail.unlisted", count=unlisted))
    paragraphs = {
        "mail.confirmed": confirmed,
        "mail.totals": _totals(t, report),
        "mail.relieved": _cleared(t, news, labels),
        "warning.title": warnings,
    }
    return [(t(heading), lines) for heading, lines in paragraphs.items() if lines]


def _lists(t: Language, report: Report, news: News) -> Lists:
    return {
        "passed.title": doubts.passed_lines(t, report, news.passed),
        "unregulated.title": summary.unregulated_lines(
            t, report, news.alerts[news.alerts["state"].isin(NEWS_STATES) | news.first]
        ),
        "doubt.questions": doubts.question_lines(t, report),
    }


def _links(report: Report, lists: Lists, desk_url: str) -> dict[object, str]:
    """The desk's page for each site, each site's label, and each line that asks a question."""
    ids, labels = report.wells["site_id"], wording.site_labels(report.wells)
    links: dict[object, str] = {site: f"{desk_url}/wells/{own}" for site, own in ids.items()}
    links = {label: links[site] for site, label in labels.items()} | links
    asked = zip(lists["doubt.questions"], report.doubts.questions["question"], strict=True)
    return links | {line: f"{desk_url}/review/questions?id={question}" for line, question in asked}


def _whole_lists(
    t: Language, lists: Lists, mended: Corrections, left_out: int
) -> Attachment | None:
    """Attach all the lists as a table, if the body has to cut any of them short."""
    if not left_out and all(len(lines) <= HEADLINE_WELLS for lines in lists.values()):
        return None
    rows = [(t("correction.title"), c.site, f"{c.text} {c.why}") for c in mended.lines]
    rows += [(t(heading), *line) for heading, lines in lists.items() for line in lines]
    table, content = pd.DataFrame(rows), io.BytesIO()
    write_csv(
        [table.set_axis([t(f"column.{c}") for c in ("topic", "well", "finding")], axis=1)], content
    )
    # Excel takes a file for UTF-8 only if it starts with a byte-order mark.
    return attachment("news.csv", "\ufeff" + content.getvalue().decode(), _LARGEST_PLAIN_LIST_BYTES)


def _body_values(t: Language, report: Report, news: News) -> dict[str, object]:
    sites = news.standings
    # After the first mail, wells whose alerts merely go on are counted and not listed.
    listed = sites[sites["needs_action"] & (sites["is_news"] | news.first)]
    # What is unregulated has a list of its own.
    alerts = news.alerts[news.alerts["concern"] != UNREGULATED]
    if listed.empty:
        noted = alerts["site"][alerts["state"].isin(NEWS_STATES) & alerts["acknowledged"].isna()]
        listed = sites[sites["is_news"] & (sites["level"] == Level.NOTE) & sites.index.isin(noted)]
    since = t("headline.first")
    if not news.first:
        since = t("mail.since")
    elif len(report.campaigns) > 1:
        since = t("headline.since", campaign=one_line(report.campaigns.index[-2], 60))
    late = [name for name in news.added if name != report.campaign]
    return {
        "report": report,
        "verdict": summary.verdict(t, report, news.passed),
        "unproven": summary.unproven(t, report),
        "since": since,
        "changes": summary.change_counts(sites),
        "entries": summary.entries(t, report, alerts, listed.head(HEADLINE_WELLS), facts=1),
        "unlisted": max(len(listed) - HEADLINE_WELLS, 0),
        "unjudged": doubts.unjudged_lines(t, report, _NAMES_LISTED),
        "counted": int((news.counted["is_over"] & ~news.counted["retired"]).sum()),
        "paragraphs": _paragraphs(t, report, news),
        "arrivals": [
            t(key, campaigns=t.some([one_line(name, 60) for name in names], HEADLINE_WELLS))
            for key, names in (("mail.late", late), ("mail.grown", news.grown))
            if names
        ],
        "most": HEADLINE_WELLS,
    }


def _closing(t: Language, report: Report, attached: Attachment | None) -> str:
    sentences = [t("mail.attached" if attached else "mail.not_attached")]
    if report.screening.field_only and report.is_rated:
        sentences.append(t("screening.field_only", n=report.screening.field_only))
        sentences.append(t("screening.to_lab", n=report.screening.to_lab))
    if held := int(report.campaigns["held"].iloc[-1]):
        sentences.append(t("mail.held", n=held))
    if t.is_model_translated:
        sentences.append(t("page.translated"))
    return " ".join(sentences)


def _lines_of(t: Language, text: str) -> str:
    """Plain text has no direction but that of each line's first letter, so a mark sets it."""
    return re.sub(r"(?m)^(?=.)", "\u200f", text) if t.is_right_to_left else text


def _subject(t: Language, news: str, title: str, is_synthetic: bool) -> str:
    subject = t("subject.line", news=news, title=title)
    return _lines_of(t, t("subject.synthetic", subject=subject) if is_synthetic else subject)


def _attach(message: EmailMessage, *files: Attachment | None) -> None:
    for file in filter(None, files):
        kind = _TYPES[file.name.rpartition(".")[2]]
        params = {"charset": "utf-8"} if kind[0] == "text" else {}
        message.add_attachment(file.content, *kind, filename=file.name, params=params)


def compose_corrections(
    t: Language, network: NetworkSettings, mended: Corrections, sender: str, reader: Reader
) -> EmailMessage:
    """The mail for a network that has no campaign left."""
    news, shown = (
        t("subject.revised", n=mended.total),
        corrections.excerpt(t, mended, HEADLINE_WELLS),
    )
    subject = _subject(t, news, one_line(t.network(network.name), 60), network.synthetic)
    message = new_message(subject, sender, reader.address)
    text = t("mail.none_left") + "\n" + render("mail/corrections.txt", t, corrections=shown)
    message.set_content(_lines_of(t, text), cte="quoted-printable")
    _attach(message, _whole_lists(t, {}, mended, shown.left_out))
    return message


def compose(
    t: Language,
    report: Report,
    news: News,
    sender: str,
    reader: Reader,
    attached: Attachment | None,
    desk_url: str | None = None,
) -> EmailMessage:
    labels = wording.site_labels(report.wells)
    mended = corrections.worded(t, labels, news.revisions, news.corrections)
    shown = corrections.excerpt(t, mended, HEADLINE_WELLS)
    network, campaign = one_line(t.network(report.network), 60), one_line(report.campaign, 40)
    title = t("subject.title", network=network, campaign=campaign)
    items = t("list.comma").join(_news_items(t, report, news, mended))
    message = new_message(_subject(t, items, title, report.synthetic), sender, reader.address)

    campaigns = report.campaigns.tail(_CAMPAIGNS_CHARTED)
    # A longer id would be folded and encoded, and then no mail program could find the figure.
    figure_id = make_msgid(domain="wellwatch")
    lists = _lists(t, report, news)
    values = _body_values(t, report, news) | {
        "lists": lists,
        "desk_url": desk_url,
        "links": _links(report, lists, desk_url) if desk_url else {},
        "corrections": shown,
        "stands_in": reader.stands_in,
        "title": title,
        "closing": _closing(t, report, attached),
        "figure_id": figure_id.strip("<>"),
        "figure_alt": shares_alt(campaigns, t),
    }
    message.set_content(_lines_of(t, render("mail/body.txt", t, **values)), cte="quoted-printable")
    html = css_inline.inline(render("mail/body.html", t, **values))
    message.add_alternative(html, subtype="html", cte="quoted-printable")
    if report.is_rated:
        *_, html_part = message.iter_parts()
        html_part.add_related(
            class_shares_png(campaigns, t), "image", "png", cid=figure_id, disposition="inline"
        )
    _attach(message, attached, _whole_lists(t, lists, mended, shown.left_out))
    return message
