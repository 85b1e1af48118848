"""The tasks that failed in a check, each with its error and the end of its log."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sqlalchemy import select

from dagschool.lab import logs
from dagschool.lab.checks.hooks import CALLBACK
from dagschool.lab.wire import Message

LAST_LINES, MOST = 12, 40


@dataclass
class Failures:
    home: Path
    describe: Callable[[object], str]
    seen: set[object] = field(default_factory=set)
    new: list[Message] = field(default_factory=list)

    def note(self) -> None:
        """Read the failures that are in the database now. `dag.test()` deletes a run when its date is run again."""
        from airflow import settings
        from airflow.models import TaskInstance

        failed = select(TaskInstance).filter_by(state="failed").order_by("dag_id", "run_id", "task_id")
        with settings.NonScopedSession() as session:
            for task in session.scalars(failed):
                if task.id not in self.seen:
                    self.seen.add(task.id)
                    self.new.append(self._read(task))

    def take_new(self) -> list[Message]:
        self.note()
        self._note_callbacks()
        taken, self.new = self.new[:MOST], []
        return taken

    def error(self, task_instance_id: object) -> str | None:
        return self.describe(error) if (error := self._recorded(task_instance_id).get("error")) else None

    def of_callback(self, dag_id: str) -> str | None:
        """The exception in the log of a deadline's callback, whether a worker or a triggerer ran it."""
        files = [path for path in self.home.glob(f"logs/*_callbacks/{dag_id}/**/*") if path.is_file()]
        return self.describe(logs.error(record for file in files for record in logs.from_file(file))) or None

    def any_timeout(self, failures: list[Message], dags: Iterable[Any], live: bool) -> bool:
        """Whether a timeout that slowness could explain has ended one of these tasks, or any run."""
        from airflow.models import DagRun

        # Without a scheduler, what a sensor looks for is there at its first look or never.
        timeouts = ("AirflowTaskTimeout", *("AirflowSensorTimeout", "TaskDeferralTimeout") * live)
        return any(failure["error"].startswith(timeouts) for failure in failures) or any(
            run.start_date and run.end_date - run.start_date >= dag.dagrun_timeout
            for dag in dags
            if dag.dagrun_timeout
            for run in DagRun.find(dag_id=dag.dag_id, state="failed")
        )

    def _note_callbacks(self) -> None:
        for name in sorted({path.name for path in (self.home / "errors").glob(f"{CALLBACK}-*")} - self.seen):
            self.seen.add(name)
            names = {"id": name, "dag_id": None, "run_id": None, "task_id": CALLBACK}
            self.new.append(names | self._described(self._recorded(name)["records"]))

    def _described(self, records: list[Message]) -> Message:
        log = "\n".join(logs.lines(records)[-LAST_LINES:])
        return {"error": self.describe(logs.error(records)), "log": self.describe(log)}

    def _recorded(self, name: object) -> Message:
        """What `hooks.record_errors` wrote."""
        path = self.home / "errors" / str(name)
        return dict(json.loads(path.read_text())) if path.exists() else {}

    def _read(self, task: Any) -> Message:
        files = logs.files(self.home, task.dag_id, task.run_id, task.task_id, task.try_number)
        records = logs.from_file(files[0]) if files else self._recorded(task.id).get("records", [])
        names = {"id": str(task.id), "dag_id": task.dag_id, "run_id": task.run_id, "task_id": task.task_id}
        found = names | self._described(records)
        return found | {"error": self.error(task.id) or found["error"]}
