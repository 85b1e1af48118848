"""Five pipelines share one night on the live scheduler. Each is judged when the scheduler can do no more for any."""

import functools
from datetime import UTC, datetime, timedelta

from airflow.models import TaskInstance
from airflow.utils.session import create_session
from sqlalchemy import func, select, update

from dagschool.lab.checks import Airflow, DagRun, Expect, timing

LONGEST_RETRY_DELAY = timedelta(minutes=10)
TOTALS = {"2026-03-17": "35", "2026-03-18": "8"}
BEGAN = datetime.now(UTC)  # The scheduler gets the Dags only after this file is read.


@functools.cache
def night(airflow: Airflow) -> None:
    airflow.unpause("stock", paused=True)  # So that the scheduler meets both requests in the same pass.
    for shop in ("seoul", "cairo"):
        airflow.trigger("stock", run_id=shop)
    airflow.unpause(*airflow.lab.dags)
    airflow.passes(3)
    airflow.steady(lambda: at_rest(airflow))


def at_rest(airflow: Airflow) -> set | None:
    """All the states, unless a task is at work."""
    for dag_id, runs, most in ("prices", past_nights(airflow), 1), ("refunds", airflow.runs("refunds"), 3):
        if len(runs) > most:  # It is catching up, which has no end in sight.
            airflow.unpause(dag_id, paused=True)
    tasks = airflow.sql("SELECT id, state FROM task_instance WHERE working_set")
    busy = hurry_retries(airflow) or any(state in ("queued", "running") for _id, state in tasks)
    return None if busy else {*tasks, *airflow.sql("SELECT id, state FROM dag_run")}


def hurry_retries(airflow: Airflow) -> bool:
    """Bring retries forward to now, unless their delay breaks the contract or outlasts the run. True if any is due."""
    attempts = TaskInstance.__table__.c  # The table has a row for every attempt.
    due = False
    with create_session() as session:
        waiting = select(TaskInstance).filter_by(working_set=True, state="up_for_retry")
        for retry in session.scalars(waiting.where(TaskInstance.retry_at.is_not(None))).all():
            same_task = [attempts[name] == getattr(retry, name) for name in ("dag_id", "run_id", "task_id")]
            failed_at = session.scalar(select(func.max(attempts.end_date)).where(*same_task))
            delay = retry.retry_at - failed_at
            too_late = retry.dag_id == "rates" and delay > LONGEST_RETRY_DELAY
            if not too_late and delay < (airflow.dags[retry.dag_id].dagrun_timeout or timedelta.max):
                session.execute(update(TaskInstance).filter_by(id=retry.id).values(retry_at=failed_at))
                due = True
    return due


def past_nights(airflow: Airflow) -> list[DagRun]:
    """The runs of `prices`. If 02:00 comes during the check, it brings one more, which is not counted."""
    runs = airflow.runs("prices", run_type="scheduled")
    return [run for run in runs if run.run_after <= BEGAN] or runs


def prices(airflow: Airflow, expect: Expect) -> None:
    night(airflow)
    runs = past_nights(airflow)
    if expect.equal("runs", len(runs), 1, varies=len(runs) > 1):
        expect.that("latest", runs[0].run_after > BEGAN - timedelta(days=1))
        if expect.succeeded(runs, "refresh"):
            expect.equal("saved", airflow.read("out/prices.txt"), "refreshed")
    expect.same_list("due", timing.due_all_year(airflow, "prices", "Asia/Seoul"), timing.every_day_at("02:00"))


def stock(airflow: Airflow, expect: Expect) -> None:
    night(airflow)
    runs = airflow.runs("stock", run_type="manual")
    if expect.equal("run_states", [run.state for run in runs], ["success", "success"]):
        expect.that("one_at_a_time", max(run.start_date for run in runs) >= min(run.end_date for run in runs))
        expect.equal("saved", airflow.read("out/stock.txt"), "counted")


def refunds(airflow: Airflow, expect: Expect) -> None:
    night(airflow)
    runs = {f"{run.logical_date:%Y-%m-%d}": run for run in airflow.runs("refunds")}
    days = {day: run.state for day, run in runs.items()}
    expect.equal("days", days, {"2026-03-16": "failed", "2026-03-17": "success", "2026-03-18": "success"})
    expect.may_fail(*(run for day, run in runs.items() if day not in TOTALS))
    expect.succeeded((run for day, run in runs.items() if day in TOTALS), "add_up")
    totals = {day: total for day in days if (total := airflow.read(f"out/refunds-{day}.txt"))}
    expect.equal("totals", totals, TOTALS)


def rates(airflow: Airflow, expect: Expect) -> None:
    night(airflow)
    runs = airflow.runs("rates")
    if expect.equal("runs", len(runs), 1) and expect.succeeded(runs, "fetch"):
        expect.at_least("calls", len((airflow.read("out/calls.log") or "").splitlines()), 2)
        expect.equal("rate", airflow.read("out/rate.txt"), "1391.5")


def sales(airflow: Airflow, expect: Expect) -> None:
    night(airflow)
    runs = airflow.runs("sales")
    if expect.equal("runs", len(runs), 1) and expect.states(runs[0], {"load": "success"}, "success"):
        pool = airflow.sql("SELECT pool, slots FROM slot_pool WHERE pool = :pool", pool=runs[0]["load"].pool)
        expect.equal("pool", dict(pool), {"warehouse": 2})
        expect.equal("saved", airflow.read("out/sales.txt"), "loaded")
