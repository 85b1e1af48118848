"""The learner writes this Dag step by step. A scenario whose earlier step is missing finds nothing, and waits."""

import json
from datetime import UTC, datetime, time, timedelta

from airflow.models.xcom import XComModelV2
from airflow.utils.session import create_session

from dagschool.lab.checks import Airflow, DagRun, Expect, timing

DAG_ID, TASKS = "nightly_ingest", ["extract", "add_up", "load"]
SALES = [99, 100, 730, 499, 500]


def written(airflow: Airflow, *tasks: str) -> bool:
    return DAG_ID in airflow.dags and set(tasks) <= set(airflow.dags[DAG_ID].task_ids)


def has_tasks(airflow: Airflow, expect: Expect, *tasks: str) -> bool:
    found = sorted(airflow.dags[DAG_ID].task_ids)
    return expect.equal("tasks", found, sorted({*found, *tasks}))


def play(airflow: Airflow, expect: Expect, day: str, sales: list[int], refusals: int = 0, **conf: int) -> DagRun | None:
    """None if Airflow gave the run no tasks, as it does outside the Dag's start and end dates."""
    airflow.restore_data()
    airflow.write("server.json", json.dumps({"sales": sales, "refusals": {day: refusals}}))
    run = airflow.test(DAG_ID, datetime.fromisoformat(f"{day}T02:00Z"), run_conf=conf)
    return run if expect.equal("in_dates", [day] * bool(run.tasks), [day]) else None


def requests(airflow: Airflow) -> list[str]:
    return (airflow.read("requests.txt") or "").split()


def returns(expect: Expect, fact: str, run: DagRun, task_id: str, wanted: object) -> bool:
    """The task returned this, by itself or as one of a dictionary's values."""
    with create_session() as session:
        xcom = XComModelV2.get_for_attempt(run[task_id].id, "return_value", session=session)
        value = xcom.value if xcom else None
    return expect.equal(fact, wanted if isinstance(value, dict) and wanted in value.values() else value, wanted)


def stores(airflow: Airflow, expect: Expect, fact: str, day: str, sales: list[int], total: int, **conf: int) -> bool:
    run = play(airflow, expect, day, sales, **conf)
    return bool(
        run
        and expect.states(run, dict.fromkeys(TASKS, "success"), "success")
        and expect.equal(fact, airflow.texts("warehouse/*"), {f"{day}.txt": str(total)})
        and expect.equal("requests", requests(airflow), [day])
        and returns(expect, "sum", run, "add_up", total)
    )


def the_dag(airflow: Airflow, expect: Expect) -> None:
    if expect.equal("dags", sorted(airflow.dags), sorted({*airflow.dags, DAG_ID})):
        tags = airflow.dags[DAG_ID].tags
        expect.equal("tags", sorted(tags), sorted({*tags, "lab-00"}))


def schedule(airflow: Airflow, expect: Expect) -> None:
    if not written(airflow):
        return
    dag = airflow.dags[DAG_ID]
    dag.test(mark_success_pattern=".*")  # This runs no task. It stores the Dag, with the timetable that is asked next.
    expect.same_list("due", timing.due_all_year(airflow, DAG_ID, "UTC"), timing.every_day_at("02:00"))
    start = dag.start_date and dag.start_date.astimezone(UTC)
    first_day = start and start.date() + timedelta(days=start.time() > time(2))
    expect.equal("start", first_day and first_day.isoformat(), "2025-01-01")
    expect.equal("end", dag.end_date, None)
    expect.equal("catchup", dag.catchup, False)


def extracts(airflow: Airflow, expect: Expect) -> None:
    if not written(airflow) or not has_tasks(airflow, expect, "extract"):
        return
    if (run := play(airflow, expect, "2025-03-03", SALES)) and expect.states(run, {"extract": "success"}):
        expect.equal("requests", requests(airflow), ["2025-03-03"])
        returns(expect, "amounts", run, "extract", SALES)


def loads(airflow: Airflow, expect: Expect) -> None:
    if not written(airflow, "extract") or not has_tasks(airflow, expect, *TASKS):
        return
    dag = airflow.dags[DAG_ID]
    before = {task: dag.get_task(task).get_flat_relative_ids(upstream=True) & {*TASKS} for task in TASKS}
    order = {task: [other for other in TASKS if other in before[task]] for task in TASKS[1:]}
    if expect.equal("order", order, {"add_up": ["extract"], "load": ["extract", "add_up"]}):
        for fact, day, sales, total in ("total", "2025-01-01", [120, 300], 420), ("no_sales", "2025-12-31", [], 0):
            if not stores(airflow, expect, fact, day, sales, total):
                return
        airflow.restore_data()
        airflow.test(DAG_ID, datetime(2025, 3, 2, 2, tzinfo=UTC), mark_success_pattern="load")
        expect.equal("without_load", airflow.texts("warehouse/*"), {})


def minimum(airflow: Airflow, expect: Expect) -> None:
    if not written(airflow, *TASKS):
        return
    names = sorted(airflow.dags[DAG_ID].params)
    declared = expect.equal("params", names, sorted({*names, "minimum"}))
    if declared and stores(airflow, expect, "default_minimum", "2025-03-03", SALES, 1829):
        stores(airflow, expect, "given_minimum", "2025-03-04", SALES, 1230, minimum=500)


def short_outage(airflow: Airflow, expect: Expect) -> None:
    # `dag.test()` leaves a run's conf in the Dag's params, so the last scenario's `minimum` must be replaced.
    run = written(airflow, *TASKS) and play(airflow, expect, "2025-03-05", [150, 200], refusals=2, minimum=100)
    if not run:
        return
    if expect.equal("tries", run["extract"].try_number, 3) and expect.states(run, dict.fromkeys(TASKS, "success")):
        expect.equal("waited", timing.retry_seconds(airflow, run), 20)
        expect.equal("after_outage", airflow.texts("warehouse/*"), {"2025-03-05.txt": "350"})


def long_outage(airflow: Airflow, expect: Expect) -> None:
    if not written(airflow, *TASKS) or not (run := play(airflow, expect, "2025-03-06", SALES, refusals=3)):
        return
    expect.equal("tries", run["extract"].try_number, 3)
    expect.states(run, {"extract": "failed", "add_up": "upstream_failed", "load": "upstream_failed"}, "failed")
    expect.equal("warehouse", airflow.texts("warehouse/*"), {})
