"""Folds as Prefect tasks, on this machine's cores or on a Dask cluster."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, as_completed
from contextlib import ExitStack, contextmanager
from typing import Any

from prefect import task
from prefect.cache_policies import NO_CACHE
from prefect.task_runners import ThreadPoolTaskRunner

from hydro_tasks.models.engine import Job, RunFolds
from hydro_tasks.pipeline.training import retrain
from hydro_tasks.records.errors import UserError
from hydro_tasks.records.model_card import Reason
from hydro_tasks.settings.models import ModelSettings
from hydro_tasks.settings.project import Project

CONNECT_WAIT_S = 10


# The engine caches folds by their content, with or without Prefect.
@task(task_run_name="{job.name}", cache_policy=NO_CACHE, persist_result=False)
def fold(job: Job, workers: Executor) -> Any:
    """Run one job on the workers. The task stays here, so they need no route to Prefect."""
    return workers.submit(job).result()


@contextmanager
def _dask_workers(address: str) -> Iterator[tuple[Executor, int]]:
    from prefect_dask.task_runners import DaskTaskRunner

    runner: Any = DaskTaskRunner(address=address, client_kwargs={"timeout": CONNECT_WAIT_S})
    with runner:
        try:
            runner.client.wait_for_workers(1, timeout=CONNECT_WAIT_S)
        except (OSError, ValueError):
            raise UserError(
                f"No Dask cluster with a worker answers at {address}. Start it, or empty "
                "models.dask_address to train on this machine."
            ) from None
        executor = runner.client.get_executor(pure=False)
        try:
            yield executor, sum(runner.client.nthreads().values())
        finally:
            executor.shutdown(wait=False)


@contextmanager
def _started(settings: ModelSettings) -> Iterator[Callable[[Job], Any]]:
    """Start the workers. Gives a function that submits a job as a task."""
    from hydro_tasks.models.workers import local_workers

    address = settings.dask_address
    # The workers must stop first: until then, the tasks wait for them.
    with (
        ExitStack() as tasks,
        _dask_workers(address) if address else local_workers(settings.workers) as (workers, count),
    ):
        # With a task in reserve for each worker, none stands idle while Prefect keeps its books.
        runner: Any = tasks.enter_context(ThreadPoolTaskRunner(max_workers=2 * count))
        yield lambda job: runner.submit(fold, {"job": job, "workers": workers})


@contextmanager
def fold_tasks(settings: ModelSettings) -> Iterator[RunFolds]:
    """Runs jobs as tasks of the current flow. The workers start with the first job."""
    with ExitStack() as running:
        submit: Callable[[Job], Any] | None = None

        def run_folds(jobs: Sequence[Job], timeout_s: float | None) -> Iterator[tuple[int, Any]]:
            nonlocal submit
            if timeout_s is not None and timeout_s <= 0:
                raise TimeoutError
            submit = submit or running.enter_context(_started(settings))
            tasks = [submit(job) for job in jobs]
            positions = {one.wrapped_future: position for position, one in enumerate(tasks)}
            try:
                for ended in as_completed(positions, timeout_s):
                    yield positions[ended], tasks[positions[ended]].result()
            except BaseException:
                for waiting in positions:
                    waiting.cancel()
                running.close()
                submit = None
                raise

        yield run_folds


def retrain_models(project: Project) -> list[Reason]:
    """The monitor flow's model step. Gives what stopped any training, and never raises for it."""
    with fold_tasks(project.settings.models) as run_folds:
        return retrain(project, run_folds)
