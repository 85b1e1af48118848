"""The callbacks that Airflow leaves to a Dag processor: a Dag's own, and those of a task whose worker was lost.

A whole Dag processor would store the Dags again, and undo what a scenario has set up. So one is started for each batch.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from sqlalchemy import select

from dagschool.airflow_internals.dag_processor import run_waiting_callbacks
from dagschool.errors.lab import ComponentDied
from dagschool.lab.services.components import launch, log_tail

KINDS = ("on_success_callback", "on_failure_callback", "on_retry_callback")


def has_callbacks(dags: Iterable[Any]) -> bool:
    return any(getattr(each, kind, None) for dag in dags for each in (dag, *dag.tasks) for kind in KINDS)


def run_callbacks(folder: Path) -> None:
    """Return when those that were waiting have run."""
    from airflow import settings
    from airflow.models.db_callback_request import DbCallbackRequest

    with settings.NonScopedSession() as session:
        if session.scalar(select(DbCallbackRequest.id).limit(1)) is None:
            return
    (processor := launch(folder, {}, run_waiting_callbacks)).join()
    if processor.exitcode:
        raise ComponentDied(component="dag-processor", detail=log_tail(folder))
