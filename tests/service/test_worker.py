"""The way of teams that run Prefect themselves: their server, `prefect deploy` and a worker."""

import os
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

import httpx
import psutil
import pytest

from tests.service import rig
from tests.smtp import free_port

PREFECT = str(Path(rig.WELLWATCH).with_name("prefect"))


@pytest.mark.long
def test_prefect_yaml_deploys_and_a_worker_sends_the_report(
    project, mailbox, tmp_path, lay_out_prefect
):
    shutil.copy(Path(__file__).parents[2] / "prefect.yaml", tmp_path)
    port = free_port()
    api = httpx.Client(base_url=f"http://127.0.0.1:{port}/api", trust_env=False, timeout=60)
    environment = os.environ | {
        "WELLWATCH_PROJECT": str(project.root),
        "PREFECT_HOME": str(lay_out_prefect(tmp_path)),
        "PREFECT_API_URL": f"http://127.0.0.1:{port}/api",
        "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
        "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false",
        "PREFECT_SERVER_SERVICES_SCHEDULER_ENABLED": "false",
        "DO_NOT_TRACK": "1",
    }
    options = {"env": environment, "cwd": tmp_path}

    def prefect(words):
        done = subprocess.run([PREFECT, *words.split()], capture_output=True, text=True, **options)
        assert done.returncode == 0, done.stdout + done.stderr

    def is_up():
        with suppress(httpx.TransportError):
            return api.get("health").is_success

    command = [PREFECT, "server", "start", "--no-ui", "--port", str(port)]
    server = psutil.Popen(command, stdout=subprocess.DEVNULL, **options)
    try:
        rig.wait_for(is_up)
        prefect("work-pool create wellwatch --type process")
        prefect("--no-prompt deploy --all")
        [deployment] = api.post("deployments/filter").json()
        assert deployment["schedules"][0]["schedule"]["cron"] == "*/15 * * * *"
        rig.drop(project, *rig.campaign(0))
        create = f"deployments/{deployment['id']}/create_flow_run"
        earlier = {"name": "Nothing new", "state": {"type": "COMPLETED"}}
        api.post(create, json=earlier).raise_for_status()
        for _ in range(2):
            api.post(create, json={}).raise_for_status()
            prefect("worker start --pool wellwatch --run-once")
        runs = api.post("flow_runs/filter", json={"sort": "START_TIME_ASC"}).json()
    finally:
        for process in [*server.children(recursive=True), server]:
            process.kill()
        server.wait()

    # Of the two runs that found nothing, only the last is kept.
    names = [(run["name"], run["state_type"]) for run in runs]
    assert names == [(rig.campaign_name(0), "COMPLETED"), ("Nothing new", "COMPLETED")]
    assert [address for address, _ in mailbox.received] == list(rig.READERS)
