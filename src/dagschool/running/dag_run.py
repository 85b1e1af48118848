"""One run of a Dag: which tasks run, and what each returns and prints."""

import io
from collections.abc import Mapping
from contextlib import nullcontext, redirect_stdout
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from dagschool.airflow_internals.dags import changed_task
from dagschool.airflow_internals.task_runner import supervised_by, try_once
from dagschool.errors import running as errors
from dagschool.models.flow import Flow
from dagschool.models.reading.operators import is_mapped, lineage
from dagschool.models.rules import DONE, FAILURES, RUN, WAIT, decide
from dagschool.models.schedule import Run, Schedule
from dagschool.models.schedule.clock import utc
from dagschool.running.supervisor import Supervisor, Triggered


@dataclass(frozen=True)
class TaskResult:
    state: str | None
    tries: int = 0
    returned: Any = None  # As the next task receives it from XCom.
    printed: str = ""
    rendered: Mapping[str, Any] = field(default_factory=dict)
    error: BaseException | None = None
    followed: list[str] | None = None  # The children that a branch did not skip.


@dataclass(frozen=True, repr=False)
class DagResult:
    """Its state is `running` if a sensor found nothing or a task deferred, since nothing here waits."""

    flow: Flow
    run: Run
    state: str
    tasks: Mapping[str, TaskResult]
    triggered: tuple[Triggered, ...]

    def __repr__(self) -> str:
        return f"DagResult(state={self.state!r}, states={self.states})"

    @property
    def states(self) -> dict[str, str | None]:
        return {task_id: task.state for task_id, task in self.tasks.items()}

    def returned(self, task_id: str) -> Any:
        """What a task returned. If it has no result because it or an earlier task failed, that error is raised."""
        if task_id not in self.tasks:
            raise errors.NoSuchTask(task=task_id, tasks=", ".join(self.tasks))
        task = self.tasks[task_id]
        if task.state in FAILURES:
            raise task.error or next(other.error for other in self.tasks.values() if other.error)
        return task.returned


def run_dag(
    dag: Any,
    run: Run | datetime | None = None,
    *,
    conf: dict[str, Any] | None = None,
    variables: Mapping[str, str] | None = None,
    now: datetime | None = None,
    earlier_tries: int = 0,
    run_id: str | None = None,
) -> DagResult:
    """Run every task once, with retries but with no pause between them.

    `run` is a scheduled run from `Schedule`, or the logical date of a manual run, or None for a manual run with no date.
    The tasks' clock shows `now`, which is by default the moment when the run is due.
    `earlier_tries` is how many tries each task had before it was cleared or reset. Its `try_number` goes on from there.
    """
    from dagschool.running.clock import travel

    flow = Flow.from_dag(dag)
    _refuse_what_is_not_covered(dag)
    run_type = "scheduled" if isinstance(run, Run) and (run.logical_date or run.partition_key) else "manual"
    if not isinstance(run, Run):
        has_interval = run and "AssetTriggeredTimetable" not in lineage(dag.timetable)
        run = (Schedule.from_dag(dag) if has_interval else Schedule(None)).manual(now or run or datetime.now(UTC), run)
    dates = ("logical_date", "data_interval_start", "data_interval_end", "run_after", "partition_date")
    dag_run = {name: moment and utc(moment) for name in dates for moment in [getattr(run, name)]}
    run_id = run_id or f"{run_type}__{utc(run.run_after).isoformat()}"
    dag_run |= {"run_id": run_id, "run_type": run_type, "conf": conf or {}}
    dag_run |= {"partition_key": run.partition_key}

    supervisor, results = Supervisor(variables or {}, run=(dag.dag_id, run_id)), dict[str, TaskResult]()
    with supervised_by(supervisor), travel(utc(now or run.run_after).timestamp()):
        for task in _tasks_of(dag, run):
            action = decide(
                flow.tasks[task.task_id].rule, (results[name].state for name in task.upstream_task_ids)
            ).action
            if task.task_id in supervisor.skipped:
                results[task.task_id] = TaskResult("skipped")
            elif action == RUN:
                supervisor.states = dict.fromkeys(dag.task_ids) | {name: done.state for name, done in results.items()}
                supervisor.states[task.task_id] = "running"
                results[task.task_id] = _run_task(task, dag_run, supervisor, earlier_tries)
            else:
                results[task.task_id] = TaskResult(None if action == WAIT else action)
    return DagResult(flow, run, _state(flow, results), results, tuple(supervisor.triggered))


def _refuse_what_is_not_covered(dag: Any) -> None:
    if dag.fail_fast:
        raise errors.NotCovered(feature="fail_fast", name=dag.dag_id)
    for task in dag.tasks:
        if is_mapped(task) or task.get_closest_mapped_task_group():
            raise errors.NotCovered(feature="expand", name=task.task_id)
        if task.is_setup or task.is_teardown:
            raise errors.NotCovered(feature="setup" if task.is_setup else "teardown", name=task.task_id)


def _tasks_of(dag: Any, run: Run) -> list[Any]:
    """Each after its parents. A run dated outside a task's start and end dates has no instance of that task."""
    tasks, date = list(dag.topological_sort()), run.logical_date
    outside = [task for task in tasks if date and not (task.start_date or date) <= date <= (task.end_date or date)]
    if 0 < len(outside) < len(tasks):
        raise errors.NotCovered(feature="start_date, end_date", name=outside[0].task_id)
    return [] if outside else tasks


def _run_task(task: Any, dag_run: dict[str, Any], supervisor: Supervisor, earlier_tries: int) -> TaskResult:
    from airflow.sdk.bases.skipmixin import XCOM_SKIPMIXIN_FOLLOWED, XCOM_SKIPMIXIN_KEY
    from airflow.sdk.exceptions import ParamValidationError
    from airflow.sdk.serde import deserialize

    # In `reschedule` mode a sensor looks once and returns, where `poke` mode would sleep.
    pokes = "BaseSensorOperator" in lineage(task) and task.mode == "poke"
    changes: dict[str, Any] = {"mode": "reschedule"} if pokes else {}
    # Likewise, a task that waits for the run it triggers defers, and does not sleep.
    if polls := "TriggerDagRunOperator" in lineage(task) and task.wait_for_completion and not task.deferrable:
        changes["deferrable"] = True
    if earlier_tries:  # A cleared task has all its retries again.
        changes["retries"] = earlier_tries + (task.retries or 0)
    supervisor.task_state = {}
    tries, state, printed = 0, "up_for_retry", io.StringIO()
    with changed_task(task, **changes) if changes else nullcontext(), redirect_stdout(printed):
        while state == "up_for_retry":
            tries += 1
            supervisor.rendered = {}
            supervisor.xcoms = {key: value for key, value in supervisor.xcoms.items() if key[0] != task.task_id}
            try:
                state, error = try_once(task, earlier_tries + tries, **dag_run)
            except ParamValidationError as refusal:
                raise errors.BadParams(reason=str(refusal).partition("\n")[0].replace("`", "'")) from None
            supervisor.check()
            if isinstance(error, KeyboardInterrupt):
                raise error
    returned = deserialize(supervisor.xcoms.get((task.task_id, "return_value")))
    state = "running" if (pokes and state == "up_for_reschedule") or (polls and state == "deferred") else state
    followed = supervisor.xcoms.get((task.task_id, XCOM_SKIPMIXIN_KEY), {}).get(XCOM_SKIPMIXIN_FOLLOWED)
    return TaskResult(state, tries, returned, printed.getvalue(), supervisor.rendered, error, followed)


def _state(flow: Flow, results: Mapping[str, TaskResult]) -> str:
    if any(task.state not in DONE for task in results.values()):
        return "running"
    leaves = (task for task_id, task in results.items() if not flow.children[task_id])
    return "failed" if any(task.state in FAILURES for task in leaves) else "success"
