import os
import time

import numpy as np
import pytest

from hydro_tasks.models import engine
from hydro_tasks.models.engine import Engine, Job, run_in_turn


def total(values, factor):
    return float(values.sum() * factor)


def jobs(count=4, factor=1):
    return {n: Job(f"job {n}", total, np.arange(n + 2.0), factor) for n in range(count)}


class Watched:
    """Runs jobs in turn and notes their names. It is interrupted after `limit` of them."""

    def __init__(self, limit=None):
        self.ran, self.limit = [], limit

    def __call__(self, jobs, timeout_s):
        for position, result in run_in_turn(jobs, timeout_s):
            if len(self.ran) == self.limit:
                raise KeyboardInterrupt
            self.ran.append(jobs[position].name)
            yield position, result


def test_an_interrupted_run_resumes_with_the_jobs_that_are_left(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        Engine(tmp_path, Watched(limit=2)).run(jobs(), "")
    resumed = Watched()
    assert Engine(tmp_path, resumed).run(jobs(), "") == {0: 1, 1: 3, 2: 6, 3: 10}
    assert resumed.ran == ["job 2", "job 3"]


def test_a_job_is_known_by_its_content_and_the_code_but_not_by_its_name(tmp_path, monkeypatch):
    watched = Watched()

    def result(name, values, factor):
        return Engine(tmp_path, watched).run({0: Job(name, total, values, factor)}, "")[0]

    assert result("first", np.ones(3), 1) == result("renamed", np.ones(3), 1) == 3
    assert result("other arrays", np.ones(4), 1) == 4
    assert result("other recipe", np.ones(3), 2) == 6
    monkeypatch.setattr(engine, "code_fingerprint", lambda: "an upgrade")
    result("other code", np.ones(3), 1)
    assert watched.ran == ["first", "other arrays", "other recipe", "other code"]


def test_a_result_cut_short_is_computed_again(tmp_path):
    job = {0: Job("list", sorted, [20, 10])}
    Engine(tmp_path).run(job, "")
    [file] = tmp_path.iterdir()
    file.write_text("[10, 2")
    assert Engine(tmp_path).run(job, "") == {0: [10, 20]}


def test_past_the_deadline_only_finished_work_is_given(tmp_path):
    Engine(tmp_path).run(jobs(2), "")
    late = Engine(tmp_path, deadline=time.monotonic() - 1)
    assert late.run(jobs(2), "") == {0: 1, 1: 3}
    with pytest.raises(TimeoutError):
        late.run(jobs(3), "")


def test_the_cache_keeps_what_was_used_last(tmp_path, monkeypatch):
    Engine(tmp_path).run(jobs(3), "")
    for file in tmp_path.iterdir():
        os.utime(file, (1, 1))
    Engine(tmp_path).run(jobs(1), "")
    monkeypatch.setattr(engine, "CACHE_LIMIT_BYTES", len("1.0"))
    Engine(tmp_path).trim_cache()
    assert [file.read_text() for file in tmp_path.iterdir()] == ["1.0"]
