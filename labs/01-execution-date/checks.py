"""Every sale reaches the warehouse exactly once, through runs that the real scheduler dates."""

import functools
from collections import Counter
from datetime import UTC, datetime
from itertools import islice

from dagschool.lab.checks import Airflow, DagRun, Expect
from dagschool.lab.checks.replay import at_rest, hold, make_run, release
from dagschool.lab.checks.timing import due_all_year, every_day_at

DAG = "incremental_load"
START, END = datetime(2025, 3, 6, tzinfo=UTC), datetime(2025, 3, 11, 12, tzinfo=UTC)
NIGHTS = ["2025-03-07 02:00", "2025-03-10 02:00", "2025-03-11 02:00"]
THE_WEEKS_SALES = range(1, 12)


def due(run: DagRun) -> str:
    return f"{run.run_after.astimezone(UTC):%Y-%m-%d %H:%M}"


@functools.cache
def week(airflow: Airflow) -> list[DagRun] | None:
    """Unpause the Dag, and backfill what that leaves out, so that the rows can be judged whatever `catchup` is.

    None for a Dag that would make hundreds of runs, or none, or runs that depend on today's date.
    """
    dag = airflow.serialized(DAG)
    ticks = list(islice(dag.iter_dagrun_infos_between(START, END), 9))
    if (dag.start_date, dag.end_date) != (START, END) or not dag.timetable.periodic or not 0 < len(ticks) < 9:
        return None
    airflow.unpause(DAG)
    airflow.settle()
    if not airflow.runs(DAG):
        airflow.backfill(DAG, START, END, reprocess_behavior="failed")
        airflow.settle()
    return airflow.runs(DAG)


def ran(airflow: Airflow, expect: Expect) -> bool:
    return expect.that("period", week(airflow) is not None) and expect.succeeded(week(airflow), "load")


def sell(airflow: Airflow, sales: dict[int, str]) -> None:
    """Add these sales, each with its time in UTC, to the source."""
    rows = "".join(f"{sale},{moment}:00+00:00,70\n" for sale, moment in sales.items())
    airflow.write("sales.csv", airflow.read("sales.csv") + rows)


def loaded(airflow: Airflow) -> Counter:
    return Counter(row.get("id") for row in airflow.rows("warehouse/**/*.csv"))


def copies(airflow: Airflow, expect: Expect, wanted: dict[int, int]) -> bool:
    """Compare how often each of these sales is in the warehouse."""
    counts = loaded(airflow)
    sales = {int(row["id"]): row["sold_at"] for row in airflow.rows("sales.csv")}
    label = {sale: f"#{sale} {datetime.fromisoformat(sales[sale]):%Y-%m-%d %H:%M}" for sale in wanted}
    actual = [f"{label[sale]} ×{counts[str(sale)]}" for sale in wanted]
    return expect.equal("copies", actual, [f"{label[sale]} ×{count}" for sale, count in wanted.items()])


def disturbed(airflow: Airflow, before: Counter) -> dict[int, int]:
    """The week's sales that were there once and no longer are, as `copies` should find them."""
    after = loaded(airflow)
    return {sale: 1 for sale in THE_WEEKS_SALES if before[str(sale)] == 1 != after[str(sale)]}


def weeknights(airflow: Airflow, expect: Expect) -> None:
    if ran(airflow, expect):
        copies(airflow, expect, dict.fromkeys([1, 2, 3, 10, 11], 1))


def weekend(airflow: Airflow, expect: Expect) -> None:
    if ran(airflow, expect):
        expect.equal("closed", [due(run) for run in week(airflow) if run.run_after.weekday() > 4], [])
        copies(airflow, expect, dict.fromkeys([5, 6, 7, 8, 9], 1))


def on_the_tick(airflow: Airflow, expect: Expect) -> None:
    if ran(airflow, expect):
        copies(airflow, expect, {4: 1})


def missed_nights(airflow: Airflow, expect: Expect) -> None:
    if ran(airflow, expect):
        scheduled = [due(run) for run in week(airflow) if run.run_type == "scheduled"]
        expect.equal("nights", [night for night in scheduled if "2025-03-07" < night < "2025-03-12"], NIGHTS)


def rerun(airflow: Airflow, expect: Expect) -> None:
    if not ran(airflow, expect):
        return
    monday = [run for run in week(airflow) if due(run) == NIGHTS[1]]
    if expect.that("monday", monday):
        before = loaded(airflow)
        sell(airflow, {12: "2025-03-09T16:00", 13: "2025-03-10T12:00", 14: "2025-03-06T15:00"})
        airflow.clear(monday[0])
        if expect.succeeded(airflow.finish(monday), "load"):
            copies(airflow, expect, disturbed(airflow, before) | {8: 1, 12: 1, 13: 0, 14: 0})


def all_year(airflow: Airflow, expect: Expect) -> None:
    expect.same_list("year", due_all_year(airflow, DAG, "UTC"), every_day_at("02:00", weekdays=range(5)))


def slow_friday_and_monday(airflow: Airflow) -> list[DagRun]:
    """Missed runs overlap. Monday's ends before Friday's, unless the Dag makes it wait. Empty if Monday has none."""
    airflow.unpause(DAG, paused=True)
    friday, monday = (make_run(airflow, DAG, day, "UTC") for day in ("2025-08-29", "2025-09-01"))
    if not monday:
        return []
    if friday:
        hold(airflow, friday, "load")
    airflow.unpause(DAG)
    at_rest(airflow, DAG, most=len(week(airflow)) + 1)
    release(airflow)
    return at_rest(airflow, DAG, most=len(week(airflow)) + 2)[-2:]


def another_monday(airflow: Airflow, expect: Expect) -> None:
    """In summer and on the first of a month, so that nothing which is true only of the lab's week will do."""
    if not ran(airflow, expect):
        return
    before = loaded(airflow)
    sell(airflow, {15: "2025-08-29T02:30", 16: "2025-08-30T12:00", 17: "2025-08-31T23:30", 18: "2025-08-28T12:00"})
    if not expect.that("monday", runs := slow_friday_and_monday(airflow)) or not expect.succeeded(runs, "load"):
        return
    if copies(airflow, expect, disturbed(airflow, before) | {15: 1, 16: 1, 17: 1}):
        expect.case("slow_friday")
        copies(airflow, expect, {18: 1})
