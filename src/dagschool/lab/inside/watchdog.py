"""Watching one attempt at a check, and telling the learner's faults from our own trouble.

The learner is blamed for time only when the fair clock has counted it while Airflow was answering.
"""

import contextlib
import re
import socket
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from pathlib import Path

import psutil

from dagschool.errors.lab import Crashed, ImportTooLong, NoRoom, TooLong, error_of
from dagschool.lab.inside import queries
from dagschool.lab.inside.fair_clock import FairClock
from dagschool.lab.manifest import Manifest
from dagschool.lab.processes import is_stopped
from dagschool.lab.services.components import log_tail, task_api_answers
from dagschool.lab.wire import Message
from dagschool.lab_files import FREE_MEGABYTES, has_room

# Seconds on the fair clock.
SECONDS_TO_LOAD, SECONDS_TO_IMPORT, SECONDS_OF_SILENCE, SECONDS_OF_SPINNING = 90, 20, 20, 5
LONGEST_BURST = 0.05
"""A task that computes for longer than this between its waits, on average, is not waiting for anything."""

UNFINISHED = """SELECT dag_id, task_id, state, pid FROM task_instance WHERE working_set AND state IN
('running', 'queued', 'scheduled', 'deferred', 'up_for_retry', 'up_for_reschedule') ORDER BY 1, 2, 3"""
# What the scheduler notes when it fails a task whose worker has let it down.
LOST_TASKS = """SELECT dag_id, task_id, event, extra FROM log
WHERE event IN ('state mismatch', 'heartbeat timeout', 'stuck in queued tries exceeded')"""
API_FAILED = re.compile(r"API_SERVER_ERROR.*'status_code': (None|5)")


class OurTrouble(Exception):
    """This attempt tells nothing about the learner's code."""


@dataclass
class Watchdog:
    lab: Manifest
    folder: Path
    database: str
    port: int
    worker: BaseProcess
    own_settings: bool
    """Whether the learner's airflow.cfg could be what stops a component."""
    doubts: set[str]
    """What went wrong in earlier attempts that either of us may have caused."""
    clock: FairClock = field(default_factory=FairClock)
    step: Message = field(default_factory=lambda: {"step": "load"})
    step_began: datetime = field(default_factory=lambda: datetime.now(UTC))
    spent: float = 0
    silent: float = 0
    held_up: bool = False
    first_seen: dict[tuple[str, str, int], tuple[float, int]] = field(default_factory=dict)

    def follow(self, events: Connection, host: socket.socket | None) -> Iterator[Message]:
        """Pass on the worker's events up to "done", and say "working" in between. Stop if `host` hangs up."""
        while host not in (ready := wait([events, *filter(None, [host])], self.clock.rest)):
            if not ready:
                self._keep_time()
                yield {"event": "working", "slow": self.clock.slow}
                continue
            event = self._receive(events)
            if event["event"] == "step":
                self.step, self.step_began, self.spent = event, datetime.now(UTC), 0
                self.first_seen.clear()
            elif event["event"] == "scenario":
                self._rule_out_our_trouble()
                self._examine(event)
            yield event
            if event["event"] == "done":
                return

    def _receive(self, events: Connection) -> Message:
        try:
            event: Message = events.recv()
        except EOFError:
            self.worker.join()
            if self.step["step"] == "load":
                raise OurTrouble(log_tail(self.folder / "worker")) from None
            if (self.worker.exitcode or 0) < 0:
                self._blame_if_repeated("The process that runs the scenarios was killed.")
            raise Crashed(detail=log_tail(self.folder / "worker")) from None
        if event["event"] != "trouble":
            return event
        kind, values = event["kind"], event["values"]
        if kind == "internal" or (kind == "component_died" and not self.own_settings):
            raise OurTrouble(values["detail"])
        if kind == "component_died":
            self._blame_if_repeated(f"The {values['component']} stopped.")
        raise error_of(event)

    def _blame_if_repeated(self, what: str) -> None:
        if what not in self.doubts:
            self.doubts.add(what)
            raise OurTrouble(what)

    def _keep_time(self) -> None:
        began, patience = time.monotonic(), min(2 / self.clock.speed, 60)
        api_answers = not self.lab.live or task_api_answers(self.port, patience)
        seconds = self.clock.tick(self.clock.rest + min(time.monotonic() - began, patience))
        if not api_answers or self._anything_frozen():
            self.held_up |= self.step["step"] == "scenario"
            self.silent += seconds
            if self.silent > SECONDS_OF_SILENCE:
                raise OurTrouble("A process of Airflow's was frozen." if api_answers else "The API server was silent.")
            return
        self.silent, self.spent = 0, self.spent + seconds
        if self.step["step"] == "scenario":
            self._limit_scenario()
        elif self.step["step"] == "import" and self.spent > SECONDS_TO_IMPORT:
            raise ImportTooLong(seconds=SECONDS_TO_IMPORT)
        elif self.spent > SECONDS_TO_LOAD:
            raise OurTrouble(log_tail(self.folder / "worker"))

    def _anything_frozen(self) -> bool:
        with contextlib.suppress(psutil.Error):
            worker = psutil.Process(self.worker.pid)
            return any(map(is_stopped, (worker, *worker.children(recursive=True))))
        return False

    def _limit_scenario(self) -> None:
        tasks = queries.query(self.database, UNFINISHED)
        for dag_id, task_id, state, pid in tasks:
            if state == "running" and pid and self._spins(dag_id, task_id, pid):
                self._stop_scenario(SECONDS_OF_SPINNING, [f"{dag_id}.{task_id}: {state}"])
        if self.spent > self.lab.seconds:
            beats = [job.latest_heartbeat for job in queries.jobs(self.database) if job.job_type == "SchedulerJob"]
            halfway = self.step_began + (datetime.now(UTC) - self.step_began) / 2
            if self.lab.live and max(beats, default=self.step_began) < halfway:
                raise OurTrouble("The scheduler was silent.")
            self._stop_scenario(self.lab.seconds, [f"{dag}.{task}: {state}" for dag, task, state, _pid in tasks])

    def _spins(self, dag_id: str, task_id: str, pid: int) -> bool:
        """Whether this task has computed for too long. One that polls or prints pauses often, and is given longer."""
        try:
            process = psutil.Process(pid)
            cpu, pauses = sum(process.cpu_times()[:2]), process.num_ctx_switches().voluntary
        except psutil.Error:
            return False
        first_cpu, first_pauses = self.first_seen.setdefault((dag_id, task_id, pid), (cpu, pauses))
        used = (cpu - first_cpu) * self.clock.cpu_speed
        return used > min(max(SECONDS_OF_SPINNING, LONGEST_BURST * (pauses - first_pauses)), 2 * SECONDS_OF_SPINNING)

    def _stop_scenario(self, seconds: int, tasks: list[str]) -> None:
        self._rule_out_our_trouble()
        raise TooLong(scenario=self.step["name"], seconds=seconds, detail="\n".join(dict.fromkeys(tasks)))

    def _rule_out_our_trouble(self) -> None:
        if not has_room(self.folder):
            raise NoRoom(path=self.folder.parents[1], megabytes=FREE_MEGABYTES)
        for dag_id, task_id, event, details in queries.query(self.database, LOST_TASKS) if self.lab.live else ():
            if "finished with state success" not in (details or ""):
                raise OurTrouble(f"{dag_id}.{task_id}: {event}")
            self._blame_if_repeated("A task exited without saying how it ended.")

    def _examine(self, scenario: Message) -> None:
        """A task that failed because of us must count neither against the learner nor as an expected failure."""
        if scenario["timed_out"] and (self.clock.slow or self.held_up):
            raise OurTrouble("A timeout of the Dag's ran out while the machine was slow.")
        for failure in scenario["failures"]:
            task = f"{failure['dag_id']}.{failure['task_id']}"
            if API_FAILED.search(failure["error"]):
                raise OurTrouble(f"{task}: {failure['error']}")
            if "SIGKILL" in failure["log"]:
                self._blame_if_repeated("A task was killed.")
