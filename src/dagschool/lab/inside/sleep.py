"""When the learner's Airflow may sleep: while it has no work and nobody looks at it.

Asleep, it has no scheduler, Dag processor or triggerer. They keep everything in the database, so new ones carry on.
"""

import contextlib
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path

from sqlalchemy import exists, or_, select
from sqlalchemy.exc import OperationalError

from dagschool.lab.inside import queries

SECONDS_AWAKE = 20
"""After the last look, edit or piece of work."""
SECONDS_BETWEEN_QUERIES = 5
SECONDS_AHEAD = 2 * SECONDS_BETWEEN_QUERIES
"""Airflow wakes this long before a run or a deadline is due."""
SECONDS_BETWEEN_TASKS = 3
"""After a task has changed, the scheduler may be about to start the next."""
SECONDS_BEFORE_A_CHECK = 1
"""A check often follows a save or another check, and should not share the machine with an Airflow that is waking."""
LOOKED, CALLED = "looked", "called"
"""Files in the playground's folder, touched by any request, and by one that needs more than the database."""
ASLEEP = "asleep"
"""A file that exists there while Airflow sleeps."""


@dataclass
class Sleep:
    folder: Path
    database: str
    needed: float = field(default_factory=time.time)
    """When Airflow last had a visitor, an edit or work."""
    edited: float = 0
    asked: float = field(default_factory=time.time)
    busy: bool = False
    checked: float = 0
    check_began: float | None = None

    def __post_init__(self) -> None:
        self.call()

    def call(self) -> None:
        for name in LOOKED, CALLED:
            (self.folder / name).touch()

    def edit(self) -> None:
        self.edited = time.time()

    def begin_check(self) -> None:
        """Requests from before this moment no longer count, even if another check has only just ended."""
        self.check_began, self.asked = time.time(), 0

    def is_time(self, checking: bool) -> bool:
        """A check needs the memory, so meanwhile only a new call, a task at work or a watched run keeps Airflow awake."""
        now, looked = time.time(), (self.folder / LOOKED).stat().st_mtime
        self.needed = max(self.needed, looked)
        if now - self.edited > SECONDS_BEFORE_A_CHECK:
            self.needed = max(self.needed, self.edited)
        self.checked = now if checking else self.checked
        checking = 0 <= now - self.checked < SECONDS_BEFORE_A_CHECK
        if checking != (self.check_began is not None):
            self.check_began, self.asked = now if checking else None, 0
        if abs(now - self.asked) > (1 if checking else SECONDS_BETWEEN_QUERIES):
            self.asked, self.busy = now, True
            with contextlib.suppress(OperationalError):
                self.busy = (has_work if not checking or self._in_this_check(LOOKED) else is_at_work)(self.database)
        if self.check_began is None:
            self.needed = now if self.busy else self.needed
            return now - self.needed > SECONDS_AWAKE
        if now - self.edited < SECONDS_AWAKE:  # So that the edit is parsed after a check of any length.
            self.edited = max(self.edited, now - SECONDS_BEFORE_A_CHECK)
        return not self.busy and self.is_left_alone_in_a_check()

    def is_left_alone_in_a_check(self) -> bool:
        return self.check_began is not None and not self._in_this_check(CALLED)

    def _in_this_check(self, request: str) -> bool:
        return (self.folder / request).stat().st_mtime >= max(self.check_began or 0, time.time() - SECONDS_AWAKE)


def is_at_work(database: str) -> bool:
    """Whether stopping the components now could interrupt something."""
    from airflow.models import TaskInstance

    lately = datetime.now(UTC) - timedelta(seconds=SECONDS_BETWEEN_TASKS)
    started = TaskInstance.state.in_(("queued", "running", "restarting", "deferred"))
    return _any(database, exists().where(started | (TaskInstance.updated_at > lately))) or needs_helpers(database)


def needs_helpers(database: str) -> bool:
    """Whether there is work that a scheduler cannot do alone: a callback for the Dag processor, or a trigger."""
    from airflow.models import Trigger
    from airflow.models.callback import Callback

    return _any(
        database,
        exists().where(Callback.state.in_(("pending", "queued", "running")) | Callback.state.is_(None)),
        exists(select(Trigger.id)),
    )


def has_work(database: str) -> bool:
    """Whether anything is unfinished, or soon due."""
    from airflow.models import DagModel, DagRun
    from airflow.models.asset import AssetDagRunQueue, AssetPartitionDagRun
    from airflow.models.backfill import Backfill
    from airflow.models.deadline import Deadline

    soon = datetime.now(UTC) + timedelta(seconds=SECONDS_AHEAD)
    return is_at_work(database) or _any(
        database,
        exists().where(DagRun.state.in_(("queued", "running"))),
        exists().where(~DagModel.is_paused, ~DagModel.is_stale, DagModel.next_dagrun_create_after < soon),
        exists().where(~Deadline.missed, Deadline.deadline_time < soon),
        exists().where(Backfill.completed_at.is_(None)),
        exists().where(AssetPartitionDagRun.created_dag_run_id.is_(None)),
        exists(select(AssetDagRunQueue.target_dag_id)),
    )


def _any(database: str, *conditions: object) -> bool:
    return bool(queries.query(database, select(or_(*conditions)))[0][0])  # type: ignore[arg-type]
