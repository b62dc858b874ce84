"""The main job: a task for each stage."""

import logging
import textwrap
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import httpx
from prefect import State, flow, get_client, get_run_logger, task
from prefect.artifacts import create_markdown_artifact, create_table_artifact
from prefect.cache_policies import NO_CACHE
from prefect.runtime import flow_run
from prefect.states import Completed, Failed

from hydro_tasks.pipeline import stages
from hydro_tasks.pipeline.loading import deliveries, inbox
from hydro_tasks.pipeline.telling import news, operator_mail, past_reports
from hydro_tasks.records.correspondence import Dispatch
from hydro_tasks.records.delivery import Options, Receipt
from hydro_tasks.records.errors import UserError
from hydro_tasks.records.failures import in_words
from hydro_tasks.records.phrases import phrase
from hydro_tasks.reporting.terminal import overview_lines
from hydro_tasks.settings.project import Project
from hydro_tasks.store.database import StoreUnusable
from hydro_tasks.workspace import run_log, runs

from .folds import retrain_models
from .run_history import NOTHING_NEW, drop_idle_runs

T = TypeVar("T")


def _tell(line: str, level: int = logging.INFO) -> None:
    get_run_logger().log(level, "%s", line)
    runs.story.log(level, "%s", line)


def _log(lines: Iterable[str]) -> None:
    """For the run's log alone: a terminal gets the report's path, and `status` has the models."""
    for line in lines:
        get_run_logger().info("%s", line)


def _name_run(name: str) -> None:
    # No report waits for the sake of a name.
    with suppress(httpx.HTTPError), get_client(sync_client=True) as client:
        client.set_flow_run_name(flow_run.id, name)


def _tell_of_mail(dispatch: Dispatch) -> list[str]:
    """Gives what is to be said of mail that did not go."""
    for line in dispatch.lines():
        _tell(line)
    refused = [f"Mail to {mail.address} was rejected." for mail in dispatch.rejected]
    return refused + ["Mail is waiting to be sent."] * bool(dispatch.waiting)


class _Run:
    """The stages of one run. A stage that fails is noted, and stops only those that need it."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.name = ""  # known once the samples are judged
        self.has_reported = False
        self.faults: list[str] = []  # of the stages; the operator is mailed these
        self.remarks: list[str] = []  # refused files and unsent mail, which have their own mail

    def fail(self, fault: str) -> None:
        _tell(fault, logging.ERROR)
        self.faults.append(fault)

    def stage(self, code: str, work: Callable[[], T]) -> T | None:
        """What `work` gives, or None if it fails."""
        name = phrase(f"step.{code}")
        results: list[T] = []
        fatal: list[StoreUnusable] = []

        @task(name=str(name), task_run_name=str(name), cache_policy=NO_CACHE, persist_result=False)
        def attempt() -> Any:
            known = len(self.faults)
            try:
                results.append(work())
            except StoreUnusable as error:
                fatal.append(error)
                return Failed(message=str(error))
            except Exception as error:
                if not isinstance(error, UserError | OSError):
                    get_run_logger().exception("An error that Wellwatch did not expect")
                self.fail(phrase("run.step_failed", step=name, fault=in_words(error)))
                _name_run("; ".join(filter(None, [self.name, f'"{name}" failed'])))
            return Failed(message=self.faults[-1]) if len(self.faults) > known else None

        runs.note_step(self.project, code)
        attempt(return_state=True)
        if fatal:
            raise fatal[0]
        return results[0] if results else None

    def tell_of(self, receipt: Receipt) -> None:
        _tell(str(receipt), logging.WARNING if receipt.refused else logging.INFO)
        if receipt.refused:
            self.remarks.append(f"{receipt.file} was refused.")

    def read(self, paths: list[Path], options: Options) -> None:
        if files := paths or [entry.path for entry in inbox.entries(self.project)]:
            more = f" and {len(files) - 1:,} more" * (len(files) > 1)
            _name_run(f"Reading {inbox.shown_name(files[0])}{more}")
        receipts = (
            deliveries.record_files(self.project, paths, options)
            if paths
            else deliveries.record_inbox(self.project, options)
        )
        for receipt in receipts:
            self.tell_of(receipt)
        for entry in [] if paths else inbox.entries(self.project):
            _tell(entry.why_left, logging.WARNING)

    def judge(self) -> bool:
        overview, self.name = runs.judge(self.project, self.remarks, self.tell_of)
        for line in overview_lines(overview):
            _tell(line)
        _name_run(self.name)
        return True

    def train(self) -> None:
        before = run_log.files_in(self.project, "models")
        retrain_models(self.project)
        _log(run_log.training_lines(self.project, before))

    def screen(self) -> None:
        stages.screen_campaigns(self.project)
        _log(run_log.screening_lines(self.project))

    def report(self) -> Path | None:
        before = run_log.files_in(self.project, "reports")
        page = news.queue_news(self.project)
        _log(run_log.report_lines(self.project, before))
        self.has_reported = True
        return page

    def renew(self) -> bool:
        before = run_log.files_in(self.project, "reports")
        past_reports.renew_reports(self.project)
        _log(run_log.report_lines(self.project, before))
        return True

    def publish(self) -> None:
        # It needs pandas, which `serve` would otherwise carry for as long as it lives.
        from hydro_tasks.workspace.run_tables import tables

        for table in tables(self.project):
            if table.rows:
                create_table_artifact(table.rows, table.key, table.description)
            else:
                create_markdown_artifact("None.", table.key, table.description)

    def send(self) -> Dispatch:
        dispatch = operator_mail.send_mail(self.project, self.faults)
        self.remarks += _tell_of_mail(dispatch)
        return dispatch

    def all_stages(self, paths: list[Path], options: Options) -> Path | None:
        """Gives the report."""
        report = None
        self.stage("read", lambda: self.read(paths, options))
        if self.stage("judge", self.judge):
            self.stage("train", self.train)
            self.stage("screen", self.screen)
            report = self.stage("report", self.report)
            self.stage("tables", self.publish)
        if self.stage("send", self.send) is None:
            operator_mail.report_failure(self.project, self.faults, store_works=False)
        if self.has_reported and not self.stage("renew", self.renew):
            operator_mail.report_failure(self.project, self.faults[-1:])
        return report


def _rest(project: Project) -> State[Any]:
    """Leave one run of this kind in the history, however often the inbox is looked in."""
    _name_run(NOTHING_NEW)
    with get_client(sync_client=True) as client:
        if deployment_id := client.read_flow_run(flow_run.id).deployment_id:
            drop_idle_runs(client, deployment_id)
    return Completed(message=" ".join(_tell_of_mail(runs.rest(project))) or None)


def _work(project: Project, paths: list[Path], options: Options) -> State[Any]:
    run = _Run(project)
    with runs.under_way(project):
        report = run.all_stages(paths, options)
    runs.end(project, run.faults, report)
    message = " ".join(run.faults + run.remarks)
    return Failed(message=message) if message else Completed(message=report and report.name)


@flow(name="monitor", flow_run_name="Looking for changes", persist_result=False)
def monitor(
    project_folder: str, files: list[str] | None = None, options: Options | None = None
) -> State[Any]:
    """Record new lab files, bring everything derived up to date, and send the news."""
    try:
        project = runs.load_unattended(Path(project_folder))
        with runs.watched(project):
            if not files and not runs.has_work(project):
                return _rest(project)
            return _work(project, [Path(file) for file in files or ()], options or Options())
    except Exception as error:
        _tell(f"Error: {in_words(error)}", logging.ERROR)
        _name_run(f"Failed: {textwrap.shorten(in_words(error), 200)}")
        return Failed(message=in_words(error))
