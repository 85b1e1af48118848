"""The learner's Airflow sleeps while nobody needs it, and they cannot tell."""

from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from dagschool import Lab
from dagschool.lab.host.ui import client
from dagschool.lab.inside.sleep import SECONDS_AWAKE
from dagschool.lab.processes import working_in
from tests.end_to_end.learner import SOLUTION, Learner, until

SLEEPERS = {"scheduler", "dag-processor", "triggerer"}
DUE_SOON = """
from datetime import datetime
from airflow.sdk import DAG, task

with DAG("due_soon", schedule="@once", start_date=datetime.fromisoformat({moment!r}), is_paused_upon_creation=False):
    task(lambda: None, task_id="work")()
"""
WAITS_THEN_DEFERS = """
import time
from datetime import datetime, timedelta
from pathlib import Path
from airflow.providers.standard.sensors.time_delta import WaitSensor
from airflow.sdk import DAG, task

with DAG("beside", schedule="@once", start_date=datetime(2025, 1, 1), is_paused_upon_creation=False):
    @task
    def work(ti):
        while not Path({go!r}).exists():
            ti.xcom_push(str(time.time()), "a request to the execution API")
            time.sleep(0.1)

    work() >> WaitSensor(task_id="wait", time_to_wait=timedelta(seconds=1), deferrable=True)
"""


@pytest.fixture(scope="module")
def learner(tmp_path_factory):
    with Learner(tmp_path_factory.mktemp("workspace"), DAGSCHOOL_RUNTIME="local") as learner:
        learner.ok("up", "06")
        yield learner


@pytest.fixture
def lab(learner):
    return Lab(6, learner.workspace.root)


def asleep(learner):
    return set(learner.session.status()["asleep"])


@contextmanager
def put_to_sleep(learner, components):
    """A check does that sooner than waiting would."""
    with learner.begin("check", "10", "--solution") as check:
        until(lambda: asleep(learner) == components)
        yield
        check.communicate()


def unseen(learner, path):
    with closing(client(learner.session, learner.workspace.password(), wakes=False)) as api:
        return api.get(path).json()


def test_once_it_is_ready_the_ui_gets_the_cpu_before_the_other_components(learner):
    (playground,) = Path(learner.session.place).glob("airflow/playground_*")

    def niceness(name):
        return min(working_in(playground / name), key=lambda process: process.create_time()).nice()

    assert all(niceness(name) > niceness("api-server") for name in SLEEPERS)


def test_it_falls_asleep_by_itself_and_wakes_for_a_run_that_is_due(learner, lab):
    moment = datetime.now(UTC) + timedelta(seconds=3 * SECONDS_AWAKE)
    (lab.folder / "dags" / "due_soon.py").write_text(DUE_SOON.format(moment=moment.isoformat()))
    until(lambda: "dag_id" in unseen(learner, "dags/due_soon"))
    until(lambda: asleep(learner) == SLEEPERS)
    (playground,) = Path(learner.session.place).glob("airflow/playground_*")
    assert not any(working_in(playground / name) for name in SLEEPERS)
    assert all(learner.json("status")["components"].values())
    until(lambda: unseen(learner, "dags/due_soon/dagRuns?state=success")["total_entries"])


def test_a_visit_finds_it_healthy_and_with_the_settings_that_it_had(learner, lab):
    lab.configure("core", "parallelism", 7)
    with put_to_sleep(learner, SLEEPERS):
        health = lab.api().get("monitor/health").json()
    assert {health[name.replace("-", "_")]["status"] for name in SLEEPERS} == {"healthy"}
    assert set(learner.json("status")["outdated"]) == SLEEPERS
    assert not unseen(learner, "jobs?job_state=failed")["total_entries"]


def test_a_task_beside_a_check_keeps_only_the_scheduler_awake_until_it_needs_more(learner, lab, tmp_path):
    def runs(state):
        return unseen(learner, f"dags/~/dagRuns/~/taskInstances?dag_id_pattern=beside&state={state}")["total_entries"]

    def reports():
        return unseen(learner, "dags/beside/dagRuns/~/taskInstances/~/xcomEntries?limit=1")["total_entries"]

    (lab.folder / "dags" / "beside.py").write_text(WAITS_THEN_DEFERS.format(go=str(tmp_path / "go")))
    until(lambda: runs("running"))
    # Lab 10's Dag, when it is read in the check, holds that check open.
    Lab(10, learner.workspace.root)
    hold = f"import os, time\nwhile not os.path.exists({str(tmp_path / 'end')!r}): time.sleep(0.1)\n"
    learner.dag.write_text(SOLUTION + hold)
    with learner.begin("check", "10") as check:
        until(lambda: asleep(learner) == SLEEPERS - {"scheduler"})
        before = reports()
        until(lambda: reports() > before + 20)
        asleep_after_reports = asleep(learner)
        (tmp_path / "go").touch()
        until(lambda: runs("success") == 2)
        (tmp_path / "end").touch()
        check.communicate()
    assert check.returncode == 0
    assert asleep_after_reports == SLEEPERS - {"scheduler"}


def test_an_edit_wakes_all_but_what_was_killed(learner, lab):
    lab.kill("triggerer")
    with put_to_sleep(learner, SLEEPERS - {"triggerer"}):
        (lab.folder / "dags" / "broken.py").write_text("from airflow.sdk import dag(\n")
    until(lambda: unseen(learner, "importErrors")["total_entries"])
    assert not asleep(learner) and not learner.json("status")["components"]["triggerer"]
