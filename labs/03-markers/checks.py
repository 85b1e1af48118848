"""The warehouse holds each day's last complete delivery, once, however often the load runs."""

import shutil
import sqlite3
from contextlib import closing

import pendulum

from dagschool.lab.checks import Airflow, DagRun, Expect, pace, timing

SEOUL = "Asia/Seoul"
SUNDAY, MONDAY, TUESDAY = "2025-01-05", "2025-01-06", "2025-01-07"
FIRST = {101: 120, 102: 80, 103: 45}


def night_after(day: str) -> pendulum.DateTime:
    return pendulum.parse(day, tz=SEOUL).add(days=1, hours=2)


def load(airflow: Airflow, day: str) -> DagRun:
    """The run at 02:00 on the next night. The same date again replaces the run, as a clear would repeat it."""
    return airflow.test("warehouse_load", night_after(day), run_after=night_after(day))


def refused(airflow: Airflow, expect: Expect, day: str) -> None:
    run, waited = pace.run_without_waiting(airflow, "warehouse_load", night_after(day), run_after=night_after(day))
    expect.states(run, {}, "failed")
    expect.at_most("waited", waited, pace.AT_ONCE)


def deliver(airflow: Airflow, day: str, sales: dict[int | str, object], *, marker: bool = True) -> None:
    lines = ["id,amount", *(f"{number},{amount}" for number, amount in sales.items())]
    airflow.write(f"inbox/{day}/sales.csv", "\n".join(lines) + "\n")
    if marker:
        airflow.write(f"inbox/{day}/_SUCCESS", f"{len(sales)}\n")


def holds(airflow: Airflow, expect: Expect, days: dict[str, dict[int, int]]) -> bool:
    with closing(sqlite3.connect(airflow.data / "warehouse.db")) as warehouse:
        try:
            rows = warehouse.execute("SELECT day, id, amount FROM sales ORDER BY 1, 2, 3").fetchall()
        except sqlite3.OperationalError:  # A load that refuses its input need not have made the table.
            rows = []
    wanted = [(day, *sale) for day, sales in days.items() for sale in sales.items()]
    shown = ([f"{day} #{number} {amount}" for day, number, amount in table] for table in (rows, wanted))
    return expect.equal("rows", *shown)


def ordinary_night(airflow: Airflow, expect: Expect) -> None:
    expect.states(load(airflow, SUNDAY), {"load": "success"}, "success")
    holds(airflow, expect, {SUNDAY: FIRST})


def rerun(airflow: Airflow, expect: Expect) -> None:
    deliver(airflow, MONDAY, monday := {101: 60, 105: 95})  # Nothing says that an id is used on one day only.
    load(airflow, SUNDAY)
    load(airflow, MONDAY)
    expect.case("before_rerun")
    holds(airflow, expect, {SUNDAY: FIRST, MONDAY: monday})
    expect.case("after_rerun")
    expect.states(load(airflow, SUNDAY), {}, "success")
    holds(airflow, expect, {SUNDAY: FIRST, MONDAY: monday})


def corrected_file(airflow: Airflow, expect: Expect) -> None:
    load(airflow, SUNDAY)
    # The first correction has as many rows as before, so its marker is the same.
    for case, sales in (None, {101: 125, 103: 45, 110: 75}), ("all_cancelled", {}):
        expect.case(case)
        deliver(airflow, SUNDAY, sales)
        expect.states(load(airflow, SUNDAY), {}, "success")
        holds(airflow, expect, {SUNDAY: sales})


def no_marker(airflow: Airflow, expect: Expect) -> None:
    refused(airflow, expect, TUESDAY)
    holds(airflow, expect, {})
    expect.case("complete")
    deliver(airflow, TUESDAY, whole := {106: 30, 107: 150, 108: 55})
    load(airflow, TUESDAY)
    holds(airflow, expect, {TUESDAY: whole})
    expect.case("folder_gone")
    shutil.rmtree(airflow.data / "inbox" / TUESDAY)
    refused(airflow, expect, TUESDAY)
    holds(airflow, expect, {TUESDAY: whole})


def old_marker(airflow: Airflow, expect: Expect) -> None:
    load(airflow, SUNDAY)
    for case, sales in ("no_rows_yet", {}), ("grown", FIRST | {111: 70}):
        expect.case(case)
        deliver(airflow, SUNDAY, sales, marker=False)
        refused(airflow, expect, SUNDAY)
        holds(airflow, expect, {SUNDAY: FIRST})
    expect.case("empty_marker")
    airflow.write(f"inbox/{SUNDAY}/_SUCCESS", "")
    refused(airflow, expect, SUNDAY)
    holds(airflow, expect, {SUNDAY: FIRST})


def broken_row(airflow: Airflow, expect: Expect) -> None:
    load(airflow, SUNDAY)
    for case, row in (None, {102: "n/a"}), ("no_amount", {102: ""}), ("no_id", {"": 80}):
        expect.case(case)
        deliver(airflow, SUNDAY, {101: 125, **row, 103: 45})
        refused(airflow, expect, SUNDAY)
        if not holds(airflow, expect, {SUNDAY: FIRST}):
            break


def past_date(airflow: Airflow, expect: Expect) -> None:
    """In UTC the first date is still Sunday, and the second is Tuesday, as in Seoul."""
    for moment, days, case in (
        ("2025-01-06 02:00", {SUNDAY: FIRST}, None),
        ("2025-01-07 23:50", {SUNDAY: FIRST, MONDAY: {104: 60, 105: 95}}, "late_date"),
    ):
        expect.case(case)
        date = pendulum.parse(moment, tz=SEOUL)
        run = airflow.test("warehouse_load", date, run_after=date.on(2025, 1, 9).add(minutes=5))
        expect.succeeded([run], "load")
        holds(airflow, expect, days)


def no_date(airflow: Airflow, expect: Expect) -> None:
    """Each end of Seoul's day, where a neighbouring zone has another date, and on the first of a month."""
    days = {}
    for moment, day, sales, case in (
        ("2025-01-01 00:10", "2024-12-31", {91: 40}, "january"),
        ("2025-03-01 23:50", "2025-02-28", {201: 65}, "march"),
    ):
        expect.case(case)
        deliver(airflow, day, sales)
        expect.succeeded([airflow.test("warehouse_load", None, run_after=pendulum.parse(moment, tz=SEOUL))], "load")
        holds(airflow, expect, days := days | {day: sales})


def every_night(airflow: Airflow, expect: Expect) -> None:
    """The runs of the earlier scenarios have stored the Dag, so its timetable can be asked."""
    if expect.same_list("due", timing.due_all_year(airflow, "warehouse_load", SEOUL), timing.every_day_at("02:00")):
        night = night_after(SUNDAY)
        runs = airflow.serialized("warehouse_load").iter_dagrun_infos_between(night.subtract(days=2), night)
        expect.that("dated_when_due", all(run.logical_date == run.run_after for run in runs))
