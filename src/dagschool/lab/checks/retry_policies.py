"""The delays that a task's `retry_policy` asks for. They are known only when the task fails, so they go into a file."""

import json
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from typing import Any, NamedTuple

from dagschool.airflow_internals.task_endings import after_retry_policy

FILE = "policy-delays"


class Delay(NamedTuple):
    task: list[str]
    """The ids of its Dag, its run and itself."""
    try_number: int
    seconds: float
    uses_a_retry: bool


def shorten_policy_delays(home: Path, longest: timedelta, live: bool) -> None:
    def shorten(task: Any, decision: Any) -> Any:
        if decision.retry_delay is None or (action := decision.action.name) not in ("RETRY", "RESCHEDULE"):
            return decision
        ids = [task.dag_id, task.run_id, task.task_id]
        with (home / FILE).open("a") as file:
            file.write(
                json.dumps([ids, task.try_number, decision.retry_delay.total_seconds(), action == "RETRY"]) + "\n"
            )
        if live and action == "RESCHEDULE":  # The scheduler's hook ends this pause, as it does a sensor's.
            return decision
        return replace(decision, retry_delay=min(decision.retry_delay, longest))

    after_retry_policy(shorten)


def policy_delays(home: Path, *ids: str) -> list[Delay]:
    """As the policy gave them, for the task with these ids of its Dag, its run and itself."""
    lines = (home / FILE).read_text().splitlines() if (home / FILE).exists() else []
    return [delay for line in lines if (delay := Delay(*json.loads(line))).task == list(ids)]
