"""Promises about time, which a check cannot wait to see: a whole year's schedule, retry delays and timeouts."""

import math
from collections.abc import Collection, Iterator, Mapping
from datetime import UTC, date, datetime, timedelta
from itertools import islice
from typing import Any
from zoneinfo import ZoneInfo

from dagschool.lab.checks.airflow import Airflow
from dagschool.lab.checks.hooks import Pauses
from dagschool.lab.checks.retry_policies import policy_delays
from dagschool.lab.checks.runs import DagRun

YEAR = 2025
MOST_RUNS = 400
WEEK = timedelta(days=7)


def runs_due(airflow: Airflow, dag_id: str, begin: datetime, end: datetime) -> Iterator[Any]:
    """The `DagRunInfo` of each run that falls due from `begin` up to `end`, whatever the Dag's start and end dates.

    The timetable is asked as the scheduler asks it. A backfill's range means something else for each kind of timetable.
    """
    import pendulum
    from airflow.timetables.base import TimeRestriction

    dag = airflow.serialized(dag_id)
    # A timedelta schedule counts from `start_date`, but only when it catches up.
    anchor = (dag.catchup and dag.start_date) or datetime(YEAR, 1, 1, tzinfo=UTC)
    weeks = math.floor((begin.timestamp() - anchor.timestamp()) / WEEK.total_seconds()) - 1
    since = TimeRestriction(pendulum.from_timestamp(anchor.timestamp()) + weeks * WEEK, None, catchup=True)
    run = None
    while (run := dag.timetable.next_dagrun_info_v2(last_dagrun_info=run, restriction=since)) and run.run_after < end:
        if run.run_after >= begin:
            yield run


def due_all_year(airflow: Airflow, dag_id: str, zone: str) -> list[str]:
    """When the Dag's timetable makes its runs due, on this zone's clock. The Dag's start and end dates are ignored."""
    clock = ZoneInfo(zone)
    runs = runs_due(airflow, dag_id, datetime(YEAR, 1, 1, tzinfo=clock), datetime(YEAR + 1, 1, 1, tzinfo=clock))
    return [f"{run.run_after.astimezone(clock):%a %Y-%m-%d %H:%M}" for run in islice(runs, MOST_RUNS)]


def every_day_at(time: str, weekdays: Collection[int] = range(7)) -> list[str]:
    """What `due_all_year` should give. Monday is weekday 0."""
    days = (date(YEAR, 1, 1) + timedelta(days=number) for number in range(366))
    return [f"{day:%a %Y-%m-%d} {time}" for day in days if day.year == YEAR and day.weekday() in weekdays]


def retry_seconds(airflow: Airflow, run: DagRun) -> float:
    """The least time that this run would have spent between tries, had the check not shortened the delays."""
    total = 0.0
    for each in run.tasks:
        task = airflow.dags[run.dag_id].get_task(each.task_id)
        delays = policy_delays(airflow.home, run.dag_id, run.run_id, each.task_id)
        chosen = {delay.try_number: delay.seconds for delay in delays if delay.uses_a_retry}
        total += _between_tries(airflow, task, min(each.try_number - 1, task.retries or 0), chosen)
        total += sum(delay.seconds for delay in delays if not delay.uses_a_retry)
    return total


def seconds_to_notice(airflow: Airflow, run: DagRun) -> float:
    """How long this run could have gone on after what it waits for had failed: a sensor's pause, then the retries."""
    pauses = [_written(airflow, task).poke_interval or 0 for task in airflow.dags[run.dag_id].tasks]
    return max(pauses, default=0) + retry_seconds(airflow, run)


def seconds_until_giving_up(airflow: Airflow, dag_id: str, sensor_id: str) -> float:
    """How long a sensor can wait before the first of its own, its task's and its run's timeouts ends the wait."""
    dag = airflow.dags[dag_id]
    sensor = dag.get_task(sensor_id)
    limits: list[float] = [getattr(sensor, "timeout", math.inf)]
    if dag.dagrun_timeout:
        limits.append(dag.dagrun_timeout.total_seconds())
    # `execution_timeout` limits one stay on a worker, and is retried. Only a poking sensor stays there while it waits.
    leaves_worker = getattr(sensor, "mode", None) == "reschedule" or getattr(sensor, "deferrable", False)
    if sensor.execution_timeout and not leaves_worker:
        retries = sensor.retries or 0
        on_worker = (retries + 1) * sensor.execution_timeout.total_seconds()
        limits.append(on_worker + _between_tries(airflow, sensor, retries))
    return min(limits)


def _written(airflow: Airflow, task: Any) -> Pauses:
    """Without `hurry` nothing was shortened, and the task still has the learner's values."""
    own = Pauses(task.retry_delay.total_seconds(), getattr(task, "poke_interval", None))
    return airflow.pauses.get((task.dag_id, task.task_id), own)


def _between_tries(airflow: Airflow, task: Any, retries: int, chosen: Mapping[int, float] = {}) -> float:
    """As in `TaskInstance._compute_retry_deadline`, without its jitter. A policy has `chosen` the delay after some tries."""
    delay, growth = _written(airflow, task).retry_delay, float(task.retry_exponential_backoff or 1)
    longest = task.max_retry_delay.total_seconds() if task.max_retry_delay and growth != 1 else math.inf
    return sum(chosen.get(retry + 1, min(delay * growth**retry, longest)) for retry in range(retries))
