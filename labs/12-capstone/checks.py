"""The week of the incident on the live scheduler. A stuck sensor is told by its pokes, never by a stopwatch."""

import functools
import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta
from types import SimpleNamespace

from airflow.models.pool import Pool
from airflow.providers.standard.sensors.external_task import ExternalTaskSensor

from dagschool.lab.checks import Airflow, DagRun, Expect, timing
from dagschool.lab.checks.replay import at_rest, hold, make_run, release, standing_by
from dagschool.lab.checks.sensors import EVER

INGEST, REPORT, SENSOR = "cairo_ingest", "cairo_report", "wait_for_ingest"
ZONES = {INGEST: "Africa/Cairo", REPORT: "Asia/Riyadh"}
QUERIES = {INGEST: ("load_sales", "record_empty"), REPORT: ("publish",)}

# Mornings. Each is about the day before it.
MONDAY, TUESDAY, WEDNESDAY, THURSDAY, FRIDAY, SATURDAY = (date(2025, 4, day) for day in range(21, 27))
NOVEMBER = date(2025, 11, 1)  # Winter time again, and the day before is in another month.
JUST_BEGUN, LOAD_FAILS = date(2025, 11, 2), date(2025, 11, 3)
REPORTED = MONDAY, TUESDAY, WEDNESDAY, THURSDAY, FRIDAY, NOVEMBER
SLOW = {THURSDAY: "record_empty", FRIDAY: "load_sales"}

Scenario = Callable[[Airflow, Expect], None]


def day(morning: date) -> str:
    return str(morning - timedelta(days=1))


def deliver(airflow: Airflow, morning: date, rows: str) -> None:
    airflow.write(f"inbox/{day(morning)}/sales.csv", rows)
    airflow.write(f"inbox/{day(morning)}/_SUCCESS", "")


def receipts(airflow: Airflow, names: list[str]) -> list[str]:
    return sorted(receipt for name in names for receipt in re.findall(r"\br\d+\b", airflow.read(name)))


def written(airflow: Airflow, morning: date) -> SimpleNamespace:
    """The day's receipts, from any table that has its date in its path, and its total. None if there is none."""
    files = [name for name in airflow.files("warehouse/**/*") if day(morning) in name]
    rows = receipts(airflow, [name for name in files if name.endswith(".csv")]) if files else None
    total = airflow.read(f"reports/{day(morning)}.txt")
    return SimpleNamespace(rows=rows, total=total and total.strip())


def stored_once(airflow: Airflow, expect: Expect, days: dict[date, SimpleNamespace]) -> None:
    delivered = {day(morning): receipts(airflow, [f"inbox/{day(morning)}/sales.csv"]) for morning in days}
    expect.equal("rows", {day(morning): each.rows for morning, each in days.items()}, delivered)


def now(airflow: Airflow, runs: dict[date, DagRun]) -> dict[date, DagRun]:
    return {morning: airflow.run(run.dag_id, run.run_id) for morning, run in runs.items()}


def rest(airflow: Airflow, dag_id: str) -> None:
    at_rest(airflow, dag_id, most=len(airflow.runs(dag_id)))


def resume(airflow: Airflow, runs: dict[date, DagRun]) -> None:
    """Undo a failure that only `hold` caused.

    If the branch does not choose the held task, the scheduler may skip that task while it looks for a deadlock. It
    then finds nothing to run and fails the run, before the later tasks have started. See `DagRun.update_state`.
    """
    query = "UPDATE dag_run SET state = 'running', end_date = NULL WHERE dag_id = :dag AND run_id = :run"
    for morning, task_id in SLOW.items():
        run = airflow.run(INGEST, runs[morning].run_id)
        if run.state == "failed" and run.states[task_id] == "skipped" and None in run.states.values():
            airflow.sql(query, dag=INGEST, run=run.run_id)
            rest(airflow, INGEST)


def widen_pools(airflow: Airflow) -> Counter:
    """Return their sizes. `busy_pool` judges those, and a full or missing pool should hide no other fault."""
    sizes = airflow.sql("SELECT pool, slots FROM slot_pool")
    slots = Counter({pool: 128 if size < 0 else size for pool, size in sizes})
    airflow.sql("UPDATE slot_pool SET slots = 128")
    for pool in {task.pool for dag in airflow.dags.values() for task in dag.tasks} - set(slots):
        Pool.create_or_update_pool(pool, slots=128, description="", include_deferred=False)
    return slots


def slots_kept(airflow: Airflow, reports: list[DagRun]) -> Counter:
    """By pool, what the sensors of these reports keep for as long as they wait."""
    kept = Counter()
    counts_deferred = {pool for (pool,) in airflow.sql("SELECT pool FROM slot_pool WHERE include_deferred")}
    for run in reports:
        for task in run.tasks:
            mode = not run.ended and airflow.still_waiting(run, task.task_id, EVER)
            if mode == "poke" or (mode == "deferred" and task.pool in counts_deferred):
                kept[task.pool] += task.pool_slots
    return kept


@functools.cache
def week(airflow: Airflow) -> SimpleNamespace | None:
    """Every morning's runs, first while two ingests are slow and then to the end. None if a morning has no run."""
    slots = widen_pools(airflow)
    deliver(airflow, NOVEMBER, "r601,25\nr602,50\n")
    airflow.write(f"inbox/{day(JUST_BEGUN)}/sales.csv", "")
    deliver(airflow, LOAD_FAILS, "r801,10\n")
    (airflow.data / "warehouse" / f"{day(LOAD_FAILS)}.csv").mkdir(parents=True)  # No table can be written there.
    ingests = {
        when: make_run(airflow, INGEST, str(when), ZONES[INGEST]) for when in (*REPORTED, JUST_BEGUN, LOAD_FAILS)
    }
    reports = {when: make_run(airflow, REPORT, str(when), ZONES[REPORT]) for when in REPORTED}
    if not all([*ingests.values(), *reports.values()]):
        return None
    # A backfill has a limit of its own, so the Dag's does not keep reports from waiting side by side.
    airflow.sql("UPDATE dag SET max_active_runs = 16 WHERE dag_id = :report", report=REPORT)

    for morning, task_id in SLOW.items():
        hold(airflow, ingests[morning], task_id)
    airflow.unpause(INGEST)
    rest(airflow, INGEST)
    resume(airflow, ingests)
    airflow.unpause(REPORT)
    rest(airflow, REPORT)
    early = now(airflow, {morning: reports[morning] for morning in SLOW})
    too_soon = [day(morning) for morning, run in early.items() if run.ended and written(airflow, morning).rows is None]
    kept = slots_kept(airflow, list(early.values()))

    with standing_by(airflow, REPORT):
        release(airflow)
        rest(airflow, INGEST)
    rest(airflow, REPORT)
    days = {morning: written(airflow, morning) for morning in REPORTED}
    runs = {"ingests": now(airflow, ingests), "reports": now(airflow, reports)}
    return SimpleNamespace(slots=slots, kept=kept, too_soon=too_soon, days=days, **runs)


@functools.cache
def second_round(airflow: Airflow) -> list[DagRun]:
    """Tuesday's ingest is cleared after its file has come. Beside it go three runs by hand, which are returned."""
    deliver(airflow, TUESDAY, "r101,120\nr102,80\nr103,60\n")
    deliver(airflow, SATURDAY, "r501,35\nr502,40\n")
    with standing_by(airflow, REPORT):
        airflow.clear(week(airflow).ingests[TUESDAY])
        airflow.trigger(INGEST, run_id="by_hand", run_after=datetime(2025, 4, 23, 9, tzinfo=UTC))
        # It is Saturday 02:30 in Cairo, and still Friday in UTC.
        airflow.trigger(INGEST, run_id="new_delivery", run_after=datetime(2025, 4, 25, 23, 30, tzinfo=UTC))
        # The contract does not say which of these two dates names the day, and both days are complete.
        dated, triggered = datetime(2025, 4, 25, 9, tzinfo=UTC), datetime(2025, 11, 1, 9, tzinfo=UTC)
        airflow.trigger(INGEST, dated, run_id="with_a_date", run_after=triggered)
        rest(airflow, INGEST)
    return airflow.runs(INGEST, run_type="manual")


def played(scenario: Scenario) -> Scenario:
    """For a scenario that needs the week's runs."""
    return lambda airflow, expect: scenario(airflow, expect) if week(airflow) else expect.that("daily", False)


def published(airflow: Airflow, expect: Expect, morning: date, total: str, path: str = "load_sales") -> None:
    seen = week(airflow)
    expect.succeeded([seen.ingests[morning]], path)
    expect.succeeded([seen.reports[morning]], "publish")
    stored_once(airflow, expect, {morning: seen.days[morning]})
    expect.equal("total", seen.days[morning].total, total)


def refused(airflow: Airflow, expect: Expect, morning: date) -> None:
    ingest, report = week(airflow).ingests[morning], week(airflow).reports[morning]
    expect.states(ingest, {}, "failed")
    expect.equal("waits_for_file", [task for task in ingest.states if airflow.still_waiting(ingest, task, EVER)], [])
    expect.states(report, {}, "failed")
    expect.equal("total", week(airflow).days[morning].total, None)
    # The ingest's retries delay the report only once it is due.
    overrun = max(timing.retry_seconds(airflow, ingest) - (report.run_after - ingest.run_after).total_seconds(), 0)
    expect.at_most("delay", round((overrun + timing.seconds_to_notice(airflow, report)) / 60, 1), 60)


@played
def ordinary_day(airflow: Airflow, expect: Expect) -> None:
    published(airflow, expect, WEDNESDAY, "245")


@played
def empty_day(airflow: Airflow, expect: Expect) -> None:
    published(airflow, expect, THURSDAY, "0", path="record_empty")


@played
def missing_file(airflow: Airflow, expect: Expect) -> None:
    refused(airflow, expect, MONDAY)


@played
def late_file(airflow: Airflow, expect: Expect) -> None:
    refused(airflow, expect, TUESDAY)
    expect.may_fail(week(airflow).ingests[JUST_BEGUN])
    expect.equal("just_begun", week(airflow).ingests[JUST_BEGUN].state, "failed")
    if (report := week(airflow).reports[TUESDAY]).ended:
        second_round(airflow)
        airflow.clear(report)
        rest(airflow, REPORT)
        expect.equal("recovered", written(airflow, TUESDAY).total, "260")
        stored_once(airflow, expect, {TUESDAY: written(airflow, TUESDAY)})


@played
def clock_change(airflow: Airflow, expect: Expect) -> None:
    published(airflow, expect, FRIDAY, "415")


def all_year(airflow: Airflow, expect: Expect) -> None:
    on_time = True
    for dag_id, hour in (INGEST, "02:00"), (REPORT, "08:00"):
        actual, wanted = timing.due_all_year(airflow, dag_id, ZONES[dag_id]), timing.every_day_at(hour)
        on_time &= expect.same_list("due", [f"{dag_id} {run}" for run in actual], [f"{dag_id} {run}" for run in wanted])
    if on_time and week(airflow):
        published(airflow, expect, NOVEMBER, "75")


@played
def late_ingest(airflow: Airflow, expect: Expect) -> None:
    expect.that("sensor", isinstance(airflow.dags[REPORT].get_task(SENSOR), ExternalTaskSensor))
    expect.equal("too_soon", week(airflow).too_soon, [])
    expect.at_least("patience", round(timing.seconds_until_giving_up(airflow, REPORT, SENSOR) / 3600, 3), 2)


@played
def manual_rerun(airflow: Airflow, expect: Expect) -> None:
    for run in second_round(airflow):
        expect.case(run.run_id if run.run_id in airflow.lab.cases else None)
        failed = {task.task_id: "success" for task in run.tasks if task.state == "failed"}
        if not expect.states(run, failed, "success"):
            return
    expect.case(None)
    stored_once(airflow, expect, {when: written(airflow, when) for when in (WEDNESDAY, FRIDAY, SATURDAY, NOVEMBER)})


@played
def busy_pool(airflow: Airflow, expect: Expect) -> None:
    slots, kept = week(airflow).slots, week(airflow).kept
    starved = [task for task in airflow.dags[INGEST].tasks if slots[task.pool] - kept[task.pool] < task.pool_slots]
    expect.equal("held_up", any(kept[task.pool] for task in starved), False)
    tasks = [task for dag_id in ZONES for task in airflow.dags[dag_id].tasks]
    expect.equal("no_pool", {task.pool for task in tasks if slots[task.pool] < task.pool_slots}, set())
    queries = defaultdict(list)
    for task in tasks:
        if task.task_id in QUERIES[task.dag_id]:
            queries[task.pool].append(task)
    expect.at_most("slots", sum(most_at_once(each, slots[pool]) for pool, each in queries.items()), 2)


def most_at_once(tasks: list, slots: int) -> int:
    """How many instances of these tasks fit into their pool, within their own limits."""
    count = 0
    for task in sorted(tasks, key=lambda task: task.pool_slots):
        fitting = min(slots // task.pool_slots, task.max_active_tis_per_dag or math.inf)
        count, slots = count + fitting, slots - fitting * task.pool_slots
    return count


@played
def cleanup(airflow: Airflow, expect: Expect) -> None:
    airflow.passes(2)  # Callbacks run after a task or a run has ended. A pass counts once the worker has left.
    expect.may_fail(week(airflow).ingests[LOAD_FAILS])
    expect.equal("scratch", len(list(airflow.data.glob("scratch/*"))), 0)
