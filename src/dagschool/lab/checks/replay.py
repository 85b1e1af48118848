"""Playing chosen days on a live scheduler, in an order that the scenario decides and no race does."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from itertools import islice
from typing import Any
from zoneinfo import ZoneInfo

from dagschool.lab.checks.airflow import Airflow
from dagschool.lab.checks.runs import AT_WORK, DagRun, TaskInstance
from dagschool.lab.checks.timing import runs_due


def make_run(airflow: Airflow, dag_id: str, day: str, zone: str) -> DagRun | None:
    """Queue the run that falls due on this local day, as a backfill. None unless the timetable has exactly one.

    It has the dates that the scheduler would give it, obeys the Dag's `max_active_runs`, and waits while the Dag is
    paused. From now on the scheduler makes no runs of this Dag by itself, so today's date cannot matter.
    """
    from airflow.utils.state import DagRunState
    from airflow.utils.types import DagRunTriggeredByType, DagRunType

    _stop_new_runs(airflow, dag_id, True)
    midnight = datetime.fromisoformat(day).replace(tzinfo=ZoneInfo(zone))
    due = list(islice(runs_due(airflow, dag_id, midnight, midnight + timedelta(days=1)), 2))
    if len(due) != 1:
        return None
    dates = ("logical_date", "data_interval", "run_after", "partition_key", "partition_date")
    run_id = f"backfill__{due[0].run_after.astimezone(UTC).isoformat()}"
    airflow.serialized(dag_id).create_dagrun(
        run_id=run_id,
        run_type=DagRunType.BACKFILL_JOB,
        triggered_by=DagRunTriggeredByType.BACKFILL,
        state=DagRunState.QUEUED,
        **{name: getattr(due[0], name) for name in dates},
    )
    return airflow.run(dag_id, run_id)


def hold(airflow: Airflow, run: DagRun, task_id: str) -> None:
    """Make a task slow: it shows as `running`, and does nothing until `release`. Call it while the Dag is paused."""
    query = "UPDATE task_instance SET state = 'running' WHERE dag_id = :dag AND run_id = :run AND task_id = :task"
    airflow.sql(query, dag=run.dag_id, run=run.run_id, task=task_id)


def release(airflow: Airflow) -> None:
    """Let every held task do its work."""
    airflow.sql("UPDATE task_instance SET state = NULL WHERE state = 'running' AND start_date IS NULL")


@contextmanager
def standing_by(airflow: Airflow, dag_id: str) -> Iterator[None]:
    """Keep a Dag from reacting to another until the block ends. One that only the other triggers is left alone."""
    timetable = airflow.serialized(dag_id).timetable
    if timetable.asset_triggered or timetable.asset_gated:  # A paused Dag would lose its asset events.
        _stop_new_runs(airflow, dag_id, True)
        yield
        _stop_new_runs(airflow, dag_id, False)
    else:
        airflow.unpause(dag_id, paused=timetable.periodic)
        yield
        airflow.unpause(dag_id)


def at_rest(airflow: Airflow, dag_id: str, most: int | None = None) -> list[DagRun]:
    """The Dag's runs, once each has ended or is stuck: behind a held task, or on a sensor that looks in vain.

    Call it when what they wait for stands still. It returns sooner if it knows the `most` runs that there can be.
    """
    since = datetime.now(UTC)
    # Runs are read one at a time, those that are running first: most looks end at the first one.
    query = "SELECT run_id FROM dag_run WHERE dag_id = :dag ORDER BY state = 'running' DESC, id DESC"

    def picture() -> dict[str, Any] | None:
        states, decided = {}, 0
        for (run_id,) in airflow.sql(query, dag=dag_id):
            run = airflow.run(dag_id, run_id)
            busy = [task for task in run.tasks if _at_work(task)]
            if not all(airflow.still_waiting(run, task.task_id, since) for task in busy):
                return None
            states[run.run_id] = run.state, [task.state for task in run.tasks if task not in busy]
            decided += run.ended or (bool(busy) and _behind(run, busy))
        return {"states": states, "decided": decided}

    if airflow.wait(picture)["decided"] != most:
        airflow.steady(picture)
    return airflow.runs(dag_id)


def waiting_sensors(run: DagRun) -> list[str]:
    """The tasks of a run at rest that are still looking."""
    return [task.task_id for task in run.tasks if _at_work(task)]


def _at_work(task: TaskInstance) -> bool:
    """A task that has never started is only held, or is waiting for a slot that may never come."""
    return task.state in AT_WORK and (task.start_date is not None or task.state not in ("scheduled", "running"))


def _behind(run: DagRun, sensors: list[TaskInstance]) -> bool:
    """Whether every task that has yet to run needs one of these sensors to succeed first."""
    names = {sensor.task_id for sensor in sensors}
    return all(
        run.rules[task.task_id] == "all_success" and names.intersection(run.upstream[task.task_id])
        for task in run.tasks
        if task.end_date is None and task.task_id not in names
    )


def _stop_new_runs(airflow: Airflow, dag_id: str, stopped: bool) -> None:
    """The scheduler makes no runs for a Dag with import errors, and goes on with those that it has."""
    airflow.sql("UPDATE dag SET has_import_errors = :stopped WHERE dag_id = :dag", stopped=stopped, dag=dag_id)
