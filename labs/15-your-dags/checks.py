"""What Airflow 2 did with the project, asked of the live scheduler. Any timetable passes if the files come out the same."""

import functools
from datetime import UTC, datetime
from types import SimpleNamespace
from zoneinfo import ZoneInfo

from dagschool.lab.checks import Airflow, Expect, timing
from dagschool.lab.checks.replay import at_rest, hold, make_run, release, waiting_sensors

LOAD, REPORT, ORDER, RIYADH = "riyadh_load", "riyadh_report", "riyadh_order", "Asia/Riyadh"
MONDAY, TUESDAY = "2025-01-06", "2025-01-07"

# What Airflow 2 did.
TIMES = {LOAD: ("02:00", range(7)), REPORT: ("08:00", range(7)), ORDER: ("10:00", (6, 0, 1, 2, 3))}
CAUGHT_UP = ["Mon 2025-01-06", "Tue 2025-01-07", "Wed 2025-01-08"]
LOADED = {MONDAY: "2025-01-05.txt", TUESDAY: "2025-01-06.txt"}
REPORTS = {"2025-01-06.txt": "155 after 245"}
ORDERS = {"2025-03-02": "sold since 2025-02-27", "2025-03-03": "sold since 2025-03-02"}  # A Sunday and a Monday.


@functools.cache
def years(airflow: Airflow) -> list[tuple[str, list[str], list[str]]]:
    """For each Dag: when its runs are due all year, and when they should be."""
    return [
        (dag_id, timing.due_all_year(airflow, dag_id, RIYADH), timing.every_day_at(*when))
        for dag_id, when in TIMES.items()
    ]


def on_time(airflow: Airflow) -> bool:
    """Until this holds there is no run of a given morning to judge, so the later scenarios record nothing."""
    return all(actual == wanted for _dag_id, actual, wanted in years(airflow))


def due_at_once(airflow: Airflow, dag_id: str) -> list[str]:
    """The first few runs that the scheduler would create if the Dag were unpaused now."""
    dag, run, due = airflow.serialized(dag_id), None, []
    while len(due) <= len(CAUGHT_UP):
        run = dag.next_dagrun_info(last_automated_run_info=run)
        if not run or run.run_after > datetime.now(UTC):
            break
        due.append(f"{run.run_after.astimezone(ZoneInfo(RIYADH)):%a %Y-%m-%d}")
    return due


def written(airflow: Airflow, folder: str) -> dict[str, str]:
    return {name: text.strip() for name, text in airflow.texts(f"{folder}/*").items()}


@functools.cache
def mornings(airflow: Airflow) -> SimpleNamespace:
    """Monday's load ends. Tuesday's is slow, and ends only after Tuesday's report has looked for it."""
    seen = SimpleNamespace(orders=[make_run(airflow, ORDER, day, RIYADH) for day in ORDERS])
    before = set(written(airflow, "warehouse"))
    monday, tuesday = (make_run(airflow, LOAD, day, RIYADH) for day in LOADED)
    hold(airflow, tuesday, "load")
    make_run(airflow, REPORT, TUESDAY, RIYADH)
    airflow.unpause(LOAD, ORDER)
    seen.loads = airflow.finish([monday])
    seen.on_monday = set(written(airflow, "warehouse")) - before

    airflow.unpause(REPORT)
    [seen.early] = at_rest(airflow, REPORT, most=1)
    airflow.unpause(REPORT, paused=True)
    release(airflow)
    seen.loads += airflow.finish([tuesday])
    seen.on_tuesday = set(written(airflow, "warehouse")) - before - seen.on_monday
    airflow.unpause(REPORT)
    [seen.report] = at_rest(airflow, REPORT, most=1)
    seen.orders = airflow.finish(seen.orders)
    return seen


def same_times(airflow: Airflow, expect: Expect) -> None:
    for dag_id, actual, wanted in years(airflow):
        expect.same_list(f"{dag_id}_due", actual, wanted)


def load_day(airflow: Airflow, expect: Expect) -> None:
    if on_time(airflow) and expect.succeeded((seen := mornings(airflow)).loads, "load"):
        expect.equal("monday_load", seen.on_monday, {LOADED[MONDAY]})
        expect.equal("tuesday_load", seen.on_tuesday, {LOADED[TUESDAY]})


def sensor(airflow: Airflow, expect: Expect) -> None:
    if on_time(airflow) and all(run.state == "success" for run in mornings(airflow).loads):
        seen = mornings(airflow)
        waits = "wait_for_load" in waiting_sensors(seen.early) and seen.early.states["publish"] is None
        if expect.that("waits", waits):
            hours = timing.seconds_until_giving_up(airflow, REPORT, "wait_for_load") / 3600
            expect.at_least("patience", round(hours, 3), 2)
            expect.that("finds", seen.report.states["wait_for_load"] == "success")


def report_day(airflow: Airflow, expect: Expect) -> None:
    if not on_time(airflow) or (report := mornings(airflow).report).states["wait_for_load"] != "success":
        return
    if expect.succeeded([report], "publish"):
        expect.equal("reports", written(airflow, "reports"), REPORTS)


def order_days(airflow: Airflow, expect: Expect) -> None:
    if on_time(airflow) and expect.succeeded(mornings(airflow).orders, "send_order"):
        expect.equal("orders", written(airflow, "orders"), {f"{day}.txt": text for day, text in ORDERS.items()})


def missed_runs(airflow: Airflow, expect: Expect) -> None:
    if on_time(airflow):
        expect.equal("loads_at_once", due_at_once(airflow, LOAD), CAUGHT_UP)
        expect.equal("reports_at_once", due_at_once(airflow, REPORT), CAUGHT_UP)
        expect.that("latest_order_only", len(due_at_once(airflow, ORDER)) == 1)
