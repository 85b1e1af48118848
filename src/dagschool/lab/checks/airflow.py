"""A scenario's handle on the real Airflow that holds the learner's Dags."""

import csv
import multiprocessing
import shutil
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypeVar

from sqlalchemy import text, update

from dagschool.airflow_internals.runs import create_backfill
from dagschool.lab import logs
from dagschool.lab.checks import sensors
from dagschool.lab.checks.callbacks import has_callbacks, run_callbacks
from dagschool.lab.checks.failures import Failures
from dagschool.lab.checks.hooks import Pauses
from dagschool.lab.checks.runs import AT_WORK, ENDED, DagRun, read_runs
from dagschool.lab.manifest import Manifest
from dagschool.lab.services.components import Components

Answer = TypeVar("Answer")
LONGEST_ERROR = 2000


class Airflow:
    def __init__(self, lab: Manifest, home: Path) -> None:
        self.lab, self.home = lab, home
        self.folder = home / "lab"
        self.data = self.folder / "data"
        self.data.mkdir(exist_ok=True)
        shutil.copytree(self.data, home / "first-data")
        self.components = Components(home, {})
        self.dags: dict[str, Any] = {}
        self.pauses: dict[tuple[str, str], Pauses] = {}
        """By Dag id and task id: what `hurry` has shortened in `dags`."""
        self.failures = Failures(home, self.describe)
        self.passes_made = multiprocessing.RawValue("q")

    def describe(self, error: object) -> str:
        """An error's text without the check's temporary paths."""
        text = f"{type(error).__name__}: {error}" if isinstance(error, BaseException) else str(error)
        return text.replace(f"{self.folder}/", "")[-LONGEST_ERROR:]

    # The lab's data folder, which a Dag finds beside its own.

    def write(self, name: str, text: str) -> None:
        (path := self.data / name).parent.mkdir(parents=True, exist_ok=True)
        (draft := self.home / "draft").write_text(text, "utf-8")
        draft.replace(path)

    def read(self, name: str) -> str | None:
        return (self.data / name).read_text("utf-8-sig") if (self.data / name).is_file() else None

    def files(self, pattern: str = "**/*") -> list[str]:
        return sorted(path.relative_to(self.data).as_posix() for path in self.data.glob(pattern) if path.is_file())

    def texts(self, pattern: str) -> dict[str, str | None]:
        """What each matching file holds, by its name without the folders."""
        return {Path(name).name: self.read(name) for name in self.files(pattern)}

    def rows(self, pattern: str) -> list[dict[str, str]]:
        """The rows of every matching CSV file."""
        return [row for name in self.files(pattern) for row in csv.DictReader((self.read(name) or "").splitlines())]

    def restore_data(self) -> None:
        shutil.rmtree(self.data, ignore_errors=True)
        shutil.copytree(self.home / "first-data", self.data)

    # Without a scheduler.

    def test(self, dag_id: str, logical_date: datetime | None = None, **options: Any) -> DagRun:
        """One whole run through `dag.test()`, which takes the other options."""
        run_id = self.dags[dag_id].test(logical_date=logical_date, **options).run_id
        self.failures.note()
        return self.run(dag_id, run_id)

    # With a scheduler. These return at once; `finish`, `settle` and `wait` let it work.

    def serialized(self, dag_id: str) -> Any:
        """The Dag as the scheduler knows it, with a timetable that can be asked for runs."""
        from airflow.models.serialized_dag import SerializedDagModel

        return SerializedDagModel.get_dag(dag_id)

    def unpause(self, *dag_ids: str, paused: bool = False) -> None:
        """All at the same moment."""
        from airflow.models.dag import DagModel
        from airflow.utils.session import create_session

        with create_session() as session:
            session.execute(update(DagModel).where(DagModel.dag_id.in_(dag_ids)).values(is_paused=paused))

    def trigger(self, dag_id: str, logical_date: datetime | None = None, **options: Any) -> DagRun:
        """A manual run. It takes `run_id`, `run_after` and `conf` too, and waits while its Dag is paused."""
        from airflow.api.common.trigger_dag import trigger_dag
        from airflow.utils.types import DagRunTriggeredByType

        options.setdefault("run_after", logical_date or datetime.now(UTC))
        by = DagRunTriggeredByType.REST_API
        run = trigger_dag(dag_id, triggered_by=by, logical_date=logical_date, replace_microseconds=False, **options)
        return self.run(dag_id, run.run_id)

    def backfill(
        self, dag_id: str, first: datetime, last: datetime, max_active_runs: int = 10, **options: Any
    ) -> list[DagRun]:
        """Runs with the dates that the Dag's own timetable gives. Returns all the runs of the Dag."""
        create_backfill(dag_id, first, last, max_active_runs=max_active_runs, **options)
        return self.runs(dag_id)

    def clear(self, run: DagRun, **options: Any) -> None:
        """Takes `task_ids` and `only_failed` too."""
        self.serialized(run.dag_id).clear(run_id=run.run_id, **options)

    def wait(self, ready: Callable[[], Answer | None]) -> Answer:
        """Until `ready()` gives something true, which is returned. The lab's time limit is the only other way out."""

        def after_callbacks() -> Answer | None:
            found = ready()
            run_callbacks(self.home / "callbacks")
            return found

        answer: Answer = self.components.wait(after_callbacks if has_callbacks(self.dags.values()) else ready, 0.08)
        return answer

    def finish(self, runs: Iterable[DagRun]) -> list[DagRun]:
        """Wait for these runs to end, and return them as they ended."""
        wanted = [(run.dag_id, run.run_id) for run in runs]
        self.wait(lambda: {run[:2] for run in self._run_states() if run[2] in ENDED}.issuperset(wanted))
        return [self.run(*key) for key in wanted]

    def passes(self, count: int) -> None:
        """Let the schedulers go round their loop this many more times."""
        goal = self.passes_made.value + count
        self.wait(lambda: self.passes_made.value >= goal)

    def settle(self, waiting: Iterable[str] = ()) -> None:
        """Wait until no task is at work and five more passes have changed nothing.

        `waiting` names tasks, such as sensors, that may never end: they are ignored once they have started.
        """
        ignored = set(waiting)
        active = ("queued", "running", "restarting", "up_for_retry", "up_for_reschedule", "deferred")
        query = "SELECT dag_id, run_id, task_id, state, try_number, start_date FROM task_instance WHERE working_set"

        def picture() -> set[tuple[Any, ...]] | None:
            rows = [
                row[:5]
                for row in self.sql(query)
                if not (row[2] in ignored and row[5] and row[3] in (*active, "scheduled"))
            ]
            return None if any(row[3] in active for row in rows) else {(), *rows, *self._run_states()}

        self.steady(picture)

    def steady(self, picture: Callable[[], Answer | None]) -> Answer:
        """Wait for a `picture()` that five more passes leave as it is. It is None while something is at work."""
        while True:
            before = self.wait(picture)
            self.passes(5)
            if picture() == before:
                return before

    def still_waiting(self, run: DagRun, task_id: str, since: datetime) -> sensors.Mode | None:
        """How a sensor went on waiting after a look that began later than `since`. None if there was no such look."""
        return sensors.still_waiting(self._logs(run, task_id), since)

    def looking_for(self, run: DagRun) -> dict[str, str]:
        """What each of the run's unfinished sensors looks for, in the words of its log."""
        unfinished = (task.task_id for task in run.tasks if task.state in AT_WORK)
        looks = {task_id: sensors.last_look(self._logs(run, task_id)) for task_id in unfinished}
        return {task_id: self.describe(look) for task_id, look in looks.items() if look}

    def _logs(self, run: DagRun, task_id: str) -> list[Path]:
        return logs.files(self.home, run.dag_id, run.run_id, task_id, run[task_id].try_number)

    # Airflow's records.

    def sql(self, query: str, **values: object) -> list[tuple[Any, ...]]:
        """Rows of the metadata database, which is SQLite or PostgreSQL."""
        from airflow import settings

        with settings.engine.begin() as connection:
            result = connection.execute(text(query), values)
            return [tuple(row) for row in result] if result.returns_rows else []

    def run(self, dag_id: str, run_id: str) -> DagRun:
        return self.runs(dag_id, run_id=run_id)[0]

    def runs(self, dag_id: str, **where: object) -> list[DagRun]:
        """In the order of `run_after`. `where` matches columns, as in `run_type="scheduled"`."""
        return read_runs(self.dags[dag_id], self.failures.error, **where)

    def _run_states(self) -> set[tuple[Any, ...]]:
        return set(self.sql("SELECT dag_id, run_id, state FROM dag_run"))
