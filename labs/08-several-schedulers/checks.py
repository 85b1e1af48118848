"""Two real schedulers keep to one connection, get past each other, and survive a deployment and a crash.

The bank is made to keep a task waiting, so each event happens in the middle of one. Nobody waits out a silence: the
lost scheduler's last heartbeat is dated back, and the other runs Airflow's own check for orphans there and then.
For these schedulers each second of a heartbeat's limit lasts an hour, so a slow machine never makes one look dead.
"""

import builtins
import csv
import functools
import json
import math
import multiprocessing
import os
import signal
import sys
from collections import Counter
from collections.abc import Callable
from datetime import UTC, datetime, timedelta

from dagschool.airflow_internals.forking import fork_workers_when_stuck
from dagschool.airflow_internals.scheduler import around_each_pass
from dagschool.lab.checks import Airflow, DagRun, Expect

SCHEDULERS = ("scheduler", "scheduler-2")
SHOPS = ("riyadh", "seoul")
ORDERS = {"riyadh": {"R-101": 45, "R-102": 120, "R-103": 45}, "seoul": {"S-201": 9000, "S-202": 15000}}
LONGEST_DEPLOYMENT, LONGEST_TAKEOVER = 20, 60
STRETCH = 3600
STRETCHED = ("scheduler_health_check_threshold", "task_instance_heartbeat_timeout", "task_queued_timeout")


class Pair:
    """The two schedulers. Each takes our requests between one pass and the next."""

    def __init__(self, airflow: Airflow) -> None:
        self.airflow, self.lines = airflow, {}
        for name in SCHEDULERS:
            self.start(name)

    def start(self, name: str) -> None:
        self.lines[name], theirs = multiprocessing.Pipe()
        prepare = functools.partial(take_requests, theirs, str(self.airflow.folder), self.airflow.lab.first_workers)
        self.airflow.components.start(name, prepare=prepare)

    def ask(self, name: str, *request: object) -> int:
        """The answer is always the number of its workers that are busy."""
        self.lines[name].send(request)
        self.airflow.wait(lambda: self.lines[name].poll(0.1))
        return self.lines[name].recv()

    def go_round(self, passes: int) -> bool:
        """Let each scheduler make so many passes, and say whether any had a task in hand."""
        return sum(self.ask(name, "pass") for name in [*self.lines] * passes) > 0

    def ledger(self) -> list[dict[str, str]]:
        return self.airflow.rows("ledger.csv")

    def callers(self) -> list[str]:
        """The scheduler behind each request to the bank since `begin`, whether it was paid or ignored."""
        return (self.airflow.read("requests.log") or "").split()

    def tasks(self, *states: str) -> list[str]:
        rows = self.airflow.sql("SELECT task_id, state FROM task_instance WHERE working_set")
        return [task_id for task_id, state in rows if state in states]

    def wait_for(self, ready: Callable[[], object]) -> bool:
        """False if no task is at work, and pass after pass starts none."""
        idle = 0
        while idle < 6 and not ready():
            idle = 0 if self.go_round(1) or self.tasks("queued", "running", "up_for_retry") else idle + 1
        return bool(ready())

    def new_orders(self, tens: int) -> None:
        """Each event has orders of its own, since a Dag may remember those that it has paid."""
        orders = {
            shop: {order.replace("0", str(tens)): amount for order, amount in ORDERS[shop].items()} for shop in SHOPS
        }
        self.airflow.write("refunds.json", json.dumps(orders))
        self.write_ledger([])

    def begin(self, expect: Expect, *shops: str) -> list[DagRun]:
        """New runs, once one has sent its first request and waits for the bank. None, if that never happens."""
        self.airflow.write("seconds_to_reply.txt", "inf")
        self.airflow.write("requests.log", "")
        last_year = datetime.now(UTC) - timedelta(days=400)
        runs = [self.airflow.trigger(f"refunds_{shop}", run_after=last_year) for shop in shops]
        self.airflow.unpause(*self.airflow.lab.dags)
        if self.wait_for(self.callers):
            return runs
        self.end(expect, runs)
        expect.that("reached", False)
        return []

    def end(self, expect: Expect, runs: list[DagRun]) -> list[DagRun]:
        """Let the bank reply, and expect the runs to succeed."""
        self.airflow.write("seconds_to_reply.txt", "0")
        self.wait_for(lambda: all(self.now(run).ended for run in runs))
        runs = [self.now(run) for run in runs]
        for run in runs:  # The task is named only to show why a run did not succeed.
            expect.states(run, {} if run.state == "success" else {"pay_refunds": "success"}, "success")
        return runs

    def now(self, run: DagRun) -> DagRun:
        return self.airflow.run(run.dag_id, run.run_id)

    def roles(self) -> tuple[str, str]:
        """The scheduler whose task is at the bank, and the other."""
        return SCHEDULERS if self.callers()[0] == SCHEDULERS[0] else SCHEDULERS[::-1]

    def check_for_orphans(self, name: str, run: DagRun, silence: float) -> None:
        jobs = {task.queued_by_job_id for task in self.now(run).tasks if task.state == "running"}
        self.ask(name, "orphans", jobs, silence)

    def lose(self, name: str) -> None:
        self.airflow.components.kill(name)
        del self.lines[name]

    def write_ledger(self, payments: list[dict[str, str]]) -> None:
        with (self.airflow.data / "ledger.csv").open("w", newline="") as ledger:
            writer = csv.DictWriter(ledger, ["order", "amount", "key", "machine"])
            writer.writeheader()
            writer.writerows(payments)

    def paid_once(self, expect: Expect, fact: str, orders: list[str]) -> bool:
        paid = Counter(payment["order"] for payment in self.ledger())
        return expect.equal(fact, {order: paid[order] for order in orders}, dict.fromkeys(orders, 1))


def own_hash_seed(folder: str) -> None:
    """Give `hash()` in the learner's files a seed of this scheduler's own, as on a machine of its own.

    Python seeds the hash of a string when it starts. Our schedulers are forks of one process, so they share a seed.
    """
    plain, seed = hash, os.getpid()

    def seeded(value: object) -> int:
        if isinstance(value, tuple):
            return plain(tuple(map(seeded, value)))
        return plain((seed, value) if isinstance(value, str | bytes) else value)

    builtins.hash = lambda value: (seeded if sys._getframe(1).f_code.co_filename.startswith(folder) else plain)(value)


def take_requests(line, folder: str, first_workers: int) -> None:
    """Runs in a scheduler, before it starts."""
    from airflow.configuration import conf
    from airflow.jobs.job import Job
    from airflow.utils.session import create_session

    fork_workers_when_stuck(first_workers)
    own_hash_seed(folder)
    for option in STRETCHED:
        os.environ[f"AIRFLOW__SCHEDULER__{option.upper()}"] = str(round(conf.getfloat("scheduler", option) * STRETCH))

    def answer(scheduler):
        if line.poll():
            request, *values = line.recv()
            if request == "orphans":
                jobs, silence = values
                with create_session(scoped=False) as dating:
                    for job in jobs:
                        dating.get(Job, job).latest_heartbeat = datetime.now(UTC) - timedelta(seconds=silence * STRETCH)
                scheduler.adopt_or_reset_orphaned_tasks()
            line.send(scheduler.executor.slots_occupied)
            if request == "stop":
                signal.raise_signal(signal.SIGTERM)

    around_each_pass(answer)


start_live = the_pair = functools.cache(Pair)


def one_connection(airflow: Airflow, expect: Expect) -> None:
    pair = the_pair(airflow)
    pair.new_orders(1)
    if runs := pair.begin(expect, *SHOPS):
        passes = 0
        while passes < 5:  # Tasks that come before the payments must end first.
            pair.go_round(1)
            passes = 0 if set(pair.tasks("queued", "running")) - {"pay_refunds"} else passes + 1
        expect.equal("connections", len(pair.tasks("queued", "running")), 1)
        pair.end(expect, runs)


def stuck_colleague(airflow: Airflow, expect: Expect) -> None:
    """We are a third scheduler, stuck with Riyadh's run in hand."""
    from airflow import settings
    from sqlalchemy import text

    pair = the_pair(airflow)
    pair.new_orders(2)
    if not (runs := pair.begin(expect, "riyadh")):
        return
    with settings.engine.begin() as colleague:
        colleague.execute(text("SELECT 1 FROM dag_run WHERE state = 'running' FOR NO KEY UPDATE"))
        held_up = (
            "SELECT 1 FROM pg_stat_activity WHERE :us = ANY(pg_blocking_pids(pid)) AND query LIKE 'UPDATE dag_run%'"
        )
        us = colleague.scalar(text("SELECT pg_backend_pid()"))
        seoul = airflow.trigger("refunds_seoul")

        def carried_on() -> bool:
            return any(task.state for task in pair.now(seoul).tasks)

        airflow.wait(lambda: carried_on() or airflow.sql(held_up, us=us))
        expect.that("carried_on", carried_on())
    pair.end(expect, [*runs, seoul])


def deployment(airflow: Airflow, expect: Expect) -> None:
    from airflow.configuration import conf

    pair = the_pair(airflow)
    pair.new_orders(3)
    if not (runs := pair.begin(expect, "seoul")):
        return
    leaving, staying = pair.roles()
    process = airflow.components.running.pop(leaving)
    pair.ask(leaving, "stop")
    silence = max(LONGEST_DEPLOYMENT, conf.getfloat("scheduler", "scheduler_heartbeat_sec"))
    pair.check_for_orphans(staying, runs[0], silence)
    airflow.write("seconds_to_reply.txt", "0")
    airflow.wait(lambda: not process.is_alive())
    pair.start(leaving)
    (run,) = pair.end(expect, runs)
    expect.equal("attempts", max(task.try_number for task in run.tasks), 1)


def crash(airflow: Airflow, expect: Expect) -> None:
    """One machine is lost after the bank has paid. Then the other is, before its request has reached the bank."""
    from airflow.configuration import conf

    threshold = conf.getint("scheduler", "scheduler_health_check_threshold")
    interval = conf.getfloat("scheduler", "orphaned_tasks_check_interval")
    expect.at_most("wait", math.ceil(threshold + interval), LONGEST_TAKEOVER)
    pair = the_pair(airflow)
    pair.new_orders(0)
    if not (runs := pair.begin(expect, "riyadh")):
        return
    first, second = pair.roles()
    pair.lose(first)
    pair.check_for_orphans(second, runs[0], threshold + 1)
    pair.end(expect, runs)

    paid_so_far = pair.ledger()
    if not (runs := pair.begin(expect, "seoul")):
        return
    pair.lose(second)
    pair.write_ledger(paid_so_far)
    pair.start(first)
    pair.check_for_orphans(first, runs[0], threshold + 1)
    pair.end(expect, runs)


def paid_once(airflow: Airflow, expect: Expect) -> None:
    """The runs so far were dated last year. Now it is another day, and a new order heads Riyadh's list."""
    pair = the_pair(airflow)
    once = [order for shop in SHOPS for order in ORDERS[shop]]
    after_reply = pair.paid_once(expect, "payments", [*ORDERS["riyadh"]])
    if pair.paid_once(expect, "payments_lost_request", [*ORDERS["seoul"]]) and after_reply:
        pair.write_ledger([payment | {"key": dated_back(payment["key"])} for payment in pair.ledger()])
        airflow.write("refunds.json", json.dumps(ORDERS | {"riyadh": {"R-104": 45, "R-101": 45, "R-103": 45}}))
        pair.end(expect, [airflow.trigger(dag_id) for dag_id in airflow.lab.dags])
        pair.paid_once(expect, "payments_later", [*once, "R-104"])


def dated_back(key: str) -> str:
    """The key as it would have been on an earlier day, if it holds the clock's date in any zone."""
    for day in (datetime.now(UTC) + timedelta(days=shift) for shift in (-1, 0, 1)):
        key = key.replace(f"{day:%Y-%m-%d}", "2025-01-01").replace(f"{day:%Y%m%d}", "20250101")
    return key
