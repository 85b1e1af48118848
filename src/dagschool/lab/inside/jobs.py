"""The playground's scheduler, Dag processor and triggerer: the components that Airflow calls jobs, and that can sleep."""

import contextlib
import functools
import os
from collections.abc import Container, Iterable
from datetime import UTC, datetime
from pathlib import Path

from sqlalchemy.exc import OperationalError

from dagschool.airflow_internals.dag_processor import Turn, watch_turns
from dagschool.airflow_internals.forking import fork_workers_on_demand
from dagschool.lab.inside import queries
from dagschool.lab.inside.sleep import ASLEEP, Sleep, is_at_work, needs_helpers
from dagschool.lab.manifest import Settings
from dagschool.lab.services import config
from dagschool.lab.services.components import Components

KINDS = {
    "scheduler": "SchedulerJob",
    "scheduler-2": "SchedulerJob",
    "dag-processor": "DagProcessorJob",
    "triggerer": "TriggererJob",
}
HELPERS = ["dag-processor", "triggerer"]
PARSED, RESTING = "parsed", "resting"
"""Files that the Dag processor makes: once it has parsed every file, and while it has nothing more to parse."""


class Jobs:
    def __init__(self, components: Components, lab_settings: Settings, never_asleep: list[str]) -> None:
        self.components, self.lab_settings, self.never_asleep = components, lab_settings, never_asleep
        self.folder = components.folder
        self.database = components.environment["AIRFLOW__DATABASE__SQL_ALCHEMY_CONN"]
        self.sleep = Sleep(self.folder, self.database)
        self.asleep: list[str] = []
        self.awaited = {"dag-processor"}
        """It keeps its priority while the learner waits for the first Dags."""
        self.started: dict[str, datetime] = {}
        self.settings: dict[str, Settings] = {}
        """The learner's airflow.cfg as each component read it."""

    def start(self, name: str, settings: Settings) -> None:
        own = [self.lab_settings, settings]
        config.write_settings(file := self.folder / f"{name}.cfg", *own)
        (self.folder / RESTING).unlink(missing_ok=True)
        self.components.environment["AIRFLOW_CONFIG"] = str(file)
        self.settings[name], self.started[name] = settings, datetime.now(UTC)
        self.components.start(name, own=own, prepare=functools.partial(_prepare, self.folder))
        if name not in self.awaited:
            self._lower_priority(name)

    def give_way(self) -> None:
        """Nobody waits for a job any more."""
        while self.awaited:
            self._lower_priority(self.awaited.pop())

    def _lower_priority(self, name: str) -> None:
        """So that the UI and checks get the CPU first."""
        if (process := self.components.running.get(name)) and process.pid:
            with contextlib.suppress(ProcessLookupError):
                os.setpriority(os.PRIO_PROCESS, process.pid, os.nice(0) + 10)

    def have_begun(self) -> bool:
        """Airflow's health report would not do: it takes a dead component's last heartbeat for its successor's."""
        jobs = queries.jobs(self.database)
        wanted = [(KINDS[name], moment) for name, moment in self.started.items() if name in self.components.running]
        return all(
            sum(job.job_type == kind and job.start_date >= moment for job in jobs)
            >= sum(other == kind and since >= moment for other, since in wanted)
            for kind, moment in wanted
        )

    def need(self) -> None:
        """Wake them now, and keep them awake for a while."""
        self.sleep.call()
        self._wake()

    def sleep_or_wake(self, checking: bool) -> None:
        with contextlib.suppress(OSError, OperationalError):  # Such as a full disk. The next round tries again.
            if self.sleep.is_time(checking):
                self._fall_asleep(at_once=checking)
            elif self.sleep.is_left_alone_in_a_check() and not needs_helpers(self.database):
                self._keep_only_the_schedulers()
            else:
                self._wake()
                if (self.folder / ASLEEP).exists() and self.have_begun():
                    (self.folder / ASLEEP).unlink()

    def _fall_asleep(self, at_once: bool) -> None:
        idle = self._awake(KINDS)
        if idle and (at_once or not self._is_parsing()) and not is_at_work(self.database):
            self._stop(idle)

    def _keep_only_the_schedulers(self) -> None:
        """A run is going on beside a check, and needs nothing else."""
        self._wake(apart_from=HELPERS)
        self._stop(self._awake(["triggerer"] if self._is_parsing() else HELPERS))

    def _awake(self, names: Iterable[str]) -> list[str]:
        """Those of them that are running and may sleep."""
        running = self.components.running
        return [
            name for name in names if name in running and running[name].is_alive() and name not in self.never_asleep
        ]

    def _is_parsing(self) -> bool:
        return bool(self._awake(["dag-processor"])) and not (self.folder / RESTING).exists()

    def _stop(self, names: list[str]) -> None:
        for name in names:
            (self.folder / ASLEEP).touch()
            self.components.kill(name)  # A component that is only asked to stop sometimes hangs or carries on.
            self.asleep.append(name)
            queries.end_job(self.database, KINDS[name], self.started[name])

    def _wake(self, apart_from: Container[str] = ()) -> None:
        """A component wakes with the settings that it had. One that was killed, or has died, stays stopped."""
        for name in [name for name in reversed(self.asleep) if name not in apart_from]:
            if name not in self.components.running:
                self.start(name, self.settings[name])
            self.asleep.remove(name)


def _prepare(folder: Path) -> None:
    """In a component's process: note what a Dag processor is doing, and let a scheduler fork workers as it needs them."""

    def note(turn: Turn) -> None:
        if turn.all_parsed_once:
            (folder / PARSED).touch()
        if turn.all_parsed_once and not turn.parsing:
            (folder / RESTING).touch()
        else:
            (folder / RESTING).unlink(missing_ok=True)

    watch_turns(note)
    fork_workers_on_demand()
