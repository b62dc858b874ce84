"""Writes one campaign's report and mail for each reader. The store is closed while it draws."""

from pathlib import Path

from hydro_tasks.alerts.news import (
    all_warning_keys,
    as_the_report_tells,
    campaign_sizes,
    doubt_keys,
    is_open,
    news_for,
)
from hydro_tasks.pipeline.telling import recipients, reports
from hydro_tasks.records.correspondence import News, Reader
from hydro_tasks.records.errors import UserError
from hydro_tasks.records.report import Report
from hydro_tasks.reporting.campaign import campaign_page
from hydro_tasks.reporting.message import Attachment, attachment, compose
from hydro_tasks.reporting.saving import file_stem
from hydro_tasks.settings.project import Project
from hydro_tasks.store import mail_queue as stored
from hydro_tasks.store import told
from hydro_tasks.store.alerts import campaign_names
from hydro_tasks.store.database import Store, open_store
from hydro_tasks.store.reports import campaign_list
from hydro_tasks.store.service import site_groups


class ReportMail:
    """Readers who see the same share one report, which is loaded and rendered once."""

    def __init__(self, project: Project, campaign: str | None = None) -> None:
        """`campaign` is the latest one unless it is named."""
        with open_store(project.database) as store:
            names = campaign_names(store)
            self.readers = recipients.all_readers(project, site_groups(store))
        if not names:
            raise UserError("There is no campaign yet. Load a file with: wellwatch run FILE")
        if campaign is not None and campaign not in names:
            raise UserError(f'There is no campaign "{campaign}". There are: {", ".join(names)}')
        self._project, self._campaign = project, campaign or names[-1]
        self._reports: dict[tuple[str, ...], Report] = {}
        self._attachments: dict[tuple[tuple[str, ...], str, bool], Attachment | None] = {}
        self._pages: dict[tuple[tuple[str, ...], str, bool], str] = {}

    def _report(self, groups: tuple[str, ...]) -> Report:
        if groups not in self._reports:
            with open_store(self._project.database) as store:
                report = reports.load_report(
                    store, self._project, self._campaign, groups, for_workbook=not groups
                )
            self._reports[groups] = report
        return self._reports[groups]

    def write_report(self, language: str | None = None) -> Path:
        """Write the files of the whole network's report, and give the path of its page."""
        report = self._report(())
        t = reports.language_of(self._project, language, report.noun)
        with open_store(self._project.database) as store:
            campaigns = campaign_list(store)
        path = reports.write_report(self._project, report, t, campaigns)
        self._pages[(), t.code, False] = path.read_text("utf-8")
        return path

    def _message(self, reader: Reader, report: Report, news: News) -> tuple[str, bytes]:
        t = reports.language_of(self._project, reader.language, report.noun)
        view = (report.groups, t.code, reader.alerts_only)
        if view not in self._attachments:
            name = f"{file_stem(report.campaign)}.html"
            parts = (t, report, reports.boundary_of(self._project), reader.alerts_only)
            self._attachments[view] = attachment(
                name, self._pages.pop(view, "") or campaign_page(*parts)
            ) or attachment(name, campaign_page(*parts, with_well_pages=False))
        sender, desk_url = self._project.settings.mail.sender, self._project.settings.desk.url
        message = compose(t, report, news, sender, reader, self._attachments[view], desk_url)
        return str(message["Subject"]), message.as_bytes()

    def _queue(self, store: Store, reader: Reader, message: tuple[str, bytes]) -> int:
        sites = self._report(reader.groups).sites if reader.groups else ()
        return stored.queue(store, reader.address, *message, reader.audience or None, sites)

    def queue_news(self, reader: Reader) -> None:
        """Queue a mail if the report holds anything that this reader wants and was not told."""
        report, settings = self._report(reader.groups), self._project.settings
        margin_pct = settings.alerts.worsened_by_pct
        # Mail in the outbox has reached nobody, once there is a server to send it through.
        by_server = bool(settings.mail.host and reader.address)
        with open_store(self._project.database) as store:
            known = told.told_to(
                store, reader.audience, by_server, margin_pct, report.sites, report.groups
            )
        news = news_for(report, known, margin_pct)
        # A reader of alerts alone hears of the other revisions with the next alert.
        has_other_news = (news.campaigns and len(report.wells)) or len(news.revisions)
        if not (news.has_alert_news or (has_other_news and not reader.alerts_only)):
            return
        message = self._message(reader, report, news)
        with open_store(self._project.database) as store, store.transaction():
            mail_id = self._queue(store, reader, message)
            keys = (all_warning_keys(report), sorted(doubt_keys(report)))
            told.note_mail(store, mail_id, reader.audience, campaign_sizes(report), *keys, known)
            for told_as, results in {
                "open": report.alerts[is_open(report.alerts)],
                "past": news.passed,
                "counted": news.counted,
                "correction": news.corrections,
            }.items():
                told.note_results(store, mail_id, told_as, results)

    def queue_again(self, address: str | None = None) -> None:
        """Queue the report, news or not. What its readers count as told does not change."""
        chosen = [reader for reader in self.readers if reader.is_recipient]
        if address is not None:
            listed = self._project.settings.mail.recipient_at(address)
            chosen = [r for r in chosen if listed and r.audience == listed.audience]
        for reader in chosen or [Reader(address, audience="")]:
            report = self._report(reader.groups)
            if not report.wells.empty:
                message = self._message(reader, report, as_the_report_tells(report))
                with open_store(self._project.database) as store:
                    self._queue(store, reader, message)
