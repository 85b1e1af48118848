"""Airflow's own records of a run, copied out of its database at one moment."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any
from uuid import UUID

from sqlalchemy import select

ENDED = ("success", "failed")
AT_WORK = ("scheduled", "queued", "running", "restarting", "up_for_reschedule", "up_for_retry", "deferred")


@dataclass(frozen=True)
class TaskInstance:
    id: UUID
    task_id: str
    map_index: int
    state: str | None
    try_number: int
    pool: str
    pool_slots: int
    priority_weight: int
    queued_dttm: datetime | None
    queued_by_job_id: int | None
    start_date: datetime | None
    end_date: datetime | None
    error: str | None


@dataclass(frozen=True)
class DagRun:
    dag_id: str
    run_id: str
    run_type: str
    state: str
    logical_date: datetime | None
    data_interval_start: datetime | None
    data_interval_end: datetime | None
    run_after: datetime
    start_date: datetime | None
    end_date: datetime | None
    tasks: tuple[TaskInstance, ...]
    upstream: dict[str, list[str]]
    rules: dict[str, str]

    @property
    def ended(self) -> bool:
        return self.state in ENDED

    @property
    def states(self) -> dict[str, Any]:
        """Each task's state, or a list of them for a mapped task."""
        states: dict[str, Any] = {}
        for task in self.tasks:
            states[task.task_id] = task.state if task.map_index < 0 else [*states.get(task.task_id, []), task.state]
        return states

    def __getitem__(self, task_id: str) -> TaskInstance:
        return {task.task_id: task for task in self.tasks}[task_id]


def read_runs(dag: Any, error_of: Callable[[object], str | None], **where: object) -> list[DagRun]:
    from airflow import models, settings

    shape = {
        "upstream": {task.task_id: sorted(task.upstream_task_ids) for task in dag.tasks},
        "rules": {task.task_id: _plain(task.trigger_rule) for task in dag.tasks},
    }

    def tasks(rows: list[Any]) -> tuple[TaskInstance, ...]:
        return tuple(
            _copy(
                TaskInstance, row, map_index=row.region_index, error=error_of(row.id) if row.state == "failed" else None
            )
            for row in sorted(rows, key=lambda row: (row.task_id, row.region_index))
        )

    with settings.NonScopedSession() as session:
        query = select(models.DagRun).filter_by(dag_id=dag.dag_id, **where).order_by("run_after", "id")
        return [
            _copy(DagRun, run, tasks=tasks(run.get_task_instances(session=session)), **shape)
            for run in session.scalars(query)
        ]


def _plain(value: Any) -> Any:
    return getattr(value, "value", value)


def _copy(kind: Any, row: Any, **given: object) -> Any:
    return kind(**{f.name: _plain(getattr(row, f.name)) for f in fields(kind) if f.name not in given}, **given)
