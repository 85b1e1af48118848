"""The ways in which a check's Airflow differs from any other. They cut idle waiting or observe; none decides."""

import json
import sys
import time
import uuid
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from sqlalchemy import func, select, update

from dagschool.airflow_internals.dags import has_default_retry_delay
from dagschool.airflow_internals.forking import always_fork
from dagschool.airflow_internals.scheduler import around_each_pass
from dagschool.airflow_internals.task_endings import on_callback_error
from dagschool.lab import logs
from dagschool.lab.checks.retry_policies import shorten_policy_delays
from dagschool.lab.wire import Message

PAUSE = 0.2
CALLBACK = "callback"
"""It stands in place of a task's id, in the error of a callback."""


@dataclass(frozen=True)
class Pauses:
    """A task's pauses as the learner wrote them, in seconds."""

    retry_delay: float
    poke_interval: float | None


def shorten_pauses(home: Path, live: bool, written: dict[tuple[str, str], Pauses]) -> None:
    """A cluster policy, Airflow's own way to adjust every task as it is parsed. It first notes the pauses in `written`."""
    from airflow import settings
    from airflow.configuration import conf
    from airflow.policies import hookimpl

    stock_delay = float(conf.get_default_value("core", "default_task_retry_delay"))  # The course's own is shorter.
    longest_delay = timedelta(seconds=PAUSE if live else PAUSE / 20)

    class Policy:
        @hookimpl
        def task_policy(self, task: Any) -> None:
            delay = stock_delay if has_default_retry_delay(task) else task.retry_delay.total_seconds()
            written[task.dag_id, task.task_id] = Pauses(delay, getattr(task, "poke_interval", None))
            task.retry_delay = min(task.retry_delay, longest_delay)
            for name in ("poke_interval", "poll_interval"):
                if isinstance(pause := getattr(task, name, None), int | float):
                    setattr(task, name, min(pause, PAUSE))
            if live and getattr(task, "mode", None) == "reschedule":
                task.poke_interval = 3600  # `_wake_sensors` ends this pause.

    always_fork()
    shorten_policy_delays(home, longest_delay, live)
    settings.get_policy_plugin_manager().register(Policy())


def record_errors(folder: Path, output: Path | None) -> None:
    """Keep each failed task's exception in a file named after its task instance, and each callback's in one of its own.

    `dag.test()` writes no task logs. There, what a task added to this process's `output` is kept as its log.
    """
    from airflow.listeners import hookimpl
    from airflow.sdk.listener import get_listener_manager

    def keep(name: str, error: object, records: list[Message]) -> None:
        (draft := folder / f"draft-{name}").write_text(
            json.dumps({"error": f"{type(error).__name__}: {error}", "records": records})
        )
        draft.replace(folder / name)

    class Listener:
        began = 0

        @hookimpl
        def on_task_instance_running(self, previous_state: Any, task_instance: Any) -> None:
            sys.stdout.flush()
            self.began = output.stat().st_size if output else 0

        @hookimpl
        def on_task_instance_failed(self, previous_state: Any, task_instance: Any, error: Any) -> None:
            sys.stdout.flush()
            records = (
                logs.from_console(output, self.began, error) if output and isinstance(error, BaseException) else []
            )
            keep(str(task_instance.id), error, records)

    folder.mkdir()
    always_fork()
    on_callback_error(lambda error: keep(f"{CALLBACK}-{uuid.uuid4()}", error, [logs.from_exception("", error)]))
    get_listener_manager().add_listener(Listener())


def wait_for_a_trigger() -> None:
    """In a triggerer's process, before it starts. Most answers defer nothing, and then it takes no memory."""
    from airflow import settings

    while True:
        with settings.engine.connect() as connection:
            if connection.exec_driver_sql('SELECT 1 FROM "trigger" LIMIT 1').first():
                return
        time.sleep(PAUSE)


def _wake_sensors(scheduler: Any) -> None:
    """End the pause of each rescheduled sensor whose last worker the scheduler has seen leave.

    A short `poke_interval` would not do: Airflow fails a sensor that falls due before that news arrives.
    """
    from airflow.models import TaskInstance, TaskReschedule
    from airflow.utils.session import create_session

    now = datetime.now(UTC)
    rested = TaskInstance.state == "up_for_reschedule", TaskInstance.end_date < now - timedelta(seconds=2 * PAUSE)
    with create_session(scoped=False) as session:
        for sensor in session.scalars(select(TaskInstance).where(*rested)).all():
            if not scheduler.executor.has_task(sensor):
                session.execute(update(TaskReschedule).filter_by(ti_id=sensor.id).values(reschedule_date=now))


def _all_workers_left(scheduler: Any) -> bool:
    """A task ends in the database before its worker exits, and until then it still counts against `parallelism`."""
    from airflow.models import TaskInstance
    from airflow.utils.session import create_session

    at_work = TaskInstance.state.in_(("queued", "running")), TaskInstance.queued_by_job_id == scheduler.job.id
    with create_session(scoped=False) as session:
        occupied = scheduler.executor.slots_occupied
        return not occupied or bool(occupied <= session.scalar(select(func.count()).where(*at_work)))


def watch_passes(counter: Any, hurry: bool) -> None:
    """In a scheduler's process: count the passes that no leaving worker holds back, and wake sensors between them."""

    def before(scheduler: Any) -> bool:
        if hurry:
            _wake_sensors(scheduler)
        return _all_workers_left(scheduler)

    def after(counts: bool) -> None:
        counter.value += counts

    around_each_pass(before, after)
