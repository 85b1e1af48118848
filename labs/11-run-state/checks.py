"""The run fails exactly when a report was due and did not go out. The alert and the cleanup keep working."""

import copy
import json
from contextlib import ExitStack, nullcontext

from dagschool.airflow_internals.dags import changed_task
from dagschool.lab.checks import Airflow, DagRun, Expect, pace

MONDAY, TUESDAY, WEDNESDAY, THURSDAY = "2026-04-06", "2026-04-07", "2026-04-08", "2026-04-09"
STOPPED = ("upstream_failed", "failed")
CALLBACKS = [f"on_{event}_callback" for event in ("execute", "success", "failure", "retry", "skipped")]


def copied(callbacks: object) -> object:
    return [*map(copy.copy, callbacks)] if isinstance(callbacks, list) else copy.copy(callbacks)


def play(airflow: Airflow, day: str) -> DagRun:
    """Each day gets its own copy of the callbacks, as it would from a new parse of the file.

    A notifier overwrites its templates with their values, so it would name the same day in every later run.
    """
    dag = airflow.dags["morning_report"]
    with ExitStack() as changes:
        for holder in (dag, *dag.tasks):
            copies = {name: copied(value) for name, value in vars(holder).items() if name in CALLBACKS}
            changes.enter_context(changed_task(holder, **copies))
        return airflow.test("morning_report", run_conf={"day": day})


def ended(airflow: Airflow, expect: Expect, day: str, report: str | None, alerted: bool) -> None:
    expect.equal("report", airflow.read(f"portal/{day}"), report)
    expect.equal("alerted", airflow.read(f"alerts/{day}") is not None, alerted)
    expect.equal("scratch_left", (airflow.data / "scratch" / day).exists(), False)


def delivered(airflow: Airflow, expect: Expect) -> None:
    with pace.slowest(airflow, "morning_report", "publish"):
        expect.states(play(airflow, MONDAY), {"extract": "success", "publish": "success"}, "success")
    ended(airflow, expect, MONDAY, "530", alerted=False)


def holiday(airflow: Airflow, expect: Expect) -> None:
    expect.states(play(airflow, TUESDAY), {"extract": "skipped", "publish": "skipped"}, "success")
    ended(airflow, expect, TUESDAY, None, alerted=False)


def source_missing(airflow: Airflow, expect: Expect) -> None:
    expect.states(play(airflow, WEDNESDAY), {"extract": "failed", "publish": STOPPED}, "failed")
    ended(airflow, expect, WEDNESDAY, None, alerted=True)


def portal_down(airflow: Airflow, expect: Expect) -> None:
    """The folder is slow to be made, so an `extract` that does not wait for it fails on every check."""
    has_setup = airflow.dags["morning_report"].has_task("create_scratch")
    with pace.slowest(airflow, "morning_report", "create_scratch") if has_setup else nullcontext():
        expect.states(play(airflow, THURSDAY), {"extract": "success", "publish": "failed"}, "failed")
    ended(airflow, expect, THURSDAY, None, alerted=True)


def no_scratch(airflow: Airflow, expect: Expect) -> None:
    """A file is in the folder's way. A Dag that keeps its scratch elsewhere gets the report out, which is right too."""
    airflow.write("calendar.json", json.dumps({"holidays": [], "portal_down": []}))
    airflow.write(f"inbox/{TUESDAY}.json", "[175, 220]")
    airflow.write("scratch", "")
    run = play(airflow, TUESDAY)
    went_out = airflow.read(f"portal/{TUESDAY}") is not None
    expect.states(run, {}, "success" if went_out else "failed")
    ended(airflow, expect, TUESDAY, "395" if went_out else None, alerted=not went_out)
