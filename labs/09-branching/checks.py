"""A day is reported only when all of it has arrived, and the branch reaches every task that it means to."""

import json

from dagschool.lab.checks import Airflow, DagRun, Expect, pace

WRITERS = {"sales.txt": "publish", "empty.txt": "record_empty", "archive.txt": "month_end.archive"}
NOTHING_SOLD = {"empty.txt": "open, nothing sold"}


def deliver(airflow: Airflow, day: str, shops: dict[str, list[int]], promised: dict[str, int] | None = None) -> None:
    for shop, amounts in shops.items():
        lines = ["receipt,amount", *(f"{shop[0].upper()}{n},{amount}" for n, amount in enumerate(amounts, 1))]
        airflow.write(f"inbox/{day}/{shop}.csv", "\n".join(lines) + "\n")
    counts = promised or {shop: len(amounts) for shop, amounts in shops.items()}
    airflow.write(f"inbox/{day}/manifest.json", json.dumps({f"{shop}.csv": rows for shop, rows in counts.items()}))


def play(airflow: Airflow, day: str) -> tuple[DagRun, int]:
    """The run, and the seconds that it would have waited. The day need not be among those that the form offers."""
    dag = airflow.dags["sales_report"]
    for params in (holder.params for holder in (dag, *dag.tasks) if "day" in holder.params):
        params.get_param("day").schema.pop("enum", None)
    return pace.run_without_waiting(airflow, "sales_report", run_conf={"day": day})


def reported(airflow: Airflow, expect: Expect, day: str, reports: dict[str, str]) -> None:
    """Only the files and the run's state are judged. If they are wrong, the usual states show where to look."""
    run, _waited = play(airflow, day)
    written = {name: text for name, text in airflow.texts(f"reports/{day}/*").items() if name in WRITERS}
    if not expect.equal("reports", written, reports) or run.state != "success":
        # Naming whichever task failed puts its error in the verdict.
        mended = {task: "success" for task, state in run.states.items() if state == "failed"}
        usual = {task: "success" if name in reports else "skipped" for name, task in WRITERS.items()}
        expect.states(run, mended | usual, "success")


def refused(airflow: Airflow, expect: Expect, day: str) -> None:
    run, waited = play(airflow, day)
    expect.may_fail(run)
    if not expect.equal("reports", airflow.texts(f"reports/{day}/*"), {}) or run.state != "failed":
        expect.states(run, dict.fromkeys(WRITERS.values(), "upstream_failed"), "failed")
    expect.at_most("waited", waited, pace.AT_ONCE)


def ordinary_day(airflow: Airflow, expect: Expect) -> None:
    reported(airflow, expect, "2026-03-26", {"sales.txt": "410"})


def nothing_sold(airflow: Airflow, expect: Expect) -> None:
    reported(airflow, expect, "2026-03-27", NOTHING_SOLD)


def outage(airflow: Airflow, expect: Expect) -> None:
    refused(airflow, expect, "2026-03-28")


def city_missing(airflow: Airflow, expect: Expect) -> None:
    refused(airflow, expect, "2026-03-29")


def file_cut_short(airflow: Airflow, expect: Expect) -> None:
    refused(airflow, expect, "2026-03-30")


def empty_file_lost(airflow: Airflow, expect: Expect) -> None:
    (airflow.data / "inbox/2026-03-27/cairo.csv").unlink()
    refused(airflow, expect, "2026-03-27")


def month_end(airflow: Airflow, expect: Expect) -> None:
    reported(airflow, expect, "2026-03-31", {"archive.txt": "2026-03", "sales.txt": "365"})


def month_end_incomplete(airflow: Airflow, expect: Expect) -> None:
    expect.case("without_manifest")
    (airflow.data / "inbox/2026-03-31/manifest.json").unlink()
    refused(airflow, expect, "2026-03-31")
    expect.case("with_same_sum")
    airflow.restore_data()
    deliver(airflow, "2026-03-31", {"seoul": [150], "riyadh": [95, 80, 80]}, {"seoul": 2, "riyadh": 2, "cairo": 0})
    refused(airflow, expect, "2026-03-31")


def other_months(airflow: Airflow, expect: Expect) -> None:
    expect.case("april")
    deliver(airflow, "2026-04-30", {"seoul": [], "riyadh": [], "cairo": []})
    reported(airflow, expect, "2026-04-30", {"archive.txt": "2026-04"} | NOTHING_SOLD)
    expect.case("december")
    deliver(airflow, "2026-12-30", {"seoul": [], "riyadh": [], "cairo": [], "jeddah": [55]})
    reported(airflow, expect, "2026-12-30", {"sales.txt": "55"})
