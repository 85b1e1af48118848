"""On a real scheduler a task hangs, a worker is killed, and a run misses its deadline.

Nobody waits out a limit. The check reads each limit as it is written, and then makes it fall due: it sends the hung
task the alarm that its `execution_timeout` has set, and it dates the deadline back.
"""

import functools
import math
import operator
import os
import signal
from collections.abc import Callable
from datetime import UTC, datetime, timedelta

from dagschool.lab.checks import Airflow, DagRun, Expect, timing

DAG = "shop_report"
REPORT = ["cairo,2700", "riyadh,4300", "seoul,9100"]
HEALTHY_MINUTES = {"download": 10, "publish": 1}
LONGEST_WAIT, DEADLINE = 40, 60


def time_limit(airflow: Airflow, task_id: str) -> float:
    """In minutes."""
    limit = airflow.dags[DAG].get_task(task_id).execution_timeout
    return limit.total_seconds() / 60 if limit else math.inf


def begin(airflow: Airflow, fault: str, day: int) -> DagRun:
    airflow.write("faults.txt", fault)
    airflow.unpause(DAG)
    return airflow.trigger(DAG, run_after=datetime(2025, 3, day, 7, tzinfo=UTC))


def now(airflow: Airflow, run: DagRun) -> DagRun:
    return airflow.run(DAG, run.run_id)


def happened(airflow: Airflow, fault: str) -> bool:
    return fault in (airflow.read("happened.log") or "")


def pages(airflow: Airflow) -> int:
    return len((airflow.read("pages.log") or "").splitlines())


@functools.cache
def hung_run(airflow: Airflow) -> tuple[DagRun, float]:
    """The run as it ended, or as it would stay for ever, and the minutes that the hang would have lasted."""
    run = begin(airflow, "hang", 3)
    airflow.wait(lambda: happened(airflow, "hang") or now(airflow, run).ended)
    stuck, minutes = now(airflow, run), 0.0
    for task_id, pid in airflow.sql("SELECT task_id, pid FROM task_instance WHERE working_set AND state = 'running'"):
        minutes = time_limit(airflow, task_id)
        if 1 <= minutes < math.inf:  # A shorter one may have gone off by itself, and fails `healthy_run` anyway.
            os.kill(pid, signal.SIGALRM)
    airflow.write("faults.txt", "")
    (ended,) = airflow.finish([run])
    # We caused this timeout, so it is no sign of a slow machine.
    airflow.failures.note()
    airflow.failures.new[:] = [each for each in airflow.failures.new if "AirflowTaskTimeout" not in each["error"]]
    return stuck if minutes == math.inf else ended, minutes


@functools.cache
def killed_run(airflow: Airflow) -> DagRun:
    (run,) = airflow.finish([begin(airflow, "kill", 4)])
    airflow.passes(2)  # The scheduler asks for a run's callback just after it ends the run.
    # Airflow's note of the one worker that we killed. Any other such note still makes the check start again.
    if happened(airflow, "kill"):
        first = "SELECT min(id) FROM log WHERE event = 'state mismatch' AND run_id = :run"
        airflow.sql(f"DELETE FROM log WHERE id = ({first})", run=run.run_id)
    # A killed try has no exception to show, and how much of its log was written is a matter of chance.
    airflow.failures.note()
    airflow.failures.new[:] = [each for each in airflow.failures.new if each["error"]]
    return run


def expect_report(airflow: Airflow, expect: Expect, run: DagRun, fault: str) -> None:
    if expect.states(run, dict.fromkeys(HEALTHY_MINUTES, "success"), "success"):
        lines = (airflow.read(f"report-{run.run_after:%Y-%m-%d}.csv") or "").splitlines()
        expect.equal("report", sorted(lines), REPORT)
        expect.that("used_outside", happened(airflow, fault))


def hung_task(airflow: Airflow, expect: Expect) -> None:
    expect_report(airflow, expect, hung_run(airflow)[0], "hang")


def killed_worker(airflow: Airflow, expect: Expect) -> None:
    expect_report(airflow, expect, killed_run(airflow), "kill")


def healthy_run(airflow: Airflow, expect: Expect) -> None:
    cut_short = [task_id for task_id, minutes in HEALTHY_MINUTES.items() if time_limit(airflow, task_id) < minutes]
    expect.equal("cut_short", cut_short, [])


def in_time(airflow: Airflow, expect: Expect) -> None:
    (hung, hang_minutes), killed = hung_run(airflow), killed_run(airflow)
    if expect.that("recovered", hung.state == killed.state == "success"):
        waited = hang_minutes + (timing.retry_seconds(airflow, hung) + timing.retry_seconds(airflow, killed)) / 60
        expect.at_most("waited", math.ceil(waited), LONGEST_WAIT)
        if limit := airflow.dags[DAG].dagrun_timeout:
            needed = math.ceil(waited) + sum(HEALTHY_MINUTES.values())
            expect.at_least("dagrun_timeout", int(limit.total_seconds() // 60), needed)
        expect.equal("false_alarms", pages(airflow), 0)


def deadlines(run: DagRun) -> dict[object, int]:
    """By id, each deadline of the run in minutes after it was triggered."""
    from airflow import models
    from airflow.utils.session import create_session
    from sqlalchemy import select

    with create_session(scoped=False) as session:
        found = session.scalars(select(models.Deadline).join(models.DagRun).where(models.DagRun.run_id == run.run_id))
        return {each.id: round((each.deadline_time - each.dagrun.queued_at).total_seconds() / 60) for each in found}


def miss(airflow: Airflow, deadline_id: object) -> str:
    """Make this deadline fall due, and return how its callback ended."""
    from airflow.models import Deadline
    from airflow.models.callback import TriggererCallback
    from airflow.utils.session import create_session

    with create_session(scoped=False) as session:
        deadline = session.get(Deadline, deadline_id)
        needs_triggerer = isinstance(deadline.callback, TriggererCallback)
        deadline.deadline_time = datetime.now(UTC) - timedelta(seconds=1)
    if needs_triggerer and "triggerer" not in airflow.components.running:
        airflow.components.start("triggerer")

    def callback_ending() -> str | None:
        with create_session(scoped=False) as session:
            state = session.get(Deadline, deadline_id).callback.state
        return next((ending for ending in ("success", "failed") if state == ending), None)

    return airflow.wait(callback_ending)


def let_fail(airflow: Airflow, run: DagRun) -> DagRun:
    """The run starts at last, on its last try, and the shops' server sends nonsense."""
    airflow.write("sales.json", "")
    airflow.sql("UPDATE task_instance SET max_tries = 0 WHERE run_id = :run", run=run.run_id)
    airflow.unpause(DAG)
    (ended,) = airflow.finish([run])
    airflow.passes(2)  # Callbacks run after a task or a run has ended.
    return ended


def late_run(airflow: Airflow, expect: Expect) -> None:
    """The Dag is paused, so no task of this run starts within the hour. Other deadlines are free, if they page nobody."""
    airflow.unpause(DAG, paused=True)
    airflow.write("pages.log", "")
    run = airflow.trigger(DAG)
    minutes = deadlines(run)
    if DEADLINE not in minutes.values():
        expect.equal("deadlines", sorted(minutes.values()), [DEADLINE])
        return

    def miss_those(compare: Callable[[int, int], bool]) -> list[str]:
        return [miss(airflow, each) for each, minute in minutes.items() if compare(minute, DEADLINE)]

    if miss_those(operator.lt) and not expect.equal("early_pages", pages(airflow), 0):
        return
    if "failed" in miss_those(operator.eq) and not pages(airflow):
        expect.equal("callback", "failed", "success")
        expect.equal("callback_error", airflow.failures.of_callback(run.dag_id), None)
    if expect.equal("pages", pages(airflow), 1):
        miss_those(operator.gt)
        expect.may_fail(let_fail(airflow, run))
        expect.equal("pages_in_all", pages(airflow), 1)
