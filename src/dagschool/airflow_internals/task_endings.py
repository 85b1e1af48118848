"""Observing what happens as a task or a run ends. Call these before the processes that run tasks are forked."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from dagschool.airflow_internals import patch


@dataclass
class _NotingLog:
    log: Any
    note: Callable[[BaseException], None]

    def __getattr__(self, name: str) -> Any:
        return getattr(self.log, name)

    def exception(self, *arguments: Any, **options: Any) -> None:
        if error := sys.exception():
            self.note(error)
        self.log.exception(*arguments, **options)


def on_callback_error(note: Callable[[BaseException], None]) -> None:
    """Airflow only logs the error of a task's or a Dag's callback, and goes on."""
    from airflow.dag_processing import processor
    from airflow.models import DagRun
    from airflow.sdk.execution_time import task_runner

    def with_log_last(run: Any) -> Any:
        return lambda *arguments: run(*arguments[:-1], _NotingLog(arguments[-1], note))

    def with_own_log(run: Any) -> Any:
        def noting(dag_run: Any, *arguments: Any, **options: Any) -> None:
            dag_run._log = _NotingLog(log := dag_run.log, note)
            try:
                run(dag_run, *arguments, **options)
            finally:
                dag_run._log = log

        return noting

    patch(task_runner, "_run_task_state_change_callbacks", with_log_last)
    patch(processor, "_execute_callbacks", with_log_last)
    patch(DagRun, "execute_dag_callbacks", with_own_log)  # Under `dag.test()`.


def after_retry_policy(adjust: Callable[[Any, Any], Any]) -> None:
    """`adjust` gets the task instance and its policy's `RetryDecision`, and returns the decision to act on."""
    from airflow.sdk.execution_time import task_runner

    def adjusting(evaluate: Any) -> Any:
        def adjusted(task_instance: Any, *arguments: Any, **options: Any) -> Any:
            decision = evaluate(task_instance, *arguments, **options)
            return decision and adjust(task_instance, decision)

        return adjusted

    patch(task_runner, "_evaluate_retry_policy", adjusting)
