"""The shops are told exactly when a whole report exists, and a failure still fails the run."""

import json

from dagschool.lab.checks import Airflow, DagRun, Expect, pace

WRITERS = {
    "sales.txt": "publish_sales",
    "refunds.txt": "publish_refunds",
    "empty.txt": "record_empty",
    "notice.txt": "notify_shops",
}


def deliver(airflow: Airflow, day: str, sales: list[str], refunds: list[str]) -> None:
    airflow.restore_data()
    airflow.write(f"inbox/{day}.json", json.dumps({"closed": False, "sales": sales, "refunds": refunds}))


def play(airflow: Airflow, day: str) -> tuple[DagRun, dict[str, str | None]]:
    run = airflow.test("daily_report", run_conf={"day": day})
    return run, {name: text for name, text in airflow.texts(f"reports/{day}/*").items() if name in WRITERS}


def goes_well(airflow: Airflow, expect: Expect, day: str, reports: dict[str, str]) -> None:
    """Which tasks were skipped is not judged. If the outcome is wrong, the usual states show where to look."""
    run, written = play(airflow, day)
    told = expect.equal("told", written.pop("notice.txt", None) is not None, bool(reports))
    published = expect.equal("reports", written, reports)
    mended = {task: "success" for task, state in run.states.items() if state == "failed"}
    if not (told and published) or mended or run.state != "success":
        due = [*reports, "notice.txt"] if reports else []
        usual = {task: "success" if name in due else "skipped" for name, task in WRITERS.items()}
        expect.states(run, mended | usual, "success")


def goes_wrong(airflow: Airflow, expect: Expect, day: str) -> None:
    run, written = play(airflow, day)
    expect.may_fail(run)
    if not expect.equal("told", "notice.txt" in written, False) or run.state != "failed":
        expect.states(run, {"notify_shops": "upstream_failed"}, "failed")


def sales_only(airflow: Airflow, expect: Expect) -> None:
    goes_well(airflow, expect, "2026-03-16", {"sales.txt": "245"})


def nothing_sold(airflow: Airflow, expect: Expect) -> None:
    goes_well(airflow, expect, "2026-03-17", {"empty.txt": "open, nothing sold"})
    expect.case("refunds_only")
    deliver(airflow, "2026-03-20", [], ["20"])  # Only its file says that Friday is a holiday.
    goes_well(airflow, expect, "2026-03-20", {"refunds.txt": "20"})


def refunds_fail(airflow: Airflow, expect: Expect) -> None:
    expect.case("bad_refund")
    goes_wrong(airflow, expect, "2026-03-18")
    expect.case("bad_sale")
    deliver(airflow, "2026-03-18", ["200", "n/a"], ["20", "15"])
    goes_wrong(airflow, expect, "2026-03-18")
    expect.case("corrected")
    deliver(airflow, "2026-03-18", ["200", "35"], ["20", "15"])
    with pace.slowest(airflow, "daily_report", "publish_refunds"):
        goes_well(airflow, expect, "2026-03-18", {"refunds.txt": "35", "sales.txt": "235"})


def source_missing(airflow: Airflow, expect: Expect) -> None:
    goes_wrong(airflow, expect, "2026-03-19")


def shops_closed(airflow: Airflow, expect: Expect) -> None:
    goes_well(airflow, expect, "2026-03-20", {})
