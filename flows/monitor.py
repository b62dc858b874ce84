"""The main job."""

from dataclasses import dataclass, field
from pathlib import Path

from prefect import flow, get_run_logger, task
from prefect.cache_policies import NO_CACHE

from hydro_tasks.pipeline import deliveries, mail, news, refresh, screening
from hydro_tasks.records.delivery import Options
from hydro_tasks.settings.project import Project

from .folds import retrain_models

stage = task(cache_policy=NO_CACHE)


@dataclass
class Summary:
    """What a run has to tell the person who started it."""

    lines: list[str] = field(default_factory=list)
    report: Path | None = None
    failed: bool = False

    def add(self, line: str, failure: bool = False) -> None:
        (get_run_logger().error if failure else get_run_logger().info)("%s", line)
        self.lines.append(line)
        self.failed |= failure


@flow(name="monitor")
def monitor(
    project_folder: str, files: list[str] | None = None, options: Options | None = None
) -> Summary:
    """Record new lab files, bring everything derived up to date, and send the news."""
    project, summary = Project.load(Path(project_folder)), Summary()
    paths = [Path(file) for file in files or ()]
    receipts = stage(deliveries.record_files)(project, paths, options or Options())
    for receipt in receipts:
        summary.add(str(receipt), receipt.refused)
    for line in stage(refresh.check_and_alert)(project):
        summary.add(line)
    for reason in retrain_models(project):
        summary.add(str(reason), failure=True)
    stage(screening.screen_campaigns)(project)
    summary.report = stage(news.queue_news)(project)
    dispatch = stage(mail.send_queued)(project)
    for line in dispatch.lines():
        summary.add(line)
    summary.failed |= bool(dispatch.waiting)
    return summary
