"""Read a task's timeout and retries, and its Dag's deadline, from a real Dag."""

import math
from datetime import UTC, datetime, timedelta
from typing import Any

from dagschool.errors import require_choice
from dagschool.errors.recovery import NotADag, NotCovered
from dagschool.models.reading.operators import is_mapped, lineage
from dagschool.models.recovery import MOST_MINUTES, Limits, Recovery, recover
from dagschool.models.schedule import Schedule
from dagschool.models.validation import require_range

SOME_DAY = datetime(2025, 1, 15, tzinfo=UTC)


def recovery(
    dag: Any, task_id: str, fault: str, *, times: int = 1, minutes: float = 10, start: float = 0, **settings: float
) -> Recovery:
    """What becomes of a run whose task meets this fault. The scheduler creates the run `start` minutes late."""
    require_range(0, MOST_MINUTES, start=start)
    return recover(read_limits(dag, task_id, start), fault, times, minutes, start, **settings)


def read_limits(dag: Any, task_id: str, queued_at: float = 0) -> Limits:
    if "DAG" not in lineage(dag):
        raise NotADag(given=type(dag).__name__)
    require_choice(dag.task_ids, task_id=task_id)
    task = dag.get_task(task_id)
    not_covered = {
        "dagrun_timeout": dag.dagrun_timeout,
        "expand": is_mapped(task),
        "BaseSensorOperator": "BaseSensorOperator" in lineage(task),
        "deferrable": getattr(task, "deferrable", False),
        "retry_exponential_backoff": float(task.retry_exponential_backoff or 1) != 1,
        "retry_policy": getattr(task, "retry_policy", None),
    }
    for feature, used in not_covered.items():
        if used:
            raise NotCovered(name=task_id, feature=feature)
    return Limits(
        max(_minutes(task.execution_timeout), 0) if task.execution_timeout else math.inf,
        task.retries or 0,
        max(_minutes(task.retry_delay), 0),
        _deadline(dag, queued_at),
    )


def _minutes(length: timedelta) -> float:
    """A pendulum duration raises an error if it is divided by a plain timedelta."""
    return length.total_seconds() / 60


def _deadline(dag: Any, queued_at: float) -> float:
    if not dag.deadline:
        return math.inf
    alert, *others = dag.deadline
    if others:
        raise NotCovered(name=dag.dag_id, feature="deadline=[..., ...]")
    if not isinstance(alert.interval, timedelta):
        raise NotCovered(name=dag.dag_id, feature=type(alert.interval).__name__)
    match alert.reference.reference_name:
        case "DagRunQueuedAtDeadline":
            return queued_at + _minutes(alert.interval)
        case "DagRunLogicalDateDeadline":
            for run in Schedule.from_dag(dag).runs(SOME_DAY, 1):
                if run.logical_date:
                    return (run.logical_date.timestamp() - run.run_after.timestamp()) / 60 + _minutes(alert.interval)
            return math.inf  # A run with no logical date gets no such deadline.
        case other:
            raise NotCovered(name=dag.dag_id, feature=other)
