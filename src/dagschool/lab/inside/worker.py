"""The process that imports the learner's Dags and runs a lab's scenarios on them."""

import contextlib
import os
import runpy
import traceback
from collections.abc import Callable
from multiprocessing.connection import Connection
from pathlib import Path

from sqlalchemy.exc import OperationalError

from dagschool.errors.lab import Internal, LabError, event_of
from dagschool.lab.checks import Airflow, Expect, prepare
from dagschool.lab.manifest import Manifest
from dagschool.lab.wire import Message

SLIPS = ("NameError", "UnboundLocalError", "ImportError", "ModuleNotFoundError")
"""Where a task ought to fail, these must not pass for the exception that the learner meant to raise."""


def run_scenarios(lab: Manifest, folder: Path, port: int, events: Connection) -> None:
    os.register_at_fork(after_in_child=events.close)  # Or a component would keep the pipe open after we crash.
    try:
        prepare.start(airflow := Airflow(lab, folder), port)
        scenarios = runpy.run_path(str(folder / "lab" / "checks.py"))
        scenarios.get("start_live", prepare.start_live)(airflow)
        events.send({"event": "step", "step": "import"})
        prepare.load(airflow, port)
        for name in lab.scenarios:
            events.send({"event": "step", "step": "scenario", "name": name})
            events.send({"event": "scenario", "name": name, **_run(scenarios[name], airflow)})
        events.send({"event": "done"})
    except LabError as trouble:
        events.send(event_of(trouble))
    except Exception:
        with contextlib.suppress(OSError):
            events.send(event_of(Internal(detail=traceback.format_exc())))


def _run(scenario: Callable[[Airflow, Expect], None], airflow: Airflow) -> Message:
    from airflow import settings

    if not airflow.lab.live:
        airflow.restore_data()
    expect = Expect(airflow.looking_for)
    try:
        scenario(airflow, expect)
    except (LabError, OperationalError):  # The second is from Airflow's database.
        raise
    except Exception as error:  # Whatever the learner's Dag did or wrote, the scenario could not use it.
        traceback.print_exc()
        settings.Session.remove()  # Its transaction may be broken, which must not fail the next scenario.
        expect.findings.append({"kind": "error", "ok": False, "detail": airflow.describe(error)})
    failures = airflow.failures.take_new()
    slips = [
        f"{each['task_id']}: {each['error']}" for each in failures if each["run_id"] and each["error"].startswith(SLIPS)
    ]
    if slips and all(finding["ok"] for finding in expect.findings):
        expect.findings.append({"kind": "error", "ok": False, "detail": slips[0]})
    timed_out = airflow.failures.any_timeout(failures, airflow.dags.values(), bool(airflow.lab.live))
    return {"findings": expect.findings, "failures": failures, "timed_out": timed_out}
